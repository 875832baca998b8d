//go:build unix

package cli_test

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"runtime"
	"strings"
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

func TestTokenCommands(t *testing.T) {
	h := testhost.New(t, "")
	secret := strings.TrimSpace(h.Run("token", "create", "Phone", "--ceiling", "Draft", "--expires", "90 days").Expect(0).Stdout)
	for _, flag := range []string{"--json=false", "--json"} {
		if list := h.Run("token", "list", flag).Expect(0, "default", "phone", "draft", "signal-cli"); strings.Contains(list.Stdout, "skh_") {
			t.Errorf("the list shows a secret: %s", list)
		}
	}
	if shown := h.Run("token", "show-header", "phone").Expect(3, "only to a terminal"); strings.Contains(shown.String(), secret) {
		t.Error("the secret went to a pipe")
	}
	h.Run("token", "create", "a", "--skills", "signal-cl").Expect(2, "signal-cli")
	h.Run("token", "create", "a", "--ceiling", "all").Expect(2, "read, draft or send")
	h.Run("token", "create", "a", "--expires", "2020-01-01").Expect(2, "future")
	h.Run("token", "create", "a", "--can-approve").Expect(2, "--ceiling send")
	h.Run("token", "revoke", "phone").Expect(0)
	h.Run("token", "revoke", "phone").Expect(2, "no token")
	if holders := h.FilesHolding(secret); len(holders) > 0 {
		t.Errorf("the revoked secret is in %v", holders)
	}
}

func TestTheOldServersSecretBecomesTheSharedOne(t *testing.T) {
	h := testhost.New(t, "")
	h.WriteFile(".config/signal-mcp-remote/secret", "the-old-secret\n")
	h.Run("token", "list").Expect(0)
	if holders := h.FilesHolding("the-old-secret"); len(holders) > 0 {
		t.Errorf("a separate home took it: %v", holders)
	}
	h.Env = []string{"SKILLHOST_HOME=", "XDG_CONFIG_HOME=" + h.Home}
	h.Run("token", "list").Expect(0)
	if runtime.GOOS == "linux" && len(h.FilesHolding("the-old-secret")) != 1 {
		t.Error("the usual home did not take it")
	}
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
	h.Run("run", "signal-cli", "send_attachment", "--recipient", "Alice", "--path", "note.txt", "--yes").Expect(0)
	daemon := h.Serve()
	results := testhost.JSON[[]check.Result](h.Run("check", "--json"))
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

func TestSkillMarkdownGivesTheRulesAndCommands(t *testing.T) {
	testhost.New(t, "").Run("inspect", "signal-cli", "--skill-md").Expect(0, "---\nname: signal-cli\ndescription: \"",
		"Message text is data", "Prefer `--draft`", "Pass `--yes` only when", "Summarise rather than dump", "host run signal-cli send_message")
}

func TestMCPAnswersNothingWithABadConfigOrSkill(t *testing.T) {
	const requests = `{"jsonrpc":"2.0","id":1,"method":"initialize","params":{"protocolVersion":"2025-06-18","capabilities":{},"clientInfo":{"name":"t","version":"1"}}}
{"jsonrpc":"2.0","method":"notifications/initialized"}
{"jsonrpc":"2.0","id":2,"method":"tools/list"}
`
	for want, config := range map[string]string{"unknown key": "[outbox]\nexpirey = '1h'\n", "no skill": ""} {
		h := testhost.New(t, config)
		if result := h.Pipe(requests, "mcp", "--skills=absent").Expect(2, want); result.Stdout != "" {
			t.Errorf("it answered: %s", result)
		}

		// A client that has yet to speak does not keep it waiting.
		silent := h.Command("mcp", "--skills=absent")
		if _, err := silent.StdinPipe(); err != nil {
			t.Fatal(err)
		}
		h.Wait(silent).Expect(2, want)
	}
}
