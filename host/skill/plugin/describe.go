// Package plugin makes an existing Extism plugin look like a skill. It writes
// the manifest that the plugin lacks, and translates calls and results. It
// knows plain exports and the tool interfaces of hyper-mcp and mcp.run.
package plugin

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/google/jsonschema-go/jsonschema"

	"github.com/skillhost/skillhost/host/worker/skeleton"
	"github.com/skillhost/skillhost/policy"
	"github.com/skillhost/skillhost/sdk/abi"
)

// Version is the format of a stored Plugin.
const Version = 1

// Interface is how a plugin's commands are called.
type Interface string

// The interfaces.
const (
	Exports Interface = "exports"  // each export is a command
	ToolsV1 Interface = "tools-v1" // describe and call: hyper-mcp v1 and mcp.run
	ToolsV2 Interface = "tools-v2" // list_tools and call_tool
)

// AnyHTTP is what a plugin with built-in HTTP wants, since it cannot name a service.
const AnyHTTP = "http:*"

const (
	settingsSchema = `{"type":"object","additionalProperties":{"type":["string","number","boolean"]}}`
	exportSchema   = `{"type":"object","properties":{"input":{"type":"string","description":"the plugin's input"}},"additionalProperties":false}`
	v2Context      = `"context":{"id":"1","_meta":{}}`
)

// Plugin is all that the host knows of one module.
type Plugin struct {
	Version   int          `json:"version"`
	Interface Interface    `json:"interface"`
	Manifest  abi.Manifest `json:"manifest"`
	// Targets maps each command to the name of its export or tool.
	Targets map[string]string `json:"targets"`
}

// Run calls one export of the module.
type Run func(export string, input []byte) ([]byte, error)

// Describe finds a module's commands. It runs the module once if that has tools.
func Describe(module []byte, run Run) (*Plugin, error) {
	outline, err := skeleton.Describe(module)
	if err != nil {
		return nil, err
	}
	p := &Plugin{Version: Version, Targets: map[string]string{}, Manifest: abi.Manifest{
		ABI: abi.Version, Name: "plugin", Summary: "An Extism plugin", Config: json.RawMessage(settingsSchema),
	}}
	if slices.ContainsFunc(outline.Imports, func(name string) bool { return strings.HasSuffix(name, "http_request") }) {
		p.Manifest.Services = []abi.Want{{Service: AnyHTTP, Level: abi.Send, Reason: "it can make web requests, and does not say where to"}}
	}
	switch has := func(name string) bool { return slices.Contains(outline.Entries, name) }; {
	case has(abi.Export):
		return nil, abi.Errorf(abi.Usage, "%v", policy.ErrNoManifest).WithHint(`build a Go skill with "go run .", which adds it`)
	case has("describe") && has("call"):
		p.Interface, err = ToolsV1, p.addTools(run("describe", nil))
	case has("list_tools") && has("call_tool"):
		p.Interface, err = ToolsV2, p.addTools(run("list_tools", []byte("{"+v2Context+"}")))
	default:
		p.Interface, err = Exports, p.addExports(outline.Entries)
	}
	if err != nil {
		return nil, err
	}
	if encoded, _ := json.Marshal(p.Manifest); len(encoded) > policy.MaxManifestBytes {
		return nil, fmt.Errorf("its list of tools is over the limit of %d MiB", policy.MaxManifestBytes>>20)
	}
	return p, nil
}

func (p *Plugin) addExports(entries []string) error {
	names := slices.DeleteFunc(slices.Clone(entries), func(name string) bool {
		// Toolchains export these for their own use.
		return strings.HasPrefix(name, "_") || strings.HasPrefix(name, "hs_") || strings.HasPrefix(name, "asyncify_") ||
			slices.Contains([]string{"resume", "getsp", "go_scheduler", "wizer.initialize", "stackSave"}, name)
	})
	if len(names) == 0 && slices.Contains(entries, "_start") {
		names = []string{"_start"}
	}
	if len(names) == 0 {
		return errors.New("it is neither a skill nor an Extism plugin: it has no manifest, and exports nothing to call")
	}
	for _, name := range names {
		if err := p.add(name, abi.Command{
			Summary: "Call this export", Input: json.RawMessage(exportSchema),
			Params: []abi.Param{{Name: "input", Positional: true, Rest: true, Stdin: true}},
		}); err != nil {
			return err
		}
	}
	return nil
}

