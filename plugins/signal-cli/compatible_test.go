package main

import (
	"encoding/json"
	"maps"
	"slices"
	"strings"
	"testing"

	"github.com/skillhost/skillhost/sdk"
)

// knownTool is a tool of signal-mcp, which users' prompts and scripts rely on.
type knownTool struct {
	Name, Class string
	Hidden      bool
	Args        map[string]struct {
		shape
		Required bool
	}
	Result struct {
		Fields  []string
		Type    string
		ArrayOf string `json:"array_of"`
	}
	RPC []struct {
		Method string
		Params map[string]string
	}
}

// shape is the part of a JSON Schema that is compared.
type shape struct {
	Type, Default json.RawMessage
	Enum          []string
	Items         *shape
	Properties    map[string]*shape
}

type knownTools struct {
	Types map[string][]string
	Tools []knownTool
}

func decode[T any](t *testing.T, encoded []byte) (value T) {
	if err := json.Unmarshal(encoded, &value); err != nil {
		t.Fatal(err)
	}
	return value
}

func TestToolsMatchTheReference(t *testing.T) {
	known := decode[knownTools](t, reference(t, "tools.json"))
	commands := manifest(t).Commands
	for _, tool := range known.Tools {
		i := slices.IndexFunc(commands, func(c sdk.Spec) bool { return c.Name == tool.Name })
		if equal(t, tool.Name+" exists", i >= 0, !tool.Hidden); i < 0 {
			continue
		}
		command := commands[i]
		equal(t, tool.Name+" is read-only", command.Effect == sdk.Read && !command.Writes, tool.Class == "readOnly")
		equal(t, tool.Name+" is destructive", command.Destructive, tool.Class == "destructive")
		tool.checkArguments(t, command.Input)
		tool.checkCalls(t)

		output := decode[*shape](t, command.Output)
		if tool.Result.ArrayOf != "" {
			output = output.Items
		}
		known.checkFields(t, tool.Name, output, slices.Concat(tool.Result.Fields, known.Types[tool.Result.Type+tool.Result.ArrayOf]))
	}
}

func (tool knownTool) checkArguments(t *testing.T, schema []byte) {
	input := decode[struct {
		shape
		Required []string
	}](t, schema)
	equal(t, tool.Name+" arguments", quote(slices.Sorted(maps.Keys(input.Properties))), quote(slices.Sorted(maps.Keys(tool.Args))))
	for name, want := range tool.Args {
		equal(t, tool.Name+" "+name, quote(input.Properties[name]), quote(want.shape))
		equal(t, tool.Name+" requires "+name, slices.Contains(input.Required, name), want.Required)
	}
}

// checkCalls compares the calls that TestEveryTool sees on the wire.
func (tool knownTool) checkCalls(t *testing.T) {
	for _, u := range uses {
		method, params := u.wire(t)
		if u.tool() != tool.Name || method == "" {
			continue
		}
		// Attachments are fetched when asked for, and a note to self goes by no number.
		allowed := map[string][]string{"getAttachment": {"id"}}
		for _, rpc := range tool.RPC {
			allowed[rpc.Method] = append(slices.Collect(maps.Keys(rpc.Params)), "noteToSelf")
		}
		equal(t, tool.Name+" calls "+method, allowed[method] != nil, true)
		for key := range params {
			equal(t, tool.Name+" passes "+key, slices.Contains(allowed[method], key), true)
		}
	}
}

// checkFields takes fields as "name", "name?" or "name:Type[]".
func (known knownTools) checkFields(t *testing.T, where string, object *shape, fields []string) {
	for _, field := range fields {
		name, itemType, _ := strings.Cut(strings.TrimRight(field, "?[]"), ":")
		property := object.Properties[name]
		if equal(t, where+" returns "+name, property != nil, true); property != nil && itemType != "" {
			known.checkFields(t, where+" "+name, property.Items, known.Types[itemType])
		}
	}
}
