package slack

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/skillhost/skillhost/hostfns"
	"github.com/skillhost/skillhost/internal/limittest"
	standin "github.com/skillhost/skillhost/internal/standin/slack"
	"github.com/skillhost/skillhost/sdk/slack"
)

func listening(t *testing.T) (*standin.Server, *spool) {
	server, sink := startSlack(t, standin.Options{}), new(spool)
	serve(t, serviceOn(t, server), sink)
	return server, sink
}

func alexSays(channel, text string) standin.Message {
	return standin.Message{Channel: channel, User: standin.Alex, Text: text}
}

func wantMentions(t *testing.T, server *standin.Server, sink *spool, want ...string) {
	t.Helper()
	eventually(t, "all acks", func() bool { return server.Unacked() == 0 })
	got := textsOf(sink.heard(slack.MentionEvent))
	if !slices.Equal(slices.Sorted(slices.Values(got)), slices.Sorted(slices.Values(want))) {
		t.Errorf("mentions %q, want %q", got, want)
	}
}

func TestTwinEventsGiveOneMention(t *testing.T) {
	server, sink := listening(t)
	server.Post(alexSays(standin.General, "<@UBOT> <@UOWNER> can you look?"))
	wantMentions(t, server, sink, "<@UBOT> <@UOWNER> can you look?")
	if acks := len(server.Acks()); acks != 2 {
		t.Errorf("%d acks", acks)
	}
}

func TestARetryCanBeTheOnlyCopy(t *testing.T) {
	server, sink := listening(t)
	server.Redeliver(server.Seed(alexSays(standin.General, "<@UBOT> hello")), 2)
	wantMentions(t, server, sink, "<@UBOT> hello")
}

func TestOnlyAnEditThatAddsAMentionIsNews(t *testing.T) {
	server, sink := listening(t)
	handled := server.Post(alexSays(standin.General, "<@UBOT> one"))
	server.Edit(handled, "<@UBOT> one, reworded")
	old := server.Seed(alexSays(standin.General, "<@UOWNER> from before"))
	server.Edit(old, old.Text)
	server.Edit(server.Post(alexSays(standin.General, "please check")), "<@UOWNER> please check")
	wantMentions(t, server, sink, "<@UBOT> one", "<@UOWNER> please check")
}

func TestWhoWroteIt(t *testing.T) {
	server, sink := listening(t)
	for _, m := range []standin.Message{
		{Channel: standin.General, User: standin.Bot, BotID: standin.BotID, Text: "ours <@UOWNER>"},
		{Channel: standin.General, User: standin.Alex, Subtype: "channel_join", Text: "joined <@UOWNER>"},
		{Channel: standin.General, User: standin.Slackbot, Text: "reminder <@UOWNER>"},
		{Channel: standin.General, User: standin.Owner, BotID: standin.UserBots, Text: "posted as me <@UBOT>"},
		{Channel: standin.General, User: standin.Owner, Text: "own <@UOWNER>"},
		{Channel: standin.OwnerDM, User: standin.Owner, Text: "help me reply"},
	} {
		server.Post(m)
	}
	eventually(t, "all acks", func() bool { return server.Unacked() == 0 })
	var got []string
	for _, m := range sink.heard(slack.MessageEvent) {
		got = append(got, fmt.Sprintf("%s: own=%v bot=%v passive=%v", m.Text, m.Own, m.Bot, m.Passive))
	}
	if want := []string{
		"reminder <@UOWNER>: own=false bot=true passive=true",
		"posted as me <@UBOT>: own=true bot=false passive=true",
		"own <@UOWNER>: own=true bot=false passive=true",
		"help me reply: own=true bot=false passive=false",
	}; !slices.Equal(got, want) {
		t.Errorf("got %q", got)
	}
}

func TestAnEventThatIsNotStoredIsNotAcknowledged(t *testing.T) {
	server, sink := startSlack(t, standin.Options{}), &spool{broken: errors.New("disk full")}
	wait, _ := serve(t, serviceOn(t, server), sink)
	server.Post(alexSays(standin.General, "<@UOWNER> hello"))
	err := wait()
	eventually(t, "the socket closed", func() bool { return server.Sockets() == 0 })
	if !errors.Is(err, sink.broken) || len(server.Acks()) != 0 {
		t.Errorf("error %v, acks %v", err, server.Acks())
	}
}

func TestCatchUpAfterSleep(t *testing.T) {
	server, sink := startSlack(t, standin.Options{PageSize: 3}), new(spool)
	buried := server.Seed(alexSays(standin.Random, "<@UOWNER> from before the first run"))
	for range 5 {
		server.Seed(alexSays(standin.Random, "chatter"))
	}
	recent := server.Seed(alexSays(standin.General, "a recent thread"))
	_, stop := serve(t, serviceOn(t, server), sink)
	stop()

	server.Seed(alexSays(standin.Leads, "<@UOWNER> in a private channel"))
	server.Seed(standin.Message{Channel: standin.Random, ThreadTS: buried.TS, User: standin.Sam, Text: "<@UOWNER> in an old thread"})
	server.Seed(standin.Message{Channel: standin.General, ThreadTS: recent.TS, User: standin.Sam, Text: "a plain reply"})
	for i := range 4 {
		server.Seed(alexSays(standin.AlexDM, fmt.Sprint("dm ", i)))
	}
	server.Fail("conversations.history", standin.Fault{RateLimit: true})
	serve(t, serviceOn(t, server), sink)
	eventually(t, "caught up", func() bool { return len(sink.heard(slack.ResumedEvent)) == 1 })
	wantMentions(t, server, sink, "<@UOWNER> in a private channel", "<@UOWNER> in an old thread")
	if got := textsOf(sink.heard(slack.MessageEvent)); len(got) != 7 || !slices.Contains(got, "a plain reply") || !slices.Contains(got, "dm 0") {
		t.Errorf("messages %q", got)
	}
}

