package slack

import (
	"context"
	"sync"
	"time"
)

const (
	memoLifetime = time.Minute
	recentLimit  = 5000
)

// memo keeps lookups for a minute, so that a burst stays within Slack's rate limits.
type memo[T any] struct {
	mu      sync.Mutex
	started time.Time
	values  map[string]T
}

func (m *memo[T]) get(key string, lookUp func() (T, error)) (T, error) {
	m.mu.Lock()
	if time.Since(m.started) > memoLifetime {
		m.started, m.values = time.Now(), map[string]T{}
	}
	value, ok := m.values[key]
	m.mu.Unlock()
	if ok {
		return value, nil
	}
	value, err := lookUp()
	if err == nil {
		m.mu.Lock()
		m.values[key] = value
		m.mu.Unlock()
	}
	return value, err
}

// recentKeys remembers at least the last recentLimit keys. Its user locks it.
type recentKeys struct {
	sync.Mutex
	newer, older map[string]bool
}

func (r *recentKeys) has(key string) bool { return r.newer[key] || r.older[key] }

func (r *recentKeys) add(key string) {
	if r.newer == nil || len(r.newer) == recentLimit {
		r.newer, r.older = map[string]bool{}, r.newer
	}
	r.newer[key] = true
}

// turns lets one holder at a time have each key.
type turns struct{ held sync.Map }

func (t *turns) take(ctx context.Context, key string) (done func(), err error) {
	mine := make(chan struct{})
	for {
		other, taken := t.held.LoadOrStore(key, mine)
		if !taken {
			return func() { t.held.Delete(key); close(mine) }, nil
		}
		select {
		case <-other.(chan struct{}):
		case <-ctx.Done():
			return nil, context.Cause(ctx)
		}
	}
}
