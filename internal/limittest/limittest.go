// Package limittest tests a limit from both sides, under a cap on memory and time.
//
// Each function takes a claim: the name of a row of docs/limits.md, a colon,
// and the words of the row that give the figure, as in "A manifest: 100 handlers".
// A test of this package fails for a figure that no test claims.
package limittest

import (
	"errors"
	"strings"
	"testing"
	"testing/synctest"
	"time"
)

const (
	// A try may grow by this much, besides bytesPerUnit for each byte or item of the limit.
	baseBytes    = 256 << 20
	bytesPerUnit = 8
	// patience is long because test machines are often loaded.
	patience  = 2 * time.Minute
	nearTries = 20
)

var errPast = errors.New("past the limit")

// Check expects try to succeed with most, and to fail with one more, in an error that says phrase.
func Check(t *testing.T, claim, phrase string, most int, try func(n int) error) {
	t.Helper()
	bothSides(t, claim, phrase, most, most+1, allowing(patience, baseBytes+bytesPerUnit*int64(most)), try)
}

// Keeps is for a limit that cuts. Given most or one more, kept must return most.
func Keeps(t *testing.T, claim string, most int, kept func(n int) int) {
	t.Helper()
	Check(t, claim, errPast.Error(), most, func(n int) error {
		got := kept(n)
		if got != most {
			t.Errorf("%q: %d of %d were kept", claim, got, n)
		}
		return pastUnless(got >= n)
	})
}

// Holds is for a limit that gives no error. It expects true for most, and false for one more.
func Holds(t *testing.T, claim string, most int, holds func(n int) bool) {
	t.Helper()
	Check(t, claim, errPast.Error(), most, func(n int) error { return pastUnless(holds(n)) })
}

// Waits is Check for a time limit. Each try has a fake clock of its own, from
// testing/synctest, and gets a span just below or just past most.
func Waits(t *testing.T, claim, phrase string, most time.Duration, try func(t *testing.T, span time.Duration) error) {
	t.Helper()
	margin := min(most/50, time.Second) // more than one step of a poll
	bothSides(t, claim, phrase, most-margin, most+margin, allowing(patience, baseBytes), func(span time.Duration) (err error) {
		synctest.Test(t, func(t *testing.T) { err = try(t, span) })
		return err
	})
}

// Lasts is Holds for a time limit, with the clock and the spans of Waits.
func Lasts(t *testing.T, claim string, most time.Duration, holds func(t *testing.T, span time.Duration) bool) {
	t.Helper()
	Waits(t, claim, errPast.Error(), most, func(t *testing.T, span time.Duration) error { return pastUnless(holds(t, span)) })
}

// Near is Check for a limit that no try can hit exactly, such as one on the real
// clock. It tries 5% to each side. Chance can spoil a try, so each side has several.
func Near[N int | time.Duration](t *testing.T, claim, phrase string, most N, try func(n N) error) {
	t.Helper()
	bothSides(t, claim, phrase, most-most/20, most+most/20, allowing(patience, 2*baseBytes), func(n N) (err error) {
		for range nearTries {
			if err = try(n); (err == nil) == (n < most) {
				break
			}
		}
		return err
	})
}

// Cap puts the rest of a test under the cap, for one that shows both sides of its claims in its own way.
// It comes after t.Parallel, and outside any fake clock.
func Cap(t *testing.T, claims ...string) {
	t.Cleanup(allowing(3*patience, 2*baseBytes).enforce(t.Name()))
}

func bothSides[N int | time.Duration](t *testing.T, claim, phrase string, within, past N, b budget, try func(N) error) {
	t.Helper()
	capped := func(n N) error {
		defer b.enforce(t.Name() + ", " + claim)()
		return try(n)
	}
	if err := capped(within); err != nil {
		t.Errorf("%q: %v is within the limit, but gives: %.300v", claim, within, err)
	}
	if err := capped(past); err == nil || !strings.Contains(err.Error(), phrase) {
		t.Errorf("%q: %v is past the limit, but gives %.300v, not %q", claim, past, err, phrase)
	}
}

func pastUnless(within bool) error {
	if within {
		return nil
	}
	return errPast
}
