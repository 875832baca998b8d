package e2e

import (
	"fmt"
	"path/filepath"
	"strings"
	"testing"

	"github.com/ncruces/go-sqlite3"

	"github.com/skillhost/skillhost/internal/standin/signalcli"
	"github.com/skillhost/skillhost/internal/testhost"
	"github.com/skillhost/skillhost/sdk/abi"
)

// oldStore has signal-mcp's columns, and a row of each kind that it writes.
const oldStore = `PRAGMA journal_mode=wal;
CREATE TABLE messages (id TEXT PRIMARY KEY, sender TEXT, recipient TEXT, body TEXT, timestamp INTEGER, group_id TEXT, quote_id TEXT, is_read INTEGER);
CREATE TABLE attachments (id INTEGER PRIMARY KEY, message_id TEXT, content_type TEXT, filename TEXT, local_path TEXT, size INTEGER);
CREATE TABLE conversations (id TEXT PRIMARY KEY, name TEXT, type TEXT);
CREATE TABLE scheduled_messages (id INTEGER PRIMARY KEY, recipient TEXT, group_id TEXT, message TEXT, send_at TEXT, created_at TEXT, status TEXT, error TEXT);
INSERT INTO conversations VALUES ('{group}', 'Hiking', 'group');
INSERT INTO messages VALUES
	('1700000001000', '{alice}', NULL, 'Grüße 👋', 1700000001000, NULL, NULL, 0),
	('desktop_a', '{uuid}', NULL, 'Grüße 👋', 1700000001000, NULL, NULL, 0),
	('sent_1700000002000_{alice}', '{me}', '{alice}', 'my reply', 1700000002000, NULL, '1700000001000', 1),
	('desktop_b', 'me', NULL, 'my reply', 1700000002000, NULL, NULL, 0),
	('desktop_c', 'me', NULL, 'to whom?', 1700000003000, NULL, NULL, 0),
	('desktop_d', 'me', NULL, 'to the group', 1700000004000, '{group}', NULL, 0),
	('1700000005000', '{alice}', NULL, '', 1700000005000, NULL, NULL, 1),
	('1700000006000', '{alice}', NULL, '', 1700000006000, NULL, NULL, 1);
INSERT INTO attachments VALUES (1, '1700000006000', 'text/plain', 'map.txt', '/home/old/Downloads/signal-attachments/map.txt', 7),
	(2, '1700000006000', 'text/plain', 'key', '{private}', NULL);
INSERT INTO scheduled_messages VALUES (1, '{alice}', NULL, 'overdue', '2024-01-02T09:30:00.123456', '2024-01-01T00:00:00', 'pending', NULL),
	(2, NULL, '{group}', 'ahead', strftime('%Y-%m-%dT%H:%M:%S', 'now', '+30 days'), '2024-01-01T00:00:00', 'pending', NULL),
	(3, '{alice}', NULL, 'done', '2024-01-02T09:30:00', '2024-01-01T00:00:00', 'sent', NULL);`

const oldSecret = "an-old-secret-of-the-usual-length-0123456789"

// writeOldStore returns the database still open, as the old service has it.
func writeOldStore(t *testing.T, h *testhost.Host) *sqlite3.Conn {
	t.Helper()
	db, err := sqlite3.Open(h.WriteFile(".local/share/signal-mcp/messages.db", ""))
	must(t, err)
	t.Cleanup(func() { db.Close() })
	must(t, db.Exec(strings.NewReplacer("{me}", signalcli.Me.Number, "{alice}", signalcli.Alice.Number, "{uuid}", signalcli.Alice.UUID,
		"{group}", signalcli.Hiking.ID, "{private}", h.WriteFile("private/key", "not an attachment")).Replace(oldStore)))
	return db
}

func TestImportSignalMCP(t *testing.T) {
	signal := startSignal(t, signalcli.Options{})
	h := testhost.New(t, "[services.signal-cli]\nphone_approval = false\n[skills.signal-cli]\nsend = \"allow\"\nsend_to = [\"*\"]\n")
	writeOldStore(t, h)
	h.WriteFile("Downloads/signal-attachments/map.txt", "the map")
	h.WriteFile(".config/signal-mcp-remote/secret", oldSecret+"\r\n")
	h.WriteFile(".config/signal-mcp-remote/env", fmt.Sprintf(
		"\uFEFFSIGNAL_CLI_DAEMON_URL=%s\r\n; a comment\r\nexport SIGNAL_MCP_PUBLIC_HOSTS = \"a.example, b.example\"\r\nOTHER=hidden\r\n", signal.URL()))
	source, config := contents(t, h.User), read(t, h.Dirs().ConfigFile())

	h.Run("import", "signal-mcp", "--dry-run").Expect(0, "messages: up to 4", "attachments: 1", "approval: 2")
	expectSame(t, "the config", read(t, h.Dirs().ConfigFile()), config)
	expectSame(t, "the data", fmt.Sprint(h.FilesHolding("my reply"), h.FilesHolding("the map"), h.FilesHolding(oldSecret), h.Pending()), "[] [] [] []")

	report := h.Run("import", "signal-mcp").Expect(0, "messages: 4 new of 4", `["a.example", "b.example"]`, "OTHER", "no messages: 1", "host import desktop")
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
	h.Run(signalCLI("search_messages", "group")...).Expect(0, "Hiking")
	h.Run(signalCLI("list_scheduled_messages")...).Expect(0, "awaiting_approval", "ahead")

	h.Run(signalCLI("run_scheduled_messages")...).Expect(0)
	expectDelivered(t, signal)
	jobs := h.Pending()
	if len(jobs) != 2 || jobs[0].State != abi.StateParked || jobs[1].State != abi.StateParked || jobs[1].Expires.Before(jobs[1].NotBefore) {
		t.Fatalf("jobs: %+v", jobs)
	}
	h.Run("approve", jobs[0].ID, "--yes").Expect(0)
	h.Run("import", "signal-mcp").Expect(0, "nothing new")
	expectSame(t, "waiting jobs", fmt.Sprint(len(h.Pending())), "1")
	expectDelivered(t, signal, "overdue")
}

func TestImportSignalMCPInPages(t *testing.T) {
	h := testhost.New(t, signalBlock(startSignal(t, signalcli.Options{})))
	must(t, writeOldStore(t, h).Exec(`WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < 2500)
		INSERT INTO messages SELECT 'm' || i, '+12025550101', NULL, printf('%.*c', CASE WHEN i = 1 THEN 400000 WHEN i < 5 THEN 300000 ELSE 9 END, '"'),
			1600000000000 + i, NULL, NULL, 1 FROM n`))
	h.Run("import", "signal-mcp").Expect(0, "messages: 2503 new of 2503", "KiB: 1")
}

func TestImportSignalMCPRefusesWhatIsNotTheOwners(t *testing.T) {
	h := testhost.New(t, "")
	h.Run("import", "signal-mcp").Expect(2, "nothing to import")
	h.Run("import", "signal-mcp", "--db", h.WriteFile("notes.txt", strings.Repeat("text ", 99))).Expect(2, "cannot be read")
	writeOldStore(t, h)
	h.Run("import", "signal-mcp", "--account", "+12025550199").Expect(2, "the messages are of "+signalcli.Me.Number)
}
