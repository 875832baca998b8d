package worker

import (
	"os/exec"
	"syscall"
	"time"

	"golang.org/x/sys/unix"
)

// executable stays this very build even after an upgrade replaces the file.
func executable() (string, error) { return "/proc/self/exe", nil }

// childAttributes has the kernel kill the child when the host dies. Its own
// session keeps it from the terminal, so Ctrl-C is the host's to handle.
func childAttributes() *syscall.SysProcAttr {
	return &syscall.SysProcAttr{Pdeathsig: syscall.SIGKILL, Setsid: true}
}

// startChild lets the child's sleeps run late, which it inherits from the
// calling thread. Go's monitor thread otherwise wakes every 20 µs while a guest
// works, and a worker gives it nothing to do.
func startChild(cmd *exec.Cmd) error {
	setSlack := func(d time.Duration) { _ = unix.Prctl(unix.PR_SET_TIMERSLACK, uintptr(d), 0, 0, 0) } // only speed depends on it
	setSlack(time.Millisecond)
	defer setSlack(0) // the thread's default
	return cmd.Start()
}

func followParent() {}
