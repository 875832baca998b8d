package main

import (
	"cmp"
	"encoding/json"
	"maps"
	"slices"

	"github.com/skillhost/skillhost/plugins/slack-draft/evidence"
	"github.com/skillhost/skillhost/sdk"
	"github.com/skillhost/skillhost/sdk/mcp"
)

const (
	anchorTool    = "anchor_get_context"
	anchorResults = 8
)

// toolUse says how to put a question to one tool.
type toolUse struct {
	Service   string                     `json:"service" arg:"required"`
	Tool      string                     `json:"tool" arg:"required"`
	Argument  string                     `json:"query_argument" help:"The argument that takes the question; query if unset"`
	Arguments map[string]json.RawMessage `json:"arguments" help:"Fixed values of its other arguments"`
}

func (r *research) askAnchor() {
	for _, id := range r.repos {
		service := r.config.Repositories[id].Anchor
		if service == "" || r.question == "" {
			continue
		}
		result, err := mcp.Call(r.call, service, anchorTool, struct {
			Task       string `json:"task"`
			MaxResults int    `json:"maxResults"`
		}{r.question, anchorResults})
		r.failed("Anchor for "+id, err)
		r.add(evidence.Item{ID: id, ProviderID: "anchor", SourceType: evidence.Anchor, RepoID: id, Title: "Pull request history of " + id, Text: result.Text})
	}
}

// askTools puts the question to every tool server but Anchor's.
func (r *research) askTools() {
	if r.question == "" {
		return
	}
	for _, use := range r.config.Tools {
		r.askTool(use)
	}
	services, err := r.call.Services("mcp")
	r.failed("The list of tool servers", err)
	for _, service := range services {
		described := slices.ContainsFunc(r.config.Tools, func(use toolUse) bool { return use.Service == service })
		if !described && len(r.config.repos(func(_ string, repo repository) bool { return repo.Anchor == service })) == 0 {
			r.askServer(service)
		}
	}
}

func (r *research) askServer(service string) {
	tools, err := mcp.Tools(r.call, service)
	r.failed("The tool server "+service, err)
	asked := err != nil
	for _, tool := range tools {
		if argument := queryArgument(tool.Input); tool.Effect == sdk.Read && argument != "" {
			r.askTool(toolUse{Service: service, Tool: tool.Name, Argument: argument})
			asked = true
		}
	}
	if !asked {
		r.assume("The tool server %s was not asked: none of its read_tools takes just a query. Describe one under tools in slack-draft's config.", service)
	}
}

// queryArgument finds the argument that takes free text, if no other is required.
// It goes by name, so that nobody's message is ever taken for a path or an address.
func queryArgument(input json.RawMessage) string {
	var schema struct {
		Properties map[string]json.RawMessage `json:"properties"`
		Required   []string                   `json:"required"`
	}
	if json.Unmarshal(input, &schema) != nil {
		return ""
	}
	for _, name := range []string{"query", "q", "question", "search", "task"} {
		if _, has := schema.Properties[name]; has && (len(schema.Required) == 0 || slices.Equal(schema.Required, []string{name})) {
			return name
		}
	}
	return ""
}

func (r *research) askTool(use toolUse) {
	arguments := map[string]json.RawMessage{}
	maps.Copy(arguments, use.Arguments)
	arguments[cmp.Or(use.Argument, "query")], _ = json.Marshal(r.question) // a string always encodes
	result, err := mcp.Call(r.call, use.Service, use.Tool, arguments)
	r.failed("The tool "+use.Tool+" of "+use.Service, err)
	r.add(evidence.Item{ID: use.Tool, ProviderID: use.Service, SourceType: evidence.Tool, Title: use.Tool, Text: cmp.Or(result.Text, string(result.Structured))})
}
