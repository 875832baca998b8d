package plugin

import (
	"bytes"
	"cmp"
	"encoding/json"
	"fmt"
	"strings"
	"unicode/utf8"

	"github.com/skillhost/skillhost/sdk/abi"
)

// Settings turns [skills.NAME.config] into Extism's config, whose values are all text.
func Settings(config json.RawMessage) map[string]string {
	var values map[string]json.RawMessage
	_ = json.Unmarshal(config, &values) // the host encoded it
	settings := map[string]string{}
	for key, value := range values {
		text := string(value)
		_ = json.Unmarshal(value, &text) // a number or boolean stays as it is written
		settings[key] = text
	}
	return settings
}

// Call runs a command with checked arguments, and returns its result as JSON.
// forPeople asks for the plugin's own text, as a JSON string.
func (p *Plugin) Call(run Run, command string, args json.RawMessage, forPeople bool) ([]byte, error) {
	if p.Interface == Exports {
		var given struct {
			Input string `json:"input"`
		}
		if err := json.Unmarshal(args, &given); err != nil {
			return nil, err
		}
		output, err := run(p.Targets[command], []byte(given.Input))
		if len(output) == 0 && err != nil {
			return nil, err
		}
		return asJSON(output, forPeople), err
	}
	name, _ := json.Marshal(p.Targets[command]) // a string always encodes
	export, format := "call", `{"params":{"name":%s,"arguments":%s}}`
	if p.Interface == ToolsV2 {
		export, format = "call_tool", `{"request":{"name":%s,"arguments":%s},`+v2Context+`}`
	}
	output, err := run(export, fmt.Appendf(nil, format, name, args))
	if err != nil {
		return nil, err
	}
	return toolResult(output, forPeople)
}

func toolResult(output []byte, forPeople bool) ([]byte, error) {
	var result struct {
		Content []struct {
			Type string `json:"type"`
			Text string `json:"text"`
		} `json:"content"`
		Structured json.RawMessage `json:"structuredContent"`
		IsError    bool            `json:"isError"`
	}
	if err := json.Unmarshal(output, &result); err != nil {
		return nil, fmt.Errorf("the plugin's result is not that of a tool: %w; tell its author", err)
	}
	var texts []string
	for _, part := range result.Content {
		if part.Type == "text" {
			texts = append(texts, part.Text)
		}
	}
	text := strings.Join(texts, "\n")
	switch {
	case result.IsError:
		return nil, abi.Errorf(abi.Failed, "%s", cmp.Or(text, "the tool failed, and gave no reason"))
	case len(texts) < len(result.Content):
		return output, nil // it holds an image or a resource, so all of it is passed on
	case len(result.Structured) > 0 && string(result.Structured) != "null" && (!forPeople || text == ""):
		return result.Structured, nil
	default:
		return asJSON([]byte(text), forPeople), nil
	}
}

// asJSON passes a JSON object or array on as it is, and wraps anything else.
func asJSON(output []byte, forPeople bool) []byte {
	var encoded []byte
	switch trimmed := bytes.TrimSpace(output); {
	case !utf8.Valid(output):
		encoded, _ = json.Marshal(map[string][]byte{"base64": output})
	case !forPeople && json.Valid(trimmed) && (trimmed[0] == '{' || trimmed[0] == '['):
		encoded = trimmed
	default:
		encoded, _ = json.Marshal(string(output))
	}
	return encoded
}
