package confine

import (
	"fmt"
	"os"
	"strconv"

	"github.com/landlock-lsm/go-landlock/landlock"
	ll "github.com/landlock-lsm/go-landlock/landlock/syscall"
	"golang.org/x/sys/unix"
)

// Available reports which mechanisms the other functions use on this machine.
func Available() Walls {
	walls := Walls{Seccomp: canFilter()}
	if version, err := ll.LandlockGetABIVersion(); err == nil {
		walls.Landlock = version
	}
	return walls
}

// ToCompile leaves the process one folder to write in, and no sockets or exec.
func ToCompile(dir string) error {
	if err := restrict(landlock.RWDirs(dir)); err != nil {
		return err
	}
	return filter(compilerCalls())
}

// ToLoad leaves the process one folder to read, and nothing to write.
func ToLoad(dir string) error {
	return restrict(landlock.RODirs(dir))
}

// ToRun leaves the process its open descriptors, threads, clocks and memory.
// It can open nothing, and make no further memory executable.
func ToRun() error {
	return filter(guestCalls())
}

func restrict(rule landlock.Rule) error {
	if err := closeInherited(); err != nil {
		return err
	}
	if err := landlock.V10.BestEffort().Restrict(rule); err != nil {
		return fmt.Errorf("applying Landlock: %w", err)
	}
	return nil
}

// closeInherited closes what the host's own parent left open, which neither
// wall would cover. Those are the descriptors that survive an exec: Go marks
// all of its own to be closed.
func closeInherited() error {
	open, err := os.ReadDir("/proc/self/fd")
	for _, file := range open {
		fd, _ := strconv.Atoi(file.Name())
		if flags, err := unix.FcntlInt(uintptr(fd), unix.F_GETFD, 0); err == nil && flags&unix.FD_CLOEXEC == 0 && fd > unix.Stderr {
			_ = unix.Close(fd)
		}
	}
	return err
}

// LimitMemory lets the process map that many more bytes than it has now. It
// reads /proc, so it comes before the walls. The limit is on address space
// because RLIMIT_DATA lets one allocation of any size through when it lands on
// reserved pages, as all of Go's do.
func LimitMemory(bytes int64) error {
	statm, err := os.ReadFile("/proc/self/statm")
	if err != nil {
		return err
	}
	var pages uint64
	if _, err := fmt.Sscan(string(statm), &pages); err != nil {
		return fmt.Errorf("reading /proc/self/statm: %w", err)
	}
	var limit unix.Rlimit
	if err := unix.Getrlimit(unix.RLIMIT_AS, &limit); err != nil {
		return err
	}
	size := min(limit.Cur, pages*uint64(os.Getpagesize())+uint64(bytes)+libcBytes)
	if err := unix.Setrlimit(unix.RLIMIT_AS, &unix.Rlimit{Cur: size, Max: size}); err != nil {
		return fmt.Errorf("limiting memory: %w", err)
	}
	// A core file would hold the messages that the guest was working on.
	return unix.Setrlimit(unix.RLIMIT_CORE, &unix.Rlimit{})
}
