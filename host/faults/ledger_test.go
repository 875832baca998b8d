package faults

import (
	"database/sql"
	"fmt"
	"io/fs"
	"net/url"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/ncruces/go-sqlite3/driver"

	"github.com/skillhost/skillhost/hostfns/spool"
	"github.com/skillhost/skillhost/internal/standin/signalcli"
	"github.com/skillhost/skillhost/internal/testhost"
	"github.com/skillhost/skillhost/policy/audit"
	"github.com/skillhost/skillhost/sdk/abi"
)

// facts are what is known of one text. A reply counts under the text that it answers.
type facts int

const (
	approved  facts = 1 << iota // it may go out
	barred                      // the host said that it was refused or denied
	confirmed                   // the host said that it went out
	owed                        // it must go out, or be listed as unknown
	incoming                    // both skills must get it
	noted                       // the host said that it was stored
	parked                      // the host listed it as waiting for approval
	unwanted                    // the owner tried to deny it, and may have been killed at it
	mentioned                   // it must get a card in Slack
	queued                      // the host took it for a webhook
	ignored                     // the owner never answers it
)

var textPattern = regexp.MustCompile(`[a-z]+-\d{6}`)

// ledger gives every message a text of its own, and keeps what was promised about it.
type ledger struct {
	mu    sync.Mutex
	texts map[string]facts
}

func (l *ledger) newText(kind string, known facts) string {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.texts == nil {
		l.texts = map[string]facts{}
	}
	text := fmt.Sprintf("%s-%06d", kind, len(l.texts))
	l.texts[text] = known
	return text
}

func (l *ledger) mark(text string, known facts) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.texts[textPattern.FindString(text)] |= known
}

func (l *ledger) is(text string, f facts) bool {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.texts[textPattern.FindString(text)]&f != 0
}

func (l *ledger) textsThatAre(f facts) (texts []string) {
	l.mu.Lock()
	defer l.mu.Unlock()
	for text, known := range l.texts {
		if known&f != 0 {
			texts = append(texts, text)
		}
	}
	return texts
}

func countTexts(all ...string) map[string]int {
	counts := map[string]int{}
	for _, text := range textPattern.FindAllString(strings.Join(all, " "), -1) {
		counts[text]++
	}
	return counts
}

// deliveries counts how often each text reached somebody.
func (w *world) deliveries() map[string]int { return countTexts(w.delivered()...) }

func (w *world) delivered() (texts []string) {
	for _, outlet := range w.outlets {
		texts = append(texts, outlet()...)
	}
	for _, delivery := range w.signal.Deliveries() {
		texts = append(texts, delivery.Text)
	}
	return texts
}

// history returns all that the signal-cli skill has stored, and marks nothing as read.
func (w *world) history() string {
	w.t.Helper()
	return w.Run("run", "signal-cli", "export_messages", "csv").Expect(0).Stdout
}

type status struct {
	Outbox map[abi.State]int
	Events []spool.Queue
}

// settle waits until the daemon has done all that it can without the owner.
func (w *world) settle() {
	w.t.Helper()
	last := w.newText("last", incoming)
	w.signal.Receive(signalcli.Message{From: signalcli.Alice, Text: last})
	testhost.Eventually(w.t, "the last message is heard", func() bool {
		return strings.Contains(w.Run("run", "replier", "notes", "--json").Stdout, last)
	})
	var now status
	defer func() {
		if w.t.Failed() {
			w.t.Logf("the last status: %+v", now)
		}
	}()
	testhost.Eventually(w.t, "no message and no send waits", func() bool {
		now = w.Run("status", "--json").JSON[status]()
		busy := slices.ContainsFunc(now.Events, func(q spool.Queue) bool { return q.SetAside > 0 || strings.HasPrefix(q.Type, "signal") })
		return !busy && now.Outbox[abi.StateScheduled]+now.Outbox[abi.StateSending] == 0
	})
}

// expectPromisesKept lets the daemon finish, and then checks every invariant.
func (w *world) expectPromisesKept() {
	w.t.Helper()
	w.settle()
	w.daemon.Stop()
	unknown := map[string]bool{}
	for _, intent := range w.Pending() {
		unknown[textPattern.FindString(intent.Text)] = intent.State == abi.StateUnknown
	}
	delivered := w.deliveries()
	notes := countTexts(w.Run("run", "replier", "notes", "--json").Expect(0).Stdout)
	history := countTexts(w.history())
	tally := map[string]int{}
	for text, known := range w.texts {
		is := func(f facts) bool { return known&f != 0 }
		switch times := delivered[text]; {
		case times > 1:
			w.t.Errorf("%s went out %d times", text, times)
		case times == 1 && (!is(approved) || is(barred)):
			w.t.Errorf("%s went out without approval", text)
		case times == 0 && is(confirmed):
			w.t.Errorf("%s was said to be sent, and never arrived", text)
		case times == 0 && is(owed) && !is(barred) && !unknown[text]:
			w.t.Errorf("%s was not sent, and is not listed as unknown", text)
		}
		if is(incoming|noted) && notes[text] == 0 {
			w.t.Errorf("%s is missing from the replier's store", text)
		}
		if is(incoming) && history[text] == 0 {
			w.t.Errorf("%s is missing from the history", text)
		}
		kind, _, _ := strings.Cut(text, "-")
		tally[kind]++
		tally[kind+" sent"] += delivered[text]
		if unknown[text] {
			tally["unknown"]++
		}
	}
	w.t.Logf("texts: %v", tally)
	w.expectEachSendOnRecord()
	w.Run("audit", "verify").Expect(0)
	expectSoundDatabases(w.t, w.Dirs().Data)
	if log := w.daemon.Log(); textPattern.MatchString(log) || strings.Contains(log, "panic") {
		w.t.Error("the daemon's log holds a message's text or a crash")
	}
}

func (w *world) expectEachSendOnRecord() {
	recorded := 0
	for _, record := range w.Audit(audit.Filter{Decision: audit.Allowed}) {
		if record.Outcome == string(abi.StateSending) {
			recorded++
		}
	}
	if sent := len(w.delivered()); recorded < sent {
		w.t.Errorf("%d messages went out, and the audit log has %d", sent, recorded)
	}
}

func openDatabase(path string) *sql.DB {
	return must(driver.Open("file:" + (&url.URL{Path: filepath.ToSlash(path)}).EscapedPath() + "?_pragma=busy_timeout(30000)"))
}

func expectSoundDatabases(t *testing.T, dir string) {
	t.Helper()
	found := 0
	check(filepath.WalkDir(dir, func(path string, _ fs.DirEntry, err error) error {
		if err != nil || filepath.Ext(path) != ".db" {
			return err
		}
		found++
		db := openDatabase(path)
		var verdict string
		if err := db.QueryRowContext(t.Context(), "PRAGMA integrity_check").Scan(&verdict); verdict != "ok" {
			t.Errorf("%s is damaged: %s %v", path, verdict, err)
		}
		return db.Close()
	}))
	if found == 0 {
		t.Errorf("%s has no database", dir)
	}
}
