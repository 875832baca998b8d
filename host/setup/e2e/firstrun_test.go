package e2e

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/skillhost/skillhost/hostfns/presence"
	"github.com/skillhost/skillhost/internal/standin/desktop"
	"github.com/skillhost/skillhost/internal/standin/signalcli"
	"github.com/skillhost/skillhost/internal/standin/slack"
	"github.com/skillhost/skillhost/internal/testhost"
)

// emptyHome has no config. Its init points every address away from the defaults; later flags win.
func emptyHome(t *testing.T) (h *testhost.Host, initWith func(flags ...string) testhost.Result) {
	h = testhost.New(t, "")
	must(t, os.Remove(h.Dirs().ConfigFile()))
	t.Cleanup(func() { h.Run("stop") })
	closed := closedURL(t)
	return h, func(flags ...string) testhost.Result {
		t.Helper()
		return h.Run(append([]string{
			"init", "--signal-desktop-url", closed, "--signal-cli-url", closed, "--slack-url", closed,
			"--mcp-listen", "127.0.0.1:0", "--dashboard-listen", "127.0.0.1:0",
		}, flags...)...)
	}
}

func TestSignalDesktopWorksWithinFiveCommands(t *testing.T) {
	app, err := desktop.Start(desktop.Options{Scenario: desktop.Sample()})
	must(t, err)
	defer app.Close()
	address := app.URL()
	app.Quit()
	h, initWith := emptyHome(t)
	started := filepath.Join(h.User, "started")
	script(t, h, "signal-desktop", `echo "$@" > "$HOME/args"; mv "$HOME/args" "$HOME/started"`)

	initWith("--signal-desktop-url", address).Expect(0, "installed (on the PATH)", "host launch signal-desktop")
	launched := make(chan testhost.Result)
	go func() { launched <- h.Run("launch", "signal-desktop") }()
	testhost.Eventually(t, "Signal is started", func() bool { _, err := os.Stat(started); return err == nil })
	must(t, app.Restart())
	(<-launched).Expect(0, "Started")
	h.Run("run", "signal-desktop", "chats").Expect(0, "Book Club")
	h.Run("run", "signal-desktop", "send", "Alice", "Hello", "--yes").Expect(0)

	if record, err := app.Record(); err != nil || len(record.Sends) != 1 {
		t.Errorf("sent %+v (%v)", record.Sends, err)
	}
	port := address[strings.LastIndex(address, ":")+1:]
	expectSame(t, "Signal's flags", read(t, started), "--remote-debugging-port="+port+" --remote-debugging-address=127.0.0.1\n")
	h.Run("launch", "signal-desktop").Expect(0, "Nothing to start")
}

func TestSignalCLIWorksWithinFiveCommands(t *testing.T) {
	signal := startSignal(t, signalcli.Options{Accounts: []string{signalcli.Me.Number}})
	h, initWith := emptyHome(t)

	initWith("--signal-cli-url", signal.URL()).Expect(0, `account = "`+signalcli.Me.Number, "host start")
	h.Run("start").Expect(0)
	signal.Receive(signalcli.Message{From: signalcli.Alice, Text: "Are you there?"})
	testhost.Eventually(t, "the message is listed", func() bool {
		return strings.Contains(h.Run(signalCLI("get_unread")...).Stdout, "Are you there?")
	})
	h.Run(signalCLI("send_message", "Alice", "Hello", "--yes")...).Expect(0)

	expectDelivered(t, signal, "Hello")
	h.Run(signalCLI("send_note_to_self", "Hello")...).Expect(0) // as init suggests
}

func TestSlackDraftWorksWithinFiveCommands(t *testing.T) {
	workspace := startSlack(t)
	h, initWith := emptyHome(t)
	script(t, h, "claude", `cat >/dev/null; echo '{"draft": "On it.", "confidence": 0.8}'`)

	initWith("--slack-url", workspace.URL(), "--agent", "claude").Expect(0, "allow_network_for_agents = true", "host login slack")
	h.Pipe(slack.AppToken+"\n"+slack.BotToken+"\n"+slack.UserToken, "login", "slack", "--paste").Expect(0)
	h.Run("start").Expect(0)
	testhost.Eventually(t, "Slack is connected", func() bool { return presence.Read(h.Dirs()).Services["slack"].Connected })
	mention := workspace.Post(slack.Message{Channel: slack.General, User: slack.Alex, Text: "<@" + slack.Bot + "> can you review this?"})
	var card slack.Message
	testhost.Eventually(t, "the card appears", func() bool {
		return slices.ContainsFunc(workspace.Messages(slack.OwnerDM), func(m slack.Message) bool { card = m; return len(m.Buttons()) > 0 })
	})
	h.Run("run", "slack-draft", "inbox").Expect(0, "can you review this?")

	must(t, workspace.Click(slack.Owner, card, "Post as Me"))
	testhost.Eventually(t, "the reply is posted", func() bool {
		return slices.ContainsFunc(workspace.Replies(mention.Channel, mention.TS), func(m slack.Message) bool { return m.Text == "On it." })
	})
}

func TestInitFindsOlderToolsAndPicksNoAgentUnasked(t *testing.T) {
	h, initWith := emptyHome(t)
	script(t, h, "claude", "")
	h.WriteFile("assistant.config.yaml", "")
	h.WriteFile(".config/signal-mcp-remote/env", "")
	h.WriteFile(".local/share/signal-cli/data/accounts.json", `{"accounts": [{"number": "+12025550100"}]}`)
	signal := startSignal(t, signalcli.Options{})

	initWith("--dry-run").Expect(0, "Would write")
	initWith("--agent", "ollama").Expect(2, "model is missing")
	if _, err := os.Stat(h.Dirs().ConfigFile()); err == nil {
		t.Fatal("a dry run or a refused one wrote the config")
	}
	initWith("--signal-cli-url", signal.URL()).Expect(0, "host import signaldesk", "host import signal-mcp", "claude", `account = "+12025550100"`)
	if config := read(t, h.Dirs().ConfigFile()); strings.Contains(config, "agent") {
		t.Errorf("an agent was chosen:\n%s", config)
	}
}

func TestInitOverwritesNothing(t *testing.T) {
	h := testhost.New(t, "# mine\n"+signalBlock(startSignal(t, signalcli.Options{})))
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
