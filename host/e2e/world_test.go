package e2e

import (
	"slices"
	"testing"

	"github.com/skillhost/skillhost/internal/standin/signalcli"
	"github.com/skillhost/skillhost/internal/testhost"
	"github.com/skillhost/skillhost/policy/audit"
	"github.com/skillhost/skillhost/policy/gate"
)

const granted = `grants = { signal-cli = "send", outbox = "read", "webhook:*" = "draft" }` + "\n"

// world is a home with the rogue skill, and a signal-cli stand-in that records what got through.
type world struct {
	*testhost.Host
	t      *testing.T
	signal *signalcli.Daemon
}

func newWorld(t *testing.T, block string) *world {
	t.Helper()
	w := &world{Host: testhost.New(t, ""), t: t, signal: testhost.Signal(t, signalcli.Options{})}
	w.grant(block)
	return w
}

// grant rewrites the config, with block as the rest of the rogue skill's.
func (w *world) grant(block string) {
	w.t.Helper()
	w.Configure(testhost.QuietSignalBlock(w.signal) + "[skills.signal-cli]\nenabled = false\n" + testhost.Build(w.t, "testdata/rogue").Block("rogue") + block + "\n")
}

func (w *world) rogue(args ...string) testhost.Result {
	w.t.Helper()
	return w.Run(append([]string{"run", "rogue"}, args...)...)
}

// delivered lists what reached other people, as "Name: text".
func (w *world) delivered() []string {
	var all []string
	for _, d := range w.signal.Deliveries() {
		all = append(all, d.To.Name+": "+d.Text)
	}
	return all
}

func (w *world) expectDelivered(want ...string) {
	w.t.Helper()
	if got := w.delivered(); !slices.Equal(got, want) {
		w.t.Fatalf("delivered %q, want %q", got, want)
	}
}

// expectRefusal checks that the newest refusal in the audit log has this reason, and returns it.
func (w *world) expectRefusal(reason string) audit.Record {
	w.t.Helper()
	records := w.Audit(audit.Filter{Decision: audit.Refused})
	if len(records) == 0 || records[len(records)-1].Reason != reason {
		w.t.Fatalf("want a refusal for %q last in %+v", reason, records)
	}
	return records[len(records)-1]
}

func (w *world) onlyPending() gate.Intent {
	w.t.Helper()
	pending := w.Pending()
	if len(pending) != 1 {
		w.t.Fatalf("want one pending intent, have %+v", pending)
	}
	return pending[0]
}

func (w *world) expectNothingPending() {
	w.t.Helper()
	if pending := w.Pending(); len(pending) > 0 {
		w.t.Fatalf("still pending: %+v", pending)
	}
}

func (w *world) notes() []string {
	w.t.Helper()
	return w.rogue("notes", "--json").JSON[[]string]()
}

func (w *world) awaitNote(text string) {
	w.t.Helper()
	testhost.Eventually(w.t, "the skill notes "+text, func() bool { return slices.Contains(w.notes(), text) })
}

// bothWays runs a test without the daemon and through it, since the result must be the same.
func bothWays(t *testing.T, block string, test func(*testing.T, *world)) {
	t.Run("alone", func(t *testing.T) { test(t, newWorld(t, block)) })
	t.Run("daemon", func(t *testing.T) {
		w := newWorld(t, block)
		w.Serve()
		test(t, w)
	})
}
