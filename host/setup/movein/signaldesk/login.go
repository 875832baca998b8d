package signaldesk

import (
	"cmp"
	"context"
	"encoding/hex"
	"encoding/json"
	"errors"
	"io/fs"
	"maps"
	"os"
	"runtime"
	"slices"
	"strings"

	"github.com/zalando/go-keyring"

	"github.com/skillhost/skillhost/host/setup/movein"
	"github.com/skillhost/skillhost/hostfns/slack/webapi"
	"github.com/skillhost/skillhost/internal/home"
	"github.com/skillhost/skillhost/internal/secret"
	"github.com/skillhost/skillhost/policy"
	"github.com/skillhost/skillhost/policy/kinds"
)

const (
	installationKey = "slack-installation"
	// exampleOwner is in the config that "sig init" writes.
	exampleOwner = "U1234567890"
)

// installation is what "sig slack login" stores.
type installation struct{ BotToken, UserToken, UserID string }

// readInstallation looks where SignalDesk does: in the macOS keychain, then in its file.
func (m *importer) readInstallation(path string) (found installation, err error) {
	if runtime.GOOS == "darwin" && os.Getenv(home.Variable) == "" {
		text, _ := keyring.Get("signald-slack", installationKey) // without it, the file remains
		// The keychain gives a value of several lines in hex.
		if decoded, err := hex.DecodeString(text); err == nil {
			text = string(decoded)
		}
		if json.Unmarshal([]byte(text), &found) == nil {
			return found, nil
		}
	}
	text, err := movein.ReadText(path)
	if errors.Is(err, fs.ErrNotExist) {
		return found, nil
	} else if err != nil {
		return found, err
	}
	// The login is the file itself, or a JSON text under one key.
	var file struct {
		installation
		Wrapped string `json:"slack-installation"`
	}
	err = json.Unmarshal([]byte(text), &file)
	if found = file.installation; err == nil && file.Wrapped != "" {
		err = json.Unmarshal([]byte(file.Wrapped), &found)
	}
	if err != nil || found.BotToken == "" {
		m.Leave("%s: it is not a login that SignalDesk stored", path)
	}
	return found, nil
}

func (m *importer) readLogin(old *config) (webapi.Login, error) {
	oauth := old.Slack.OAuth
	stored, err := m.readInstallation(home.Resolve(m.dir, cmp.Or(oauth.InstallationStore, "~/.config/signald/slack-installation.json")))
	// The example .env has values such as xapp-your-app-level-token.
	filledIn := func(name string) string {
		if value := m.variable(name); !strings.Contains(value, "your-") && value != "123456789.123456789" {
			return value
		}
		return ""
	}
	login := webapi.Login{
		Owner:    (&kinds.Slack{Owner: old.Profile.SlackUserID}).OwnerID(),
		ClientID: filledIn(cmp.Or(oauth.ClientIDEnv, "SLACK_CLIENT_ID")), ClientSecret: filledIn(cmp.Or(oauth.ClientSecretEnv, "SLACK_CLIENT_SECRET")),
		Tokens: map[webapi.Role]webapi.Token{
			webapi.App:  {Access: filledIn("SLACK_APP_TOKEN")},
			webapi.Bot:  {Access: cmp.Or(filledIn("SLACK_BOT_TOKEN"), stored.BotToken)},
			webapi.User: {Access: cmp.Or(filledIn("SLACK_USER_TOKEN"), stored.UserToken)},
		},
	}
	maps.DeleteFunc(login.Tokens, func(_ webapi.Role, token webapi.Token) bool { return token.Access == "" })
	if login.Owner == "" || login.Owner == exampleOwner {
		login.Owner = stored.UserID
	}
	if len(m.env) > 0 {
		m.Leave("%s in .env: the host has no such setting", strings.Join(slices.Sorted(maps.Keys(m.env)), ", "))
	}
	return login, err
}

// saveLogin does not ask Slack about the tokens, so it works offline. "host doctor" does.
func (m *importer) saveLogin(ctx context.Context, config *policy.Config, login webapi.Login) error {
	slack, enabled := config.SettingsOf[*kinds.Slack]("slack")
	if !enabled {
		m.Leave("the Slack login: the service slack is turned off in skills.toml")
		return nil
	}
	if login.Tokens[webapi.App].Access == "" || login.Tokens[webapi.Bot].Access == "" {
		m.Leave(`the Slack login: it needs both SLACK_APP_TOKEN and a bot token; run "host login slack"`)
		return nil
	}
	stored := secret.Named(m.Host.Home, "slack")
	if !m.DryRun {
		unlock, err := stored.Lock(ctx)
		if err != nil {
			return err
		}
		defer unlock()
	}
	if stored.Revision() != 0 {
		var own webapi.Login
		if stored.Load(&own) != nil || own.Tokens[webapi.Bot].Access != login.Tokens[webapi.Bot].Access {
			m.Leave(`the Slack login: the host has its own; to use SignalDesk's, run "host login slack logout" and import again`)
		}
		return nil
	}
	if m.Carry("the Slack login, with %d tokens", len(login.Tokens)); m.DryRun {
		return nil
	}
	login.URL = slack.URL
	return stored.Save(login, os.Getenv(home.Variable) == "")
}
