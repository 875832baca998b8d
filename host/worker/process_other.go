//go:build !linux

package worker

import (
	"io"
	"os"
	"os/exec"
	"os/signal"
	"runtime"
	"syscall"
	"time"
)

func executable() (string, error) { return os.Executable() }

func eager(pipe *os.File, _ func() bool) io.Reader { return pipe }

func childAttributes() *syscall.SysProcAttr { return nil }

func start(cmd *exec.Cmd) error { return cmd.Start() }

// followParent ends a busy worker when the host dies. An idle one sees its pipe close.
func followParent() {
	signal.Ignore(os.Interrupt) // it shares the terminal here, and Ctrl-C is the host's to handle
	parent := os.Getppid()
	go func() {
		if runtime.GOOS == "windows" {
			// Only Windows lets a process wait for one that is not its child.
			if process, err := os.FindProcess(parent); err == nil {
				_, _ = process.Wait()
			}
			os.Exit(1)
		}
		for os.Getppid() == parent {
			time.Sleep(250 * time.Millisecond)
		}
		os.Exit(1)
	}()
}
