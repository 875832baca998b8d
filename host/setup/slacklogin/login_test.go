package slacklogin

import (
	"encoding/json"
	"io"
	"net/http"
	"net/http/httptest"
	"net/url"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/skillhost/skillhost/hostfns/slack/webapi"
	"github.com/skillhost/skillhost/internal/home"
	standin "github.com/skillhost/skillhost/internal/standin/slack"
	"github.com/skillhost/skillhost/policy/kinds"
	"github.com/skillhost/skillhost/sdk/abi"
	"github.com/skillhost/skillhost/sdk/slack"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// browser follows the link to Slack's consent page as soon as the login prints it.
type browser struct {
	visit   func(link string)
	printed strings.Builder
}

func (b *browser) Write(text []byte) (int, error) {
	for word := range strings.FieldsSeq(string(text)) {
		if strings.Contains(word, "/oauth/v2/authorize") {
			b.visit(word)
		}
	}
	return b.printed.Write(text)
}

func get(t *testing.T, link string) (int, string) {
	t.Helper()
	resp, err := http.Get(link)
	must(t, err)
	defer resp.Body.Close()
	body, err := io.ReadAll(resp.Body)
	must(t, err)
	return resp.StatusCode, string(body)
}

func newSession(t *testing.T, opts standin.Options, lines ...string) (Session, *standin.Server, *browser) {
	t.Setenv("SLACK_CLIENT_ID", "")
	t.Setenv("SLACK_CLIENT_SECRET", "")
	server, err := standin.Start(opts)
	must(t, err)
	t.Cleanup(server.Close)
	free := httptest.NewServer(nil)
	free.Close()
	b := &browser{visit: func(link string) { get(t, link) }}
	return Session{
		Home: home.Under(t.TempDir()), Service: "slack", Settings: &kinds.Slack{URL: server.URL()},
		Listen: free.Listener.Addr().String(), Out: b,
		Ask: func(string) (line string, err error) {
			if len(lines) == 0 {
				return "", io.EOF
			}
			line, lines = lines[0], lines[1:]
			return line, nil
		},
	}, server, b
}

var credentials = []string{standin.ClientID, " " + standin.ClientSecret + "\r", standin.AppToken}

func wantWorkingTokens(t *testing.T, s Session) {
	t.Helper()
	all, err := s.Status(t.Context())
	must(t, err)
	for _, status := range all {
		if !status.Works || strings.Contains(status.Detail, "lacks") {
			t.Errorf("status %+v", status)
		}
	}
}

func TestOAuthThenRotation(t *testing.T) {
	s, server, b := newSession(t, standin.Options{Rotation: true}, credentials...)
	must(t, s.OAuth(t.Context()))
	if printed := b.printed.String(); strings.Contains(printed, "xox") || strings.Contains(printed, standin.ClientSecret) {
		t.Errorf("printed %s", printed)
	}
	for round := 1; round <= 2; round++ {
		server.ExpireTokens()
		var clients sync.WaitGroup
		for range 8 { // each client is what a process of its own would have
			clients.Go(func() {
				if _, err := s.client().Bearer(t.Context(), webapi.User); err != nil {
					t.Error(err)
				}
			})
		}
		clients.Wait()
		if calls := len(server.Calls("oauth.v2.access")); calls != 1+round {
			t.Errorf("%d exchanges after %d expiries", calls, round)
		}
	}
	wantWorkingTokens(t, s)
}

func TestTheCallbackTakesOnlyItsOwnStateOnce(t *testing.T) {
	s, _, b := newSession(t, standin.Options{}, credentials...)
	daemon := httptest.NewServer(Callback(s.Home))
	defer daemon.Close()
	s.Listen = daemon.Listener.Addr().String()
	refused := func(query string) {
		if status, page := get(t, s.Redirect()+query); status != http.StatusBadRequest || !strings.Contains(page, "only during") {
			t.Errorf("%q: %d %s", query, status, page)
		}
	}
	b.visit = func(link string) {
		refused("")
		refused("?code=other&state=guess")
		get(t, link)
		refused("?code=other&" + link[strings.Index(link, "state="):])
	}
	must(t, s.OAuth(t.Context()))
	wantWorkingTokens(t, s)
}

func TestAnotherProgramOnThePortStopsTheLogin(t *testing.T) {
	s, _, b := newSession(t, standin.Options{}, credentials...)
	other := httptest.NewServer(http.NotFoundHandler())
	defer other.Close()
	s.Listen, b.visit = other.Listener.Addr().String(), func(string) { t.Fatal("the code would go to the other program") }
	if err := s.OAuth(t.Context()); err == nil {
		t.Error("no error")
	}
}

func TestCancellingInSlack(t *testing.T) {
	s, _, b := newSession(t, standin.Options{}, credentials...)
	b.visit = func(link string) { get(t, s.Redirect()+"?error=access_denied&"+link[strings.Index(link, "state="):]) }
	if err := s.OAuth(t.Context()); err == nil || !strings.Contains(err.Error(), "access_denied") || s.stored().Revision() != 0 {
		t.Errorf("got %v", err)
	}
}

func TestAWrongClientSecretNamesWhereToFindIt(t *testing.T) {
	s, _, _ := newSession(t, standin.Options{}, standin.ClientID, "the-signing-secret", standin.AppToken)
	if err := s.OAuth(t.Context()); err == nil || !strings.Contains(abi.AsError(err).Hint, "Basic Information") {
		t.Errorf("got %v", err)
	}
}

func TestPaste(t *testing.T) {
	const app, bot, user = standin.AppToken, standin.BotToken, standin.UserToken
	for name, tc := range map[string]struct {
		lines       []string
		owner, want string
	}{
		"any order":      {lines: []string{user, app + " " + bot}},
		"a .env file":    {lines: []string{"\uFEFFSLACK_BOT_TOKEN=\"" + bot + "\"\r", "# SLACK_BOT_TOKEN=xoxb-old", "", "export A=" + app, "B='" + user + "'"}},
		"bot only":       {lines: []string{app, bot}, owner: " uowner"},
		"no owner":       {lines: []string{app, bot}, want: "cannot tell who you are"},
		"another owner":  {lines: []string{app, bot, user}, owner: standin.Alex, want: "the owner is UALEX"},
		"no app token":   {lines: []string{bot, user}, want: "needs an app-level token"},
		"a wrong token":  {lines: []string{app, "xoxb-wrong", user}, want: "the bot token: Slack refused auth.test: invalid_auth"},
		"rotating token": {lines: []string{app, "xoxe.xoxb-1-abc"}, want: "rotates"},
	} {
		t.Run(name, func(t *testing.T) {
			s, _, _ := newSession(t, standin.Options{}, tc.lines...)
			s.Owner = tc.owner
			err := s.Paste(t.Context())
			login, _ := s.client().Login()
			if tc.want == "" && (err != nil || login.Owner != standin.Owner || login.Tokens[webapi.Bot].Access != bot) {
				t.Errorf("stored %+v, %v", login, err)
			}
			if tc.want != "" && (err == nil || !strings.Contains(err.Error(), tc.want) || login.Tokens != nil) {
				t.Errorf("stored %+v, %v", login, err)
			}
		})
	}
}

func TestTheLinksManifestLetsTheOwnerWriteToTheBot(t *testing.T) {
	link, err := url.Parse(createLink("http://localhost:1/back"))
	must(t, err)
	var manifest struct {
		Features struct {
			Home      map[string]bool `json:"app_home"`
			Shortcuts []map[string]string
		}
		OAuth    struct{ Scopes map[string][]string } `json:"oauth_config"`
		Settings struct {
			Events map[string][]string `json:"event_subscriptions"`
		}
	}
	must(t, json.Unmarshal([]byte(link.Query().Get("manifest_json")), &manifest))
	readOnly, stated := manifest.Features.Home["messages_tab_read_only_enabled"]
	if !manifest.Features.Home["messages_tab_enabled"] || readOnly || !stated ||
		!slices.Contains(manifest.Settings.Events["bot_events"], "message.im") || !slices.Contains(manifest.OAuth.Scopes["bot"], "im:history") {
		t.Errorf("manifest %+v", manifest)
	}
	if got := manifest.Features.Shortcuts; got[0]["callback_id"] != slack.ShortcutDraft || got[1]["callback_id"] != slack.ShortcutWatch {
		t.Errorf("shortcuts %v", got)
	}
}
