package e2e

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"syscall"
	"testing"

	"github.com/skillhost/skillhost/internal/testhost"
)

func TestLaunchLeavesARunningSignalAlone(t *testing.T) {
	name := fmt.Sprint("signal", os.Getpid())
	h := testhost.New(t, fmt.Sprintf("[services.signal-desktop]\nurl = %q\nprocesses = [%q]\n", freeURL(t), name))
	fakeSignalDesktop(t, h, "exit 7")
	h.Run("launch", "signal-desktop").Expect(1, "did not open its port", "exit status 7")

	program := filepath.Join(h.User, name)
	must(t, exec.Command("cp", "/bin/sh", program).Run())
	running := exec.CommandContext(t.Context(), program)
	_, err := running.StdinPipe() // it waits for input
	must(t, err)
	must(t, running.Start())
	h.Run("launch", "signal-desktop").Expect(1, "already runs, without its debugging port")
	must(t, running.Process.Signal(syscall.SIGKILL))
	if err := running.Wait(); err == nil || err.Error() != "signal: killed" {
		t.Errorf("Signal ended otherwise than by this test: %v", err)
	}
}
