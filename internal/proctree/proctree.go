// Package proctree looks at running processes, for tests and benchmarks. Only
// Linux tells. Elsewhere, and once it has ended, a process has no children and no size.
package proctree

import (
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"strings"
)

// Children returns the ids of the processes that pid has started.
func Children(pid int) (ids []int) {
	lists, _ := filepath.Glob(fmt.Sprintf("/proc/%d/task/*/children", pid))
	for _, list := range lists {
		text, _ := os.ReadFile(list) // the thread may have ended
		for word := range strings.FieldsSeq(string(text)) {
			if id, err := strconv.Atoi(word); err == nil {
				ids = append(ids, id)
			}
		}
	}
	return ids
}

// Family returns pid, and then its descendants.
func Family(pid int) []int {
	members := []int{pid}
	for _, child := range Children(pid) {
		members = append(members, Family(child)...)
	}
	return members
}

// Memory is the size of one process, in bytes.
type Memory struct {
	Resident int64
	Private  int64 // the part of Resident that no file backs
	Peak     int64 // the highest that Resident has been
}

// MemoryOf returns a process's present size.
func MemoryOf(pid int) Memory {
	status, _ := os.ReadFile(fmt.Sprintf("/proc/%d/status", pid))
	size := func(name string) (kib int64) {
		_, rest, _ := strings.Cut(string(status), "\n"+name+":")
		_, _ = fmt.Sscan(rest, &kib)
		return kib << 10
	}
	return Memory{Resident: size("VmRSS"), Private: size("RssAnon"), Peak: size("VmHWM")}
}
