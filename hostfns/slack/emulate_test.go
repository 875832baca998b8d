//go:build emulate

package slack

import (
	"net/http"
	"net/url"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/skillhost/skillhost/hostfns"
	"github.com/skillhost/skillhost/hostfns/slack/layout"
	"github.com/skillhost/skillhost/hostfns/slack/webapi"
	"github.com/skillhost/skillhost/sdk/slack"
)

// These tests run our Web API calls against npm's emulate@0.12.2, which we did
// not write. docs/slack.md has the commands.

func emulated(t *testing.T) *Service {
	origin := os.Getenv("SKILLHOST_EMULATE_URL")
	if origin == "" {
		t.Fatal("set SKILLHOST_EMULATE_URL to the address of a running emulate")
	}
	return newService(t, origin+"/api", "", "xoxb-emulate", "xoxp-emulate")
}

func TestEmulatePostsAndReads(t *testing.T) {
	s, call := emulated(t), &hostfns.Call{Skill: "test"}
	me, err := run[slack.Identity](s, call, slack.OpIdentity, nil)
	must(t, err)
	channel, err := s.Resolve(t.Context(), call, "#payments")
	must(t, err)
	parent, err := s.send(t.Context(), slack.Post{Channel: channel.ID, Text: "question"})
	must(t, err)
	_, err = s.send(t.Context(), slack.Post{Channel: channel.ID, ThreadTS: parent.TS, Text: "<!here> answer", AsOwner: true})
	must(t, err)

	thread, err := run[slack.Page](s, call, slack.OpThread, slack.Range{Channel: channel.ID, TS: parent.TS})
	must(t, err)
	if !slices.Equal(textsOf(thread.Messages), []string{"question", "&lt;!here&gt; answer"}) || !thread.Messages[1].Own {
		t.Errorf("thread %+v", thread)
	}
	history, err := run[slack.Page](s, call, slack.OpHistory, slack.Range{Channel: channel.ID, Limit: 1})
	if err != nil || len(history.Messages) != 1 || history.Messages[0].TS != parent.TS {
		t.Errorf("history %+v, %v", history, err)
	}
	link, err := run[string](s, call, slack.OpPermalink, parent)
	if linked, _ := slack.ParseLink(link); err != nil || linked.TS != parent.TS {
		t.Errorf("permalink %q, %v", link, err)
	}
	if user, err := run[slack.User](s, call, slack.OpUser, me.Owner); err != nil || user.Handle != "morgan" {
		t.Errorf("user %+v, %v", user, err)
	}
	if members, err := run[[]string](s, call, slack.OpMembers, parent); err != nil || !slices.Contains(members, me.Owner) {
		t.Errorf("members %v, %v", members, err)
	}
}

func TestEmulateCardAndEditor(t *testing.T) {
	s, call := emulated(t), &hostfns.Call{Skill: "test"}
	card := slack.Card{Key: "k", Channel: "C000000001", ThreadTS: "1700000000.000100", Problem: "the agent failed"}
	shown, err := run[slack.Shown](s, call, slack.OpShowCard, card)
	must(t, err)
	_, err = run[slack.Shown](s, call, slack.OpCloseCard, slack.Closing{Key: "k", Why: slack.CloseDismissed})
	must(t, err)
	if record, err := s.cards.at(t.Context(), shown.Ref); err != nil || record.Stale || !strings.HasPrefix(shown.Channel, "D") {
		t.Errorf("the card was not updated in a DM: %+v, %v", record, err)
	}

	var trigger struct {
		ID string `json:"trigger_id"`
	}
	must(t, s.api.Call(t.Context(), webapi.Bot, "views.generateTriggerId", nil, &trigger))
	must(t, s.api.Call(t.Context(), webapi.Bot, "views.open", arguments("trigger_id", trigger.ID, "view", layout.Editor("text", "x")), nil))
}

func TestEmulateOAuth(t *testing.T) {
	s := emulated(t)
	me, err := run[slack.Identity](s, &hostfns.Call{}, slack.OpIdentity, nil)
	must(t, err)
	const redirect = "http://localhost/callback" // never followed
	browser := &http.Client{CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }}
	resp, err := browser.PostForm(os.Getenv("SKILLHOST_EMULATE_URL")+"/oauth/v2/authorize/callback", url.Values{
		"user_id": {me.Owner}, "client_id": {"1111.2222"}, "redirect_uri": {redirect}, "scope": {"chat:write"}, "user_scope": {"chat:write"},
	})
	must(t, err)
	must(t, resp.Body.Close())
	back, err := resp.Location()
	must(t, err)
	login := webapi.Login{ClientID: "1111.2222", ClientSecret: "emulate-secret", Tokens: map[webapi.Role]webapi.Token{}}
	must(t, s.api.Exchange(t.Context(), &login, back.Query().Get("code"), redirect))
	if user, err := s.api.Inspect(t.Context(), webapi.User, login.Tokens[webapi.User].Access); err != nil || user.User != me.Owner || login.Owner != me.Owner {
		t.Errorf("logged in as %+v, %v", user, err)
	}
}
