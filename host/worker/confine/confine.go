// Package confine raises the second wall, behind WebAssembly: it makes the
// calling process give up files, sockets and exec for good, and bounds its
// memory. Only Linux has such a wall; elsewhere only the memory bound applies.
package confine

import "fmt"

// Walls says which mechanisms this machine offers.
type Walls struct {
	Landlock int // the kernel's Landlock ABI version; 0 when it has none
	Seccomp  bool
}

// Complete reports whether a worker gets both mechanisms.
func (w Walls) Complete() bool {
	return w.Landlock > 0 && w.Seccomp
}

// String describes the walls for the owner.
func (w Walls) String() string {
	switch {
	case w.Complete():
		return fmt.Sprintf("Landlock (ABI %d) and seccomp", w.Landlock)
	case w.Seccomp:
		return "seccomp; this kernel has no Landlock"
	case w.Landlock > 0:
		return fmt.Sprintf("Landlock (ABI %d); seccomp is not available", w.Landlock)
	default:
		return "a separate process only; Landlock and seccomp are not available"
	}
}

// OutOfMemory is in what a process writes to stderr as it dies at its memory
// limit. The Go runtime uses the same words.
const OutOfMemory = "out of memory"
