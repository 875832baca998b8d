package slack_test

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"testing"
	"time"

	slackgo "github.com/slack-go/slack"
	"github.com/slack-go/slack/slackevents"
	"github.com/slack-go/slack/socketmode"

	"github.com/skillhost/skillhost/internal/standin/slack"
)

// These tests drive the stand-in with slack-go, a client that we did not write.

func start(t *testing.T, opts slack.Options) *slack.Server {
	t.Helper()
	s, err := slack.Start(opts)
	must(t, err)
	t.Cleanup(s.Close)
	return s
}

func client(s *slack.Server, token string) *slackgo.Client {
	return slackgo.New(token, slackgo.OptionAPIURL(s.URL()+"/"), slackgo.OptionAppLevelToken(slack.AppToken))
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func wantError(t *testing.T, err error, code string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), code) {
		t.Errorf("got %v, want %s", err, code)
	}
}

func plain(text string) *slackgo.TextBlockObject {
	return slackgo.NewTextBlockObject("plain_text", text, false, false)
}

func TestTokensAndScopes(t *testing.T) {
	s := start(t, slack.Options{})
	s.AddToken("xoxb-narrow", slack.Bot, "chat:write")
	for _, tc := range []struct{ token, channel, want string }{
		{"xoxb-made-up", slack.General, "invalid_auth"},
		{slack.AppToken, slack.General, "not_allowed_token_type"},
		{"xoxb-narrow", slack.General, "missing_scope"},
		{slack.BotToken, slack.Random, "not_in_channel"},
		{slack.BotToken, slack.AlexDM, "channel_not_found"},
	} {
		_, err := client(s, tc.token).GetConversationHistory(&slackgo.GetConversationHistoryParameters{ChannelID: tc.channel})
		wantError(t, err, tc.want)
	}
	_, err := client(s, slack.BotToken).SearchMessages("x", slackgo.NewSearchParameters())
	wantError(t, err, "not_allowed_token_type")
}

func TestPagingAndSearch(t *testing.T) {
	s := start(t, slack.Options{PageSize: 15})
	parent := s.Seed(slack.Message{Channel: slack.Leads, User: slack.Alex, Text: "deploy plan"})
	for i := range 40 {
		s.Seed(slack.Message{Channel: slack.Leads, User: slack.Alex, ThreadTS: parent.TS, Text: fmt.Sprint("step ", i)})
	}
	api := client(s, slack.UserToken)
	params := &slackgo.GetConversationRepliesParameters{ChannelID: slack.Leads, Timestamp: parent.TS, Limit: 1000}
	var sizes []int
	for more := true; more; {
		got, hasMore, cursor, err := api.GetConversationReplies(params)
		must(t, err)
		sizes, more, params.Cursor = append(sizes, len(got)), hasMore, cursor
	}
	if !slices.Equal(sizes, []int{15, 15, 11}) {
		t.Errorf("page sizes %v", sizes)
	}
	history, err := api.GetConversationHistory(&slackgo.GetConversationHistoryParameters{ChannelID: slack.Leads})
	must(t, err)
	if len(history.Messages) != 1 || history.Messages[0].ReplyCount != 40 {
		t.Errorf("history %+v", history.Messages)
	}
	found, err := api.SearchMessages("Deploy", slackgo.NewSearchParameters())
	must(t, err)
	if len(found.Matches) != 1 || !found.Matches[0].Channel.IsPrivate {
		t.Errorf("search %+v", found.Matches)
	}
}

func TestPostingRecordsPingsAndUnfurls(t *testing.T) {
	s := start(t, slack.Options{})
	api := client(s, slack.UserToken)
	_, _, err := api.PostMessage(slack.General, slackgo.MsgOptionText("<!here> https://a.example", false))
	must(t, err)
	_, _, err = api.PostMessage(slack.General, slackgo.MsgOptionText("<!channel> https://b.example", true),
		slackgo.MsgOptionDisableLinkUnfurl(), slackgo.MsgOptionDisableMediaUnfurl())
	must(t, err)
	if pings := s.Pings(); len(pings) != 1 || pings[0].Target != "!here" {
		t.Errorf("pings %v", pings)
	}
	if got := s.Unfurls(); !slices.Equal(got, []string{"https://a.example"}) {
		t.Errorf("unfurls %v", got)
	}
	if m := s.Messages(slack.General)[0]; m.User != slack.Owner || m.BotID != slack.UserBots {
		t.Errorf("posted %+v", m)
	}
}

func TestBlockLimits(t *testing.T) {
	api := client(start(t, slack.Options{}), slack.BotToken)
	post := func(blocks, characters int) error {
		section := slackgo.NewSectionBlock(plain(strings.Repeat("é", characters)), nil, nil)
		_, _, err := api.PostMessage(slack.Owner, slackgo.MsgOptionBlocks(slices.Repeat([]slackgo.Block{section}, blocks)...))
		return err
	}
	must(t, post(50, 3000))
	wantError(t, post(51, 1), "invalid_blocks")
	wantError(t, post(1, 3001), "invalid_blocks")
}

func TestFaults(t *testing.T) {
	s := start(t, slack.Options{})
	s.Fail("chat.postMessage", slack.Fault{RateLimit: true, RetryAfter: 7}, slack.Fault{LoseResponse: true})
	api := client(s, slack.BotToken)
	_, _, err := api.PostMessage(slack.General, slackgo.MsgOptionText("limited", false))
	var limited *slackgo.RateLimitedError
	if !errors.As(err, &limited) || limited.RetryAfter != 7*time.Second {
		t.Errorf("got %v, want a 429", err)
	}
	_, _, err = api.PostMessage(slack.General, slackgo.MsgOptionText("lost", false))
	if got := s.Messages(slack.General); err == nil || len(got) != 1 || got[0].Text != "lost" {
		t.Errorf("error %v, messages %v", err, got)
	}
}

