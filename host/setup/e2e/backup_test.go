package e2e

import (
	"archive/zip"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/ncruces/go-sqlite3"

	"github.com/skillhost/skillhost/hostfns/spool"
	"github.com/skillhost/skillhost/internal/home"
	"github.com/skillhost/skillhost/internal/sqlitedb"
	"github.com/skillhost/skillhost/internal/standin/signalcli"
	"github.com/skillhost/skillhost/internal/testhost"
	"github.com/skillhost/skillhost/sdk/abi"
	api "github.com/skillhost/skillhost/sdk/signalcli"
)

func TestBackupWhileMessagesArrive(t *testing.T) {
	signal := testhost.Signal(t, signalcli.Options{})
	h := testhost.New(t, testhost.QuietSignalBlock(signal))
	h.Serve().AwaitConnected("signal-cli")
	signal.Receive(signalcli.Message{From: signalcli.Alice, Text: "keep this"})
	testhost.Eventually(t, "it is stored", func() bool {
		return strings.Contains(h.Run(signalCLI("search_messages", "keep")...).Stdout, "keep this")
	})
	done := make(chan testhost.Result, 1)
	go func() { done <- h.Run("backup", "b.zip") }()
	for n := 0; len(done) == 0; n++ {
		signal.Receive(signalcli.Message{From: signalcli.Bob, Text: fmt.Sprint("meanwhile ", n)})
		time.Sleep(time.Millisecond)
	}
	(<-done).Expect(0)
	file := filepath.Join(h.User, "b.zip")
	if info, err := os.Stat(file); err != nil || info.Mode().Perm() != 0o600 {
		t.Fatalf("the backup's mode: %v, %v", info, err)
	}
	h.Run("backup", "b.zip").Expect(2, "exists")
	h.Run("restore", "b.zip", "--replace").Expect(1, "host stop")

	other := testhost.New(t, "")
	own := read(t, other.Dirs().ConfigFile())
	other.Run("restore", file).Expect(2, "--replace")
	expectSame(t, "the config", read(t, other.Dirs().ConfigFile()), own)
	other.Run("restore", file, "--replace").Expect(0, "skills.toml.before-restore-")
	other.Run(signalCLI("search_messages", "keep")...).Expect(0, "keep this")
	other.Run("doctor").Expect(0, "the chain of")
	expectSame(t, "the secret", read(t, filepath.Join(other.Home, "secret")), read(t, filepath.Join(h.Home, "secret")))
}

func TestRestoringSendsNoIntentAgain(t *testing.T) {
	signal := testhost.Signal(t, signalcli.Options{})
	h := testhost.New(t, testhost.QuietSignalBlock(signal)+"[skills.signal-cli]\nsend = \"ask\"\n")
	h.Run(signalCLI("send_message", "Alice", "parked")...).Expect(4)
	h.Run(signalCLI("schedule_message", "Alice", "in 2d", "later")...).Expect(4)
	h.Run("approve", h.Pending()[1].ID, "--yes").Expect(0)
	h.Configure(testhost.QuietSignalBlock(signal))
	testhost.Soon(func(span string) testhost.Result {
		return h.Run(signalCLI("schedule_message", "Alice", span, "soon", "--yes")...)
	}).Expect(0)
	h.Run("backup", "b.zip").Expect(0)
	parked := h.Pending()[0].ID
	h.Run("approve", parked, "--yes").Expect(0)
	testhost.Eventually(t, "the scheduled message leaves", func() bool {
		h.Run(signalCLI("run_scheduled_messages")...)
		return len(signal.Deliveries()) == 2
	})
	states := func(h *testhost.Host) (all string) {
		h.Run(signalCLI("run_scheduled_messages")...).Expect(0)
		for _, intent := range h.Pending() {
			all += fmt.Sprintf("%s: %s; ", intent.Text, intent.State)
		}
		return all
	}

	other := testhost.New(t, "")
	other.Run("restore", filepath.Join(h.User, "b.zip"), "--replace").Expect(0)
	expectSame(t, "on another machine", states(other), "parked: parked; later: parked; soon: unknown; ")
	other.Run("pending").Expect(0, "look at the chat first")

	h.Run("restore", "b.zip", "--replace").Expect(0, "stay ended: 2")
	expectSame(t, "on the same machine", states(h), "later: parked; ")
	h.Run("approve", parked, "--yes").Expect(1, "sent")
	expectDelivered(t, signal, "parked", "soon")
}

