package faults

import (
	"fmt"
	"math"
	"net/http"
	"os"
	"path/filepath"
	"regexp"
	"testing"
	"time"

	"github.com/skillhost/skillhost/internal/standin/signalcli"
	"github.com/skillhost/skillhost/internal/testhost"
	"github.com/skillhost/skillhost/policy/gate"
	"github.com/skillhost/skillhost/sdk/abi"
)

const year = 365 * 24 * time.Hour

// setClock makes a home, whose daemon is stopped, look as if the clock had just
// been set by an amount: every time in its outbox and spool moves the other way.
func setClock(h *testhost.Host, by time.Duration) {
	outbox := openDatabase(filepath.Join(h.Dirs().Data, "outbox", "outbox.db"))
	defer outbox.Close()
	must(outbox.Exec(`UPDATE intents SET wake = wake - ?`, by.Milliseconds()))
	must(outbox.Exec(`UPDATE deliveries SET at = at - ?`, by.Milliseconds()))
	for _, field := range []string{"$.created", "$.notBefore", "$.expires", "$.retry"} {
		must(outbox.Exec(`UPDATE intents SET body = json_replace(body, ?1, strftime('%Y-%m-%dT%H:%M:%fZ', body ->> ?1, ?2))`,
			field, fmt.Sprintf("%+f seconds", -by.Seconds())))
	}
	spool := openDatabase(filepath.Join(h.Dirs().Data, "spool.db"))
	defer spool.Close()
	must(spool.Exec(`UPDATE events SET at = at - ?1, due = iif(due IN (0, ?2), due, due - ?1)`, by.Milliseconds(), int64(math.MaxInt64)))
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

func TestTheClockIsSetForward(t *testing.T) {
	w := newWorld(t).open()
	tooLate, justLate, ahead := w.schedule("23h", 0), w.schedule("25h", approved|owed), w.schedule("49h", 0)
	asked := w.newText("agent", 0)
	_ = w.callTool(t.Context(), http.DefaultClient, "send_message", fmt.Sprintf(`{"recipient":"Alice","message":%q}`, asked))
	id := w.pendingByText()[asked].ID
	w.killDaemon()
	setClock(w.Host, 48*time.Hour)

	w.Run("approve", id, "--yes").Expect(1, "expired")
	w.serve()
	testhost.Eventually(t, "one is parked again and one is sent", func() bool {
		return w.pendingByText()[tooLate].State == abi.StateParked && w.deliveries()[justLate] == 1
	})
	w.Run("deny", w.pendingByText()[ahead].ID).Expect(0)
	w.expectPromisesKept()
}

func TestTheClockIsSetBack(t *testing.T) {
	w := newWorld(t).open()
	limit := func(to string) {
		config := string(must(os.ReadFile(w.Dirs().ConfigFile())))
		w.Configure(regexp.MustCompile(`send_limit = .*`).ReplaceAllString(config, fmt.Sprintf("send_limit = %q", to)))
	}
	ahead := w.schedule("1h", 0)
	w.sendTyped()
	// With no time to run, an event fails and waits for its next try.
	w.configure("1ms", "")
	w.signal.Receive(signalcli.Message{From: signalcli.Bob, Text: w.newText("incoming", incoming|approved|owed)})
	spool := openDatabase(filepath.Join(w.Dirs().Data, "spool.db"))
	defer spool.Close()
	testhost.Eventually(t, "an event has failed", func() (failed bool) {
		check(spool.QueryRow(`SELECT count(*) > 0 FROM events WHERE skill = 'replier' AND attempts > 0`).Scan(&failed))
		return failed
	})
	w.killDaemon()
	setClock(w.Host, -year)
	w.configure("2m", "")

	limit("1/h")
	if code := w.sendTyped(); code != exitDone {
		t.Errorf("a send from next year counts against the limit: exit status %d", code)
	}
	limit("100/m")
	w.serve()
	testhost.Eventually(t, "cron events are planned for this year", func() (near bool) {
		check(spool.QueryRow(`SELECT max(due) < ? FROM events WHERE timer != '' AND type LIKE 'cron%'`, time.Now().Add(year/2).UnixMilli()).Scan(&near))
		return near
	})
	w.Run("deny", w.pendingByText()[ahead].ID).Expect(0)
	w.expectPromisesKept()
}
