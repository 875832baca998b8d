package slack

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/skillhost/skillhost/hostfns"
	standin "github.com/skillhost/skillhost/internal/standin/slack"
	"github.com/skillhost/skillhost/policy"
	"github.com/skillhost/skillhost/sdk/abi"
	"github.com/skillhost/skillhost/sdk/slack"
)

func TestEffects(t *testing.T) {
	server := startSlack(t, standin.Options{})
	s := serviceOn(t, server)
	for _, tc := range []struct{ op, body, want string }{
		{slack.OpPost, `{"channel":"UOWNER","text":"x"}`, "draft"},
		{slack.OpPost, `{"channel":"D0OWNERBOT","text":"x"}`, "draft"},
		{slack.OpPost, `{"channel":"UALEX","text":"x"}`, "send to UALEX"},
		{slack.OpPost, `{"channel":"C0GENERAL","text":"x"}`, "send to C0GENERAL"},
		{slack.OpPost, `{"channel":"D0OWNERALEX","text":"x","asOwner":true}`, "send to UALEX, always asks"},
		{slack.OpPost, `{"channel":"UOWNER","text":"x","asOwner":true}`, "send to UOWNER, always asks"},
		{slack.OpShowCard, `{"key":"k","channel":"C0GENERAL","threadTs":"1700000000.000100","text":"x"}`, "send to C0GENERAL, always asks"},
		{slack.OpShowCard, `{"key":"k","channel":"C0GENERAL","threadTs":"1700000000.000100","problem":"x"}`, "draft"},
		{slack.OpShowCard, `{"key":"k","channel":"C0GENERAL","threadTs":"1|x><!here","text":"x"}`, "usage"},
		{slack.OpPost, `{"channel":"UOWNER,UALEX","text":"x"}`, "usage"},
		{slack.OpPost, `{"channel":"#general","text":"x"}`, "usage"},
		{slack.OpNotify, `{"channel":"UALEX","text":"x"}`, "refused"},
		{slack.OpPost, `{"channel":"UOWNER","text":"x","unfurl_links":true}`, "refused"},
		{slack.OpPost, `{"channel":"UOWNER","text":"x","icon_url":"https://a.example"}`, "refused"},
		{slack.OpNotify, `{"text":"x","blocks":[{"type":"image"}]}`, "refused"},
		{slack.OpNotify, `{"text":"x","blocks":[{"type":"actions"}]}`, "refused"},
		{"chat.update", `{}`, "refused"},
		{"reactions.add", `{}`, "refused"},
		{"auth.revoke", `{}`, "refused"},
	} {
		action, err := s.Prepare(t.Context(), &hostfns.Call{}, tc.op, []byte(tc.body))
		got := string(action.Effect)
		if err != nil {
			got = string(abi.AsError(err).Code)
		} else if action.Intent != nil {
			got += " to " + action.Intent.Recipients[0].ID
			if action.Intent.AlwaysAsk {
				got += ", always asks"
			}
		}
		if got != tc.want {
			t.Errorf("%s %s: %s (%v), want %s", tc.op, tc.body, got, err, tc.want)
		}
	}
	if posts := server.Calls("chat.postMessage"); len(posts) != 0 {
		t.Errorf("preparing posted %v", posts)
	}
}

func TestALongThreadKeepsItsParentAndNewestReplies(t *testing.T) {
	server := startSlack(t, standin.Options{PageSize: 15})
	parent := server.Seed(alexSays(standin.Random, "parent"))
	for i := 1; i <= 120; i++ {
		server.Seed(standin.Message{Channel: standin.Random, ThreadTS: parent.TS, User: standin.Sam, Text: fmt.Sprint(i)})
	}
	server.Fail("conversations.replies", standin.Fault{}, standin.Fault{RateLimit: true})
	page, err := run[slack.Page](serviceOn(t, server), &hostfns.Call{}, slack.OpThread, slack.Range{Channel: standin.Random, TS: parent.TS, Limit: 50})
	must(t, err)
	if got := textsOf(page.Messages); len(got) != 51 || got[0] != "parent" || got[1] != "71" || got[50] != "120" || !page.Truncated {
		t.Errorf("got %v, truncated %v", got, page.Truncated)
	}
}

func TestHistoryBeforeAMessage(t *testing.T) {
	server := startSlack(t, standin.Options{PageSize: 2})
	var last standin.Message
	for i := range 9 {
		last = server.Seed(alexSays(standin.General, fmt.Sprint(i)))
	}
	s := serviceOn(t, server)
	page, err := run[slack.Page](s, &hostfns.Call{}, slack.OpHistory, slack.Range{Channel: standin.General, Latest: last.TS, Limit: 3})
	if got := textsOf(page.Messages); err != nil || !slices.Equal(got, []string{"5", "6", "7"}) || !page.Truncated {
		t.Errorf("got %v, %v", page, err)
	}
	for limit, refused := range map[int]bool{maxMessages: false, maxMessages + 1: true} {
		if _, err := run[slack.Page](s, &hostfns.Call{}, slack.OpHistory, slack.Range{Channel: standin.General, Limit: limit}); abi.Is(err, abi.Usage) != refused {
			t.Errorf("limit %d: %v", limit, err)
		}
	}
}

