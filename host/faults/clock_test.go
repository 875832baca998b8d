package faults

import (
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/skillhost/skillhost/internal/standin/signalcli"
	"github.com/skillhost/skillhost/internal/testhost"
	"github.com/skillhost/skillhost/policy/gate"
	"github.com/skillhost/skillhost/sdk/abi"
)

const (
	day  = 24 * time.Hour
	year = 365 * day
)

// newClockWorld returns a world, and a function that sets its host's clock. The services keep the true time.
func newClockWorld(t *testing.T) (*world, func(ahead time.Duration)) {
	t.Parallel()
	w := newWorld(t)
	return w, w.SettableClock()
}

func (w *world) pendingByText() map[string]gate.Intent {
	intents := map[string]gate.Intent{}
	for _, intent := range w.Pending() {
		intents[textPattern.FindString(intent.Text)] = intent
	}
	return intents
}

func (w *world) schedule(when string, known facts) string {
	text := w.newText("scheduled", known)
	w.Run("run", "signal-cli", "schedule_message", "Alice", when, text, "--yes").Expect(0)
	return text
}

func (w *world) awaitDelivery(text string) {
	w.t.Helper()
	testhost.Eventually(w.t, text+" is sent", func() bool { return w.deliveries()[text] > 0 })
}

func (w *world) limitSends(to string) {
	config := string(must(os.ReadFile(w.Dirs().ConfigFile())))
	w.Configure(regexp.MustCompile(`send_limit = .*`).ReplaceAllString(config, fmt.Sprintf("send_limit = %q", to)))
}

// inDatabase returns the one value that a query finds in a file under the data folder.
func (w *world) inDatabase[T any](file, query string, args ...any) (value T) {
	db := openDatabase(filepath.Join(w.Dirs().Data, file))
	defer db.Close()
	check(db.QueryRow(query, args...).Scan(&value))
	return value
}

// awaitCron waits until the hourly cron event is planned for the hour after a time.
func (w *world) awaitCron(ahead time.Duration) {
	w.t.Helper()
	testhost.Eventually(w.t, fmt.Sprint("the cron event is planned by a clock that is ahead by ", ahead), func() bool {
		return w.inDatabase[bool]("spool.db", `SELECT count(*) = 1 AND abs(max(due) - ?) < 2 * 3600000 FROM events WHERE skill = 'slack-draft' AND type LIKE 'cron%'`,
			time.Now().Add(ahead).UnixMilli())
	})
}

func TestSchedulesAndExpiryFollowTheClock(t *testing.T) {
	w, setClock := newClockWorld(t)
	w.open()
	tooLate, justLate, ahead := w.schedule("23h", 0), w.schedule("25h", approved|owed), w.schedule("49h", 0)
	asked := w.newText("agent", 0)
	check(w.callTool(t.Context(), http.DefaultClient, "send_message", fmt.Sprintf(`{"recipient":"Alice","message":%q}`, asked)))
	id := w.pendingByText()[asked].ID

	setClock(2 * day)
	w.awaitDelivery(justLate)
	testhost.Eventually(t, "the one that is over a day late is parked again", func() bool { return w.pendingByText()[tooLate].State == abi.StateParked })
	w.Run("approve", id, "--yes").Expect(1, "expired")

	setClock(0)
	w.Run("approve", id, "--yes").Expect(1, "expired")
	soon := w.schedule("10m", approved|owed)
	setClock(time.Hour)
	w.awaitDelivery(soon)
	if state := w.pendingByText()[ahead].State; state != abi.StateScheduled {
		t.Errorf("the send whose time has not come is %q", state)
	}

	// The time of the one that was sent comes a second time.
	w.mark(ahead, approved|owed)
	setClock(2*day + 2*time.Hour)
	w.awaitDelivery(ahead)
	setClock(0)
	w.expectPromisesKept()
}

