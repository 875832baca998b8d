package worker

import (
	"os/exec"
	"syscall"
	"time"

	"golang.org/x/sys/unix"
)

// timerSlack is how late a worker's timers may fire. Go's monitor thread sleeps for as
// little as 20 µs, and with the usual slack it keeps taking a core from working guests.
const timerSlack = 2 * time.Millisecond

// start runs on a locked thread, whose timer slack the child inherits.
func start(cmd *exec.Cmd) error {
	setSlack := func(slack time.Duration) { _ = unix.Prctl(unix.PR_SET_TIMERSLACK, uintptr(slack), 0, 0, 0) } // without it, only slower
	setSlack(timerSlack)
	defer setSlack(0) // the thread's default
	return cmd.Start()
}

// executable stays this very build even after an upgrade replaces the file.
func executable() (string, error) { return "/proc/self/exe", nil }

// childAttributes has the kernel kill the child when the host dies. Its own
// session keeps it from the terminal, so Ctrl-C is the host's to handle.
func childAttributes() *syscall.SysProcAttr {
	return &syscall.SysProcAttr{Pdeathsig: syscall.SIGKILL, Setsid: true}
}

func followParent() {}
