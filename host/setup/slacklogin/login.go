// Package slacklogin is "host login slack": it helps the owner create a Slack
// app, gets its tokens through OAuth or by pasting, checks them and stores them.
package slacklogin

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"regexp"
	"strings"

	"github.com/skillhost/skillhost/hostfns/slack/webapi"
	"github.com/skillhost/skillhost/internal/display"
	"github.com/skillhost/skillhost/internal/home"
	"github.com/skillhost/skillhost/internal/secret"
	"github.com/skillhost/skillhost/policy/kinds"
	"github.com/skillhost/skillhost/sdk/abi"
)

// Session is one run of the command.
type Session struct {
	Home      home.Dirs
	ConfigDir string
	// Service and Settings are the block in skills.toml.
	Service  string
	Settings *kinds.Slack
	// Listen is the dashboard's address. The callback shares its port.
	Listen string
	// Keyring prefers the OS keyring to a file.
	Keyring bool
	// Owner is the member id, for a login without a user token.
	Owner string

	// Ask reads one line without showing it, or returns io.EOF.
	Ask func(label string) (string, error)
	// Out takes instructions and progress.
	Out io.Writer
}

func (s Session) stored() secret.Stored { return secret.Named(s.Home, s.Service) }

func (s Session) client() *webapi.Client { return webapi.New(s.Settings, s.ConfigDir, s.stored()) }

func (s Session) explain(next string) {
	fmt.Fprintf(s.Out, "If you have no Slack app for skillhost yet, this link creates one:\n\n%s\n\n%s\n\n", createLink(s.Redirect()), next)
}

// Paste stores tokens that the owner copied from the app's settings. It knows
// them by their prefixes, so the lines of a .env file do too.
func (s Session) Paste(ctx context.Context) error {
	s.explain(`Install the app on its "Install App" page, which then shows the bot and user tokens. ` +
		`On "Basic Information", generate an app-level token with the scope connections:write.`)
	pattern := regexp.MustCompile(`(xoxe\.)?\b(xapp|xoxb|xoxp)-[\w-]+`)
	roles := map[string]webapi.Role{"xapp": webapi.App, "xoxb": webapi.Bot, "xoxp": webapi.User}
	login := webapi.Login{Tokens: map[webapi.Role]webapi.Token{}}
	for len(login.Tokens) < len(roles) {
		line, err := s.Ask("Token (xapp-, xoxb-, xoxp-; Enter when done)")
		if errors.Is(err, io.EOF) {
			break
		} else if err != nil {
			return err
		}
		line, _, _ = strings.Cut(line, "#")
		for _, match := range pattern.FindAllStringSubmatch(line, -1) {
			if match[1] != "" {
				return abi.Errorf(abi.Usage, "this token rotates, so it would stop working within 12 hours").
					WithHint(`run "host login slack" without --paste; the host can then refresh it`)
			}
			login.Tokens[roles[match[2]]] = webapi.Token{Access: match[0]}
		}
	}
	return s.save(ctx, s.client(), login)
}

// save stores a login once Slack has accepted each of its tokens.
func (s Session) save(ctx context.Context, api *webapi.Client, login webapi.Login) error {
	_, configured, _ := api.Setting(webapi.App)
	appToken := cmp.Or(login.Tokens[webapi.App].Access, configured)
	if appToken == "" || login.Tokens[webapi.Bot].Access == "" {
		return abi.Errorf(abi.Usage, "nothing was stored: a login needs an app-level token (xapp-) and a bot token (xoxb-)")
	}
	if _, err := api.CallWith(ctx, appToken, "apps.connections.open", nil, nil); err != nil {
		return fmt.Errorf("the app-level token: %w", err)
	}
	bot, err := api.Inspect(ctx, webapi.Bot, login.Tokens[webapi.Bot].Access)
	if err != nil {
		return fmt.Errorf("the bot token: %w", err)
	}
	if token := login.Tokens[webapi.User].Access; token != "" {
		user, err := api.Inspect(ctx, webapi.User, token)
		if err != nil {
			return fmt.Errorf("the user token: %w", err)
		}
		if user.Team != bot.Team {
			return abi.Errorf(abi.Usage, "the bot token is for the workspace %s, and the user token for %s", bot.Team, user.Team)
		}
		login.Owner = user.User
	}
	if login.Owner, err = s.owner(login.Owner); err != nil {
		return err
	}
	login.URL = s.Settings.URL
	unlock, err := s.stored().Lock(ctx)
	if err != nil {
		return err
	}
	defer unlock()
	if err := s.stored().Save(login, s.Keyring); err != nil {
		return err
	}
	fmt.Fprintf(s.Out, "Logged in to %s as %s.\n", display.Line(bot.TeamName), login.Owner)
	return nil
}

// owner settles whose assistant this is. found is who Slack says logged in.
func (s Session) owner(found string) (string, error) {
	named := cmp.Or(s.Settings.OwnerID(), (&kinds.Slack{Owner: s.Owner}).OwnerID())
	switch {
	case found != "" && named != "" && found != named:
		return "", abi.Errorf(abi.Usage, "nothing was stored: %s logged in, but the owner is %s", found, named).
			WithHint("log in as the owner, or correct owner under [services.%s] in skills.toml", s.Service)
	case !kinds.IsSlackUser(cmp.Or(found, named)):
		return "", abi.Errorf(abi.Usage, "nothing was stored: without a user token, the host cannot tell who you are").
			WithHint(`add --owner U...; choose "Copy member ID" in your Slack profile`)
	}
	return cmp.Or(found, named), nil
}

// Logout forgets the stored login, and reports whether there was one. The app stays installed.
func (s Session) Logout(ctx context.Context) (bool, error) {
	if s.stored().Revision() == 0 {
		return false, nil
	}
	unlock, err := s.stored().Lock(ctx)
	if err != nil {
		return false, err
	}
	defer unlock()
	return true, s.stored().Delete()
}
