//go:build unix

package cli_test

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"sync/atomic"
	"testing"

	"github.com/skillhost/skillhost/host/mcp/check"
	"github.com/skillhost/skillhost/internal/testhost"
)

func writeProgram(t *testing.T, h *testhost.Host, name, script string) string {
	path := h.WriteFile(name, "#!/bin/sh\n"+script+"\n")
	if err := os.Chmod(path, 0o700); err != nil {
		t.Fatal(err)
	}
	return path
}

func TestOldVariablesSetUpAServerThatPassesEveryCheck(t *testing.T) {
	h, signal, _ := homeWithSignal(t)
	h.Configure("[services.signal-cli]\n[mcp]\n")
	secretFile := h.WriteFile("old/secret", "the-old-secret\n")
	systemctl := writeProgram(t, h, "bin/systemctl", `test "$4" != stopped`)
	h.Env = []string{
		"SIGNAL_MCP_BIND=127.0.0.1", "SIGNAL_MCP_PORT=0", "SIGNAL_MCP_SECRET_FILE=~/old/secret", "SIGNAL_CLI_DAEMON_URL=" + signal.URL(),
		"SIGNAL_MCP_PUBLIC_HOSTS=mcp.example.org, https://Second.example.org:8443/mcp", "SIGNAL_MCP_CHECK_UNITS=one,two", "PATH=" + filepath.Dir(systemctl),
		"SIGNAL_MCP_OUTBOX=" + filepath.Dir(h.WriteFile("to send/note.txt", "words")),
	}
	// Without the variables, what follows would send through the default address.
	h.Run("config", "migrate", "--dry-run").Expect(0, signal.URL(), "127.0.0.1:0")
	h.Run("run", "signal-cli", "send_attachment", "--recipient", "Alice", "--path", "note.txt", "--yes").Expect(0)
	daemon := h.Serve()
	results := h.Run("check", "--json").JSON[[]check.Result]()
	for _, r := range results {
		if r.Status != check.Pass {
			t.Errorf("%+v", r)
		}
	}
	if len(results) != 21 || len(h.FilesHolding("skh_")) > 0 {
		t.Errorf("%d checks, or the old secret was not used", len(results))
	}
	h.Env = append(h.Env, "SIGNAL_MCP_CHECK_UNITS=stopped")
	h.Run("check").Expect(1, "unit stopped")

	daemon.Stop()
	if err := os.Chmod(secretFile, 0o644); err != nil {
		t.Fatal(err)
	}
	h.Run("serve").Expect(2, "mode 644", "chmod")
	h.Env = append(h.Env, "SIGNAL_MCP_PORT=many")
	h.Run("list").Expect(2, "SIGNAL_MCP_PORT")
}

func TestCheckUpdateSendsOneNoteForEachNewerRelease(t *testing.T) {
	h, signal, _ := homeWithSignal(t)
	var tag atomic.Value
	releases := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		_, _ = fmt.Fprintf(w, `{"tag_name":%q}`, tag.Load())
	}))
	defer releases.Close()
	h.Env = []string{"SIGNAL_CLI_BIN=" + writeProgram(t, h, "signal-cli", "echo signal-cli 0.14.6"), "SIGNAL_MCP_STATE_DIR=~/state"}
	for _, step := range []struct {
		tag, dryRun, says string
		notes             int
	}{
		{"v0.14.6", "false", "up to date", 0},
		{"v0.14.10", "true", "would go", 0},
		{"v0.14.10", "false", "Sent", 1},
		{"v0.14.10", "false", "You have had", 1},
		{"v0.15.0", "false", "Sent", 2},
	} {
		tag.Store(step.tag)
		h.Run("check-update", "--releases-url", releases.URL, "--dry-run="+step.dryRun).Expect(0, step.says)
		if len(signal.Notes()) != step.notes || len(signal.Deliveries()) > 0 {
			t.Fatalf("%+v: got %d notes", step, len(signal.Notes()))
		}
	}
	if _, err := os.Stat(filepath.Join(h.User, "state", "signal-cli-release.json")); err != nil {
		t.Error(err)
	}
}
