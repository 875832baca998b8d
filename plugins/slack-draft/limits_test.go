package main

import (
	"encoding/json"
	"errors"
	"fmt"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/ncruces/go-sqlite3"

	"github.com/skillhost/skillhost/hostfns/store"
	"github.com/skillhost/skillhost/hostfns/store/storetest"
	"github.com/skillhost/skillhost/internal/home"
	"github.com/skillhost/skillhost/internal/limittest"
	standin "github.com/skillhost/skillhost/internal/standin/slack"
	"github.com/skillhost/skillhost/plugins/slack-draft/agent"
	"github.com/skillhost/skillhost/plugins/slack-draft/evidence"
	"github.com/skillhost/skillhost/plugins/slack-draft/text"
	"github.com/skillhost/skillhost/sdk/abi"
	"github.com/skillhost/skillhost/sdk/skilltest"
	"github.com/skillhost/skillhost/sdk/slack"
)

func TestLimits(t *testing.T) {
	t.Parallel()
	limittest.Cap(t, "Profile: 100 values from commands, of 4,000 characters each", "A `--note`: 2,000 characters", "Watched threads: 500")
	o := furnish(t, settings)
	o.run("profile", "examples", "add", strings.Repeat("é", 4000)).Expect(0)
	o.run("profile", "examples", "add", strings.Repeat("é", 4001)).Expect(2, "over 4000")
	const numbers = `WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < %d) `
	o.alter(fmt.Sprintf(numbers+`INSERT INTO profile (field, value) SELECT field, i FROM profile, n`, 100-2))
	o.run("profile", "examples", "add", "the last").Expect(0)
	o.run("profile", "examples", "add", "one more").Expect(2, "100 values")

	link := standin.Permalink(o.seed(standin.General, "hello"))
	o.run("inbox", "draft", link, "--note="+strings.Repeat("é", 2001)).Expect(2, "2000 characters")
	o.run("inbox", "draft", link, "--note="+strings.Repeat("é", 2000)).Expect(0)

	o.alter(fmt.Sprintf(numbers+`INSERT INTO watches SELECT i, 'C1', i, '', '', '', '' FROM n`, 500-1))
	o.run("watch", link).Expect(0)
	o.run("watch", standin.Permalink(o.seed(standin.General, "one more"))).Expect(3, "500 threads")
}

func TestALongerDraftIsAFailedRun(t *testing.T) {
	t.Parallel()
	o := furnish(t, "")
	limittest.Holds(t, "A draft: 12,000 characters", 12_000, func(n int) bool {
		o.instruct("answer", `{"confidence":1,"draft":"`+strings.Repeat("é", n)+`"}`)
		got := o.run("inbox", "draft", standin.Permalink(o.seed(standin.General, "status?")))
		return got.Code == 0 || !strings.Contains(got.Stdout+got.Stderr, "a card can show 12000")
	})
}

func TestWhatIsClipped(t *testing.T) {
	whole := func(clipped string, most int) bool {
		if got := text.Length(clipped); got != most {
			t.Errorf("%d characters are left, want %d", got, most)
		}
		return !strings.HasSuffix(clipped, "…")
	}
	limittest.Holds(t, "One piece of evidence: 6,000 characters", 6000, func(n int) bool {
		return whole(evidence.Rank([]evidence.Item{{Text: strings.Repeat("é", n)}}, evidence.Query{MaxItems: 1, MaxChars: 2 * n})[0].Text, 6000)
	})
	limittest.Holds(t, "The question put to tools: first 1,000 characters", 1000, func(n int) bool {
		r := &research{desk: new(desk), item: new(item)}
		r.Slack.OriginalText = strings.Repeat("é", n)
		r.chooseSubject()
		return whole(r.question, 1000)
	})
	limittest.Holds(t, "A note on a card: first 1,800 characters", 1800, func(n int) bool {
		r := &research{desk: new(desk), item: new(item), names: names{text: strings.Repeat("é", n)}}
		return whole(r.cardFor(r, agent.Answer{}, nil).Fields[0].Value, 1800)
	})
}

// withItems runs the skill's logic without Wasm, on a store of so many items whose cards Slack has refused.
func withItems(t *testing.T, count int) *skilltest.Host {
	root := t.TempDir()
	host := storetest.At(t, skill, root)
	host.Configure(`{"inbox":{"enabled":true}}`)
	if err := skilltest.Deliver(host, "", showTimer, job{}); err != nil { // makes the store
		t.Fatal(err)
	}
	db, err := sqlite3.Open(filepath.Join(home.Under(root).Skill("slack-draft"), store.FileName))
	if err == nil {
		err = errors.Join(db.Exec(fmt.Sprintf(`WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < %d)
			INSERT INTO items (channel, ts, thread_ts, summary, category, priority, rank, state, card, untold, created, updated)
			SELECT 'C1', i, '', 'a question', '', 'low', 0, 'failed', '{}', 1, 0, 0 FROM n`, count)), db.Close())
	}
	if err != nil {
		t.Fatal(err)
	}
	return host
}

func TestADigestIsBounded(t *testing.T) {
	limittest.Keeps(t, "A digest: 20 lines", 20, func(n int) int {
		var told string
		host := withItems(t, n)
		skilltest.Handle(host, slackService, slack.OpNotify, func(note slack.Note) (slack.Ref, error) { told = note.Text; return slack.Ref{}, nil })
		if err := skilltest.Deliver(host, "", digestTimer, struct{}{}); err != nil || strings.Contains(told, "and 1 more") != (n > 20) {
			t.Errorf("the digest is %q: %v", told, err)
		}
		return strings.Count(told, "a question")
	})
}

func TestACardIsTriedOnlySoOften(t *testing.T) {
	limittest.Cap(t, "Tries to show a card while Slack fails: 14, over about 9 hours")
	host, tries, waited, next := withItems(t, 1), 1, firstRetry, &job{Item: 1, Attempt: 1} // the first try has failed
	host.HandleRaw(slackService, slack.OpShowCard, func([]byte) ([]byte, error) { tries++; return nil, abi.Errorf(abi.Unreachable, "down") })
	skilltest.Handle(host, abi.HostService, abi.OpTimer, func(timers []abi.Timer) (bool, error) {
		if timers[0].Event != string(showTimer) {
			return true, nil
		}
		waited += time.Until(timers[0].At)
		return true, json.Unmarshal(timers[0].Data, &next)
	})
	for next != nil {
		due := *next
		next = nil
		if err := skilltest.Deliver(host, "", showTimer, due); err != nil {
			t.Fatal(err)
		}
	}
	if tries != 14 || waited.Round(time.Hour) != 9*time.Hour {
		t.Errorf("%d tries over %v", tries, waited)
	}
}
