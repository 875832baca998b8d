package slack

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"net/url"
	"strings"

	"github.com/skillhost/skillhost/hostfns"
	"github.com/skillhost/skillhost/hostfns/slack/layout"
	"github.com/skillhost/skillhost/hostfns/slack/webapi"
	"github.com/skillhost/skillhost/policy/gate"
	"github.com/skillhost/skillhost/sdk/abi"
	"github.com/skillhost/skillhost/sdk/slack"
)

const (
	payloadVersion = 1
	maxMentions    = 50
)

// payload is what an intent stores.
type payload struct {
	Version int        `json:"version"`
	Team    string     `json:"team"`
	Author  string     `json:"author"`
	Post    slack.Post `json:"post"`
	// Card tells apart the intents of two cards with the same reply.
	Card *slack.Card `json:"card,omitempty"`
}

func tidy(text string) string { return strings.TrimSpace(strings.ReplaceAll(text, "\r\n", "\n")) }

// texts lists all that a post says.
func texts(p slack.Post) []string {
	all := []string{p.Text}
	for _, b := range p.Blocks {
		all = append(all, b.Text)
	}
	return all
}

func checkPost(p slack.Post) error {
	if p.Text == "" {
		return abi.Errorf(abi.Usage, "the message has no text")
	}
	_, err := layout.FromSkill(p.Blocks)
	return cmp.Or(err, checkTimestamps(p.ThreadTS), layout.Fits("the message", strings.Join(texts(p), "")))
}

func (r request) notify(note slack.Note) (hostfns.Action, error) {
	p := slack.Post{ThreadTS: note.ThreadTS, Text: tidy(note.Text), Blocks: note.Blocks}
	return r.action(abi.Draft, func(r request, w *workspace) (slack.Ref, error) {
		p.Channel = w.ownerDM
		return r.send(r.ctx, p)
	}), checkPost(p)
}

func (r request) post(p slack.Post) (hostfns.Action, error) {
	p.Text = tidy(p.Text)
	if err := checkPost(p); err != nil {
		return hostfns.Action{}, err
	}
	w, err := r.workspace(r.ctx)
	if err != nil {
		return hostfns.Action{}, err
	}
	if !p.AsOwner && (p.Channel == w.Owner || p.Channel == w.ownerDM) {
		return r.notify(slack.Note{ThreadTS: p.ThreadTS, Text: p.Text, Blocks: p.Blocks})
	}
	intent, err := r.intent(w, p, nil)
	return hostfns.Action{Effect: abi.Send, Intent: intent}, err
}

// intent describes a checked post in the host's own words.
func (r request) intent(w *workspace, p slack.Post, card *slack.Card) (*gate.Intent, error) {
	if p.AsOwner && !w.UserToken {
		return nil, abi.Errorf(abi.Usage, "posting as you needs a user token").WithHint(`run "host login slack"`)
	}
	to, err := r.recipient(r.ctx, w, p.Channel)
	if err != nil {
		return nil, err
	}
	details, err := r.details(w, p)
	if err != nil {
		return nil, err
	}
	stored, err := json.Marshal(payload{payloadVersion, w.Team, w.author(p), p, card})
	return &gate.Intent{
		Action: "post a Slack message", Recipients: []abi.Recipient{to}, Text: p.Text, Details: details,
		FreeText: texts(p), Payload: stored, Routine: true, AlwaysAsk: p.AsOwner,
	}, err
}

func (w *workspace) author(p slack.Post) string {
	if p.AsOwner {
		return w.Owner
	}
	return w.Bot
}

func (r request) details(w *workspace, p slack.Post) ([]gate.Detail, error) {
	details := []gate.Detail{{Label: "As", Value: "the bot (" + w.Bot + ")"}}
	if p.AsOwner {
		details[0].Value = "you (" + w.Owner + ")"
	}
	if p.ThreadTS != "" {
		// In UTC, so that the same post is the same intent in every process.
		began := slack.Time(p.ThreadTS).UTC().Format("Mon 2 Jan 2006 15:04:05 MST")
		details = append(details, gate.Detail{Label: "Thread", Value: "begun " + began + " (" + p.ThreadTS + ")"})
	}
	for _, b := range p.Blocks {
		details = append(details, gate.Detail{Label: "Block", Value: strings.TrimSpace(b.Type + " " + b.Text)})
	}
	mentioned := layout.Mentions(strings.Join(texts(p), "\n"))
	if len(mentioned) > maxMentions {
		return nil, abi.Errorf(abi.Usage, "the message mentions %d people, and the limit is %d", len(mentioned), maxMentions)
	}
	for _, id := range mentioned {
		user, _ := r.lookUpUser(r.ctx, id) // the id is shown in any case
		details = append(details, gate.Detail{Label: "Mentions", Value: strings.TrimSpace(fmt.Sprintf("%s (%s)", user.Name, id))})
	}
	return details, nil
}

// Deliver implements hostfns.Sender.
func (s *Service) Deliver(ctx context.Context, _ *hostfns.Call, intent *gate.Intent) ([]byte, error) {
	var stored payload
	if json.Unmarshal(intent.Payload, &stored) != nil || stored.Version != payloadVersion {
		return nil, abi.Errorf(abi.Failed, "another version of skillhost stored this message")
	}
	w, err := s.workspace(ctx)
	if err != nil {
		return nil, abi.AsError(err)
	}
	if w.Team != stored.Team || w.author(stored.Post) != stored.Author {
		return nil, abi.Errorf(abi.Failed, "the Slack login has changed since this message was written")
	}
	return hostfns.Reply(s.send(ctx, stored.Post))
}

func (s *Service) send(ctx context.Context, p slack.Post) (slack.Ref, error) {
	blocks, err := layout.FromSkill(p.Blocks)
	if err != nil {
		return slack.Ref{}, err
	}
	as := webapi.Bot
	if p.AsOwner {
		as = webapi.User
	}
	return s.write(ctx, as, "chat.postMessage", arguments("channel", p.Channel, "thread_ts", p.ThreadTS), layout.Encode(p.Text), blocks)
}

// write is the only way that text reaches Slack, so nothing unfurls and no bare name pings.
func (s *Service) write(ctx context.Context, as webapi.Role, method string, args url.Values, encoded string, blocks []layout.Block) (slack.Ref, error) {
	args.Set("text", encoded)
	if len(blocks) > 0 {
		args.Set("blocks", layout.JSON(blocks))
	}
	args.Set("unfurl_links", "false")
	args.Set("unfurl_media", "false")
	args.Set("link_names", "false")
	var written slack.Ref
	err := s.api.Call(ctx, as, method, args, &written)
	return written, err
}
