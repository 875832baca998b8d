package worker

import (
	"bytes"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/skillhost/skillhost/host/worker/cache"
	"github.com/skillhost/skillhost/host/worker/wire"
)

// counted returns the module with a count of how often it is loaded to be compiled.
func counted(m Module) (Module, *atomic.Int32) {
	count, load := new(atomic.Int32), m.Load
	m.Load = func() ([]byte, error) {
		count.Add(1)
		return load()
	}
	return m, count
}

func entryOf(t *testing.T, pool *Pool, m Module) *cache.Entry {
	t.Helper()
	slot, err := pool.slot(m)
	must(t, err)
	return slot.Find()
}

func filesIn(t *testing.T, dir string) (files []string) {
	t.Helper()
	must(t, filepath.WalkDir(dir, func(path string, file fs.DirEntry, err error) error {
		if err == nil && !file.IsDir() {
			files = append(files, path)
		}
		return err
	}))
	return files
}

func TestAModuleIsCompiledOnceAndOffTheClock(t *testing.T) {
	dir := t.TempDir()
	m, compiles := counted(tiny(returnZero))
	notices, c := 0, runTiny
	c.Timeout = 2 * time.Second
	c.Compiling = func() {
		notices++
		time.Sleep(c.Timeout)
	}
	for range 2 {
		mustCall(t, newPool(t, Options{CacheDir: dir}), m, c)
	}
	if compiles.Load() != 1 || notices != 1 {
		t.Errorf("%d compiles and %d notices, want one of each", compiles.Load(), notices)
	}
}

func TestConcurrentFirstRunsCompileOnce(t *testing.T) {
	dir := t.TempDir()
	m, compiles := counted(tiny(returnZero))
	var hosts sync.WaitGroup
	for range 6 {
		pool := newPool(t, Options{CacheDir: dir})
		hosts.Go(func() {
			if _, err := pool.Call(t.Context(), m, runTiny); err != nil {
				t.Error(err)
			}
		})
	}
	hosts.Wait()
	if compiles.Load() != 1 {
		t.Errorf("%d compiles", compiles.Load())
	}
}

func TestADamagedCacheIsRebuilt(t *testing.T) {
	rewrite := func(change func([]byte) []byte) func(string) error {
		return func(path string) error {
			data, err := os.ReadFile(path)
			return errors.Join(err, os.WriteFile(path, change(data), 0o600))
		}
	}
	flip := func(at func(size int) int) func(string) error {
		return rewrite(func(data []byte) []byte {
			data[at(len(data))] ^= 0x81
			return data
		})
	}
	for name, damage := range map[string]func(path string) error{
		"removed":   os.Remove,
		"emptied":   rewrite(func([]byte) []byte { return nil }),
		"cut":       rewrite(func(data []byte) []byte { return data[:len(data)/2] }),
		"zeroed":    rewrite(func(data []byte) []byte { return make([]byte, len(data)) }),
		"version":   flip(func(int) int { return 8 }),
		"offsets":   flip(func(int) int { return 18 }), // wazero's own checksum leaves these out
		"last byte": flip(func(size int) int { return size - 1 }),
	} {
		t.Run(name, func(t *testing.T) {
			options := Options{CacheDir: t.TempDir()}
			m, compiles := counted(tiny(returnZero))
			pool := newPool(t, options)
			mustCall(t, pool, m, runTiny)
			for _, file := range filesIn(t, entryOf(t, pool, m).Dir) {
				if filepath.Base(file) == "index.json" && (name == "version" || name == "offsets") {
					continue // these bytes are only the skill's name there
				}
				before := compiles.Load()
				must(t, damage(file))
				mustCall(t, newPool(t, options), m, runTiny)
				if compiles.Load() != before+1 {
					t.Errorf("damage to %s went unnoticed", filepath.Base(file))
				}
			}
		})
	}
}

// This fails after an upgrade of wazero, until its cache path has been read
// again and engine's skeletonWazero raised.
func TestWorkersLoadASkeleton(t *testing.T) {
	pool, m := newPool(t, Options{}), probe(t)
	wantOutput(t, pool, m, order(`json [{"b":"1", "a":"2"}]`), `[{"a":"2","b":"1"}]`)
	whole, _ := m.Load()
	loaded, err := os.ReadFile(filepath.Join(entryOf(t, pool, m).Dir, "module.wasm"))
	must(t, err)
	if !bytes.Contains(loaded, bytes.Repeat([]byte("\x03\x00\x00\x0b"), 100)) || len(loaded) >= len(whole) {
		t.Errorf("workers load %d bytes of a module of %d", len(loaded), len(whole))
	}
}

func TestBadModulesAreRefusedAndNotCached(t *testing.T) {
	good, _ := tiny(returnZero).Load()
	swapped, misnamed := tiny(returnZero), tiny(returnZero)
	swapped.Load, misnamed.Digest = tiny(callSelf).Load, "../escape"
	for want, m := range map[string]Module{
		"not a WebAssembly core module": moduleOf("text", []byte("hello")),
		"cut short":                     moduleOf("cut", good[:len(good)-2]),
		"invalid function":              tiny(""), // a valid skeleton, but the body returns nothing
		"does not match its SHA-256":    swapped,
		"not a SHA-256":                 misnamed,
		"over the limit of 64 MiB":      moduleOf("huge", make([]byte, MaxPayload+1)),
	} {
		dir := t.TempDir()
		_, err := newPool(t, Options{CacheDir: dir}).Call(t.Context(), m, runTiny)
		wantError(t, err, want)
		for _, file := range filesIn(t, dir) {
			if !strings.HasSuffix(file, ".lock") {
				t.Errorf("%s left %s", m.Name, file)
			}
		}
	}
}

func TestAnUnusableCacheIsNamed(t *testing.T) {
	file := filepath.Join(t.TempDir(), "file")
	must(t, os.WriteFile(file, nil, 0o600))
	_, err := newPool(t, Options{CacheDir: file}).Call(t.Context(), tiny(returnZero), runTiny)
	wantError(t, err, "cannot write the compile cache")
}

func TestTheCacheIsOwnerOnly(t *testing.T) {
	if runtime.GOOS == "windows" {
		t.Skip("Windows has no permission bits")
	}
	options := Options{CacheDir: t.TempDir()}
	must(t, os.Chmod(options.CacheDir, 0o777))
	m, compiles := counted(tiny(returnZero))
	pool := newPool(t, options)
	mustCall(t, pool, m, runTiny)
	must(t, filepath.Walk(options.CacheDir, func(path string, info fs.FileInfo, err error) error {
		if err == nil && info.Mode().Perm()&0o077 != 0 {
			t.Errorf("%s has mode %s", path, info.Mode())
		}
		return err
	}))
	must(t, os.Chmod(entryOf(t, pool, m).Dir, 0o777))
	mustCall(t, newPool(t, options), m, runTiny)
	if compiles.Load() != 2 {
		t.Error("an entry that others could write was trusted")
	}
}

func TestAWorkerOfAnotherBuildAsksForARestart(t *testing.T) {
	pool, m := newPool(t, Options{}), tiny(returnZero)
	mustCall(t, pool, m, runTiny)
	child, err := pool.newChild()
	must(t, err)
	defer child.kill()
	w := &worker{process: child, entry: entryOf(t, pool, m)}
	must(t, child.conn.SendMessage(wire.Start, wire.Job{Dir: w.entry.Dir, MemoryBytes: DefaultMemoryBytes, Build: "older"}, nil))
	wantError(t, w.awaitLoad(t.Context()), `"host stop" and "host start"`)
}
