package worker

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"
)

// scratch holds the built guest and the compile cache that the tests share.
var scratch string

func TestMain(m *testing.M) {
	if len(os.Args) > 1 && os.Args[1] == Arg {
		Main()
	}
	if len(os.Args) > 1 && os.Args[1] == doomedHostArg {
		doomedHost(os.Args[2])
	}
	var err error
	if scratch, err = os.MkdirTemp("", "worker-test"); err != nil {
		panic(err)
	}
	defer func() { _ = os.RemoveAll(scratch) }()
	m.Run()
}

var buildProbe = sync.OnceValues(func() ([]byte, error) {
	path := filepath.Join(scratch, "probe.wasm")
	build := exec.Command("go", "build", "-buildmode=c-shared", "-o", path, "../../sdk/internal/guest/testdata/probe")
	build.Env = append(os.Environ(), "GOOS=wasip1", "GOARCH=wasm")
	if output, err := build.CombinedOutput(); err != nil {
		return nil, fmt.Errorf("%w: %s", err, output)
	}
	return os.ReadFile(path)
})

func probe(t testing.TB) Module {
	t.Helper()
	wasm, err := buildProbe()
	must(t, err)
	return moduleOf("probe", wasm)
}

func moduleOf(name string, wasm []byte) Module {
	digest := sha256.Sum256(wasm)
	return Module{Name: name, Digest: hex.EncodeToString(digest[:]), Load: func() ([]byte, error) { return wasm, nil }}
}

func newPool(t testing.TB, options Options) *Pool {
	if options.CacheDir == "" {
		options.CacheDir = filepath.Join(scratch, "cache")
	}
	pool := NewPool(options)
	t.Cleanup(pool.Close)
	return pool
}

// order is a call of the probe.
func order(input string) Call {
	return Call{Export: "skillhost_call", Input: []byte(input), Timeout: 2 * time.Minute}
}

func mustCall(t testing.TB, pool *Pool, m Module, c Call) string {
	t.Helper()
	output, err := pool.Call(t.Context(), m, c)
	must(t, err)
	return string(output)
}

func wantOutput(t *testing.T, pool *Pool, m Module, c Call, want string) {
	t.Helper()
	if got := mustCall(t, pool, m, c); got != want {
		t.Fatalf("%s(%.40q) = %.80q, want %.80q", c.Export, c.Input, got, want)
	}
}

func wantStopped(t *testing.T, err error, cause Cause) {
	t.Helper()
	stopped, ok := errors.AsType[*Stopped](err)
	if !ok || stopped.Cause != cause {
		t.Fatalf("got %v, want a guest that %s", err, cause)
	}
}

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func eventually(t *testing.T, what string, done func() bool) {
	t.Helper()
	for deadline := time.Now().Add(time.Minute); !done(); time.Sleep(5 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatalf("timed out waiting until %s", what)
		}
	}
}

func wantError(t *testing.T, err error, text string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), text) {
		t.Fatalf("got %v, want an error with %q", err, text)
	}
}

func idleWorkers(pool *Pool) []*worker {
	pool.mu.Lock()
	defer pool.mu.Unlock()
	return slices.Clone(pool.idle)
}

// tiny assembles a module that no compiler would write. Its one export, "run",
// has the given instructions, and it has an empty table.
func tiny(instructions string) Module {
	section := func(id byte, content string) string { return string([]byte{id, byte(len(content))}) + content }
	body := "\x00" + instructions + "\x0b"
	return moduleOf("tiny", []byte("\x00asm\x01\x00\x00\x00"+
		section(1, "\x01\x60\x00\x01\x7f")+ // one type: () -> i32
		section(3, "\x01\x00")+
		section(4, "\x01\x70\x00\x00")+
		section(7, "\x01\x03run\x00\x00")+
		section(10, "\x01"+string(byte(len(body)))+body)))
}

const (
	returnZero = "\x41\x00"
	callSelf   = "\x10\x00"
)

var runTiny = Call{Export: "run", Plain: true, Timeout: 2 * time.Minute}

const doomedHostArg = "doomed-host"

// doomedHost prints a line as its guest begins to spin, and waits to be killed.
func doomedHost(dir string) {
	wasm, _ := os.ReadFile(filepath.Join(dir, "probe.wasm"))
	pool, m := NewPool(Options{CacheDir: filepath.Join(dir, "cache")}), moduleOf("probe", wasm)
	if _, err := pool.Call(context.Background(), m, order("count")); err != nil {
		panic(err)
	}
	fmt.Println(pool.idle[0].cmd.Process.Pid)
	c := order("say-then-loop spinning\n")
	c.Prints = os.Stdout
	_, err := pool.Call(context.Background(), m, c)
	panic(err)
}
