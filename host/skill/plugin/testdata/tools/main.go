//go:build wasip1

// Tools is an Extism plugin with MCP tools that knows nothing of skillhost. The
// tag v2 gives it hyper-mcp's second interface.
package main

import "encoding/json"

type object = map[string]any

type toolCall struct {
	Name      string `json:"name"`
	Arguments object `json:"arguments"`
}

func list() int32 {
	add := object{"name": "add", "description": "Add two numbers\nBoth are whole.", "inputSchema": object{
		"$schema": "http://json-schema.org/draft-04/schema#", "required": []string{"a", "b"},
		"properties": object{"a": object{"type": "integer"}, "b": object{"type": "integer"}},
	}}
	if setting("bare") == "true" {
		return output(add)
	}
	return output(object{"tools": []object{
		add,
		{"name": "say/it", "inputSchema": object{"type": "object", "required": []string{"text"}, "properties": object{"text": object{"type": "string"}}}},
		{"name": "say_it", "inputSchema": object{"$ref": "#/nowhere"}},
		{"name": "picture"},
	}})
}

func answer(call toolCall) int32 {
	text := func(s string) []object { return []object{{"type": "text", "text": s}} }
	switch call.Name {
	case "add":
		return output(object{"content": text("done"), "structuredContent": object{"sum": call.Arguments["a"].(float64) + call.Arguments["b"].(float64)}})
	case "say/it":
		return output(object{"content": text(setting("greeting") + call.Arguments["text"].(string))})
	case "picture":
		return output(object{"content": []object{{"type": "image", "data": "AAAA", "mimeType": "image/png"}}})
	default:
		return output(object{"content": text("cannot do " + call.Name), "isError": true})
	}
}

func input(into any) {
	data := make([]byte, inputLength())
	for i := range data {
		data[i] = byte(inputLoad(uint64(i)))
	}
	if err := json.Unmarshal(data, into); err != nil {
		panic(err)
	}
}

func output(value object) int32 {
	data, _ := json.Marshal(value)
	outputSet(put(data), uint64(len(data)))
	return 0
}

func setting(key string) string {
	at := configGet(put([]byte(key)))
	data := make([]byte, length(at))
	for i := range data {
		data[i] = byte(load(at + uint64(i)))
	}
	return string(data)
}

func put(data []byte) uint64 {
	at := alloc(uint64(len(data)))
	for i, b := range data {
		store(at+uint64(i), uint32(b))
	}
	return at
}

//go:wasmimport extism:host/env input_length
func inputLength() uint64

//go:wasmimport extism:host/env input_load_u8
func inputLoad(uint64) uint32

//go:wasmimport extism:host/env alloc
func alloc(uint64) uint64

//go:wasmimport extism:host/env length
func length(uint64) uint64

//go:wasmimport extism:host/env load_u8
func load(uint64) uint32

//go:wasmimport extism:host/env store_u8
func store(uint64, uint32)

//go:wasmimport extism:host/env output_set
func outputSet(uint64, uint64)

//go:wasmimport extism:host/env config_get
func configGet(uint64) uint64

func main() {}
