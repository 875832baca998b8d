//go:build !unix

package engine

func reserve(uint64) []byte { return []byte{} }

func extend(memory []byte, size uint64) ([]byte, bool) {
	return append(memory, make([]byte, size-uint64(len(memory)))...), true
}

// onHeap is how much of the Go heap linear memory may take, as it is copied to grow.
func (b *memoryBudget) onHeap() int64 { return 3 * int64(min(b.left, 1<<40)) }
