package e2e

import (
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"testing"

	"github.com/skillhost/skillhost/internal/testhost"
)

func TestServiceWithSystemd(t *testing.T) {
	if runtime.GOOS != "linux" {
		t.Skip("package service tests launchd's file")
	}
	h := testhost.New(t, "[services.hook]\nkind = \"webhook\"\nurl = \""+nowhere+"\"\nsecret = \"env:HOOK_SECRET\"\n")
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
	own := h.Env
	h.Env = append(slices.Clip(own), "SKILLHOST_HOME="+t.TempDir())
	h.Run("service", "install").Expect(1, "another SKILLHOST_HOME")
	h.Run("service", "start").Expect(1, "another SKILLHOST_HOME")
	h.Run("service", "stop").Expect(0)
	h.Run("service", "logs").Expect(0, "no log yet")
	h.Env = own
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
	h, address := testhost.New(t, ""), freeURL(t)
	serve := h.Command("serve", "--port", address[strings.LastIndex(address, ":")+1:])
	must(t, serve.Start())
	testhost.Eventually(t, "MCP is served there", func() bool { return strings.Contains(h.Run("status").Stdout, address+"/mcp") })
	h.Run("stop").Expect(0)
	must(t, serve.Wait())
}
