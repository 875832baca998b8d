package e2e

import (
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/skillhost/skillhost/internal/standin/signalcli"
	"github.com/skillhost/skillhost/internal/testhost"
)

// emptyHome has no config. The flags point "host init" away from every default address; later ones win.
func emptyHome(t *testing.T) (h *testhost.Host, flags []string) {
	h = testhost.New(t, "")
	must(t, os.Remove(h.Dirs().ConfigFile()))
	t.Cleanup(func() { h.Run("stop") })
	return h, []string{
		"--signal-desktop-url", nowhere, "--signal-cli-url", nowhere, "--slack-url", nowhere, "--mcp-listen", "127.0.0.1:0", "--dashboard-listen", "127.0.0.1:0",
	}
}

func TestInitAddsWhatWasInstalledSince(t *testing.T) {
	signal := testhost.Signal(t, signalcli.Options{Accounts: []string{signalcli.Me.Number}})
	h := testhost.New(t, "[services.signal-cli]\nurl = \""+signal.URL()+"\"\n")
	h.Run("init").Expect(0, "Wrote", `account = "`+signalcli.Me.Number, "send_note_to_self")
	h.Run(signalCLI("send_note_to_self", "Hello")...).Expect(0)
}

func TestInitFindsOlderToolsAndPicksNoAgentUnasked(t *testing.T) {
	h, addresses := emptyHome(t)
	initWith := func(flags ...string) testhost.Result {
		return h.Run(slices.Concat([]string{"init"}, addresses, flags)...)
	}
	script(t, h, "claude", "")
	h.WriteFile("assistant.config.yaml", "")
	h.WriteFile(".config/signal-mcp-remote/env", "")
	h.WriteFile(".local/share/signal-cli/data/accounts.json", `{"accounts": [{"number": "+12025550100"}]}`)
	signal := testhost.Signal(t, signalcli.Options{})

	initWith("--dry-run").Expect(0, "Would write")
	initWith("--agent", "ollama").Expect(2, "model is missing")
	initWith("--agent", "ollama", "--model", "llama3.2", "--dry-run").Expect(0, "local_only = true")
	initWith("--agent", "ollama", "--model", "gpt-oss:120b-Cloud ", "--dry-run").Expect(0, "allow_network_for_agents = true")
	if _, err := os.Stat(h.Dirs().ConfigFile()); err == nil {
		t.Fatal("a dry run or a refused one wrote the config")
	}
	initWith("--signal-cli-url", signal.URL()).Expect(0, "host import signaldesk", "host import signal-mcp", "claude", `account = "+12025550100"`)
	if config := read(t, h.Dirs().ConfigFile()); strings.Contains(config, "agent") {
		t.Errorf("an agent was chosen:\n%s", config)
	}
}

func TestInitOverwritesNothing(t *testing.T) {
	h := testhost.New(t, "# mine\n"+testhost.QuietSignalBlock(testhost.Signal(t, signalcli.Options{})))
	before := read(t, h.Dirs().ConfigFile())
	h.Run("init").Expect(0, "unchanged")
	h.Run("init", "--account", "+1 202 555 0199").Expect(0, "Your own services.signal-cli.account stays")
	expectSame(t, "the config", read(t, h.Dirs().ConfigFile()), before)
}

func TestMigrateAddsTheVersionAndOldVariables(t *testing.T) {
	h := testhost.New(t, "\uFEFF# mine\r\n[outbox]\r\nexpiry = \"2h\"\r\n")
	h.Env = []string{"SIGNAL_MCP_OUTBOX=~/out"}
	before := read(t, h.Dirs().ConfigFile())
	h.Run("config", "migrate", "--dry-run").Expect(0, "version = 1", `services.outbox.path = "~/out"`)
	expectSame(t, "the config", read(t, h.Dirs().ConfigFile()), before)
	h.Run("config", "migrate").Expect(0, "Added")
	h.Run("config", "migrate").Expect(0, "has the current format")
	if after := read(t, h.Dirs().ConfigFile()); !strings.Contains(after, "# mine\r\n") || !strings.Contains(after, "~/out") {
		t.Errorf("migrated to:\n%s", after)
	}
	h.Run("config", "validate", "assistant.config.yaml").Expect(2, "host import signaldesk")
}

func TestValidateNamesATypoInAWindowsFile(t *testing.T) {
	h := testhost.New(t, "")
	for text, want := range map[string][]string{
		"[services.signal-cli]\nacount = \"+12025550100\"":             {"line 3", `"account"`},
		"[skills.slack-draft.config]\nmax_draft_per_hour = 3":          {"line 3", "max_drafts_per_hour"},
		"[skills.slack-draft.config]\ninbox.retention_days = 'a week'": {"line 3", "inbox.retention_days"},
		"[services.outbox]\npath = \"D:\\out\"":                        {"line 3", "single quotes"},
		"[dashbord]\nenabled = false":                                  {"line 2", `"dashboard"`},
		"[services.outbox]\npath = \"C:\\Users\\me\\outbox\"":          {"line 3", "single quotes"},
	} {
		file := h.WriteFile("try.toml", "\uFEFF"+strings.ReplaceAll("# mine\n"+text, "\n", "\r\n"))
		h.Run("config", "validate", file).Expect(2, want...)
	}
	h.Run("config", "validate", h.WriteFile("try.toml", "\uFEFF[services.outbox]\r\npath = 'C:\\Users\\me'\r\n")).Expect(0, "is valid")
}
