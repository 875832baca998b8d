package kinds

// MCP is a tool server that the host starts and speaks to over stdio.
type MCP struct {
	Command
}