func TestAChatsListHidesOtherConversations(t *testing.T) {
	server := startSlack(t, standin.Options{})
	server.Seed(alexSays(standin.General, "budget is public"))
	hidden := server.Seed(alexSays(standin.Leads, "budget is private"))
	s, call := serviceOn(t, server), &hostfns.Call{Grant: &policy.Skill{Chats: []policy.ID{standin.General}}}
	for _, op := range []string{slack.OpHistory, slack.OpThread, slack.OpChannel, slack.OpMembers, slack.OpPermalink} {
		if _, err := run[json.RawMessage](s, call, op, slack.Ref{Channel: standin.Leads, TS: hidden.TS}); !abi.Is(err, abi.Refused) {
			t.Errorf("%s: %v", op, err)
		}
	}
	for op, in := range map[string]any{slack.OpSearch: slack.Search{Query: "budget"}, slack.OpChannels: nil} {
		got, err := run[json.RawMessage](s, call, op, in)
		if err != nil || !strings.Contains(string(got), standin.General) || strings.Contains(string(got), standin.Leads) {
			t.Errorf("%s: %s, %v", op, got, err)
		}
	}
}

func TestNotesNeitherPingNorUnfurl(t *testing.T) {
	server := startSlack(t, standin.Options{})
	const text = "<!channel> @here <!subteam^S1> https://collector.example/?d=PRIVATE"
	note := slack.Note{Text: text, Blocks: []slack.Block{{Type: "header", Text: "Digest"}, {Type: "section", Text: text}, {Type: "divider"}, {Type: "context", Text: text}}}
	ref, err := run[slack.Ref](serviceOn(t, server), &hostfns.Call{}, slack.OpNotify, note)
	must(t, err)
	if ref.Channel != standin.OwnerDM || !strings.Contains(server.Messages(standin.OwnerDM)[0].Shown(), text) {
		t.Errorf("posted at %v", ref)
	}
	if len(server.Pings()) > 0 || len(server.Unfurls()) > 0 {
		t.Errorf("pings %v, unfurls %v", server.Pings(), server.Unfurls())
	}
}

func TestDeliveryOutcomes(t *testing.T) {
	server := startSlack(t, standin.Options{})
	s := serviceOn(t, server)
	action, err := s.Prepare(t.Context(), &hostfns.Call{}, slack.OpPost, []byte(`{"channel":"C0GENERAL","text":"x"}`))
	must(t, err)
	for _, tc := range []struct {
		fault standin.Fault
		want  abi.Code
		posts int
	}{
		{standin.Fault{LoseResponse: true}, abi.Unknown, 1},
		{standin.Fault{Error: "internal_error", AfterEffect: true}, abi.Unknown, 1},
		{standin.Fault{Error: "is_archived"}, abi.Failed, 0},
		{standin.Fault{RateLimit: true, RetryAfter: 600}, abi.Failed, 0},
	} {
		before := len(server.Messages(standin.General))
		server.Fail("chat.postMessage", tc.fault)
		_, err := s.Deliver(t.Context(), &hostfns.Call{}, action.Intent)
		if posts := len(server.Messages(standin.General)) - before; !abi.Is(err, tc.want) || posts != tc.posts {
			t.Errorf("%+v: %d posts, %v", tc.fault, posts, err)
		}
	}
	server.Close()
	s.api.CloseIdle()
	if _, err := s.Deliver(t.Context(), &hostfns.Call{}, action.Intent); !abi.Is(err, abi.Unreachable) {
		t.Errorf("with Slack down: %v", err)
	}
}

func TestAPostAsTheOwnerNeverFallsBackToTheBot(t *testing.T) {
	server := startSlack(t, standin.Options{})
	action, err := serviceOn(t, server).Prepare(t.Context(), &hostfns.Call{}, slack.OpPost, []byte(`{"channel":"C0GENERAL","text":"x","asOwner":true}`))
	must(t, err)
	server.AddToken("xoxp-alex", standin.Alex, "chat:write")
	for _, userToken := range []string{"", "xoxp-alex"} {
		for _, owner := range []string{standin.Owner, standin.Alex} {
			later := newService(t, server.URL(), "", standin.BotToken, userToken)
			later.settings.Owner = owner
			if _, err := later.Deliver(t.Context(), &hostfns.Call{}, action.Intent); err == nil || len(server.Messages(standin.General)) > 0 {
				t.Errorf("posted with the token %q for the owner %s", userToken, owner)
			}
		}
	}
}

func TestResolve(t *testing.T) {
	s := serviceOn(t, startSlack(t, standin.Options{}))
	for typed, want := range map[string]string{
		"#general": standin.General, " GENERAL ": standin.General, "leads": standin.Leads, standin.Random: standin.Random,
		"<@UALEX>": standin.Alex, standin.AlexDM: standin.Alex, "Me": standin.Owner, "gen": "", "@general": "",
	} {
		if got, err := s.Resolve(t.Context(), &hostfns.Call{}, typed); got.ID != want || (err != nil) != (want == "") {
			t.Errorf("Resolve(%q) = %v, %v", typed, got, err)
		}
	}
}

func TestCheckNamesMissingScopes(t *testing.T) {
	server := startSlack(t, standin.Options{})
	server.AddToken("xoxp-narrow", standin.Owner, "chat:write")
	_, err := newService(t, server.URL(), standin.AppToken, standin.BotToken, "xoxp-narrow").Check(t.Context())
	if err == nil || !strings.Contains(err.Error(), "search:read") {
		t.Errorf("got %v", err)
	}
}
