package kinds

import (
	"errors"
	"fmt"
	"slices"

	"github.com/skillhost/skillhost/sdk/abi"
)

// MCP is a tool server that the host starts and speaks to over stdio.
type MCP struct {
	Program
	// Cwd is where the server runs; an empty folder if unset.
	Cwd string `toml:"cwd"`
	// ReadTools and SendTools are the only tools that skills can call.
	ReadTools []string `toml:"read_tools"`
	SendTools []string `toml:"send_tools"`
}

// Validate requires the program, and one effect for each tool.
func (s *MCP) Validate() error {
	if len(s.Command) == 0 {
		return errors.New(`command is missing; name the server, as in command = ["my-tools", "serve"]`)
	}
	for _, tool := range s.ReadTools {
		if slices.Contains(s.SendTools, tool) {
			return fmt.Errorf("%q is in both read_tools and send_tools; keep it in send_tools if it changes anything", tool)
		}
	}
	return s.validate()
}

// Effect is what the owner says that a tool does. The server's own hints count for nothing.
func (s *MCP) Effect(tool string) abi.Effect {
	switch {
	case slices.Contains(s.SendTools, tool):
		return abi.Send
	case slices.Contains(s.ReadTools, tool):
		return abi.Read
	default:
		return abi.Never
	}
}
