package cdp

import (
	"log/slog"
	"strings"
	"testing"
	"time"

	"github.com/skillhost/skillhost/hostfns"
	"github.com/skillhost/skillhost/internal/home"
	"github.com/skillhost/skillhost/internal/standin/desktop"
	"github.com/skillhost/skillhost/policy/gate"
	"github.com/skillhost/skillhost/policy/kinds"
	"github.com/skillhost/skillhost/sdk/abi"
	wire "github.com/skillhost/skillhost/sdk/cdp"
)

// The signal-desktop skill's tests cover this package through the built host.
// These reach the moments between two steps, which no command can.

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func start(t *testing.T) (*desktop.App, *Service) {
	t.Helper()
	app, err := desktop.Start(desktop.Options{Scenario: desktop.Sample()})
	must(t, err)
	t.Cleanup(app.Close)
	settings := kinds.NewCDP()
	settings.URL = app.URL()
	service, err := New(hostfns.Env{Name: "app", Home: home.Under(t.TempDir()), Log: slog.Default()}, settings)
	must(t, err)
	t.Cleanup(func() { must(t, service.Close()) })
	return app, service
}

func TestNothingChangesBetweenTypingAndTheKey(t *testing.T) {
	app, service := start(t)
	// The text is also Eve's draft, so only the chat's id tells the two composers apart.
	out := outgoing{Chat: chatRef{ID: desktop.Alice}, Text: "my half-written reply", Files: []gate.File{}}
	for name, change := range map[string]desktop.Action{
		"another chat": desktop.OpenChat(desktop.Eve),
		"more text":    desktop.Type(" and more"),
		"a reply":      desktop.StageReply(),
		"a file":       desktop.StageFile("private.pdf"),
		"an edit":      desktop.EditLast(),
	} {
		must(t, app.Reset(desktop.Sample()))
		call := &hostfns.Call{}
		v := service.visit(call)
		err := v.use(t.Context(), func(turn *turn) error {
			must(t, v.compose(t.Context(), turn, out))
			must(t, app.Do(change))
			_, err := turn.step(t.Context(), v.request("submit", out))
			return err
		})
		call.Release()
		record, recordErr := app.Record()
		must(t, recordErr)
		if !abi.Is(err, abi.Failed) || len(record.Sends) > 0 {
			t.Errorf("%s: got %v and the sends %+v", name, err, record.Sends)
		}
	}
}

func TestNamesAsPeopleTypeThem(t *testing.T) {
	var rows []wire.Row
	for _, name := range []string{"Ann", "Anna", "Zoë O’Neil", "Team ❤️", "ΟΔΟΣ"} {
		rows = append(rows, wire.Row{ID: name, Name: name})
	}
	for typed, want := range map[string]string{
		"ann": "Ann", "an": "Ann,Anna", "\u202aANNA\u202c\r\n": "Anna", "zoe\u0308\u00a0o'neil": "Zoë O’Neil",
		"team ❤": "Team ❤️", "οδος": "ΟΔΟΣ", "bob": "",
	} {
		var got []string
		for _, row := range withName(append(rows, rows...), typed) {
			got = append(got, row.ID)
		}
		if strings.Join(got, ",") != want {
			t.Errorf("%q: got %q, want %q", typed, got, want)
		}
	}
}

func TestBacklogIsNoActivity(t *testing.T) {
	now := time.Now()
	ago := func(d time.Duration) int64 { return now.Add(-d).UnixMilli() }
	seen := newTracker(ago(48 * time.Hour))
	for row, want := range map[wire.Row]bool{
		{ID: "before the first look", Time: ago(49 * time.Hour), Unread: 3}: false,
		{ID: "missed long ago", Time: ago(25 * time.Hour), Unread: 1}:       false,
		{ID: "missed today", Time: ago(23 * time.Hour), Unread: 1}:          true,
		{ID: "own", Time: ago(0), Outgoing: true}:                           false,
		{ID: "draft", Time: ago(0), Draft: true, Unread: 1}:                 false,
	} {
		if got := seen.observe(row, now); got != want {
			t.Errorf("%s: got %v", row.ID, got)
		}
	}
}

func TestActivityIsTimedByAClockThatWasSetBack(t *testing.T) {
	now := time.UnixMilli(time.Now().UnixMilli())
	seen := newTracker(0)
	seen.news([]wire.Row{{ID: "a", Time: now.UnixMilli() - 2}}, now.Add(time.Hour))
	if news := seen.news([]wire.Row{{ID: "a", Time: now.UnixMilli() - 1}}, now); len(news) != 1 || !news[0].At.Equal(now) {
		t.Errorf("the activity is %+v", news)
	}
}

func TestTwoMessagesInOneReportDifferInTime(t *testing.T) {
	now := time.Now()
	sent := now.UnixMilli()
	// The chat is open and in use, so its count of unread messages stays at zero.
	news := newTracker(sent-10).news([]wire.Row{{ID: "a", Time: sent - 2}, {ID: "a", Time: sent - 1}}, now)
	if len(news) != 2 || news[0].At.UnixMilli() >= news[1].At.UnixMilli() {
		t.Errorf("the activity is %+v", news)
	}
}