func TestOAuthRotation(t *testing.T) {
	s := start(t, slack.Options{Rotation: true})
	const back = "http://localhost/callback" // never followed
	browser := &http.Client{CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }}
	query := url.Values{"client_id": {slack.ClientID}, "redirect_uri": {back}, "scope": {"chat:write"}, "user_scope": {"search:read"}}
	resp, err := browser.Get(strings.TrimSuffix(s.URL(), "/api") + "/oauth/v2/authorize?" + query.Encode())
	must(t, err)
	must(t, resp.Body.Close())
	target, err := resp.Location()
	must(t, err)

	here := slackgo.OAuthOptionAPIURL(s.URL() + "/")
	first, err := slackgo.GetOAuthV2Response(browser, slack.ClientID, slack.ClientSecret, target.Query().Get("code"), back, here)
	must(t, err)
	s.ExpireTokens()
	_, err = client(s, first.AuthedUser.AccessToken).AuthTest()
	wantError(t, err, "token_expired")
	second, err := slackgo.RefreshOAuthV2Token(browser, slack.ClientID, slack.ClientSecret, first.RefreshToken, here)
	must(t, err)
	_, err = client(s, second.AccessToken).AuthTest()
	must(t, err)
	_, err = slackgo.RefreshOAuthV2Token(browser, slack.ClientID, slack.ClientSecret, first.RefreshToken, here)
	wantError(t, err, "invalid_refresh_token")
}

// listen connects slack-go and returns a function that awaits an event type.
func listen(t *testing.T, s *slack.Server) (*socketmode.Client, func(socketmode.EventType) socketmode.Event) {
	ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
	t.Cleanup(cancel)
	app := socketmode.New(client(s, slack.BotToken))
	go func() { _ = app.RunContext(ctx) }()
	next := func(want socketmode.EventType) socketmode.Event {
		t.Helper()
		for {
			select {
			case event := <-app.Events:
				if event.Type == want {
					return event
				}
			case <-ctx.Done():
				t.Fatalf("no %s event", want)
			}
		}
	}
	next(socketmode.EventTypeHello)
	return app, next
}

func TestTwinEventsRetriesAndDisconnects(t *testing.T) {
	s := start(t, slack.Options{AckTimeout: 300 * time.Millisecond})
	_, next := listen(t, s)
	s.Post(slack.Message{Channel: slack.General, User: slack.Alex, Text: "<@UBOT> hello"})
	for _, want := range []string{"app_mention", "message"} {
		if got := next(socketmode.EventTypeEventsAPI).Data.(slackevents.EventsAPIEvent).InnerEvent.Type; got != want {
			t.Errorf("got %s, want %s", got, want)
		}
	}
	if attempt := next(socketmode.EventTypeEventsAPI).Request.RetryAttempt; attempt != 1 {
		t.Errorf("an event without an ack came back as attempt %d", attempt)
	}
	s.Disconnect("refresh_requested")
	next(socketmode.EventTypeHello)
}

func TestClickOpensAModalOnce(t *testing.T) {
	s := start(t, slack.Options{TriggerLifetime: time.Minute, AckTimeout: time.Minute})
	app, next := listen(t, s)
	buttons := slackgo.NewActionBlock("b", slackgo.NewButtonBlockElement("edit", "7", plain("Edit")))
	_, _, err := app.PostMessage(slack.Owner, slackgo.MsgOptionBlocks(buttons))
	must(t, err)
	must(t, s.Click(slack.Owner, s.Messages(slack.OwnerDM)[0], "Edit"))
	event := next(socketmode.EventTypeInteractive)
	must(t, app.Ack(*event.Request))
	click := event.Data.(slackgo.InteractionCallback)
	if click.ActionCallback.BlockActions[0].Value != "7" {
		t.Errorf("click %+v", click.ActionCallback)
	}

	input := slackgo.NewInputBlock("text", plain("Text"), nil, slackgo.NewPlainTextInputBlockElement(nil, "value"))
	view := slackgo.ModalViewRequest{Type: "modal", Title: plain("Edit"), Submit: plain("Save"),
		Blocks: slackgo.Blocks{BlockSet: []slackgo.Block{input}}}
	_, err = app.OpenView(click.TriggerID, view)
	must(t, err)
	_, err = app.OpenView(click.TriggerID, view)
	wantError(t, err, "exchanged_trigger_id")

	modal, _ := s.Modal(slack.Owner)
	must(t, s.Submit(slack.Owner, modal, "better"))
	submitted := next(socketmode.EventTypeInteractive).Data.(slackgo.InteractionCallback)
	if got := submitted.View.State.Values["text"]["value"].Value; got != "better" {
		t.Errorf("submitted %q", got)
	}
	must(t, s.WaitFor(t.Context(), func() bool { return len(s.Acks()) == 1 }))
}

func TestTriggerExpires(t *testing.T) {
	s := start(t, slack.Options{TriggerLifetime: time.Nanosecond})
	app, next := listen(t, s)
	must(t, s.Shortcut(slack.Owner, "draft", s.Seed(slack.Message{Channel: slack.General, User: slack.Alex, Text: "hi"})))
	shortcut := next(socketmode.EventTypeInteractive).Data.(slackgo.InteractionCallback)
	_, err := app.OpenView(shortcut.TriggerID, slackgo.ModalViewRequest{Type: "modal", Title: plain("Late")})
	wantError(t, err, "expired_trigger_id")
}
