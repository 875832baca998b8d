// Package command is a skill's client for a service of kind "command": a
// program whose arguments the owner fixed.
package command

import (
	"errors"

	"github.com/skillhost/skillhost/sdk"
	"github.com/skillhost/skillhost/sdk/abi"
)

// The operations take the program's standard input and answer with its standard output.
const (
	OpRun       = "run"
	OpRunInTurn = "run.turn"
	// OpRunIfPrompt is OpRunInTurn, but after a long wait it runs nothing and fails with
	// the data [Waited]. The call keeps the turn for its next run.
	OpRunIfPrompt = "run.prompt"
)

// Waited is the Data of the error that ends a long wait of [OpRunIfPrompt].
const Waited = `{"waited":true}`

// ErrUnwanted says that [RunInTurnIf] ran nothing.
var ErrUnwanted = errors.New("the run is no longer wanted")

// Turns is how many of a skill's [RunInTurn] runs of one program go on at once.
const Turns = 2

// The most bytes that go to a program and that come back.
const (
	MaxInput  = 4 << 20
	MaxOutput = 4 << 20
)

// Run runs the program once. It is a draft. Input is JSON, or text without an
// @ sign; an agent preset takes only a JSON object.
func Run(c *sdk.Call, service string, input []byte) ([]byte, error) {
	return c.RequestRaw(service, OpRun, input)
}

// RunInTurn is [Run], but first waits for a turn. A handler with more lanes than
// [Turns] can so prepare the next input while the program works, without
// overloading it. The wait counts against the call's time, not the program's.
func RunInTurn(c *sdk.Call, service string, input []byte) ([]byte, error) {
	return c.RequestRaw(service, OpRunInTurn, input)
}

// RunInTurnIf is [RunInTurn] for a run that may lose its purpose while it waits.
// If its turn took over a second to come, it goes on only if stillWanted says so.
func RunInTurnIf(c *sdk.Call, service string, input []byte, stillWanted func() bool) ([]byte, error) {
	for {
		output, err := c.RequestRaw(service, OpRunIfPrompt, input)
		if err == nil || string(abi.AsError(err).Data) != Waited {
			return output, err
		}
		if !stillWanted() {
			return nil, ErrUnwanted
		}
	}
}
