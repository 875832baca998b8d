// Package limittest tests a limit from both sides, under a cap on memory and time.
package limittest

import (
	"fmt"
	"runtime"
	"strings"
	"testing"
	"time"
)

const (
	// A try may allocate this much in all, besides bytesPerUnit for each byte or item of the limit.
	baseBytes    = 256 << 20
	bytesPerUnit = 32
	// patience is long because test machines are often loaded.
	patience = 2 * time.Minute
)

// Check expects try to succeed with most, and to fail with one more, in an error that says phrase.
func Check(t *testing.T, phrase string, most int, try func(n int) error) {
	t.Helper()
	for _, n := range []int{most, most + 1} {
		var before, after runtime.MemStats
		runtime.ReadMemStats(&before)
		started := time.Now()
		err := try(n)
		took := time.Since(started)
		runtime.ReadMemStats(&after)
		if n == most && err != nil || n > most && !strings.Contains(fmt.Sprint(err), phrase) {
			t.Errorf("the limit %q is %d, and %d gives: %.300v", phrase, most, n, err)
		}
		if used := after.TotalAlloc - before.TotalAlloc; used > baseBytes+bytesPerUnit*uint64(most) || took > patience {
			t.Errorf("the limit %q: %d took %v and %d MiB", phrase, n, took, used>>20)
		}
	}
}
