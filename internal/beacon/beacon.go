// Package beacon wakes any number of waiters when something has changed.
package beacon

import "sync"

// Beacon is ready to use as its zero value.
type Beacon struct {
	mu      sync.Mutex
	changed chan struct{}
}

// Changed returns a channel that closes at the next Signal. Take it before
// reading the state, so that no change is missed.
func (b *Beacon) Changed() <-chan struct{} {
	b.mu.Lock()
	defer b.mu.Unlock()
	if b.changed == nil {
		b.changed = make(chan struct{})
	}
	return b.changed
}

// Signal wakes every waiter.
func (b *Beacon) Signal() {
	b.mu.Lock()
	defer b.mu.Unlock()
	if b.changed != nil {
		close(b.changed)
		b.changed = nil
	}
}
