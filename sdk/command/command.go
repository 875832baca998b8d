// Package command is a skill's client for a service of kind "command": a
// program whose arguments the owner fixed.
package command

import "github.com/skillhost/skillhost/sdk"

// The operations take the program's standard input and answer with its standard output.
const (
	OpRun       = "run"
	OpRunInTurn = "run.turn"
)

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
