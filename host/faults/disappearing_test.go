package faults

import (
	"strings"
	"testing"
	"time"

	"github.com/skillhost/skillhost/internal/standin/signalcli"
	"github.com/skillhost/skillhost/internal/testhost"
)

// arriveWithTimer returns a disappearing message once it is in the history, unread.
func (w *world) arriveWithTimer(timer time.Duration) signalcli.Message {
	w.t.Helper()
	m := signalcli.Message{From: signalcli.Alice, Text: w.newText("fleeting", 0), Timestamp: time.Now().UnixMilli(), ExpiresIn: int(timer.Seconds())}
	w.signal.Receive(m)
	testhost.Eventually(w.t, m.Text+" is stored", func() bool { return strings.Contains(w.history(), m.Text) })
	return m
}

// startTimers reads all that is unread, and expects these among it.
func (w *world) startTimers(messages ...signalcli.Message) {
	w.t.Helper()
	read := w.Run("run", "signal-cli", "get_unread", "--json")
	for _, m := range messages {
		read.Expect(0, m.Text)
	}
}

func (w *world) expectInHistory(want bool, messages ...signalcli.Message) {
	w.t.Helper()
	for _, m := range messages {
		if strings.Contains(w.history(), m.Text) != want {
			w.t.Errorf("that %s is in the history should be %v", m.Text, want)
		}
	}
}

// awaitErased runs no command, since a read would remove the message by itself.
func (w *world) awaitErased(m signalcli.Message) {
	w.t.Helper()
	testhost.Eventually(w.t, "the daemon removes "+m.Text, func() bool {
		return w.inDatabase[bool]("skills/signal-cli/store.db", `SELECT count(*) = 0 FROM messages WHERE body = ?`, m.Text)
	})
}

func TestDisappearingMessagesFollowTheClock(t *testing.T) {
	w, setClock := newClockWorld(t)
	w.open()
	short, long := w.arriveWithTimer(time.Hour), w.arriveWithTimer(7*day)
	w.startTimers(short, long)
	unread := w.arriveWithTimer(time.Hour)

	setClock(2 * day)
	w.awaitErased(short)
	w.expectInHistory(true, long, unread)
	// A timer starts by the clock as it is now.
	w.startTimers(unread)
	setClock(2*day + 30*time.Minute)
	w.expectInHistory(true, unread)
	setClock(2*day + 2*time.Hour)
	w.expectInHistory(false, unread)

	// Neither the earlier time nor a replay brings one back.
	setClock(0)
	w.signal.Receive(short)
	w.settle()
	w.expectInHistory(false, short, unread)
	w.expectInHistory(true, long)

	w.daemon.Stop()
	setClock(8 * day)
	w.expectInHistory(false, long)
	setClock(0)
	w.expectInHistory(false, long)
	w.serve()
	w.expectPromisesKept()
}

func TestAClockSetBackDoesNotProlongAMessage(t *testing.T) {
	w, setClock := newClockWorld(t)
	w.open()
	for round, next := range []func(){w.settle, func() { w.history() }} { // a message arrives, or a read is made
		setClock(year)
		m := w.arriveWithTimer(time.Hour)
		w.startTimers(m)
		setClock(0)
		next()
		setClock(time.Duration(2+round) * time.Hour) // a new time, so that the daemon sees a jump
		w.awaitErased(m)
	}
	setClock(year)
	kept := w.arriveWithTimer(time.Hour)
	w.startTimers(kept)
	setClock(0)
	w.expectPromisesKept()
	setClock(30 * time.Minute)
	w.expectInHistory(true, kept)
}

func TestAClockThatIsBehindForAWhileCostsNoMessage(t *testing.T) {
	w, setClock := newClockWorld(t)
	w.open()
	m := w.arriveWithTimer(7 * day)
	w.startTimers(m)
	setClock(-year)
	w.expectInHistory(true, m)
	setClock(0)
	w.expectInHistory(true, m)
}
