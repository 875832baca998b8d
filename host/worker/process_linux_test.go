package worker

import (
	"bytes"
	"fmt"
	"io"
	"log"
	"os"
	"os/exec"
	"path/filepath"
	"runtime/debug"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"testing"

	"github.com/skillhost/skillhost/host/worker/engine"
	"github.com/skillhost/skillhost/host/worker/wire"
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
	within, past := 512-128, 512+128+cgoMiB()
	if builtWith("-race", "true") {
		within = 64 // the table is then made twice, and each has a shadow
	}
	must(t, grow(within))
	wantStopped(t, grow(past), Allocated)
}

func builtWith(key, value string) bool {
	build, _ := debug.ReadBuildInfo()
	return slices.Contains(build.Settings, debug.BuildSetting{Key: key, Value: value})
}

func cgoMiB() int {
	if builtWith("CGO_ENABLED", "1") {
		return 1024
	}
	return 0
}

func TestAddressSpaceIsBounded(t *testing.T) {
	maps := func(job wire.Job) func(mib int) error {
		// The job fails at once for lack of its folder, and leaves its process under the limit.
		job.Dir, job.Build = filepath.Join(t.TempDir(), "missing"), engine.Build()
		return func(mib int) error {
			var input bytes.Buffer
			must(t, wire.NewConn(nil, &input).SendMessage(wire.Start, job, nil))
			child := exec.CommandContext(t.Context(), os.Args[0], mapperArg, strconv.Itoa(mib+cgoMiB()))
			child.Stdin = &input
			if output, err := child.CombinedOutput(); err != nil {
				return fmt.Errorf("%w: %s", err, output)
			}
			return nil
		}
	}
	refused := syscall.ENOMEM.Error()
	limittest.Near(t, "All else that a worker maps: native code, stack, tables, payloads: 512 MiB of address space, plus 1 GiB", refused, 512,
		maps(wire.Job{MemoryBytes: DefaultMemoryBytes}))
	limittest.Near(t, "A compile: 2 GiB of address space", refused, 2048,
		maps(wire.Job{Compile: true, MemoryBytes: newPool(t, Options{}).options.CompileMemoryBytes}))
}

const mapperArg = "mapper"

// The mapper does the job on its standard input as a worker would, and then maps so many MiB.
func init() {
	if len(os.Args) != 3 || os.Args[1] != mapperArg {
		return
	}
	mib, _ := strconv.Atoi(os.Args[2])
	err := engine.Run(wire.NewConn(os.Stdin, io.Discard))
	if err == nil {
		_, err = syscall.Mmap(-1, 0, mib<<20, syscall.PROT_NONE, syscall.MAP_PRIVATE|syscall.MAP_ANON)
	}
	if err != nil {
		log.Fatal(err)
	}
	os.Exit(0)
}
