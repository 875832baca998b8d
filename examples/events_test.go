package examples

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/skillhost/skillhost/hostfns/spool"
	"github.com/skillhost/skillhost/internal/standin/desktop"
	"github.com/skillhost/skillhost/internal/standin/signalcli"
	"github.com/skillhost/skillhost/internal/standin/slack"
	"github.com/skillhost/skillhost/internal/testhost"
)

func TestAnAddedSkillHearsAndReadsOnlyItsChats(t *testing.T) {
	t.Parallel()
	app, err := desktop.Start(desktop.Options{Scenario: desktop.Sample()})
	check(t, err)
	t.Cleanup(app.Close)
	module := testhost.Build(t, "testdata/listener")
	const grants = `grants = { signal-cli = "send", signal-desktop = "read", slack = "read" }` + "\n"
	w := newWorld(t, fmt.Sprintf("[services.signal-desktop]\nurl = %q\n%s%s%s%ssend = \"ask\"\nchats = [%q, %q, %q]\n",
		app.URL(), module.Block("open"), grants, module.Block("limited"), grants, signalcli.Hiking.ID, desktop.Bob, slack.General))
	w.serve("signal-cli", "slack", "signal-desktop")

	// Each service's unlisted chat goes first, so it would have been heard by the time the listed one is.
	w.signal.Receive(signalcli.Message{From: signalcli.Alice, Text: "unlisted"})
	w.bobWritesToTheGroup("listed")
	for _, channel := range []string{slack.Leads, slack.General} {
		w.slack.Post(slack.Message{Channel: channel, User: slack.Alex, Text: "<@" + slack.Owner + "> hello"})
	}
	for _, chat := range []string{desktop.Alice, desktop.Bob} {
		check(t, app.Do(desktop.Deliver(chat, desktop.Message{Text: "hello"})))
	}
	w.Run("run", "limited", "greet", "Hiking").Expect(4)
	w.Run("approve", w.Pending()[0].ID, "--yes").Expect(0)

	listed := []string{"signal.message listed", "slack.mention " + slack.General, "desktop.activity " + desktop.Bob}
	w.expectHeard(t, "open", append(listed, "signal.message unlisted", "slack.mention "+slack.Leads, "desktop.activity "+desktop.Alice))
	w.expectHeard(t, "limited", append(listed, "outbox.result greeting sent"))
	// It has asked no service for anything yet, and would go deaf with less.
	w.Run("audit", "report", "open").Expect(0, `grants = { "signal-cli" = "read", "signal-desktop" = "read", "slack" = "read" }`)

	for _, read := range []struct{ command, listed, unlisted string }{{"history", slack.General, slack.Leads}, {"open", desktop.Bob, desktop.Alice}} {
		w.Run("run", "open", read.command, read.unlisted).Expect(0)
		w.Run("run", "limited", read.command, read.listed).Expect(0)
		if result := w.Run("run", "limited", read.command, read.unlisted); result.Code == 0 || result.Stdout != "" {
			t.Errorf("an unlisted chat was read: %s", result)
		}
	}
	w.Run("run", "open", "groups", "--json").Expect(0, "Hiking", "Book club")
	if result := w.Run("run", "limited", "groups", "--json").Expect(0, "Hiking"); strings.Contains(result.Stdout, "Book club") {
		t.Errorf("an unlisted group was read: %s", result)
	}
}

func (w *world) expectHeard(t *testing.T, skill string, want []string) {
	t.Helper()
	var heard []string
	testhost.Eventually(t, skill+" has heard its events", func() bool {
		heard = w.Run("run", skill, "heard", "--json").JSON[[]string]()
		return len(heard) >= len(want)
	})
	if !slices.Equal(heard, slices.Sorted(slices.Values(want))) {
		t.Errorf("%s heard %q, want %q", skill, heard, want)
	}
}

func TestWhatWasPolledStartsAutomationOnlyWhileItIsFresh(t *testing.T) {
	t.Parallel()
	const grants = `grants = { signal-cli = "read" }` + "\n"
	w := newWorld(t, testhost.Build(t, "testdata/listener").Block("open")+grants+"[skills.poller]\nsource = \"builtin:signal-cli\"\n"+grants)
	poll := func(text string) {
		w.bobWritesToTheGroup(text)
		w.Run("run", "poller", "receive_messages", "--timeout=0").Expect(0, text)
	}
	poll("stale")
	queue, err := spool.Open(w.Dirs().Data)
	check(t, err)
	_, err = queue.DB().Exec(`UPDATE events SET until = until - 11 * 60000`)
	check(t, errors.Join(err, queue.Close()))
	poll("fresh")
	w.serve("signal-cli")
	w.expectHeard(t, "open", []string{"signal.message fresh"})
}
