package testhost

import (
	"os/exec"
	"syscall"
)

// detach keeps a command off the terminal of whoever runs the tests, and ends it if the tests crash.
func detach(command *exec.Cmd) {
	command.SysProcAttr = &syscall.SysProcAttr{Setsid: true, Pdeathsig: syscall.SIGKILL}
}
