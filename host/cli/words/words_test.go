package words_test

import (
	"encoding/json"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/google/jsonschema-go/jsonschema"

	"github.com/skillhost/skillhost/host/cli/words"
	"github.com/skillhost/skillhost/host/skill"
	"github.com/skillhost/skillhost/sdk/abi"
)

// Any line gives an error or a JSON object, and what follows "--" is only ever text.
func FuzzLine(f *testing.F) {
	command := &abi.Command{
		Name: "send",
		Input: json.RawMessage(`{"type":"object","properties":{"to":{"type":"string"},"text":{"type":"string"},"limit":{"type":"integer"},
			"share":{"type":"number"},"quiet":{"type":"boolean"},"files":{"type":"array","items":{"type":"string"}},"extra":{"type":"object"}}}`),
		Params: []abi.Param{
			{Name: "to", Positional: true}, {Name: "text", Positional: true, Rest: true, Stdin: true},
			{Name: "limit"}, {Name: "share"}, {Name: "quiet"}, {Name: "files"}, {Name: "extra"},
		},
	}
	schema := &skill.Schema{Schema: new(jsonschema.Schema)}
	if err := json.Unmarshal(command.Input, schema.Schema); err != nil {
		f.Fatal(err)
	}
	parse := func(line []string) (words.HostFlags, json.RawMessage, error) {
		flags, rest, err := words.SplitHostFlags(line)
		if err != nil {
			return flags, nil, err
		}
		arguments, err := words.Parse(command, schema, rest, flags.Args, strings.NewReader("piped"), true)
		return flags, arguments, err
	}
	f.Add("Alice|see|you|--yes|--limit=5|--share|1e3|--quiet|--files=a|--files|b")
	f.Add(`--args|{"limit":5}|--extra={"a":[1]}|--share=NaN|--|--json|-`)
	f.Fuzz(func(t *testing.T, joined string) {
		line := strings.Split(joined, "|")
		if _, arguments, err := parse(line); err == nil && (!json.Valid(arguments) || arguments[0] != '{') {
			t.Fatalf("the arguments are %q", arguments)
		}
		if !utf8.ValidString(joined) || joined == "-" {
			return
		}
		flags, arguments, err := parse(append([]string{"Alice", "--"}, line...))
		var got struct{ To, Text string }
		if err != nil || json.Unmarshal(arguments, &got) != nil || flags != (words.HostFlags{}) || got.To != "Alice" || got.Text != strings.Join(line, " ") {
			t.Fatalf("after --, it gives %+v and %s (%v)", flags, arguments, err)
		}
	})
}
