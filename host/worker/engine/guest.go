package engine

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"runtime"
	"runtime/debug"

	extism "github.com/extism/go-sdk"
	"github.com/tetratelabs/wazero"
	"github.com/tetratelabs/wazero/experimental"

	"github.com/skillhost/skillhost/host/worker/codemap"
	"github.com/skillhost/skillhost/host/worker/confine"
	"github.com/skillhost/skillhost/host/worker/wire"
)

const (
	// overheadBytes is what a worker may use beyond the guest's memory limit:
	// native code, the native stack, tables and payloads in transit.
	overheadBytes = 512 << 20

	maxVarBytes = 1 << 20
)

var errRefused = errors.New("memory was refused")

// guest is one module and its one instance.
type guest struct {
	host     *wire.Conn
	compiled *extism.CompiledPlugin
	instance *extism.Plugin
	memory   *memoryBudget
	exited   bool // the guest called proc_exit

	// These last for one call.
	input, output []byte
	pending       []byte // what the read import will copy
}

// load maps the module's native code and then raises the second wall. None of
// the module's code runs until the first call.
func (g *guest) load(job wire.Job) wire.Result {
	runtime.GOMAXPROCS(2)               // one for the guest, one for the collector
	gcPercent := debug.SetGCPercent(-1) // one collection after the load is cheaper
	if err := confine.LimitMemory(overheadBytes + g.memory.onHeap()); err != nil {
		return failure(wire.Unconfined, err)
	}
	if err := confine.ToLoad(job.Dir); err != nil {
		return failure(wire.Unconfined, err)
	}
	module, err := os.ReadFile(filepath.Join(job.Dir, moduleFile))
	if err != nil {
		return failure(wire.Failed, err)
	}
	cache, err := wazero.NewCompilationCacheWithDir(job.Dir)
	if err != nil {
		return failure(wire.Failed, err)
	}
	if err := g.link(module, cache, g.listener); err != nil {
		return failure(wire.Failed, err)
	}
	if err := codemap.Attach(cache, job.Dir); err != nil {
		return failure(wire.Failed, err)
	}
	routeHTTP(g.host)
	debug.FreeOSMemory()
	debug.SetGCPercent(gcPercent)
	debug.SetMemoryLimit(overheadBytes/4 + g.memory.onHeap()) // so that garbage never fills the hard limit
	if err := confine.ToRun(); err != nil {
		return failure(wire.Unconfined, err)
	}
	return wire.Result{}
}

func (g *guest) serve() error {
	for {
		call, input, err := g.host.ReceiveMessage[wire.Call](wire.Invoke)
		if err != nil {
			return err
		}
		result, output := g.call(call, input)
		g.input, g.output, g.pending = nil, nil, nil
		if len(output) > wire.MaxPayload {
			result, output = failure(wire.Oversized, wire.ErrTooLarge), nil
		}
		if err := g.host.SendMessage(wire.Done, result, output); err != nil || result.Spent {
			return err
		}
	}
}

func (g *guest) call(call wire.Call, input []byte) (wire.Result, []byte) {
	if g.instance == nil {
		if err := g.instantiate(); err != nil {
			return g.trapped(err), nil
		}
	}
	if !g.instance.FunctionExists(call.Export) {
		return wire.Result{Failure: wire.MissingExport}, nil
	}
	g.instance.Config = call.Config
	if !call.Plain {
		g.input, input = input, nil
	}
	status, output, err := g.instance.Call(call.Export, input)
	if !call.Plain {
		output = g.output
	}
	result := wire.Result{Status: status, Spent: g.exited}
	switch {
	// Even after success: Extism's kernel goes on with a null address when it
	// is refused memory, so the input or the output may be wrong.
	case g.memory.refused:
		return g.trapped(errRefused), nil
	// Extism returns a trap and a plugin's own error message alike.
	case err != nil && err.Error() != g.instance.GetError():
		return g.trapped(err), nil
	case err != nil:
		result.Failure, result.Detail = wire.Failed, err.Error()
	case status != 0:
		result.Failure = wire.Failed
	}
	return result, output
}

func (g *guest) instantiate() (err error) {
	defer func() {
		// wazero panics when a module's initial memory is refused.
		if g.memory.refused && recover() != nil {
			err = errRefused
		}
	}()
	ctx := experimental.WithMemoryAllocator(context.Background(), g.memory)
	g.instance, err = g.compiled.Instance(ctx, extism.PluginInstanceConfig{ModuleConfig: g.moduleConfig()})
	return err
}

func (g *guest) trapped(err error) wire.Result {
	switch {
	case errors.Is(err, wire.ErrTooLarge):
		return failure(wire.Oversized, err)
	case g.memory.refused:
		return failure(wire.Exhausted, err)
	default:
		return failure(wire.Trapped, err)
	}
}
