// Package mcp is a skill's client for a service of kind "mcp": a tool server
// that the host starts when a call first needs it, and ends with the call.
package mcp

import (
	"encoding/json"

	"github.com/skillhost/skillhost/sdk"
	"github.com/skillhost/skillhost/sdk/abi"
)

// The operations, each with its request and reply.
const (
	OpTools = "tools/list" // nothing → []Tool
	OpCall  = "tools/call" // Request → Result
)

// Tool is one of the server's tools.
type Tool struct {
	Name        string `json:"name"`
	Description string `json:"description,omitempty"`
	// Effect is read or send as the owner listed the tool, and otherwise never.
	Effect abi.Effect `json:"effect"`
	// Input is the JSON Schema of the arguments.
	Input json.RawMessage `json:"input"`
}

// Request calls a tool. Arguments is a JSON object.
type Request struct {
	Tool      string          `json:"tool"`
	Arguments json.RawMessage `json:"arguments,omitempty"`
}

// Result is a tool's answer. A tool that reports an error gives an error instead.
type Result struct {
	// Text joins the text parts, and names each part of another type.
	Text       string          `json:"text"`
	Structured json.RawMessage `json:"structured,omitempty"`
}

// Tools lists the tools that the owner allowed.
func Tools(c *sdk.Call, service string) ([]Tool, error) {
	var tools []Tool
	err := c.Request(service, OpTools, nil, &tools)
	return tools, err
}

// Call runs a tool with arguments that encode as a JSON object. A tool in
// send_tools is a send, and goes through the gate.
func Call(c *sdk.Call, service, tool string, arguments any) (Result, error) {
	var result Result
	encoded, err := json.Marshal(arguments)
	if err == nil {
		err = c.Request(service, OpCall, Request{Tool: tool, Arguments: encoded}, &result)
	}
	return result, err
}