type tool struct {
	Name        string          `json:"name"`
	Description string          `json:"description"`
	InputSchema json.RawMessage `json:"inputSchema"`
	Annotations struct {
		Destructive bool `json:"destructiveHint"`
	} `json:"annotations"`
}

func (p *Plugin) addTools(output []byte, err error) error {
	var list struct {
		Tools []tool `json:"tools"`
		tool         // some mcp.run servlets describe one bare tool
	}
	if err == nil {
		err = json.Unmarshal(output, &list)
	}
	if err != nil {
		return fmt.Errorf("it did not list its tools: %w", err)
	}
	if list.Name != "" && list.Tools == nil {
		list.Tools = []tool{list.tool}
	}
	p.Manifest.Summary = "An Extism plugin with MCP tools"
	for _, t := range list.Tools {
		summary, description, _ := strings.Cut(strings.TrimSpace(t.Description), "\n")
		cmd := abi.Command{Summary: summary, Description: strings.TrimSpace(description), Destructive: t.Annotations.Destructive}
		cmd.Input, cmd.Params = arguments(t.InputSchema)
		if err := p.add(t.Name, cmd); err != nil {
			return err
		}
	}
	return nil
}

// add gives the command the nearest free name that a command line and a model can both use.
func (p *Plugin) add(target string, cmd abi.Command) error {
	if len(p.Manifest.Commands) == policy.MaxCommands {
		return fmt.Errorf("it has more than %d commands", policy.MaxCommands)
	}
	stem := strings.TrimLeft(strings.Map(func(r rune) rune {
		if policy.ValidName("a"+strings.ToLower(string(r))) && r < 0x80 {
			return r
		}
		return '_'
	}, target), "-")
	stem = cmp.Or(stem[:min(len(stem), 58)], "tool")
	taken := func(other abi.Command) bool { return policy.FoldName(other.Name) == policy.FoldName(cmd.Name) }
	cmd.Name, cmd.Effect = stem, abi.Read
	for n := 2; slices.ContainsFunc(p.Manifest.Commands, taken); n++ {
		cmd.Name = fmt.Sprintf("%s_%d", stem, n)
	}
	p.Manifest.Commands, p.Targets[cmd.Name] = append(p.Manifest.Commands, cmd), target
	return nil
}

// arguments makes a flag of each property. With a schema that the host cannot
// use, the tool takes any object, and checks it itself.
func arguments(given json.RawMessage) (json.RawMessage, []abi.Param) {
	anyObject := json.RawMessage(`{"type":"object"}`)
	var schema jsonschema.Schema
	if json.Unmarshal(given, &schema) != nil {
		return anyObject, nil
	}
	// Tools often leave the type out, or name a draft that the validator does not know.
	if schema.Type, schema.Types = "object", nil; !strings.Contains(schema.Schema, "draft-07") {
		schema.Schema = ""
	}
	encoded, err := json.Marshal(&schema)
	if _, unusable := schema.Resolve(nil); err != nil || unusable != nil {
		return anyObject, nil
	}
	var params []abi.Param
	for _, name := range slices.Sorted(maps.Keys(schema.Properties)) {
		params = append(params, abi.Param{Name: name, Positional: slices.Equal(schema.Required, []string{name})})
	}
	return encoded, params
}

// ManifestFor returns the manifest under a grant. A plugin does not say which
// of its commands send, so all may once the owner lets it send, and else none.
func (p *Plugin) ManifestFor(grant *policy.Skill) *abi.Manifest {
	m := p.Manifest
	if len(m.Services) > 0 && grant.Send != policy.ModeNever && slices.Contains(slices.Collect(maps.Values(grant.Grants)), policy.Level(abi.Send)) {
		m.Commands = slices.Clone(m.Commands)
		for i := range m.Commands {
			m.Commands[i].Effect = abi.Send
		}
	}
	return &m
}
