package engine

import (
	"context"
	"errors"

	extism "github.com/extism/go-sdk"
	"github.com/tetratelabs/wazero/api"

	"github.com/skillhost/skillhost/host/worker/wire"
)

// imports are the functions of the "skillhost" module. They trap by
// panicking, which is how wazero's host functions report an error.
func (g *guest) imports() []extism.HostFunction {
	size := []api.ValueType{api.ValueTypeI32}
	span := []api.ValueType{api.ValueTypeI32, api.ValueTypeI32}
	return []extism.HostFunction{
		hostFunction("input", nil, size, g.importInput),
		hostFunction("request", span, size, g.importRequest),
		hostFunction("read", span, nil, g.importRead),
		hostFunction("output", span, nil, g.importOutput),
	}
}

func hostFunction(name string, params, results []api.ValueType, run func(stack []uint64)) extism.HostFunction {
	callback := func(_ context.Context, _ *extism.CurrentPlugin, stack []uint64) { run(stack) }
	function := extism.NewHostFunctionWithStack(name, callback, params, results)
	function.SetNamespace("skillhost")
	return function
}

func (g *guest) importInput(stack []uint64) {
	g.pending = g.input
	stack[0] = uint64(len(g.pending))
}

func (g *guest) importRequest(stack []uint64) {
	if err := g.host.Send(wire.Request, g.span(stack)); err != nil {
		panic(err)
	}
	reply, err := g.host.Expect(wire.Reply)
	if err != nil {
		panic(err)
	}
	g.pending = reply
	stack[0] = uint64(len(reply))
}

func (g *guest) importRead(stack []uint64) {
	into := g.span(stack)
	if len(into) != len(g.pending) {
		panic(errors.New("skillhost.read needs the size that input or request returned"))
	}
	copy(into, g.pending)
	g.pending = nil
}

func (g *guest) importOutput(stack []uint64) {
	g.output = append(g.output[:0], g.span(stack)...)
}

// span is the guest memory that an import's address and size arguments name.
func (g *guest) span(stack []uint64) []byte {
	start, size := uint64(api.DecodeU32(stack[0])), uint64(api.DecodeU32(stack[1]))
	if size > wire.MaxPayload {
		panic(wire.ErrTooLarge)
	}
	memory := g.memory.guest.bytes
	if start+size > uint64(len(memory)) {
		panic(errors.New("an import was given an address outside the guest's memory"))
	}
	return memory[start : start+size]
}
