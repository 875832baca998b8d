// Package slack is the service of kind "slack": a fixed set of Web API
// requests for skills, cards on which the owner approves a reply, and events
// over Socket Mode. Skills use it through sdk/slack.
package slack

import (
	"cmp"
	"context"
	"errors"
	"net/url"
	"sync"
	"time"

	"github.com/skillhost/skillhost/hostfns"
	"github.com/skillhost/skillhost/hostfns/slack/webapi"
	"github.com/skillhost/skillhost/internal/secret"
	"github.com/skillhost/skillhost/policy/kinds"
	"github.com/skillhost/skillhost/sdk/abi"
	"github.com/skillhost/skillhost/sdk/slack"
)

// Service is one workspace.
type Service struct {
	env      hostfns.Env
	settings *kinds.Slack
	api      *webapi.Client
	cards    *cardStore

	channels   memo[slack.Channel]
	users      memo[slack.User]
	heard      recentKeys
	presenting turns

	pingInterval, pongTimeout time.Duration

	mu       sync.Mutex
	known    *workspace
	revision int64 // of the login that known came from
}

// New returns the service without connecting.
func New(env hostfns.Env, settings *kinds.Slack) (*Service, error) {
	return &Service{
		env: env, settings: settings,
		api:          webapi.New(settings, env.ConfigDir, secret.Named(env.Home, env.Name)),
		cards:        &cardStore{dir: env.Dir()},
		pingInterval: 10 * time.Second, pongTimeout: 20 * time.Second,
	}, nil
}

// Close releases the card database and idle connections.
func (s *Service) Close() error {
	s.api.CloseIdle()
	return s.cards.close()
}

// Prepare implements hostfns.Service.
func (s *Service) Prepare(ctx context.Context, call *hostfns.Call, op string, body []byte) (hostfns.Action, error) {
	prepare, ok := map[string]func(request, []byte) (hostfns.Action, error){
		slack.OpIdentity:  reading(request.identity),
		slack.OpHistory:   reading(request.history),
		slack.OpThread:    reading(request.thread),
		slack.OpChannel:   reading(request.channelInfo),
		slack.OpChannels:  reading(request.channelList),
		slack.OpMembers:   reading(request.members),
		slack.OpPermalink: reading(request.permalink),
		slack.OpUser:      reading(request.userInfo),
		slack.OpSearch:    reading(request.search),
		slack.OpPost:      decoding(request.post),
		slack.OpNotify:    decoding(request.notify),
		slack.OpShowCard:  decoding(request.showCard),
		slack.OpCloseCard: decoding(request.closeCard),
	}[op]
	if !ok {
		return hostfns.Action{}, hostfns.UnknownOp(op)
	}
	return prepare(request{s, ctx, call}, body)
}

// request is one request of a skill.
type request struct {
	*Service
	ctx  context.Context
	call *hostfns.Call
}

func decoding[In any](prepare func(request, In) (hostfns.Action, error)) func(request, []byte) (hostfns.Action, error) {
	return func(r request, body []byte) (hostfns.Action, error) {
		in, err := hostfns.Decode[In](body)
		if err != nil {
			return hostfns.Action{}, err
		}
		return prepare(r, in)
	}
}

// reading prepares a read. Each checks the skill's chats list by itself.
func reading[In, Out any](read func(request, *workspace, In) (Out, error)) func(request, []byte) (hostfns.Action, error) {
	return decoding(func(r request, in In) (hostfns.Action, error) {
		return r.action(abi.Read, func(r request, w *workspace) (Out, error) { return read(r, w, in) }), nil
	})
}

func (r request) action[Out any](effect abi.Effect, run func(request, *workspace) (Out, error)) hostfns.Action {
	return hostfns.Action{Effect: effect, ChatsChecked: true, Run: func(ctx context.Context) ([]byte, error) {
		w, err := r.workspace(ctx)
		if err != nil {
			return nil, err
		}
		return hostfns.Reply(run(request{r.Service, ctx, r.call}, w))
	}}
}

// workspace is what Slack said about the tokens.
type workspace struct {
	slack.Identity
	ownerDM string
	bearers map[webapi.Role]webapi.Bearer
	now     func() time.Time
}

// workspace asks Slack once for each login.
func (s *Service) workspace(ctx context.Context) (*workspace, error) {
	revision := s.api.Revision()
	s.mu.Lock()
	known, current := s.known, s.revision == revision
	s.mu.Unlock()
	if known != nil && current {
		return known, nil
	}
	known, err := s.identify(ctx)
	if err != nil {
		return nil, err
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	s.known, s.revision = known, revision
	return known, nil
}

func (s *Service) identify(ctx context.Context) (*workspace, error) {
	bot, err := s.api.Bearer(ctx, webapi.Bot)
	if err != nil {
		return nil, err
	}
	user, err := s.api.Bearer(ctx, webapi.User)
	if err != nil && !errors.Is(err, hostfns.ErrNotSetUp) {
		return nil, err
	}
	w := &workspace{bearers: map[webapi.Role]webapi.Bearer{webapi.Bot: bot, webapi.User: user}, now: s.api.Now}
	login, _ := s.api.Login() // only a fallback for the owner's id
	w.Identity = slack.Identity{
		Team: bot.Team, URL: bot.URL, Bot: bot.User, UserToken: user.User != "",
		Owner: cmp.Or(s.settings.OwnerID(), user.User, login.Owner),
	}
	switch {
	case w.Owner == "":
		return nil, abi.Errorf(abi.Usage, "the host does not know who you are in Slack").
			WithHint(`set owner = "U..." under [services.%s] in skills.toml; choose "Copy member ID" in your Slack profile`, s.env.Name)
	case w.Owner == w.Bot, w.UserToken && (user.User != w.Owner || user.Team != bot.Team):
		return nil, abi.Errorf(abi.Usage, "Slack's tokens do not fit the owner %s: the bot token is %s's in %s, and the user token %s's",
			w.Owner, bot.User, bot.Team, cmp.Or(user.User, "nobody")).
			WithHint(`correct [services.%s] in skills.toml, or run "host login slack"`, s.env.Name)
	}
	var opened struct {
		Channel struct{ ID string } `json:"channel"`
	}
	err = s.api.Call(ctx, webapi.Bot, "conversations.open", url.Values{"users": {w.Owner}}, &opened)
	w.ownerDM = opened.Channel.ID
	return w, err
}