func TestTimersFollowTheClock(t *testing.T) {
	w, setClock := newClockWorld(t)
	w.open().awaitCron(0)
	reminded := func(text string) int { return strings.Count(w.Run("run", "replier", "notes").Expect(0).Stdout, text) }
	remind := func(in string) string {
		text := w.newText("reminder", noted)
		w.Run("run", "replier", "remind", text, "--at", in).Expect(0)
		return text
	}
	first := remind("30h")
	setClock(2 * day)
	testhost.Eventually(t, "the timer fires", func() bool { return reminded(first) > 0 })
	w.awaitCron(2 * day)

	setClock(-year)
	w.awaitCron(-year)
	second := remind("1s")
	testhost.Eventually(t, "a new timer fires", func() bool { return reminded(second) > 0 })

	setClock(2 * day)
	w.awaitCron(2 * day)
	if reminded(first) != 1 || reminded(second) != 1 {
		t.Error("a timer fired twice")
	}
	setClock(0)
	w.expectPromisesKept()
}

func TestRetriesGoOnAfterTheClockIsSetBack(t *testing.T) {
	w, setClock := newClockWorld(t)
	w.open()
	// With no time to run, an event fails and waits for its next try.
	w.configure("1ms", "")
	text := w.newText("incoming", incoming|approved|owed)
	w.signal.Receive(signalcli.Message{From: signalcli.Bob, Text: text})
	testhost.Eventually(t, "an event has failed", func() bool {
		return w.inDatabase[bool]("spool.db", `SELECT count(*) > 0 FROM events WHERE skill = 'replier' AND attempts > 0`)
	})
	setClock(-year)
	w.configure("2m", "")
	w.awaitDelivery(text)
	w.expectPromisesKept()
}

func TestSendLimitsFollowTheClock(t *testing.T) {
	w, setClock := newClockWorld(t)
	w.open().limitSends("1/h")
	expectSends := func(ahead time.Duration, codes ...int) {
		t.Helper()
		setClock(ahead)
		for _, want := range codes {
			if code := w.sendTyped(); code != want {
				t.Errorf("with the clock ahead by %v, a send ended with exit status %d, not %d", ahead, code, want)
			}
		}
	}
	expectSends(0, exitDone, exitRefused)
	expectSends(-10*time.Minute, exitRefused)
	expectSends(5*time.Hour, exitDone, exitRefused)
	expectSends(0, exitRefused)

	held := w.schedule("10m", approved|owed)
	setClock(20 * time.Minute)
	testhost.Eventually(t, "the limit holds the scheduled send", func() bool { return !w.pendingByText()[held].Retry.IsZero() })
	expectSends(-year, exitDone, exitRefused)
	setClock(2 * time.Hour)
	w.awaitDelivery(held)
	expectSends(2*time.Hour, exitRefused)
	setClock(0)
	w.limitSends("100/m")
	w.expectPromisesKept()
}

func TestSlacksCatchUpIgnoresAWrongClock(t *testing.T) {
	w, setClock := newClockWorld(t)
	o := w.withSlack()
	// The first run stores the position from which the next one catches up.
	setClock(2 * day)
	o.open()
	for _, ahead := range []time.Duration{0, 10 * day, -day, 0} {
		setClock(ahead)
		o.mention(nil)
		o.awaitCards()
		o.api.whileRefusing("apps.connections.open", func() {
			o.workspace.Drop()
			o.awaitNoSocket()
			o.mention(nil)
		})
		o.awaitCards()
	}
	o.expectPromisesKept()
}

func TestWatchesGoOnAfterTheClockIsSetBack(t *testing.T) {
	w, setClock := newClockWorld(t)
	d := w.withDesktop()
	setClock(12 * time.Hour)
	d.watch("--every=1")
	d.open().daemon.AwaitConnected("signal-desktop")
	d.hook.await(d.arrive())
	setClock(0)
	d.hook.await(d.arrive())
	d.expectPromisesKept()
}
