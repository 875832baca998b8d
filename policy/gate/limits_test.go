package gate_test

import (
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/skillhost/skillhost/internal/limittest"
	"github.com/skillhost/skillhost/policy"
	"github.com/skillhost/skillhost/policy/gate"
	"github.com/skillhost/skillhost/sdk/abi"
)

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func TestFilesAreBoundedTogether(t *testing.T) {
	outbox := open(t, t.TempDir())
	sparse := func(size int) gate.File {
		path := filepath.Join(t.TempDir(), "file")
		check(t, errors.Join(os.WriteFile(path, nil, 0o600), os.Truncate(path, int64(size))))
		return gate.File{Size: int64(size), Open: func() (io.ReadCloser, error) { return os.Open(path) }}
	}
	limittest.Check(t, "One intent: 256 MiB in all", "256 MiB in all", 256<<20, func(n int) error {
		heavy := intent(abi.StateParked, fmt.Sprint(n))
		heavy.Files = []gate.File{sparse(1), sparse(n - 1)}
		_, _, err := outbox.Add(t.Context(), heavy, nil)
		return err
	})
}

// afterSends tries one more automatic send under the default limits, when count others went to its recipient ago.
func afterSends(t *testing.T, count int, ago time.Duration) error {
	outbox, defaults := open(t, t.TempDir()), policy.NewSkill("s")
	send := func(text string) *gate.Intent {
		next := intent(abi.StateSending, text)
		next.Once, next.Approver, next.Recipients = text, policy.RuleStanding, []abi.Recipient{{ID: "a"}}
		return next
	}
	_, _, err := outbox.Add(t.Context(), send("first"), nil)
	check(t, err)
	_, err = outbox.DB().Exec(`INSERT INTO deliveries WITH RECURSIVE n(i) AS (SELECT 2 UNION ALL SELECT i + 1 FROM n WHERE i < ?)
		SELECT skill, recipient, at, i FROM deliveries, n`, count)
	check(t, err)
	_, err = outbox.DB().Exec(`UPDATE deliveries SET at = at - ?`, ago.Milliseconds())
	check(t, err)
	if limit, err := outbox.Looping(t.Context(), send("next"), defaults.LoopLimit); limit != nil || err != nil {
		return fmt.Errorf("looping: %+v, %w", limit, err)
	}
	_, _, err = outbox.Add(t.Context(), send("next"), defaults.SendLimit)
	return err
}

func TestTheDefaultRates(t *testing.T) {
	for _, rate := range []struct {
		count  int
		window time.Duration
		text   string
	}{{20, time.Minute, "20/m"}, {60, time.Hour, "60/h"}, {500, 24 * time.Hour, "500/d"}} {
		t.Run(rate.text, func(t *testing.T) {
			limittest.Cap(t, "A skill's sends: 20 a minute", "Automatic sends to one recipient: 60 an hour and 500 a day")
			synctest.Test(t, func(t *testing.T) {
				check(t, afterSends(t, rate.count-1, rate.window-time.Second))
				check(t, afterSends(t, rate.count, rate.window+time.Second))
				if err := afterSends(t, rate.count, rate.window-time.Second); !strings.Contains(fmt.Sprint(err), rate.text) {
					t.Errorf("one more gives %v", err)
				}
			})
		})
	}
}

func TestAnEndedIntentIsForgotten(t *testing.T) {
	limittest.Lasts(t, "The record of an ended intent: 90 days", 90*24*time.Hour, func(t *testing.T, span time.Duration) bool {
		outbox := open(t, t.TempDir())
		_, _, err := outbox.Add(t.Context(), intent(abi.StateSent, "hi"), nil)
		time.Sleep(span)
		var kept bool
		check(t, errors.Join(err, outbox.Tidy(t.Context(), time.Now()), outbox.DB().QueryRow(`SELECT count(*) FROM intents`).Scan(&kept)))
		return kept
	})
}

func TestALongFileNameIsReplaced(t *testing.T) {
	outbox := open(t, t.TempDir())
	limittest.Holds(t, "A file's name: 255 bytes", 255, func(n int) bool {
		named := intent(abi.StateParked, fmt.Sprint(n))
		named.Files = []gate.File{{Name: strings.Repeat("n", n), Open: func() (io.ReadCloser, error) { return io.NopCloser(strings.NewReader("data")), nil }}}
		stored, _, err := outbox.Add(t.Context(), named, nil)
		check(t, err)
		return filepath.Base(stored.Files[0].Path) != "file"
	})
}
