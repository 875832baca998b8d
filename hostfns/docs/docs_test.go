package docs_test

import (
	"encoding/json"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"testing"

	"github.com/skillhost/skillhost/hostfns"
	"github.com/skillhost/skillhost/hostfns/docs"
	"github.com/skillhost/skillhost/internal/home"
	"github.com/skillhost/skillhost/internal/limittest"
	"github.com/skillhost/skillhost/policy"
	"github.com/skillhost/skillhost/policy/kinds"
	"github.com/skillhost/skillhost/sdk/abi"
	wire "github.com/skillhost/skillhost/sdk/docs"
)

func request(t *testing.T, s *docs.Service, call hostfns.Call, op string, in any) (string, error) {
	body, _ := json.Marshal(in)
	action, err := s.Prepare(t.Context(), &call, op, body)
	if err == nil {
		body, err = action.Run(t.Context())
	}
	return string(body), err
}

func TestOnlyATypedPathOpensAFolder(t *testing.T) {
	dir, other := t.TempDir(), t.TempDir()
	s, _ := docs.New(hostfns.Env{Name: "docs", Home: home.Under(t.TempDir())}, &kinds.Docs{})
	typed := hostfns.Call{
		Skill: "notes", Command: wire.AddCommand, Arguments: []byte(`{"path":".","repo":"/"}`),
		Caller: policy.Caller{CommandLine: true, Dir: dir},
	}
	overMCP, otherCommand := typed, typed
	overMCP.Caller.CommandLine, otherCommand.Command = false, "inbox"
	for name, c := range map[string]struct {
		call hostfns.Call
		path string
	}{
		"another path": {typed, other}, "another argument": {typed, "/"}, "no path": {typed, ""},
		"not the command line": {overMCP, "."}, "another command": {otherCommand, "."},
	} {
		if _, err := request(t, s, c.call, wire.OpAdd, wire.Folder{Path: c.path}); !abi.Is(err, abi.Refused) {
			t.Errorf("%s: %v", name, err)
		}
	}
	if added, err := request(t, s, typed, wire.OpAdd, wire.Folder{ID: "../My Notes", Path: "."}); !strings.Contains(added, `"id":"my-notes"`) {
		t.Fatalf("added %s, %v", added, err)
	}
	if _, err := request(t, s, overMCP, wire.OpFiles, "my-notes"); err != nil {
		t.Errorf("a later call: %v", err)
	}
	if _, err := request(t, s, hostfns.Call{Skill: "other"}, wire.OpFiles, "my-notes"); err == nil {
		t.Error("another skill can list the folder")
	}
}

func TestWhatIsServed(t *testing.T) {
	limittest.Cap(t, "A document: 2 MiB")
	dir := t.TempDir()
	served := map[string]string{
		"guide.md": "plain", "sub/NOTES.TXT": "plain", "README": "plain", "design-tokens.md": "plain",
		"bom.md": "\uFEFFplain", "wide.txt": "\xff\xfep\x00l\x00a\x00i\x00n\x00",
		"setup.md": "plain; password: required, TOKEN=$TOKEN, xoxb-your-token, postgres://user:PASSWORD@db",
		"api.md":   "plain; **Token:** required, `password: string`, Authorization: Bearer YOUR_ACCESS_TOKEN_GOES_HERE, token=${TOKEN_2}, max_tokens: 4096",
		"full.md":  "plain" + strings.Repeat(" ", 2<<20-5),
	}
	kept := map[string]string{
		".env": "x", ".hidden/a.md": "x", "node_modules/a/README.md": "x", "old/a.md": "x", "main.go": "x",
		"secrets/db.md": "x", "Credentials.md": "x", "token.txt": "x", "binary.txt": "a\x00b", "home/data/a.md": "x",
		"key.md": "-----BEGIN RSA " + "PRIVATE KEY-----", "slack.md": "xoxb-" + "1234567890-abcdef",
		"db.md": "DB_PASSWORD=" + "hunter2hunter2", "url.md": "postgres://app:" + "s3cr3t@db", "big.md": strings.Repeat(" ", 2<<20+1),
		"bold.md": "**Password:** " + "hunter2hunter2", "code.md": "password: `" + "hunter2hunter2`", "signs.md": "password = " + "P@ssw0rd$x",
		"django.md": "SECRET_KEY='" + "a8f3k2m9x7q1'", "curl.md": "Authorization: Bearer " + "a8f3k2m9x7q1b4n6c5v0z2",
		"age.md": "AGE-SECRET-KEY-" + "1" + strings.Repeat("Q", 58), "sts.md": "ASIA" + "ABCDEFGHIJKLMNOP",
		"../outside.md": "x",
	}
	root := filepath.Join(dir, "root")
	for _, files := range []map[string]string{served, kept} {
		for name, text := range files {
			if err := home.WriteFile(filepath.Join(root, name), []byte(text)); err != nil {
				t.Fatal(err)
			}
		}
	}
	for link, target := range map[string]string{"in.md": ".env", "out.md": "../outside.md", "linked": ".hidden"} {
		if err := os.Symlink(target, filepath.Join(root, link)); err != nil {
			t.Fatal(err)
		}
	}
	kept["in.md"], kept["out.md"], kept["linked/a.md"], kept[filepath.Join(dir, "outside.md")] = "", "", "", ""
	settings := &kinds.Docs{Folders: map[string]kinds.DocsFolder{"d": {Path: root, Exclude: []string{"old/"}}}}
	s, _ := docs.New(hostfns.Env{Name: "docs", Home: home.Under(filepath.Join(root, "home"))}, settings)

	listing, _ := request(t, s, hostfns.Call{}, wire.OpFiles, "d")
	for name := range served {
		text, err := request(t, s, hostfns.Call{}, wire.OpRead, wire.Ref{Folder: "d", Path: name})
		if !strings.HasPrefix(text, "plain") || !strings.Contains(listing, `"`+name+`"`) {
			t.Errorf("%s: %.20q, %v", name, text, err)
		}
	}
	if _, after, _ := strings.Cut(listing, `"linked"`); !strings.Contains(strings.Split(after, "}")[0], "it is a link") {
		t.Errorf("the linked folder is left out silently: %s", listing)
	}
	for name := range kept {
		if _, err := request(t, s, hostfns.Call{}, wire.OpRead, wire.Ref{Folder: "d", Path: name}); err == nil {
			t.Errorf("%s was served", name)
		}
	}
}

func TestAFolderHoldsOnlySoManyDocuments(t *testing.T) {
	dir, written := t.TempDir(), 0
	s, _ := docs.New(hostfns.Env{Name: "docs", Home: home.Under(t.TempDir())}, &kinds.Docs{})
	typed := hostfns.Call{Skill: "notes", Command: wire.AddCommand, Arguments: []byte(`{"path":"."}`), Caller: policy.Caller{CommandLine: true, Dir: dir}}
	if _, err := request(t, s, typed, wire.OpAdd, wire.Folder{ID: "many", Path: "."}); err != nil {
		t.Fatal(err)
	}
	limittest.Check(t, "Documents in a folder: 20,000", "more than 20000", 20_000, func(n int) error {
		for ; written < n; written++ {
			if err := os.WriteFile(filepath.Join(dir, strconv.Itoa(written)+".md"), nil, 0o600); err != nil {
				return err
			}
		}
		_, err := request(t, s, typed, wire.OpFiles, "many")
		return err
	})
}
