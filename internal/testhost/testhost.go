// Package testhost runs the real binary in a scratch home, for tests.
//
// A built-in service is off unless the test's config has a block for it, and
// the daemon's listeners take free ports, so no test can reach a default address.
package testhost

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/skillhost/skillhost/internal/home"
	"github.com/skillhost/skillhost/policy/audit"
	"github.com/skillhost/skillhost/policy/gate"
)

// Patience bounds every wait. It is long because test machines are often loaded.
const Patience = 2 * time.Minute

// Host is one scratch installation.
type Host struct {
	// Home is SKILLHOST_HOME. User is the user's home folder, and commands start there.
	Home, User string
	// Env holds further environment variables, as NAME=VALUE.
	Env []string

	t      testing.TB
	binary string
	// logShown keeps a failed test from printing the log once for each daemon.
	logShown bool
}

// New makes a home whose skills.toml is config.
func New(t testing.TB, config string) *Host {
	t.Helper()
	// t.TempDir's name can be too long for the daemon's socket.
	dir, err := os.MkdirTemp("", "sh")
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = os.RemoveAll(dir) })
	h := &Host{Home: filepath.Join(dir, "home"), User: filepath.Join(dir, "user"), t: t, binary: Binary(t)}
	// Homes share compiled code, which takes seconds to make.
	compiled := filepath.Join(Root(), ".cache", "test", "compiled")
	h.check(errors.Join(home.Make(h.User), home.Make(h.Dirs().Cache), home.Make(compiled), os.Symlink(compiled, h.compiled())))
	h.Configure(config)
	return h
}

func (h *Host) check(err error) {
	h.t.Helper()
	if err != nil {
		h.t.Fatal(err)
	}
}

// Dirs returns the home's folders.
func (h *Host) Dirs() home.Dirs { return home.Under(h.Home) }

func (h *Host) compiled() string { return filepath.Join(h.Dirs().Cache, "compiled") }

// ColdCache gives the home an empty compile cache of its own.
func (h *Host) ColdCache() { h.check(os.Remove(h.compiled())) }

// Configure replaces skills.toml.
func (h *Host) Configure(config string) {
	h.t.Helper()
	for _, block := range [][2]string{
		{"services.signal-desktop", "enabled = false"}, {"services.signal-cli", "enabled = false"}, {"services.slack", "enabled = false"},
		{"mcp", `listen = "127.0.0.1:0"`}, {"dashboard", "listen = \"127.0.0.1:0\"\nnotify = false"},
	} {
		if !strings.Contains(config, "["+block[0]+"]") {
			config += fmt.Sprintf("\n[%s]\n%s\n", block[0], block[1])
		}
	}
	h.check(home.WriteFile(h.Dirs().ConfigFile(), []byte(config)))
}

// WriteFile writes a file under the user's home folder and returns its path.
func (h *Host) WriteFile(name, content string) string {
	h.t.Helper()
	path := filepath.Join(h.User, name)
	h.check(home.WriteFile(path, []byte(content)))
	return path
}

// Command returns the host with these arguments, not yet started. It has no terminal.
func (h *Host) Command(args ...string) *exec.Cmd {
	ctx, cancel := context.WithTimeout(context.Background(), 5*Patience)
	h.t.Cleanup(cancel)
	command := exec.CommandContext(ctx, h.binary, args...)
	command.Dir = h.User
	command.Env = slices.Concat([]string{"PATH=" + os.Getenv("PATH"), "HOME=" + h.User, home.Variable + "=" + h.Home, "TZ=UTC"}, h.Env)
	detach(command)
	return command
}

// Result is how a command ended.
type Result struct {
	Stdout, Stderr string
	Code           int

	t    testing.TB
	args []string
}

// Run runs the host and waits for it.
func (h *Host) Run(args ...string) Result {
	h.t.Helper()
	return h.Wait(h.Command(args...))
}

// Pipe is Run with standard input.
func (h *Host) Pipe(stdin string, args ...string) Result {
	h.t.Helper()
	command := h.Command(args...)
	command.Stdin = strings.NewReader(stdin)
	return h.Wait(command)
}

// Wait runs a Command to its end. It may be called from any goroutine.
func (h *Host) Wait(command *exec.Cmd) Result {
	var stdout, stderr bytes.Buffer
	command.Stdout, command.Stderr = &stdout, &stderr
	if err := command.Run(); err != nil && !errors.As(err, new(*exec.ExitError)) {
		h.t.Errorf("%s: %v", command, err)
	}
	return Result{Stdout: stdout.String(), Stderr: stderr.String(), Code: command.ProcessState.ExitCode(), t: h.t, args: command.Args[1:]}
}

// Expect fails the test unless the command had this exit status, and printed each text on stdout or stderr.
func (r Result) Expect(code int, texts ...string) Result {
	r.t.Helper()
	if r.Code != code {
		r.t.Fatalf("want exit status %d from %s", code, r)
	}
	for _, text := range texts {
		if !strings.Contains(r.Stdout+r.Stderr, text) {
			r.t.Fatalf("want %q from %s", text, r)
		}
	}
	return r
}

func (r Result) String() string {
	return fmt.Sprintf("host %.500q, which exited with %d\nstdout:\n%.5000s\nstderr:\n%.5000s", r.args, r.Code, r.Stdout, r.Stderr)
}

// JSON decodes the output of a command that must have succeeded.
func (r Result) JSON[T any]() T {
	r.t.Helper()
	var value T
	if err := json.Unmarshal([]byte(r.Expect(0).Stdout), &value); err != nil {
		r.t.Fatalf("%v in %s", err, r)
	}
	return value
}

// Pending returns what "host pending" lists.
func (h *Host) Pending() []gate.Intent {
	h.t.Helper()
	return h.Run("pending", "--json").JSON[[]gate.Intent]()
}

// Audit returns the matching audit records, oldest first.
func (h *Host) Audit(filter audit.Filter) []audit.Record {
	h.t.Helper()
	log, err := audit.Open(h.Dirs().Audit())
	h.check(err)
	defer log.Close()
	var records []audit.Record
	for record, err := range log.Records(filter, 0) {
		h.check(err)
		records = append(records, record)
	}
	return records
}

// FilesHolding lists the files in the home that contain text.
func (h *Host) FilesHolding(text string) (paths []string) {
	h.t.Helper()
	h.check(filepath.WalkDir(h.Home, func(path string, entry fs.DirEntry, err error) error {
		if err == nil && entry.Type().IsRegular() {
			if data, _ := os.ReadFile(path); bytes.Contains(data, []byte(text)) {
				paths = append(paths, path)
			}
		}
		return nil
	}))
	return paths
}

// Eventually waits until a condition holds.
func Eventually(t testing.TB, what string, holds func() bool) {
	t.Helper()
	for deadline := time.Now().Add(Patience); !holds(); time.Sleep(20 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatalf("gave up waiting until %s", what)
		}
	}
}

// Soon runs a command that takes a time to come, with a span of a second. On a
// loaded machine that can pass before the skill looks at it, so it then tries longer ones.
func Soon(run func(span string) Result) Result {
	for span := time.Second; ; span *= 2 {
		result := run(fmt.Sprintf("in %.0fs", span.Seconds()))
		if result.Code == 0 || span > Patience || !strings.Contains(result.Stderr, "has passed") {
			return result
		}
	}
}
