package mcp

import (
	"crypto/rand"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"
)

const (
	keepFor      = 15 * time.Minute
	maxKept      = 64
	maxKeptBytes = 128 << 20
)

// keptResults holds, in memory only, what clients have yet to fetch: the rest
// of cut results, and long calls. The least recently used goes first.
type keptResults struct {
	mu      sync.Mutex
	results []*keptResult
}

type keptResult struct {
	shelf  *keptResults
	id     string
	caller string
	size   int
	expiry *time.Timer
	steps  []func(call) reply
}

func (k *keptResults) add(caller string, size int) *keptResult {
	k.mu.Lock()
	defer k.mu.Unlock()
	added := &keptResult{shelf: k, id: rand.Text()[:12], caller: caller, size: size}
	added.expiry = time.AfterFunc(keepFor, func() {
		k.mu.Lock()
		defer k.mu.Unlock()
		k.remove(added)
	})
	for _, r := range k.results {
		size += r.size
	}
	for len(k.results) >= maxKept || (size > maxKeptBytes && len(k.results) > 0) {
		size -= k.results[0].size
		k.results[0].expiry.Stop()
		k.remove(k.results[0])
	}
	k.results = append(k.results, added)
	return added
}

func (k *keptResults) remove(r *keptResult) {
	k.results = slices.DeleteFunc(k.results, func(other *keptResult) bool { return other == r })
}

// addStep returns the id by which the same caller can run step.
func (r *keptResult) addStep(step func(call) reply) string {
	r.shelf.mu.Lock()
	defer r.shelf.mu.Unlock()
	r.steps = append(r.steps, step)
	return r.id + "-" + strconv.Itoa(len(r.steps))
}

// step returns nil for an id that is unknown, too old or another caller's.
func (k *keptResults) step(caller, id string) func(call) reply {
	k.mu.Lock()
	defer k.mu.Unlock()
	id, suffix, _ := strings.Cut(strings.TrimSpace(id), "-")
	number, _ := strconv.Atoi(suffix)
	for _, r := range k.results {
		if r.id == id && r.caller == caller && 1 <= number && number <= len(r.steps) {
			r.expiry.Reset(keepFor)
			k.remove(r)
			k.results = append(k.results, r)
			return r.steps[number-1]
		}
	}
	return nil
}
