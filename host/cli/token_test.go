package cli_test

import (
	"runtime"
	"strings"
	"testing"

	"github.com/skillhost/skillhost/internal/testhost"
)

func TestTokenCommands(t *testing.T) {
	h := testhost.New(t, "")
	secret := strings.TrimSpace(h.Run("token", "create", "Phone", "--ceiling", "Draft", "--expires", "90 days").Expect(0, "through signal-cli until 2").Stdout)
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
	h.Run("token", "create", "a", "--expires", "1y").Expect(2, "90d")
	h.Run("token", "create", "lasting", "--expires", "Never").Expect(0, "through signal-cli.")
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
