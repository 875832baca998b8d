package signalcli

import (
	"sync"
	"time"
)

// stopwatch runs while any answer is being worked out.
type stopwatch struct {
	mu      sync.Mutex
	running int
	since   time.Time
	total   time.Duration
}

func (s *stopwatch) start() {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.running++; s.running == 1 {
		s.since = time.Now()
	}
}

func (s *stopwatch) stop() {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.running--; s.running == 0 {
		s.total += time.Since(s.since)
	}
}

// Busy is how long the daemon has worked on answers so far, without the time to send them.
func (d *Daemon) Busy() time.Duration {
	d.busy.mu.Lock()
	defer d.busy.mu.Unlock()
	return d.busy.total
}
