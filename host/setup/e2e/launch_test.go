package e2e

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"syscall"
	"testing"

	"github.com/skillhost/skillhost/internal/testhost"
)

func TestLaunchLeavesARunningSignalAlone(t *testing.T) {
	name := fmt.Sprint("signal", os.Getpid())
	h := testhost.New(t, fmt.Sprintf("[services.signal-desktop]\nurl = %q\nprocesses = [%q]\n", closedURL(t), name))
	script(t, h, "signal-desktop", "exit 7")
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

func TestServiceWithSystemd(t *testing.T) {
	if runtime.GOOS != "linux" {
		return // package service tests launchd's file
	}
	h := testhost.New(t, "[services.hook]\nkind = \"webhook\"\nurl = \""+closedURL(t)+"\"\nsecret = \"env:HOOK_SECRET\"\n")
	script(t, h, "systemctl", `echo "$@" >> "$HOME/calls"`)
	script(t, h, "journalctl", `echo "journal $@"`)
	h.Env = append(h.Env, `XDG_CACHE_HOME=/odd "100%" $place`)
	unit := filepath.Join(h.User, ".config/systemd/user/skillhost.service")

	h.Run("service", "start").Expect(2, "host service install")
	h.Run("service", "install", "--dry-run").Expect(0, "ExecStart=")
	h.Serve()
	h.Run("service", "install").Expect(0, "take over", "HOOK_SECRET")
	if said, err := exec.Command("systemd-analyze", "verify", "--man=no", unit).CombinedOutput(); err != nil || len(said) > 0 {
		t.Errorf("systemd-analyze, from the package systemd: %v\n%s\n%s", err, said, read(t, unit))
	}
	h.Run("service", "stop").Expect(0)
	h.Run("service", "start").Expect(0)
	h.Run("service", "logs", "-n", "5").Expect(0, "journal --user --unit skillhost.service --no-pager -n 5")
	h.Run("service", "uninstall").Expect(0, "Removed")
	expectSame(t, "systemctl's calls", read(t, filepath.Join(h.User, "calls")), `--user daemon-reload
--user enable --now skillhost.service
--user stop skillhost.service
--user start skillhost.service
--user disable --now skillhost.service
--user daemon-reload
`)

	must(t, os.WriteFile(unit, []byte("[Service]\n"), 0o600))
	h.Run("service", "install").Expect(1, "is your own")
	h.Run("service", "uninstall").Expect(1, "is your own")
	expectSame(t, "the owner's unit", read(t, unit), "[Service]\n")
}

func TestServeTakesAPort(t *testing.T) {
	h, address := testhost.New(t, ""), closedURL(t)
	serve := h.Command("serve", "--port", address[strings.LastIndex(address, ":")+1:])
	must(t, serve.Start())
	testhost.Eventually(t, "MCP is served there", func() bool { return strings.Contains(h.Run("status").Stdout, address+"/mcp") })
	h.Run("stop").Expect(0)
	must(t, serve.Wait())
}
