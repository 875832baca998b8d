package e2e

import (
	"bytes"
	"crypto/sha256"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/skillhost/skillhost/internal/limittest"
	"github.com/skillhost/skillhost/internal/testhost"
	"github.com/skillhost/skillhost/policy/audit"
)

func TestEachWayOutIsRefusedAndAudited(t *testing.T) {
	w := newWorld(t, `grants = { outbox = "read", signal-desktop-db = "read" }`)
	w.Env = []string{"PRIVATE=hunter2"}

	w.rogue("send", "Alice", "hi", "--yes").Expect(3, "no grant", `add signal-cli = "read"`)
	w.expectRefusal("grant")
	w.rogue("ask", "signal-desktop-db", "messages").Expect(3, "manifest does not ask")
	w.expectRefusal("manifest")
	w.rogue("ask", "nowhere", "get").Expect(3, "no service")
	w.expectRefusal("no-service")
	w.rogue("ask", "outbox", "write").Expect(3, "no setting allows")
	w.expectRefusal("service")
	if calls := w.signal.Calls(); len(calls) > 0 {
		t.Errorf("an ungranted service was called: %+v", calls)
	}

	private := w.WriteFile("private.txt", "hunter2")
	for what, status := range map[string]int{"file": 1, "socket": 1, "environment": 0} {
		if result := w.rogue("do", what, private).Expect(status); strings.Contains(result.Stdout, "hunter2") {
			t.Errorf("the guest got out: %s", result)
		}
		if record := w.expectRefusal("sandbox"); record.Operation != what {
			t.Errorf("the try at a %s was recorded as %+v", what, record)
		}
	}
	w.Run("audit", "verify").Expect(0)
}

func TestRunawaysAreStoppedAndTheNextCallWorks(t *testing.T) {
	limittest.Cap(t)
	w := newWorld(t, "")
	w.Serve()
	for what, cause := range map[string]string{"loop": "looped", "sleep": "slept", "recurse": "recursed", "allocate": "allocated", "print": "printed"} {
		timeout := "2m"
		if what == "loop" || what == "sleep" {
			timeout = "1s"
		}
		w.grant(fmt.Sprintf("timeout = %q\nmemory_mib = 64", timeout))
		w.rogue("do", what).Expect(1, "it "+cause+" without end")
		w.grant("")
		w.rogue("do", "say", "fine").Expect(0, "fine")
		if records := w.Audit(audit.Filter{Skill: "rogue"}); records[len(records)-2].Outcome != cause {
			t.Errorf("%s was recorded as %+v", what, records[len(records)-2])
		}
	}
}

func TestTheDaemonReusesInstances(t *testing.T) {
	w := newWorld(t, "")
	w.Serve()
	w.rogue("do", "count").Expect(0, "1")
	w.rogue("do", "count").Expect(0, "2")
}

func TestASkillCannotFloodTheAuditLog(t *testing.T) {
	limittest.Cap(t)
	w := newWorld(t, "")
	w.rogue("ask", "signal-cli", "version", "--times=100").Expect(3, "no grant")
	w.rogue("ask", "signal-cli", "version", "--times=5000").Expect(3, "was stopped")
	if n := len(w.Audit(audit.Filter{})); n > 210 {
		t.Errorf("%d records", n)
	}
	w.rogue("ask", "meet me at noon", "by the old oak").Expect(3)
	w.rogue("ask", "oak_tree", "oak_tree").Expect(3)
	if files := w.FilesHolding("oak_tree"); len(files) > 0 {
		t.Errorf("a word of the skill's reached %v", files)
	}
	if files := w.FilesHolding("old oak"); len(files) > 0 {
		t.Errorf("a skill's text reached %v", files)
	}
}