func TestACatchUpReadsNoMentionThatWasHeard(t *testing.T) {
	server, sink := startSlack(t, standin.Options{}), new(spool)
	s := serviceOn(t, server)
	_, stop := serve(t, s, sink)
	server.Post(alexSays(standin.General, "<@UOWNER> heard"))
	eventually(t, "it is heard", func() bool { return len(sink.heard(slack.MentionEvent)) == 1 })
	stop()
	missed := server.Seed(alexSays(standin.General, "<@UOWNER> missed"))
	before := len(sink.heard(slack.ResumedEvent))
	serve(t, s, sink)
	eventually(t, "caught up", func() bool { return len(sink.heard(slack.ResumedEvent)) > before })
	if reads := server.Calls("conversations.replies"); len(reads) != 1 || reads[0].Args.Get("ts") != missed.TS {
		t.Errorf("the threads read: %v", reads)
	}
}

func TestOldBacklogIsPassive(t *testing.T) {
	limittest.Cap(t, "Age of a Slack message that starts automation: 24 hours")
	w := &workspace{Owner: standin.Owner, Bot: standin.Bot, now: time.Now}
	for age, want := range map[time.Duration]bool{24*time.Hour - time.Minute: false, 24*time.Hour + time.Minute: true} {
		if m, _ := w.news(standin.General, wireMessage{User: standin.Alex, TS: slack.TS(time.Now().Add(-age))}); m.Passive != want {
			t.Errorf("after %s, passive is %v", age, m.Passive)
		}
	}
}

func TestADeafSocketIsClosed(t *testing.T) {
	server := startSlack(t, standin.Options{})
	s := serviceOn(t, server)
	s.pingInterval, s.pongTimeout = 10*time.Millisecond, 2*time.Second
	wait, _ := serve(t, s, new(spool))
	server.Deafen()
	if err := wait(); !strings.Contains(err.Error(), "stopped answering") {
		t.Errorf("Serve returned %v", err)
	}
	eventually(t, "the socket closed", func() bool { return server.Sockets() == 0 })
	serve(t, s, new(spool))
	if asked := len(server.Calls("apps.connections.open")); asked != 2 {
		t.Errorf("asked for %d addresses", asked)
	}
}

func TestALogoutEndsTheConnection(t *testing.T) {
	server := startSlack(t, standin.Options{})
	s := serviceOn(t, server)
	s.pingInterval = 10 * time.Millisecond
	wait, _ := serve(t, s, new(spool))
	must(t, os.Remove(filepath.Join(s.env.ConfigDir, "app")))
	if err := wait(); !strings.Contains(err.Error(), "login changed") {
		t.Errorf("Serve returned %v", err)
	}
}

func TestHandoverLosesNothing(t *testing.T) {
	server, sink := listening(t)
	server.Disconnect("refresh_requested")
	var want []string
	for i := range 100 {
		want = append(want, server.Post(alexSays(standin.General, fmt.Sprint("<@UBOT> ", i))).Text)
	}
	eventually(t, "one new socket", func() bool { return len(sink.connections()) == 2 && server.Sockets() == 1 })
	wantMentions(t, server, sink, want...)
	if detail := sink.connections()[1]; strings.Contains(detail, "warning") {
		t.Errorf("our own old socket caused %q", detail)
	}
}

func TestOnlyTheOwnersShortcutsArrive(t *testing.T) {
	server, sink := listening(t)
	m := server.Seed(alexSays(standin.Random, "the token is "+standin.BotToken))
	must(t, server.Shortcut(standin.Alex, slack.ShortcutWatch, m))
	must(t, server.Shortcut(standin.Owner, slack.ShortcutDraft, m))
	eventually(t, "both acks", func() bool { return len(server.Acks()) == 2 })
	got := sink.heard(slack.ShortcutEvent)
	if len(got) != 1 || got[0].Name != slack.ShortcutDraft || got[0].Message.TS != m.TS {
		t.Fatalf("shortcuts %+v", got)
	}
	if data := string(sink.events[0].Data); strings.Contains(data, "respond") || strings.Contains(data, standin.BotToken) {
		t.Errorf("the skill gets %s", data)
	}
}

func TestWithoutTokensTheServiceIsNotSetUp(t *testing.T) {
	server := startSlack(t, standin.Options{})
	s := newService(t, server.URL(), "", "", "")
	_, checkErr := s.Check(t.Context())
	if err := s.Serve(t.Context(), new(spool)); !errors.Is(err, hostfns.ErrNotSetUp) || !errors.Is(checkErr, hostfns.ErrNotSetUp) {
		t.Errorf("Serve: %v; Check: %v", err, checkErr)
	}
	if calls := server.Calls(""); len(calls) != 0 {
		t.Errorf("calls %v", calls)
	}
}
