// Package command is a skill's client for a service of kind "command": a
// program whose arguments the owner fixed.
package command

import "github.com/skillhost/skillhost/sdk"

// OpRun takes the program's standard input and answers with its standard output.
const OpRun = "run"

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