func TestRestoringAnswersNoEventAgain(t *testing.T) {
	signal := testhost.Signal(t, signalcli.Options{EventIDs: true})
	var notices atomic.Int32
	hook := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { notices.Add(1) }))
	defer hook.Close()
	h := testhost.New(t, testhost.QuietSignalBlock(signal)+fmt.Sprintf("[services.hook]\nkind = \"webhook\"\nurl = %q\n", hook.URL)+
		testhost.Build(t, "testdata/echo").Block("echo")+"grants = { signal-cli = \"send\" }\nsend = \"allow\"\nsend_to = [\"*\"]\n")
	answer := func(text string, count int) {
		signal.Receive(signalcli.Message{From: signalcli.Alice, Text: text})
		testhost.Eventually(t, text+" is answered", func() bool { return len(signal.Deliveries()) >= count })
	}
	daemon := h.Serve()
	daemon.AwaitConnected("signal-cli")
	answer("first", 1)
	daemon.Stop()
	// An event and a notice wait as the backup is made.
	events, err := spool.Open(h.Dirs().Data)
	must(t, err)
	must(t, errors.Join(events.Add(t.Context(), "signal-cli", "", []spool.Entry{{
		Service: "signal-cli", Data: fmt.Appendf(nil, `{"chat": %q, "text": "spooled"}`, signalcli.Alice.UUID),
		Skill: "echo", Type: string(api.MessageEvent), Ceiling: abi.Send,
	}}), events.Close()))
	h.Run("doctor").Expect(0)
	must(t, sqlitedb.Inspect(t.Context(), filepath.Join(h.Dirs().Service("hook"), "notices.db"), func(db *sqlite3.Conn) error {
		return db.Exec(`INSERT INTO notices (id, body) VALUES ('n1', '{}')`)
	}))
	h.Run("backup", "b.zip").Expect(0)

	daemon = h.Serve()
	testhost.Eventually(t, "what waited has gone out", func() bool { return len(signal.Deliveries()) == 2 && notices.Load() == 1 })
	answer("replayed", 3)
	daemon.Stop()
	time.Sleep(200 * time.Millisecond) // the stand-in dates a message's arrival 120 ms ahead
	h.Run("restore", "b.zip", "--replace").Expect(0)
	h.Serve().AwaitConnected("signal-cli")
	answer("new", 4)
	testhost.Eventually(t, "the replayed message is stored", func() bool {
		return strings.Contains(h.Run(signalCLI("search_messages", "replayed")...).Stdout, "Alice")
	})
	expectDelivered(t, signal, "first", "spooled", "replayed", "new")
	if notices.Load() != 1 {
		t.Errorf("the notice was posted %d times", notices.Load())
	}
}

func TestAddedSkillsMoveToAnotherHome(t *testing.T) {
	echo := testhost.Build(t, "testdata/echo")
	// Without SKILLHOST_HOME, the config names a module by its whole path.
	h := testhost.New(t, "")
	h.Env = []string{home.Variable + "=", "XDG_CONFIG_HOME=" + filepath.Join(h.User, ".config")}
	h.WriteFile(".config/skillhost/skills.toml", read(t, h.Dirs().ConfigFile())+echo.Block("outside"))
	h.Run("add", echo.Path, "--yes").Expect(0)
	h.Run("backup", "b.zip").Expect(0, "Not in it: "+echo.Path+", the module of outside")

	other := testhost.New(t, "")
	other.Run("restore", filepath.Join(h.User, "b.zip"), "--replace").Expect(0)
	must(t, os.RemoveAll(h.User))
	other.Run("config", "validate").Expect(0, "5 skills")
}

func TestRestoringBringsBackNoRevokedSecret(t *testing.T) {
	h := testhost.New(t, "")
	secret := filepath.Join(h.Home, "secret")
	must(t, os.WriteFile(secret, []byte("leaked"), 0o600))
	h.Run("backup", "b.zip").Expect(0)
	must(t, os.WriteFile(secret, []byte("rotated"), 0o600))
	h.Run("restore", "b.zip", "--replace").Expect(0, "stays as it is")
	expectSame(t, "the secret", read(t, secret), "rotated")
}

