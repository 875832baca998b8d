package worker

import "syscall"

// executable stays this very build even after an upgrade replaces the file.
func executable() (string, error) { return "/proc/self/exe", nil }

// childAttributes has the kernel kill the child when the host dies. Its own
// session keeps it from the terminal, so Ctrl-C is the host's to handle.
func childAttributes() *syscall.SysProcAttr {
	return &syscall.SysProcAttr{Pdeathsig: syscall.SIGKILL, Setsid: true}
}

func followParent() {}
