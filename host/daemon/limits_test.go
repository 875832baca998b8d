package daemon

import (
	"testing"
	"time"

	"github.com/skillhost/skillhost/internal/limittest"
)

func TestStartAndStopWaitOnlySoLong(t *testing.T) {
	doneAfter := func(timeout time.Duration) func(*testing.T, time.Duration) bool {
		return func(t *testing.T, span time.Duration) bool {
			started := time.Now()
			return await(t.Context(), timeout, func() bool { return time.Since(started) >= span })
		}
	}
	limittest.Lasts(t, "The wait of `host start`, and of `host stop`: 1 minute", time.Minute, doneAfter(startTimeout))
	limittest.Lasts(t, "The wait of `host start`, and of `host stop`: 150 seconds", 150*time.Second, doneAfter(stopTimeout))
}
