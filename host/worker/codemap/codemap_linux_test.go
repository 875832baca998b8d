package codemap

import (
	"bytes"
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/tetratelabs/wazero"
)

// twoFunctions exports "seven", which returns 7, and "trap".
var twoFunctions = []byte("\x00asm\x01\x00\x00\x00" + "\x01\x05\x01\x60\x00\x01\x7f" + "\x03\x03\x02\x00\x00" +
	"\x07\x10\x02\x05seven\x00\x00\x04trap\x00\x01" + "\x0a\x0a\x02\x04\x00\x41\x07\x0b\x03\x00\x00\x0b")

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func compile(t *testing.T, dir string) (wazero.CompilationCache, wazero.Runtime, wazero.CompiledModule) {
	t.Helper()
	cache, err := wazero.NewCompilationCacheWithDir(dir)
	must(t, err)
	runtime := wazero.NewRuntimeWithConfig(t.Context(), wazero.NewRuntimeConfig().WithCompilationCache(cache))
	module, err := runtime.CompileModule(t.Context(), twoFunctions)
	must(t, err)
	return cache, runtime, module
}

func cacheFile(t *testing.T, dir string) string {
	t.Helper()
	compile(t, dir)
	files, err := filepath.Glob(filepath.Join(dir, "*", "*"))
	if err != nil || len(files) != 1 {
		t.Fatalf("wazero wrote %v: %v", files, err)
	}
	return files[0]
}

func TestMappedCodeRunsAndTraps(t *testing.T) {
	dir := t.TempDir()
	must(t, Extract(cacheFile(t, dir), dir))
	cache, runtime, module := compile(t, dir)
	must(t, Attach(cache, dir))
	instance, err := runtime.InstantiateModule(t.Context(), module, wazero.NewModuleConfig())
	must(t, err)

	if results, err := instance.ExportedFunction("seven").Call(t.Context()); err != nil || results[0] != 7 {
		t.Errorf("seven gave %v, %v", results, err)
	}
	if _, err := instance.ExportedFunction("trap").Call(t.Context()); err == nil || !strings.Contains(err.Error(), "$1") {
		t.Errorf("the trap does not name its function: %v", err)
	}
	maps, err := os.ReadFile("/proc/self/maps")
	if err != nil || !bytes.Contains(maps, []byte(filepath.Join(dir, codeFile))) {
		t.Errorf("the code was copied, not mapped: %v", err)
	}
	if Attach(cache, dir) == nil {
		t.Error("code was attached to a module that has its own")
	}
}

func TestACutOrChangedFileIsNotSplit(t *testing.T) {
	file, err := os.ReadFile(cacheFile(t, t.TempDir()))
	must(t, err)
	code, _, err := split(file)
	must(t, err)
	for size := range len(file) - 4 { // the last four bytes pass through unread
		if _, _, err := split(file[:size]); !errors.Is(err, errFormat) {
			t.Fatalf("%d bytes of %d: %v", size, len(file), err)
		}
	}
	code[0]++
	if _, _, err := split(file); !errors.Is(err, errFormat) {
		t.Errorf("changed code: %v", err)
	}
}

func TestACopyHoldsTheSameCode(t *testing.T) {
	code, err := copyOf(strings.NewReader("code"), 4)
	if err != nil || string(code) != "code" {
		t.Errorf("got %q, %v", code, err)
	}
}
