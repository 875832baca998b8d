//go:build unix

package engine

import "golang.org/x/sys/unix"

// reserve takes address space for a memory, so that it grows without being
// copied, and pages that the guest never touches cost nothing.
func reserve(size uint64) []byte {
	space, err := unix.Mmap(-1, 0, int(size), unix.PROT_NONE, unix.MAP_PRIVATE|unix.MAP_ANON)
	if err != nil {
		return nil // extend then refuses
	}
	return space[:0]
}

func extend(memory []byte, size uint64) ([]byte, bool) {
	if size > uint64(cap(memory)) {
		return nil, false
	}
	added := memory[len(memory):size]
	if len(added) > 0 && unix.Mprotect(added, unix.PROT_READ|unix.PROT_WRITE) != nil {
		return nil, false
	}
	return memory[:size], true
}

// onHeap is how much of the Go heap linear memory may take.
func (*memoryBudget) onHeap() int64 { return 0 }