func TestOnlyPinnedBytesRun(t *testing.T) {
	hello := testhost.Build(t, "../../examples/hello")
	module, err := os.ReadFile(hello.Path)
	if err != nil {
		t.Fatal(err)
	}
	h := testhost.New(t, "")
	hello.Path = h.WriteFile("hello.wasm", string(module))
	hello.SHA256 = strings.ToUpper(hello.SHA256)
	h.Configure(hello.Block("hello"))
	h.Run("run", "hello", "greet", "Ada", "--json").Expect(0, `"text": "Hello, Ada!"`)
	h.WriteFile("hello.wasm", strings.Replace(string(module), "Hello, ", "Howdy, ", 1))
	h.Run("run", "hello", "greet").Expect(3, "not the one that skills.toml pins")
	if refused := h.Audit(audit.Filter{Decision: audit.Refused}); len(refused) != 1 || refused[0].Reason != "digest" {
		t.Errorf("refusals on record: %+v", refused)
	}
}

func TestTheFirstRunSaysThatItCompiles(t *testing.T) {
	h := testhost.New(t, testhost.Build(t, "../../examples/hello").Block("hello"))
	h.ColdCache()
	h.Run("run", "hello", "greet", "--help").Expect(0, "who to greet")
	h.Run("list").Expect(0, "Says hello")
	h.Run("run", "hello", "greet").Expect(0, "compiling hello", "Hello, world!")
	if second := h.Run("run", "hello", "greet").Expect(0); second.Stderr != "" {
		t.Errorf("the second run was not quiet: %s", second)
	}
}

func TestLoadErrorsNameTheirCause(t *testing.T) {
	w := newWorld(t, "")
	w.rogue("ask", "signal-cli", "version").Expect(3, "has no grant", "[skills.rogue]")

	w.WriteFile("../home/data/skills", "a file where the folder belongs")
	w.rogue("notes").Expect(1, "cannot create the folder", "writable")

	module, err := os.ReadFile(testhost.Build(t, "testdata/rogue").Path)
	if err != nil {
		t.Fatal(err)
	}
	module = bytes.Replace(module, []byte(`{"abi":1,`), []byte(`{"abi":2,`), 1)
	newer := testhost.Module{Path: w.WriteFile("newer.wasm", string(module)), SHA256: fmt.Sprintf("%x", sha256.Sum256(module))}
	w.grant(newer.Block("newer"))
	w.Run("run", "newer", "notes").Expect(2, "needs a newer host", "upgrade skillhost")
	w.Run("config", "validate").Expect(2, "needs a newer host")
	w.rogue("do", "say", "fine").Expect(0, "fine")
}

func TestAServiceThatComesBackWorksAgain(t *testing.T) {
	w := newWorld(t, granted+`send = "confirm"`)
	w.Serve()
	w.rogue("send", "+12025550101", "one", "--yes").Expect(0)
	w.signal.Close()
	w.rogue("send", "+12025550101", "two", "--yes").Expect(5)
	if err := w.signal.Resume(); err != nil {
		t.Fatal(err)
	}
	w.rogue("send", "+12025550101", "three", "--yes").Expect(0)
	w.expectNothingPending()
	w.expectDelivered("Alice: one", "Alice: three")
}

func TestFilesAreOwnerOnlyWhateverTheUmask(t *testing.T) {
	w := newWorld(t, granted+`send = "ask"`)
	w.WriteFile("signal-outbox/a.txt", "a")
	for _, line := range []string{"start", "run rogue notes add x", "run rogue send Alice hi --attach a.txt"} {
		command := w.Command()
		command.Path, command.Args = "/bin/sh", []string{"sh", "-c", `umask 0; exec "$0" ` + line, command.Path}
		w.Wait(command)
	}
	defer w.Run("stop")
	w.onlyPending()
	err := filepath.WalkDir(w.Home, func(path string, entry fs.DirEntry, err error) error {
		if info, err := os.Stat(path); err == nil && info.Mode().Perm()&0o077 != 0 {
			t.Errorf("%s has mode %v", path, info.Mode())
		}
		return err
	})
	if err != nil {
		t.Fatal(err)
	}
}
