package worker

import (
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"net/http"
	"os"
	"os/exec"
	"slices"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/skillhost/skillhost/internal/limittest"
)

// assembled returns a module whose export "run" has these instructions, beside the other fields.
func assembled(t *testing.T, fields, instructions string) Module {
	t.Helper()
	assemble := exec.Command("wat2wasm", "-", "--output=-")
	assemble.Stdin = strings.NewReader(fmt.Sprintf(`(module %s (func (export "run") (result i32) %s i32.const 0))`, fields, instructions))
	assemble.Stderr = os.Stderr
	wasm, err := assemble.Output()
	must(t, err)
	return moduleOf("assembled", wasm)
}

func runAssembled(t *testing.T, fields, instructions string) error {
	_, err := newPool(t, Options{}).Call(t.Context(), assembled(t, fields, instructions), runTiny)
	return err
}

func TestPayloadsPassUpToTheLimitAndAreRefusedPastIt(t *testing.T) {
	m := probe(t)
	answering := func(input string, size int) Call {
		c := order(input)
		c.Request = func(context.Context, []byte) []byte { return make([]byte, size) }
		return c
	}
	for name, sized := range map[string]func(size int) Call{
		"input":   func(size int) Call { return order("count " + strings.Repeat("x", size-len("count "))) },
		"output":  func(size int) Call { return order("output " + strconv.Itoa(size)) },
		"request": func(size int) Call { return answering("big-request "+strconv.Itoa(size), 0) },
		"reply":   func(size int) Call { return answering("request", size) },
	} {
		t.Run(name, func(t *testing.T) {
			pool := newPool(t, Options{})
			mustCall(t, pool, m, order("count"))
			limittest.Check(t, "A module, input, output, request, reply or HTTP body: 64 MiB each", ErrTooLarge.Error(), 64<<20, func(n int) error {
				output, err := pool.Call(t.Context(), m, sized(n))
				if err == nil && (name == "output" || name == "reply") && len(output) != n {
					t.Errorf("got %d bytes", len(output))
				}
				return err
			})
			wantOutput(t, pool, m, order("echo next"), "next")
		})
	}
}

func TestAModuleAndAnHTTPBodyAreBounded(t *testing.T) {
	limittest.Check(t, "A module, input, output, request, reply or HTTP body: 64 MiB each", ErrTooLarge.Error(), 64<<20, func(n int) error {
		wasm, _ := tiny(returnZero).Load()
		const sizeBytes = 4
		padding := n - len(wasm) - 1 - sizeBytes
		wasm = append(binary.AppendUvarint(append(wasm, 0), uint64(padding)), make([]byte, padding)...) // a custom section
		_, err := newPool(t, Options{CacheDir: t.TempDir()}).Call(t.Context(), moduleOf("padded", wasm), runTiny)
		return err
	})
	pool, m := newPool(t, Options{}), plugin(t, "http_headers")
	limittest.Check(t, "A module, input, output, request, reply or HTTP body: 64 MiB each", ErrTooLarge.Error(), 64<<20, func(n int) error {
		c := plain("http_get", `{"url":"http://127.0.0.1:0/"}`)
		c.HTTP = func(context.Context, HTTPRequest) (HTTPResponse, error) {
			return HTTPResponse{Status: http.StatusOK, Body: make([]byte, n)}, nil
		}
		_, err := pool.Call(t.Context(), m, c)
		return err
	})
}

func TestThePrintLimitIsPerCall(t *testing.T) {
	pool, m := newPool(t, Options{}), probe(t)
	wantOutput(t, pool, m, order("say x"), "said")
	limittest.Check(t, "Prints in a call: 4 MiB", "printed without end", 4<<20, func(n int) error {
		_, err := pool.Call(t.Context(), m, order("say "+strings.Repeat("x", n)))
		return err
	})
	limittest.Check(t, "Prints in a call: at least 64 bytes", "printed without end", 4<<20/64, func(writes int) (err error) {
		x := exchange{worker: new(worker)}
		for range writes {
			err = x.print([]byte("x"))
		}
		return err
	})
}

func TestLinearMemoryIsBounded(t *testing.T) {
	const page, extismsPages = 64 << 10, 16
	limittest.Check(t, "Linear memory, the guest's and Extism's together: 256 MiB", "its memory limit is 256 MiB", 256<<20/page, func(pages int) error {
		return runAssembled(t, "(memory 0)", fmt.Sprintf("(drop (memory.grow (i32.const %d)))", pages-extismsPages))
	})
}

func TestExtismsVarsAreBounded(t *testing.T) {
	const imports = `(import "extism:host/env" "alloc" (func $alloc (param i64) (result i64)))
		(import "extism:host/env" "var_set" (func $set (param i64 i64)))`
	limittest.Check(t, "Extism's vars: Under 1 MiB; each counts 40 bytes more", "Variable store is full", 1<<20-1, func(n int) error {
		return runAssembled(t, imports, fmt.Sprintf("(call $set (call $alloc (i64.const 1)) (call $alloc (i64.const %d)))", n-40-1))
	})
}

