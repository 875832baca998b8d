package e2e

import (
	"fmt"
	"path/filepath"
	"strings"
	"testing"

	"github.com/ncruces/go-sqlite3"

	"github.com/skillhost/skillhost/internal/limittest"
	"github.com/skillhost/skillhost/internal/standin/signalcli"
	"github.com/skillhost/skillhost/internal/testhost"
	"github.com/skillhost/skillhost/sdk/abi"
)

const oldSecret = "an-old-secret-of-the-usual-length-0123456789"

// writeOldStore lays out a store that signal-mcp 1.33.0 wrote for made-up input, with a row of each kind.
// What is changed here stays in the write-ahead log, as it does while the old service runs.
func writeOldStore(t *testing.T, h *testhost.Host) *sqlite3.Conn {
	t.Helper()
	db := openFixture(t, h, "signal-mcp/messages.db.gz", ".local/share/signal-mcp/messages.db")
	must(t, db.Exec(`UPDATE attachments SET local_path = '`+h.WriteFile("private/key", "not an attachment")+`' WHERE filename = 'key';
		UPDATE scheduled_messages SET send_at = date('now', '+30 days') || substr(send_at, 11) WHERE message = 'ahead'`))
	return db
}

func TestImportSignalMCP(t *testing.T) {
	signal := testhost.Signal(t, signalcli.Options{})
	h := testhost.New(t, "[services.signal-cli]\nphone_approval = false\n[skills.signal-cli]\nsend = \"allow\"\nsend_to = [\"*\"]\n")
	writeOldStore(t, h)
	h.WriteFile("Downloads/signal-attachments/map.txt", "the map")
	h.WriteFile(".config/signal-mcp-remote/secret", oldSecret+"\r\n")
	h.WriteFile(".config/signal-mcp-remote/env", fmt.Sprintf(
		"\uFEFFSIGNAL_CLI_DAEMON_URL=%s\r\n; a comment\r\nexport SIGNAL_MCP_PUBLIC_HOSTS = \"a.example, b.example\"\r\nOTHER=hidden\r\n", signal.URL()))
	source, config := contents(t, h.User), read(t, h.Dirs().ConfigFile())

	// Without the imported address, what follows would call the default one.
	h.Run("import", "signal-mcp", "--dry-run").Expect(0, signal.URL(), "messages: up to 5", "attachments: 1", "approval: 2")
	expectSame(t, "the config", read(t, h.Dirs().ConfigFile()), config)
	expectSame(t, "the data", fmt.Sprint(h.FilesHolding("my reply"), h.FilesHolding("the map"), h.FilesHolding(oldSecret), h.Pending()), "[] [] [] []")

	report := h.Run("import", "signal-mcp").Expect(0, "messages: 5 new of 5", `["a.example", "b.example"]`, "OTHER", "no messages: 1", "host import desktop")
	if printed := report.String(); strings.Contains(printed, oldSecret) || strings.Contains(printed, "hidden") {
		t.Errorf("a secret was printed: %s", printed)
	}
	expectSame(t, "the source", contents(t, h.User), source)
	expectSame(t, "the secret", read(t, filepath.Join(h.Home, "secret")), oldSecret+"\n")
	expectSame(t, "copies from outside the folder", fmt.Sprint(h.FilesHolding("not an attachment")), "[]")
	expectSame(t, "the attachment", fmt.Sprint(len(h.FilesHolding("the map"))), "1")
	h.Run(signalCLI("get_attachment", filepath.Base(h.FilesHolding("the map")[0]))...).Expect(0)
	h.Run(signalCLI("get_unread")...).Expect(0, "Grüße 👋")
	h.Run(signalCLI("get_conversation", "Alice")...).Expect(0, "my reply [reply to 1700000001000]", "map.txt imported-")
	h.Run(signalCLI("get_conversation", "Bob")...).Expect(0, "from my phone")
	h.Run(signalCLI("search_messages", "group")...).Expect(0, "Hiking")
	h.Run(signalCLI("list_scheduled_messages")...).Expect(0, "awaiting_approval", "ahead")

	h.Run(signalCLI("run_scheduled_messages")...).Expect(0)
	expectDelivered(t, signal)
	jobs := h.Pending()
	if len(jobs) != 2 || jobs[0].State != abi.StateParked || jobs[1].State != abi.StateParked || jobs[1].Expires.Before(jobs[1].NotBefore) ||
		jobs[1].NotBefore.UTC().Format("15:04") != "07:30" {
		t.Fatalf("jobs: %+v", jobs)
	}
	h.Run("approve", jobs[0].ID, "--yes").Expect(0)
	h.Run("import", "signal-mcp").Expect(0, "nothing new")
	expectSame(t, "waiting jobs", fmt.Sprint(len(h.Pending())), "1")
	expectDelivered(t, signal, "overdue")
}

