package engine

import "github.com/tetratelabs/wazero/experimental"

// memoryBudget allocates an instance's linear memories, Extism's kernel's and
// then the guest's, within one limit.
type memoryBudget struct {
	left     uint64
	refused  bool
	memories []*linearMemory
}

func (b *memoryBudget) Allocate(_, maxSize uint64) experimental.LinearMemory {
	memory := &linearMemory{budget: b, bytes: reserve(min(maxSize, b.left))}
	b.memories = append(b.memories, memory)
	return memory
}

// guestBytes is the guest's memory, which Extism does not show to imports.
func (b *memoryBudget) guestBytes() []byte {
	if len(b.memories) < 2 {
		return nil
	}
	return b.memories[1].bytes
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
