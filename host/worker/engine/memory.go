package engine

import "github.com/tetratelabs/wazero/experimental"

// memoryBudget holds an instance's two linear memories, within one limit.
type memoryBudget struct {
	left          uint64
	refused       bool
	kernel, guest linearMemory
	kernelTaken   bool
}

func newMemoryBudget(limit uint64) *memoryBudget {
	const addressable = 4 << 30
	budget := &memoryBudget{left: limit}
	budget.kernel = linearMemory{budget, reserve(min(limit, addressable))}
	budget.guest = linearMemory{budget, reserve(min(limit, addressable))}
	return budget
}

// Allocate is called for Extism's kernel, then for the guest if it has a memory.
func (b *memoryBudget) Allocate(_, _ uint64) experimental.LinearMemory {
	if !b.kernelTaken {
		b.kernelTaken = true
		return &b.kernel
	}
	return &b.guest
}

type linearMemory struct {
	budget *memoryBudget
	bytes  []byte
}

func (m *linearMemory) Reallocate(size uint64) []byte {
	growth := size - uint64(len(m.bytes))
	if growth <= m.budget.left {
		if grown, ok := extend(m.bytes, size); ok {
			m.bytes = grown
			m.budget.left -= growth
			return grown
		}
	}
	m.budget.refused = true
	return nil
}

// Free has nothing to do: the process ends with its instance.
func (m *linearMemory) Free() {}
