package engine

import (
	"context"
	"crypto/rand"
	"encoding/binary"
	"runtime"
	"strings"
	"time"

	"github.com/tetratelabs/wazero"
	"github.com/tetratelabs/wazero/api"
	"github.com/tetratelabs/wazero/experimental"
	"github.com/tetratelabs/wazero/imports/wasi_snapshot_preview1"

	"github.com/skillhost/skillhost/host/worker/wire"
)

// goCollector is the guest's one environment variable. A Go guest has a single
// thread and nothing to preempt it, so its background collector may never get
// to finish, and the heap then grows to many times what is live. This setting
// finishes each collection at once.
const goCollector = "gcstoptheworld=1"

// moduleConfig gives the guest a real clock and randomness, and none of the
// host's files, arguments or environment.
func (g *guest) moduleConfig() wazero.ModuleConfig {
	return wazero.NewModuleConfig().
		WithEnv("GODEBUG", goCollector).
		WithSysWalltime().
		WithSysNanotime().
		WithNanosleep(g.sleep).
		WithOsyield(runtime.Gosched).
		WithRandSource(rand.Reader).
		WithStdout(printer{g.host}).
		WithStderr(printer{g.host})
}

// tell sends a frame that needs no answer. If the host is gone, the guest traps.
func (g *guest) tell(kind wire.Kind, payload []byte) {
	if err := g.host.Send(kind, payload); err != nil {
		panic(err)
	}
}

// sleep tells the host first, so that it can tell a sleeper from a loop.
func (g *guest) sleep(nanoseconds int64) {
	g.tell(wire.Sleep, binary.AppendVarint(nil, nanoseconds))
	time.Sleep(time.Duration(nanoseconds))
}

// printer is the guest's stdout and stderr.
type printer struct{ host *wire.Conn }

func (p printer) Write(text []byte) (int, error) {
	// The host stops the guest long before a frame is full.
	text = text[:min(len(text), wire.MaxPayload)]
	return len(text), p.host.Send(wire.Print, text)
}

// listener watches the WASI functions that lead out. It only reports: they fail
// or find nothing because the guest was given nothing of the host's.
func (g *guest) listener(function api.FunctionDefinition) experimental.FunctionListener {
	if function.GoFunction() == nil || function.ModuleName() != wasi_snapshot_preview1.ModuleName {
		return nil
	}
	switch family, _, _ := strings.Cut(function.Name(), "_"); {
	case family == "path":
		return before(func() { g.tell(wire.Attempt, []byte(wire.File)) })
	case family == "sock":
		return before(func() { g.tell(wire.Attempt, []byte(wire.Socket)) })
	case family == "environ":
		// Language runtimes read the environment once, as they start.
		started := false
		return before(func() {
			if started {
				g.tell(wire.Attempt, []byte(wire.Environment))
			}
			started = true
		})
	case function.Name() == "proc_exit":
		return before(func() { g.exited = true })
	default:
		return nil
	}
}

func before(notice func()) experimental.FunctionListenerFunc {
	return func(context.Context, api.Module, api.FunctionDefinition, []uint64, experimental.StackIterator) {
		notice()
	}
}
