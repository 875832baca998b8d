package measure

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strconv"
	"strings"
	"time"

	"github.com/skillhost/skillhost/internal/proctree"
)

// Bytes is an amount of memory.
type Bytes int64

// MiB is one mebibyte.
const MiB Bytes = 1 << 20

// clockTick is the unit of processor time in /proc.
const clockTick = 10 * time.Millisecond

// ErrNeedsLinux is returned by the functions that read /proc.
var ErrNeedsLinux = errors.New("memory and processor use are measured only on Linux")

// Usage is the sum over a process and its living descendants. Pages that they
// share count once for each, so the memory figures err on the high side.
type Usage struct {
	Processes int
	Resident  Bytes
	Private   Bytes // the part of Resident that no file backs, so the system cannot drop it
	Peak      Bytes // the sum of each one's highest resident size
	CPU       time.Duration
}

// Tree returns the present usage of a running process and its descendants.
func Tree(pid int) (Usage, error) {
	if runtime.GOOS != "linux" {
		return Usage{}, ErrNeedsLinux
	}
	var sum Usage
	for _, member := range proctree.Family(pid) {
		usage := usageOf(member)
		sum.Processes++
		sum.Resident += usage.Resident
		sum.Private += usage.Private
		sum.Peak += usage.Peak
		sum.CPU += usage.CPU
	}
	if sum.Resident == 0 {
		return sum, fmt.Errorf("process %d is not running", pid)
	}
	return sum, nil
}

// PeakMemory runs a command to its end and returns the summed peak resident size
// of it and all that it started. Watching slows the command: time other runs.
func PeakMemory(cmd *exec.Cmd) (Bytes, error) {
	if runtime.GOOS != "linux" {
		return 0, ErrNeedsLinux
	}
	if err := cmd.Start(); err != nil {
		return 0, err
	}
	ended := make(chan error, 1)
	go func() { ended <- cmd.Wait() }()

	peaks := map[int]Bytes{}
	for len(ended) == 0 {
		for _, pid := range proctree.Family(cmd.Process.Pid) {
			// The last reading wins: before its exec, a child shows its parent's memory.
			if peak := usageOf(pid).Peak; peak > 0 {
				peaks[pid] = peak
			}
		}
		time.Sleep(200 * time.Microsecond)
	}
	if err := <-ended; err != nil {
		return 0, fmt.Errorf("%s: %w", cmd, err)
	}
	var sum Bytes
	for _, peak := range peaks {
		sum += peak
	}
	return sum, nil
}

// WorkingIn finds a process that has detached from its parent, by its working folder.
func WorkingIn(dir string) (int, error) {
	if runtime.GOOS != "linux" {
		return 0, ErrNeedsLinux
	}
	links, _ := filepath.Glob("/proc/[0-9]*/cwd")
	for _, link := range links {
		if target, _ := os.Readlink(link); target == dir {
			return int(number(filepath.Base(filepath.Dir(link)))), nil
		}
	}
	return 0, fmt.Errorf("no process works in %s", dir)
}

// EndDescendants kills all that a process has started, and leaves it running.
func EndDescendants(pid int) error {
	if runtime.GOOS != "linux" {
		return ErrNeedsLinux
	}
	for _, member := range proctree.Family(pid)[1:] {
		if process, err := os.FindProcess(member); err == nil {
			_ = process.Kill() // it may have ended by itself
		}
	}
	return nil
}

// usageOf returns the zero Usage for a process that has ended.
func usageOf(pid int) Usage {
	memory := proctree.MemoryOf(pid)
	usage := Usage{Resident: Bytes(memory.Resident), Private: Bytes(memory.Private), Peak: Bytes(memory.Peak)}

	// User and system time are the 12th and 13th fields after the name, which may hold spaces.
	stat, _ := os.ReadFile(fmt.Sprintf("/proc/%d/stat", pid))
	_, afterName, _ := strings.CutLast(string(stat), ")")
	if fields := strings.Fields(afterName); len(fields) > 12 {
		usage.CPU = time.Duration(number(fields[11])+number(fields[12])) * clockTick
	}
	return usage
}

func number(text string) int64 {
	n, _ := strconv.ParseInt(strings.TrimSpace(text), 10, 64)
	return n
}
