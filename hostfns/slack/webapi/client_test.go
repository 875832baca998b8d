package webapi

import (
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"net/url"
	"strings"
	"testing"

	"github.com/skillhost/skillhost/hostfns"
	"github.com/skillhost/skillhost/internal/home"
	"github.com/skillhost/skillhost/internal/secret"
	"github.com/skillhost/skillhost/policy/kinds"
	"github.com/skillhost/skillhost/sdk/abi"
)

const botToken = "xoxb-test-token"

func loggedIn(t *testing.T, serve http.HandlerFunc) *Client {
	server := httptest.NewServer(serve)
	t.Cleanup(server.Close)
	stored := secret.Named(home.Under(t.TempDir()), "slack")
	if err := stored.Save(Login{URL: server.URL, Tokens: map[Role]Token{Bot: {Access: botToken}}}, false); err != nil {
		t.Fatal(err)
	}
	return New(&kinds.Slack{URL: server.URL}, "", stored)
}

func TestAnEchoedTokenIsScrubbed(t *testing.T) {
	client := loggedIn(t, func(w http.ResponseWriter, r *http.Request) {
		fmt.Fprintf(w, `{"ok":%s,"error":%q,"needed":%[2]q}`, r.FormValue("ok"), r.Header.Get("Authorization"))
	})
	for _, ok := range []string{"true", "false"} {
		var reply json.RawMessage
		err := client.Call(t.Context(), Bot, "auth.test", url.Values{"ok": {ok}}, &reply)
		if got := fmt.Sprint(string(reply), err); strings.Contains(got, botToken) || !strings.Contains(got, "Bearer [secret]") {
			t.Errorf("got %s", got)
		}
	}
}

func TestRedirectsAreNotFollowed(t *testing.T) {
	client := loggedIn(t, func(w http.ResponseWriter, r *http.Request) {
		if r.URL.Path == "/elsewhere" {
			t.Error("the token followed a redirect")
		}
		http.Redirect(w, r, "/elsewhere", http.StatusTemporaryRedirect)
	})
	if err := client.Call(t.Context(), Bot, "auth.test", nil, nil); !abi.Is(err, abi.Failed) {
		t.Errorf("got %v", err)
	}
}

func TestAStoredLoginGoesOnlyToItsOwnURL(t *testing.T) {
	client := loggedIn(t, func(http.ResponseWriter, *http.Request) { t.Error("a request was made") })
	client.settings.URL += "/other"
	if err := client.Call(t.Context(), Bot, "auth.test", nil, nil); !errors.Is(err, hostfns.ErrNotSetUp) {
		t.Errorf("got %v", err)
	}
}

func TestConfiguredTokensComeFirst(t *testing.T) {
	client := loggedIn(t, nil)
	client.settings.BotToken, client.settings.AppToken = "env:TEST_BOT", "env:TEST_APP"
	for value, want := range map[string]string{"xoxb-from-env": "xoxb-from-env", "": botToken} {
		t.Setenv("TEST_BOT", value)
		if got, err := client.Token(t.Context(), Bot); got != want {
			t.Errorf("got %q, %v, want %q", got, err, want)
		}
	}
	if _, err := client.Token(t.Context(), App); errors.Is(err, hostfns.ErrNotSetUp) || !strings.Contains(err.Error(), "TEST_APP") {
		t.Errorf("an unset variable gives %v", err)
	}
}
