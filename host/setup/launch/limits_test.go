package launch

import (
	"testing"
	"time"

	"github.com/skillhost/skillhost/internal/limittest"
)

func TestLaunchWaitsOnlySoLong(t *testing.T) {
	readyAfter := func(timeout time.Duration) func(*testing.T, time.Duration) bool {
		return func(t *testing.T, span time.Duration) bool {
			started := time.Now()
			return poll(t.Context(), timeout, func() bool { return time.Since(started) >= span })
		}
	}
	limittest.Lasts(t, "`host launch`: 1 minute", time.Minute, readyAfter(portTimeout))
	limittest.Lasts(t, "`host launch`: 20 seconds", 20*time.Second, readyAfter(loadTimeout))
}
