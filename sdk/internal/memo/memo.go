// Package memo remembers results from one call of a guest to the next. Inside
// Wasm, encoding/json takes longer over a short header than the host takes to answer it.
package memo

import "sync"

const capacity = 128

// Table is a bounded cache. Its zero value is ready.
type Table[K comparable, V any] struct {
	mu     sync.Mutex
	values map[K]V
}

// Get returns what compute makes of key, which the caller must not change. A failure is not kept.
func (t *Table[K, V]) Get(key K, compute func(K) (V, error)) (V, error) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if value, ok := t.values[key]; ok {
		return value, nil
	}
	value, err := compute(key)
	if err == nil {
		if t.values == nil || len(t.values) == capacity {
			t.values = map[K]V{}
		}
		t.values[key] = value
	}
	return value, err
}
