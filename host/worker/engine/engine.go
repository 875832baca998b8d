// Package engine is what runs inside a worker process: Extism on wazero. A
// process has one job. It either compiles a module into a folder and exits, or
// loads such a folder and serves calls until the host hangs up.
package engine

import (
	"context"
	"errors"
	"io"

	extism "github.com/extism/go-sdk"
	"github.com/tetratelabs/wazero"
	"github.com/tetratelabs/wazero/experimental"

	"github.com/skillhost/skillhost/host/worker/wire"
)

// moduleFile is what wazero is given at load, beside its native code.
const moduleFile = "module.wasm"

// ErrUpgraded reports that the program on disk is no longer the one that runs the host.
var ErrUpgraded = errors.New(`skillhost was upgraded or moved while it ran; restart it, the daemon with "host stop" and "host start"`)

// Run does the job that the host sends first.
func Run(host *wire.Conn) error {
	job, module, err := host.ReceiveMessage[wire.Job](wire.Start)
	if err != nil {
		return err
	}
	if job.Build != Build() {
		return ErrUpgraded
	}
	if job.Compile {
		return host.SendMessage(wire.Done, compile(job, module), nil)
	}
	guest := &guest{host: host, memory: newMemoryBudget(uint64(job.MemoryBytes))}
	loaded := guest.load(job)
	if err := host.SendMessage(wire.Done, loaded, nil); err != nil || loaded.Failure != "" {
		return err
	}
	if err := guest.serve(); !errors.Is(err, io.EOF) {
		return err
	}
	return nil
}

// runtimeConfig leaves wazero's cancellation off: it slows guests several
// times over, and the host kills the process instead.
func runtimeConfig(cache wazero.CompilationCache) wazero.RuntimeConfig {
	return wazero.NewRuntimeConfig().WithDebugInfoEnabled(false).WithCompilationCache(cache)
}

// link compiles a module, or finds it in the cache, along with everything that
// it may import. The listeners are offered each function of each module.
func (g *guest) link(module []byte, cache wazero.CompilationCache, listeners experimental.FunctionListenerFactoryFunc) error {
	manifest := extism.Manifest{
		Wasm: []extism.Wasm{extism.WasmData{Data: module}},
		// Not a grant: every request goes to the host, which decides.
		AllowedHosts: []string{"*"},
		Memory:       &extism.ManifestMemory{MaxHttpResponseBytes: wire.MaxPayload, MaxVarBytes: maxVarBytes},
	}
	config := extism.PluginConfig{
		RuntimeConfig:             runtimeConfig(cache),
		EnableWasi:                true,
		EnableHttpResponseHeaders: true,
	}
	ctx := experimental.WithFunctionListenerFactory(context.Background(), listeners)
	var err error
	g.compiled, err = extism.NewCompiledPlugin(ctx, manifest, config, g.imports())
	return err
}

func failure(kind wire.Failure, err error) wire.Result {
	return wire.Result{Failure: kind, Detail: err.Error(), Spent: true}
}
