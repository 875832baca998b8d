package worker

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime/debug"
	"slices"
	"strings"
	"testing"

	"github.com/skillhost/skillhost/internal/limittest"
)

func procFile(pid int, name string) string {
	data, _ := os.ReadFile(fmt.Sprintf("/proc/%d/%s", pid, name))
	return string(data)
}

func TestAWorkerIsConfinedBeforeItsFirstCall(t *testing.T) {
	t.Setenv("SKILLHOST_TEST_SECRET", "hidden")
	w, err := newPool(t, Options{}).ready(t.Context(), probe(t), Call{})
	must(t, err)
	defer w.kill()
	pid := w.cmd.Process.Pid
	if environment := procFile(pid, "environ"); environment != "" {
		t.Errorf("its environment has %d bytes", len(environment))
	}
	if !Confinement().Seccomp {
		return
	}
	threads, err := os.ReadDir(fmt.Sprintf("/proc/%d/task", pid))
	must(t, err)
	// A container's own filter is inherited, so count them.
	ours := statusLine(procFile(os.Getpid(), "status"), "Seccomp_filters")
	for _, thread := range threads {
		status := procFile(pid, "task/"+thread.Name()+"/status")
		if statusLine(status, "NoNewPrivs") != "1" || statusLine(status, "Seccomp_filters") == ours {
			t.Errorf("thread %s has no filter", thread.Name())
		}
	}
}

func statusLine(status, key string) string {
	_, rest, _ := strings.Cut(status, "\n"+key+":\t")
	value, _, _ := strings.Cut(rest, "\n")
	return value
}

// A cache that was made on another processor is intact, but wazero looks for
// other names in it. It would then compile the skeleton's traps and store those.
func TestAWorkerThatMissesTheCacheWritesNothingAndIsNotUsed(t *testing.T) {
	options := Options{CacheDir: t.TempDir()}
	pool, m := newPool(t, options), tiny(returnZero)
	mustCall(t, pool, m, runTiny)
	dir := entryOf(t, pool, m).Dir
	index, err := os.ReadFile(filepath.Join(dir, "index.json"))
	must(t, err)
	native, _ := filepath.Glob(filepath.Join(dir, "wazero-*", "*"))
	for _, file := range native {
		must(t, os.Rename(file, file+"0"))
		index = []byte(strings.Replace(string(index), filepath.Base(file), filepath.Base(file)+"0", 1))
	}
	must(t, os.WriteFile(filepath.Join(dir, "index.json"), index, 0o600))
	entry := entryOf(t, pool, m)
	must(t, entry.Verify())

	w, err := pool.start(identify(m, 0), entry)
	must(t, err)
	defer w.kill()
	if w.awaitLoad(t.Context()) == nil {
		t.Error("the worker loaded")
	}
	if Confinement().Landlock > 0 {
		must(t, entry.Verify())
	}
	mustCall(t, newPool(t, options), m, runTiny)
}

func TestASpinningWorkerDiesWithItsHost(t *testing.T) {
	probe(t)
	host := exec.CommandContext(t.Context(), os.Args[0], doomedHostArg, scratch)
	host.Stderr = os.Stderr
	lines, err := host.StdoutPipe()
	must(t, err)
	must(t, host.Start())
	var pid int
	var spinning string
	_, err = fmt.Fscan(lines, &pid, &spinning)
	must(t, err)
	must(t, host.Process.Kill())
	_ = host.Wait()
	eventually(t, "the worker dies", func() bool {
		state := statusLine(procFile(pid, "status"), "State")
		return state == "" || strings.HasPrefix(state, "Z")
	})
}

func TestCompilingIsBoundedInMemory(t *testing.T) {
	limittest.Cap(t)
	// One function of 2^31 locals: six bytes that cost the compiler gibibytes.
	m := moduleOf("bomb", []byte("\x00asm\x01\x00\x00\x00\x01\x04\x01\x60\x00\x00\x03\x02\x01\x00"+
		"\x0a\x0a\x01\x08\x01\x80\x80\x80\x80\x08\x7f\x0b"))
	_, err := newPool(t, Options{}).Call(t.Context(), m, runTiny)
	wantError(t, err, "needs over 2048 MiB of memory")
}

// The kernel counts the Go runtime's own reservations too, which come in steps of 64 MiB.
func TestTablesAreBounded(t *testing.T) {
	limittest.Cap(t)
	const entriesInMiB = 1 << 20 / 8
	grow := func(mib int) error {
		return runAssembled(t, "(table 0 funcref)", fmt.Sprintf("(drop (table.grow 0 (ref.null func) (i32.const %d)))", mib*entriesInMiB))
	}
	build, _ := debug.ReadBuildInfo()
	within, past := 512-128, 512+128
	if slices.Contains(build.Settings, debug.BuildSetting{Key: "CGO_ENABLED", Value: "1"}) {
		past += 1024
	}
	if slices.Contains(build.Settings, debug.BuildSetting{Key: "-race", Value: "true"}) {
		within = 64 // the table is then made twice, and each has a shadow
	}
	must(t, grow(within))
	wantStopped(t, grow(past), Allocated)
}