func TestImportSignalMCPInPages(t *testing.T) {
	h := testhost.New(t, testhost.QuietSignalBlock(testhost.Signal(t, signalcli.Options{})))
	must(t, writeOldStore(t, h).Exec(`DROP TRIGGER messages_ai;
		WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < 2500)
		INSERT INTO messages SELECT 'm' || i, '+12025550101', NULL, printf('%.*c', CASE WHEN i = 1 THEN 400000 WHEN i < 5 THEN 300000 ELSE 9 END, '"'),
			1600000000000 + i, NULL, NULL, 1 FROM n`))
	h.Run("import", "signal-mcp").Expect(0, "messages: 2504 new of 2504", "KiB: 1")
}

func TestImportSignalMCPRefusesWhatIsNotTheOwners(t *testing.T) {
	h := testhost.New(t, "")
	h.Run("import", "signal-mcp").Expect(2, "nothing to import")
	h.Run("import", "signal-mcp", "--db", h.WriteFile("notes.txt", strings.Repeat("text ", 99))).Expect(2, "cannot be read")
	h.Run("import", "signal-mcp", "--db", h.User).Expect(2, "is a folder")
	writeOldStore(t, h)
	h.Run("import", "signal-mcp", "--account", "+12025550199").Expect(2, "the messages are of "+signalcli.Me.Number)
	h.Configure(fmt.Sprintf("[services.signal-cli]\nurl = %q\naccount = \"+12025550199\"\n", nowhere))
	h.Run("import", "signal-mcp", "--account", signalcli.Me.Number).Expect(2, "your account is +12025550199")
}

func TestALaterImportAddsAttachmentsToTheirMessages(t *testing.T) {
	h := testhost.New(t, testhost.QuietSignalBlock(testhost.Signal(t, signalcli.Options{})))
	writeOldStore(t, h)
	h.Run("import", "signal-mcp").Expect(0, "--attachments FOLDER")
	h.Run("import", "signal-mcp", "--attachments", filepath.Dir(h.WriteFile("moved/map.txt", "the map"))).Expect(0, "attachments: 1")
	h.Run(signalCLI("get_conversation", signalcli.Alice.Number)...).Expect(0, "map.txt "+filepath.Base(h.FilesHolding("the map")[0]))
}

func TestALargeMessageFromSignalMCPIsLeftOut(t *testing.T) {
	h := testhost.New(t, testhost.QuietSignalBlock(testhost.Signal(t, signalcli.Options{})))
	old := writeOldStore(t, h)
	must(t, old.Exec(`DROP TRIGGER messages_ai`))
	limittest.Holds(t, "A message from signal-mcp: 682 KiB", 682, func(kib int) bool {
		must(t, old.Exec(fmt.Sprintf(`INSERT INTO messages VALUES ('m%d', '+12025550101', NULL, printf('%%.*c', %[1]d << 10, ' ') || 'x', 1600000000000 + %[1]d, NULL, NULL, 1)`, kib)))
		return !strings.Contains(h.Run("import", "signal-mcp").Expect(0).Stdout, "messages over 682 KiB: 1")
	})
}
