package words_test

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/google/jsonschema-go/jsonschema"

	"github.com/skillhost/skillhost/host/cli/words"
	"github.com/skillhost/skillhost/host/skill"
	"github.com/skillhost/skillhost/sdk/abi"
)

// sendParser returns the parser of a command that has arguments of each kind.
func sendParser(t testing.TB) func(line []string) (words.HostFlags, json.RawMessage, error) {
	command := &abi.Command{
		Name: "send",
		Input: json.RawMessage(`{"type":"object","properties":{"to":{"type":"string"},"text":{"type":"string"},"limit":{"type":"integer"},
			"share":{"type":"number"},"quiet":{"type":"boolean"},"files":{"type":"array","items":{"type":"string"}},"extra":{"type":"object"}}}`),
		Params: []abi.Param{
			{Name: "to", Positional: true}, {Name: "text", Positional: true, Rest: true, Stdin: true, Role: abi.RoleText},
			{Name: "limit"}, {Name: "share"}, {Name: "quiet"}, {Name: "files"}, {Name: "extra"},
		},
	}
	schema := &skill.Schema{Schema: new(jsonschema.Schema)}
	if err := json.Unmarshal(command.Input, schema.Schema); err != nil {
		t.Fatal(err)
	}
	return func(line []string) (words.HostFlags, json.RawMessage, error) {
		flags, rest, err := words.SplitHostFlags(line)
		if err != nil {
			return flags, nil, err
		}
		arguments, err := words.Parse(command, schema, rest, flags, strings.NewReader("piped"), true)
		return flags, arguments, err
	}
}

func TestAFlagInsideTheTextIsNotTakenOutOfIt(t *testing.T) {
	const refused = "middle of the text"
	for line, want := range map[string]string{
		"Alice run apt install -y jq":     refused,
		"Alice be --quiet please --yes":   refused,
		"Alice wait -- what --yes":        `"wait what --yes"`,
		"Alice wait -- what":              refused,
		"--yes Alice --quiet see you -y":  `"see you"`,
		"Alice --yes -- wait -- what":     `"wait -- what"`,
		"Alice --yes run with -- -y then": `"run with -y then"`,
	} {
		_, arguments, err := sendParser(t)(strings.Fields(line))
		if got := fmt.Sprint(string(arguments), err); !strings.Contains(got, want) {
			t.Errorf("%s: got %s, want %s", line, got, want)
		}
	}
}

// Any line gives an error or a JSON object, and what follows "--" is only ever text.
func FuzzLine(f *testing.F) {
	parse := sendParser(f)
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
		if err != nil || json.Unmarshal(arguments, &got) != nil || flags.Yes || flags.JSON || flags.Help || flags.Config+flags.Args != "" ||
			got.To != "Alice" || got.Text != strings.Join(line, " ") {
			t.Fatalf("after --, it gives %+v and %s (%v)", flags, arguments, err)
		}
	})
}