func TestABadBackupChangesNothing(t *testing.T) {
	h := testhost.New(t, "")
	h.Run("backup", "b.zip").Expect(0)
	whole, before := read(t, filepath.Join(h.User, "b.zip")), contents(t, h.Dirs().Data)
	zipOf := func(manifest, name string) string {
		var out strings.Builder
		archive := zip.NewWriter(&out)
		for name, text := range map[string]string{"manifest.json": manifest, name: "x"} {
			entry, _ := archive.Create(name)
			_, _ = io.WriteString(entry, text)
		}
		must(t, archive.Close())
		return out.String()
	}
	at := strings.Index(whole, "config/skills.toml") + 50
	for want, file := range map[string]string{
		"not a valid zip":    whole[:len(whole)/2],
		"config/skills.toml": whole[:at] + "????" + whole[at+4:],
		"has format 2":       zipOf(`{"version": 2}`, "data/x"),
		"has no such file":   zipOf(`{"version": 1}`, "data/../../outside"),
	} {
		if result := h.Run("restore", h.WriteFile("bad.zip", file), "--replace"); result.Code == 0 || !strings.Contains(result.Stderr, want) {
			t.Errorf("want %q from %s", want, result)
		}
	}
	expectSame(t, "the data", contents(t, h.Dirs().Data), before)
}

func TestABackupTakesInNoEarlierOne(t *testing.T) {
	h := testhost.New(t, "")
	h.Run("backup", filepath.Join(h.Home, "monday")).Expect(0)
	h.Run("backup", filepath.Join(h.Home, "tuesday")).Expect(0, "Not in it: monday, which is an earlier backup")
}

func TestNothingIsRestoredUnderAnMCPClient(t *testing.T) {
	h := testhost.New(t, "")
	h.Run("backup", "b.zip").Expect(0)
	server := h.Command("mcp")
	in, err := server.StdinPipe()
	must(t, err)
	out, err := server.StdoutPipe()
	must(t, errors.Join(err, server.Start()))
	_, err = io.WriteString(in, `{"jsonrpc":"2.0","id":1,"method":"ping"}`+"\n")
	must(t, err)
	_, err = out.Read(make([]byte, 1))
	must(t, err)
	h.Run("restore", "b.zip", "--replace").Expect(1, "nothing was restored", "host mcp")
	must(t, errors.Join(in.Close(), server.Wait()))
	h.Run("restore", "b.zip", "--replace").Expect(0)
}

func TestNothingIsRestoredUnderARunningCommand(t *testing.T) {
	slow, err := net.Listen("tcp", "127.0.0.1:0")
	must(t, err)
	defer slow.Close()
	h := testhost.New(t, fmt.Sprintf("[services.signal-cli]\nurl = \"http://%s\"\naccount = %q\n", slow.Addr(), signalcli.Me.Number))
	h.Run("backup", "b.zip").Expect(0)
	command := h.Command("run", "signal-cli", "list_groups")
	must(t, command.Start())
	asking, err := slow.Accept()
	must(t, err)
	h.Run("restore", "b.zip", "--replace").Expect(1, "nothing was restored", "another command")
	must(t, errors.Join(slow.Close(), asking.Close()))
	_ = command.Wait() // it got no answer
	h.Run("restore", "b.zip", "--replace").Expect(0)
}

func TestALinkedDataFolderIsCheckedAndRestoredWhereItIs(t *testing.T) {
	h, disk := testhost.New(t, ""), filepath.Join(t.TempDir(), "data")
	must(t, errors.Join(os.Mkdir(disk, 0o700), os.Symlink(disk, h.Dirs().Data)))
	h.Run("pending").Expect(0)
	h.Run("backup", "b.zip").Expect(0)
	must(t, os.WriteFile(filepath.Join(disk, "outbox", "outbox.db"), []byte(strings.Repeat("damage", 999)), 0o600))
	h.Run("doctor").Expect(1, "outbox.db is damaged")
	h.Run("restore", "b.zip", "--replace").Expect(0, "data.before-restore-")
	if target, err := os.Readlink(h.Dirs().Data); target != disk {
		t.Fatalf("the data left its disk: %v", err)
	}
	h.Run("pending").Expect(0)
}

func TestABackupWithoutAConfigKeepsNoLaterGrant(t *testing.T) {
	h := testhost.New(t, "")
	must(t, os.Remove(h.Dirs().ConfigFile())) // nothing below calls a service
	h.Run("backup", "missing/").Expect(1, "cannot write in")
	h.Run("backup", "b.zip").Expect(0)
	h.Configure("[skills.signal-cli]\nsend = \"allow\"\nsend_to = [\"*\"]\n")
	h.Run("restore", "b.zip", "--replace").Expect(0, "skills.toml.before-restore-")
	h.Run("config", "validate").Expect(0, "the defaults apply")
}
