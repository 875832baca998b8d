package engine

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"runtime/debug"
	"slices"

	"github.com/tetratelabs/wazero"
	"github.com/tetratelabs/wazero/api"
	"github.com/tetratelabs/wazero/experimental"

	"github.com/skillhost/skillhost/host/worker/codemap"
	"github.com/skillhost/skillhost/host/worker/confine"
	"github.com/skillhost/skillhost/host/worker/skeleton"
	"github.com/skillhost/skillhost/host/worker/wire"
)

const maxCompileThreads = 4

// compile fills the job's folder. None of the module's code runs.
func compile(job wire.Job, module []byte) wire.Result {
	threads := min(runtime.GOMAXPROCS(0), maxCompileThreads)
	runtime.GOMAXPROCS(threads)
	debug.SetMemoryLimit(job.MemoryBytes / 2)
	if err := errors.Join(confine.LimitMemory(job.MemoryBytes), confine.ToCompile(job.Dir)); err != nil {
		return failure(wire.Unconfined, err)
	}
	ctx := experimental.WithCompilationWorkers(context.Background(), threads)
	err := fill(ctx, job.Dir, module)
	if missing, ok := errors.AsType[missingImport](err); ok {
		return wire.Result{Failure: wire.MissingImport, Module: missing.module, Detail: missing.name}
	}
	if err != nil {
		return failure(wire.Failed, err)
	}
	return wire.Result{}
}

type missingImport struct{ module, name string }

func (m missingImport) Error() string { return "missing import " + m.module + "." + m.name }

func fill(ctx context.Context, dir string, module []byte) error {
	bones, err := skeleton.Of(module)
	if err != nil {
		return err
	}
	cache, err := wazero.NewCompilationCacheWithDir(dir)
	if err != nil {
		return err
	}
	// Listeners are part of wazero's cache key, so these match those at load.
	listeners := experimental.FunctionListenerFactoryFunc(new(guest).listener)
	ctx = experimental.WithFunctionListenerFactory(ctx, listeners)
	compiler := wazero.NewRuntimeWithConfig(ctx, runtimeConfig(cache))

	// The skeleton goes first, so that a missing import is found at once.
	outline, bonesCode, err := compileToFile(ctx, compiler, dir, bones)
	if err != nil {
		return err
	}
	if err := checkImports(outline, bones, cache); err != nil {
		return err
	}
	_, wholeCode, err := compileToFile(ctx, compiler, dir, module)
	if err != nil {
		return err
	}
	// No file is written by wazero's interpreter, or for a module seen before.
	if skeletonsAreSafe() && bonesCode != "" && wholeCode != "" {
		if err := os.Rename(wholeCode, bonesCode); err != nil {
			return err
		}
		if err := codemap.Extract(bonesCode, dir); err != nil {
			return err
		}
		module = bones
	}
	return os.WriteFile(filepath.Join(dir, moduleFile), module, 0o600)
}

// compileToFile validates and compiles a module, and returns the file that
// wazero added to its cache in dir, if any.
func compileToFile(ctx context.Context, compiler wazero.Runtime, dir string, module []byte) (wazero.CompiledModule, string, error) {
	const nativeFiles = "wazero-*/*"
	before, err := fs.Glob(os.DirFS(dir), nativeFiles)
	if err != nil {
		return nil, "", err
	}
	compiled, err := compiler.CompileModule(ctx, module)
	if err != nil {
		return nil, "", err
	}
	after, err := fs.Glob(os.DirFS(dir), nativeFiles)
	for _, file := range after {
		if !slices.Contains(before, file) {
			return compiled, filepath.Join(dir, file), nil
		}
	}
	return compiled, "", err
}

// checkImports links the skeleton as a load would, which also puts Extism's
// kernel in the cache, and compares its imports with what was on offer.
func checkImports(outline wazero.CompiledModule, bones []byte, cache wazero.CompilationCache) error {
	guest := new(guest)
	offered := map[missingImport]api.FunctionDefinition{}
	err := guest.link(bones, cache, func(function api.FunctionDefinition) experimental.FunctionListener {
		if function.GoFunction() != nil {
			offered[missingImport{function.ModuleName(), function.Name()}] = function
		}
		return guest.listener(function)
	})
	if err != nil {
		return err
	}
	for _, memory := range outline.ImportedMemories() {
		module, name, _ := memory.Import()
		return missingImport{module, name}
	}
	for _, wanted := range outline.ImportedFunctions() {
		module, name, _ := wanted.Import()
		ours, ok := offered[missingImport{module, name}]
		if !ok {
			return missingImport{module, name}
		}
		if !slices.Equal(ours.ParamTypes(), wanted.ParamTypes()) || !slices.Equal(ours.ResultTypes(), wanted.ResultTypes()) {
			return fmt.Errorf("it imports %s.%s with the wrong signature", module, name)
		}
	}
	return nil
}
