package signalcli

import (
	"bytes"
	"context"
	"crypto/sha256"
	"slices"
	"sync"
	"sync/atomic"
)

// list is one answer of the daemon, parsed. It never changes.
type list[T any] struct {
	digest [sha256.Size]byte
	items  []T
}

// where returns a copy with the items to keep.
func (l *list[T]) where(keep func(T) bool) []T {
	return slices.DeleteFunc(slices.Clone(l.items), func(item T) bool { return !keep(item) })
}

// listBuffers spares the collector, since a long list is read for every send by name.
var listBuffers = sync.Pool{New: func() any { return new(bytes.Buffer) }}

// fetchList always asks the daemon, but parses only an answer that differs from the last.
func (s *Service) fetchList[T any](ctx context.Context, method string, last *atomic.Pointer[list[T]]) (*list[T], error) {
	answer := listBuffers.Get().(*bytes.Buffer)
	defer listBuffers.Put(answer)
	answer.Reset()
	if err := s.ask(ctx, s.waits.lookup, method, nil, answer); err != nil {
		return nil, err
	}
	fresh := &list[T]{digest: sha256.Sum256(answer.Bytes())}
	if known := last.Load(); known != nil && known.digest == fresh.digest {
		return known, nil
	}
	if err := s.decode(answer.Bytes(), &fresh.items); err != nil {
		return nil, err
	}
	last.Store(fresh)
	return fresh, nil
}
