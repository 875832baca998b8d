package e2e

import (
	"compress/gzip"
	"crypto/sha256"
	"fmt"
	"io"
	"io/fs"
	"net"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"testing"

	"github.com/ncruces/go-sqlite3"

	"github.com/skillhost/skillhost/internal/standin/signalcli"
	"github.com/skillhost/skillhost/internal/standin/slack"
	"github.com/skillhost/skillhost/internal/testhost"
)

const agentAnswer = `{"draft": "On it.", "confidence": 0.8}`

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func read(t *testing.T, path string) string {
	t.Helper()
	data, err := os.ReadFile(path)
	must(t, err)
	return string(data)
}

// fixture reads a text of another program's, which wrote it for the home folder /home/owner.
func fixture(t *testing.T, h *testhost.Host, name string) string {
	t.Helper()
	return strings.ReplaceAll(read(t, filepath.Join("testdata", name)), "/home/owner", h.User)
}

// openFixture unpacks another program's database, and keeps it open as that program would.
func openFixture(t *testing.T, h *testhost.Host, name, to string) *sqlite3.Conn {
	t.Helper()
	packed, err := gzip.NewReader(strings.NewReader(read(t, filepath.Join("testdata", name))))
	must(t, err)
	data, err := io.ReadAll(packed)
	must(t, err)
	db, err := sqlite3.Open(h.WriteFile(to, string(data)))
	must(t, err)
	t.Cleanup(func() { db.Close() })
	return db
}

func startSlack(t *testing.T) *slack.Server {
	t.Helper()
	workspace, err := slack.Start(slack.Options{})
	must(t, err)
	t.Cleanup(workspace.Close)
	return workspace
}

// nowhere is an address at which no program can listen.
const nowhere = "http://127.0.0.1:0"

// freeURL is for a program of the test's that must know its port beforehand.
func freeURL(t *testing.T) string {
	t.Helper()
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	must(t, err)
	must(t, listener.Close())
	return "http://" + listener.Addr().String()
}

// script puts a shell script first on the host's PATH, and returns its path.
func script(t *testing.T, h *testhost.Host, name, body string) string {
	t.Helper()
	path := h.WriteFile("bin/"+name, "#!/bin/sh\n"+body+"\n")
	must(t, os.Chmod(path, 0o700))
	h.Env = append(h.Env, "PATH="+filepath.Dir(path)+":"+os.Getenv("PATH"))
	return path
}

// contents names every file under a folder with its digest.
func contents(t *testing.T, dir string) string {
	t.Helper()
	var all strings.Builder
	must(t, filepath.WalkDir(dir, func(path string, entry fs.DirEntry, err error) error {
		if err == nil && entry.Type().IsRegular() {
			fmt.Fprintf(&all, "%s %x\n", path, sha256.Sum256([]byte(read(t, path))))
		}
		return err
	}))
	return all.String()
}

func expectSame(t *testing.T, what, got, want string) {
	t.Helper()
	if got != want {
		t.Fatalf("%s:\n%s\nwant:\n%s", what, got, want)
	}
}

func expectDelivered(t *testing.T, signal *signalcli.Daemon, want ...string) {
	t.Helper()
	var got []string
	for _, delivery := range signal.Deliveries() {
		got = append(got, delivery.Text)
	}
	if !slices.Equal(got, want) {
		t.Fatalf("delivered %q, want %q", got, want)
	}
}

func signalCLI(args ...string) []string { return append([]string{"run", "signal-cli"}, args...) }

// fakeSignalDesktop is what "host launch" starts in place of the real one.
func fakeSignalDesktop(t *testing.T, h *testhost.Host, body string) {
	t.Helper()
	if runtime.GOOS != "linux" {
		t.Skip("only on Linux does the PATH come before an installed Signal")
	}
	script(t, h, "signal-desktop", body)
}