// The stack doubles until it is over 50 MB. With frames of these sizes it ends near each end of the range.
func TestTheNativeStackIsBounded(t *testing.T) {
	limittest.Cap(t, "Native stack: 50 to 100 MB")
	for _, vectors := range []int{116, 130} {
		// Each vector is loaded before the inner call and stored after it, so the frame holds them all.
		var load, store strings.Builder
		for i := range vectors {
			fmt.Fprintf(&load, "(local.set %d (v128.load (i32.const %d)))", i+1, 16*i)
			fmt.Fprintf(&store, "(v128.store (i32.const %d) (local.get %d))", 16*i, i+1)
		}
		fields := fmt.Sprintf(`(memory 1) (func $down (param i32) (local %s) %s
			(if (local.get 0) (then (call $down (i32.sub (local.get 0) (i32.const 1))))) %s)`, strings.Repeat("v128 ", vectors), &load, &store)
		use := func(bytes int) error {
			return runAssembled(t, fields, fmt.Sprintf("(call $down (i32.const %d))", bytes/(16*vectors)))
		}
		must(t, use(47.5e6)) // a frame also holds a few registers
		wantStopped(t, use(100e6), Recursed)
	}
}

func TestACrashIsToldInShort(t *testing.T) {
	limittest.Keeps(t, "The cause of a crash: first 300 bytes", 300, func(n int) int {
		return strings.Count(firstLine(strings.Repeat("x", n)+"\nx"), "x")
	})
}

// admitted starts a call for each module, and returns how many get as far as the hook that arm sets.
func admitted(t *testing.T, modules []Module, arm func(m *Module, c *Call, hook func())) (count int) {
	synctest.Test(t, func(t *testing.T) {
		pool := newPool(t, Options{CacheDir: t.TempDir()})
		ctx, cancel := context.WithCancel(t.Context())
		var arrived atomic.Int32
		var calls sync.WaitGroup
		for _, m := range modules {
			c := runTiny
			arm(&m, &c, func() { arrived.Add(1); <-ctx.Done() })
			calls.Go(func() { _, _ = pool.Call(ctx, m, c) })
		}
		synctest.Wait()
		count = int(arrived.Load())
		cancel()
		calls.Wait()
	})
	return count
}

func TestOnlySoManyRunAtOnce(t *testing.T) {
	distinct := func(n int) (modules []Module) {
		for i := range n {
			m := moduleOf(fmt.Sprint(i), fmt.Append(nil, i))
			m.Load = func() ([]byte, error) { return nil, errors.New("never compiled") }
			modules = append(modules, m)
		}
		return modules
	}
	inCall := func(_ *Module, c *Call, hook func()) { c.Compiling = hook }
	inCompile := func(m *Module, _ *Call, hook func()) {
		load := m.Load
		m.Load = func() ([]byte, error) { hook(); return load() }
	}
	limittest.Keeps(t, "Concurrent calls: 8 of one skill", 8, func(n int) int { return admitted(t, slices.Repeat(distinct(1), n), inCall) })
	limittest.Keeps(t, "Concurrent calls: 32 in all", 32, func(n int) int { return admitted(t, distinct(n), inCall) })
	limittest.Keeps(t, "A compile: two at once", 2, func(n int) int { return admitted(t, distinct(n), inCompile) })
}

// spareWorkers starts a worker for each side of a limit. One that started under the fake clock would hold it still.
func spareWorkers(t *testing.T, pool *Pool) (next func() *worker) {
	m, spare := probe(t), make(chan *worker, 2)
	mustCall(t, newPool(t, Options{}), m, order("count"))
	for range cap(spare) {
		w, err := pool.start(identify(m, 0), entryOf(t, pool, m))
		must(t, err)
		t.Cleanup(w.kill)
		spare <- w
	}
	return func() *worker { return <-spare }
}

func TestTheTimesOfAWorker(t *testing.T) {
	pool := newPool(t, Options{})
	next := spareWorkers(t, pool)
	limittest.Lasts(t, "Life of an idle worker: 2 minutes", 2*time.Minute, func(t *testing.T, span time.Duration) bool {
		w := next()
		pool.putIdle(w)
		time.Sleep(span)
		return pool.takeIdle(w.identity) != nil
	})
	next = spareWorkers(t, pool)
	limittest.Waits(t, "A plugin's commands; its tool list: read within 30 s", "its time limit is 30s", 30*time.Second, func(t *testing.T, span time.Duration) error {
		c := order("request x")
		c.Timeout = 0 // as for a list of tools
		c.Request = func(context.Context, []byte) []byte { time.Sleep(span); return nil }
		w := next()
		must(t, w.awaitLoad(t.Context()))
		_, err := w.call(t.Context(), c)
		return err
	})
	next = spareWorkers(t, pool)
	limittest.Lasts(t, "Loading a compiled module: 1 minute", time.Minute, func(t *testing.T, span time.Duration) bool {
		w := next()
		err := w.awaitLoad(limittest.Stall(t.Context(), span))
		if synctest.Wait(); err == nil { // a worker that has loaded meanwhile is killed all the same
			_, err = w.call(t.Context(), order("count"))
		}
		return err == nil
	})
}

func TestCompilingIsBoundedInTime(t *testing.T) {
	limittest.Waits(t, "A compile: 5 minutes", "took over 5m0s", 5*time.Minute, func(t *testing.T, span time.Duration) error {
		return newPool(t, Options{}).compile(limittest.Stall(t.Context(), span), tiny(returnZero), t.TempDir())
	})
}
