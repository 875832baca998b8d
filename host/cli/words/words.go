// Package words maps a command line onto a skill's command: its flags,
// positionals, help and completions all come from the manifest.
package words

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/google/jsonschema-go/jsonschema"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/skillhost/skillhost/host/skill"
	"github.com/skillhost/skillhost/internal/nearest"
	"github.com/skillhost/skillhost/policy"
	"github.com/skillhost/skillhost/sdk/abi"
)

// HostFlags are the flags that belong to the host, wherever they stand before "--".
type HostFlags struct {
	JSON, Yes, Help bool
	Config          string
	// Args is a JSON object of arguments, for what flags express badly.
	Args string

	// typed is the whole line, with these flags still in it.
	typed []string
}

// SplitHostFlags takes the host's flags out of a command line.
func SplitHostFlags(line []string) (flags HostFlags, rest []string, err error) {
	switches := map[string]*bool{"--json": &flags.JSON, "--yes": &flags.Yes, "-y": &flags.Yes, "--help": &flags.Help, "-h": &flags.Help}
	options := map[string]*string{"--config": &flags.Config, "--args": &flags.Args}
	flags.typed = line
	for i := 0; i < len(line); i++ {
		name, value, hasValue := strings.Cut(line[i], "=")
		switch {
		case line[i] == "--":
			return flags, append(rest, line[i:]...), nil
		case switches[name] != nil:
			if *switches[name] = true; hasValue {
				if *switches[name], err = parseBool(value); err != nil {
					return flags, nil, fmt.Errorf("%s: %w", name, err)
				}
			}
		case options[name] == nil:
			rest = append(rest, line[i])
		case hasValue:
			*options[name] = value
		case i+1 == len(line):
			return flags, nil, fmt.Errorf("%s needs a value", name)
		default:
			i++
			*options[name] = line[i]
		}
	}
	return flags, rest, nil
}

// FindCommand matches the longest command name at the start of line, and returns what follows it.
func FindCommand(s *skill.Skill, line []string) (*abi.Command, []string, error) {
	for n := min(len(line), 3); ; n-- {
		if cmd, err := s.Command(strings.Join(line[:n], " ")); err == nil || n == 1 {
			return cmd, line[n:], err
		}
	}
}

// parser collects one command's arguments.
type parser struct {
	cmd    *abi.Command
	typed  []string
	schema *skill.Schema
	values map[string]json.RawMessage
	lists  map[string][]json.RawMessage
}

// Parse turns the words after a command into its JSON arguments, on top of
// those of --args. stdin is read for a parameter that takes it; piped says that
// it is no terminal, so a missing value may come from it unasked.
func Parse(cmd *abi.Command, schema *skill.Schema, line []string, flags HostFlags, stdin io.Reader, piped bool) (json.RawMessage, error) {
	p := parser{cmd: cmd, typed: flags.typed, schema: schema, values: map[string]json.RawMessage{}, lists: map[string][]json.RawMessage{}}
	if flags.Args != "" && (json.Unmarshal([]byte(flags.Args), &p.values) != nil || p.values == nil) {
		return nil, fmt.Errorf(`--args must be a JSON object, like '{"limit":5}'`)
	}
	loose, err := p.flags(line)
	if err != nil {
		return nil, err
	}
	if err := p.positionals(loose); err != nil {
		return nil, err
	}
	// A file is a whole message. What is piped beside it may be meant for a loop around the command.
	hasFile := slices.ContainsFunc(cmd.Params, func(param abi.Param) bool { return param.Role == abi.RoleFile && p.given(param) })
	for _, param := range cmd.Params {
		if param.Stdin && (string(p.values[param.Name]) == `"-"` || !p.given(param) && piped && !hasFile) {
			if err := p.fromStdin(param, stdin); err != nil {
				return nil, err
			}
		}
	}
	for name, list := range p.lists {
		p.values[name], _ = json.Marshal(list) // each element is valid JSON
	}
	return json.Marshal(p.values)
}

func (p *parser) given(param abi.Param) bool {
	return p.values[param.Name] != nil || p.lists[param.Name] != nil
}

// isFlag lets a negative number, a lone dash and a sentence that starts with a dash be text.
func isFlag(word string) bool {
	name, _, _ := strings.Cut(strings.TrimLeft(word, "-"), "=")
	return strings.HasPrefix(word, "-") && name != "" && !strings.ContainsAny(name, " \n") &&
		strings.Contains("abcdefghijklmnopqrstuvwxyz", strings.ToLower(name[:1]))
}

func (p *parser) flags(line []string) (loose []string, err error) {
	for i := 0; i < len(line); i++ {
		if line[i] == "--" {
			return append(loose, line[i+1:]...), nil
		} else if !isFlag(line[i]) {
			loose = append(loose, line[i])
			continue
		}
		flag, value, hasValue := strings.Cut(line[i], "=")
		param, err := p.param(flag)
		switch {
		case err != nil:
			return nil, err
		case hasValue:
		case Kind(p.schema.Properties[param.Name]) == "boolean":
			value = "true"
			// Left alone, the "false" of "--flag false" would turn the flag on and join the text.
			if i+1 < len(line) && (line[i+1] == "true" || line[i+1] == "false") {
				i++
				value = line[i]
			}
		case i+1 == len(line):
			return nil, fmt.Errorf("%s needs a value", flag)
		default:
			i++
			value = line[i]
		}
		if err := p.set(param, value); err != nil {
			return nil, err
		}
	}
	return loose, nil
}

func (p *parser) param(flag string) (abi.Param, error) {
	known := []string{"--json", "--yes", "--help"}
	for _, param := range p.cmd.Params {
		for _, name := range append([]string{param.Name}, param.Aliases...) {
			if policy.FoldName(name) == policy.FoldName(strings.TrimLeft(flag, "-")) {
				return param, nil
			}
			known = append(known, Flag(name))
		}
	}
	return abi.Param{}, fmt.Errorf(`unknown flag %s%s (text that starts with a dash goes after "--")`, flag, nearest.Hint(flag, known))
}

func (p *parser) positionals(loose []string) error {
	for _, param := range p.cmd.Params {
		if p.given(param) || !param.Positional || len(loose) == 0 {
			continue
		}
		taken := loose[:1]
		if param.Rest {
			taken = loose
		}
		if param.Role == abi.RoleText && len(taken) > 1 && !p.typedTogether(taken) {
			return errors.New("a flag stands in the middle of the text; put quotes around the text, and flags before or after it")
		}
		if loose = loose[len(taken):]; Kind(p.schema.Properties[param.Name]) != "array" {
			taken = []string{strings.Join(taken, " ")}
		}
		for _, word := range taken {
			if err := p.set(param, word); err != nil {
				return err
			}
		}
	}
	if len(loose) > 0 {
		return fmt.Errorf("%q is one word too many; put quotes around a value with spaces", loose[0])
	}
	return nil
}

// typedTogether reports whether no flag was taken out from between these words. If
// one was, as from "run apt install -y jq", it may be a word of the text and no approval.
func (p *parser) typedTogether(text []string) bool {
	typed := p.typed
	if end := slices.Index(typed, "--"); end >= 0 && slices.ContainsFunc(typed[end+1:], isFlag) {
		typed = slices.Concat(typed[:end], typed[end+1:])
	}
	return strings.Contains(strings.Join(typed, "\x00"), strings.Join(text, "\x00"))
}

func (p *parser) fromStdin(param abi.Param, stdin io.Reader) error {
	text, err := io.ReadAll(io.LimitReader(transform.NewReader(stdin, unicode.BOMOverride(transform.Nop)), skill.MaxArgumentBytes+1))
	if err != nil {
		return fmt.Errorf("standard input: %w", err)
	}
	if len(text) > skill.MaxArgumentBytes {
		return fmt.Errorf("standard input is over the limit of %d MiB", skill.MaxArgumentBytes>>20)
	}
	delete(p.values, param.Name)
	// The kind of line break, and the last one, belong to the file and not to the text.
	if text = bytes.TrimSuffix(bytes.ReplaceAll(text, []byte("\r\n"), []byte("\n")), []byte("\n")); len(text) == 0 {
		return nil
	}
	return p.set(param, string(text))
}

func (p *parser) set(param abi.Param, word string) error {
	if !utf8.ValidString(word) {
		return fmt.Errorf("%s is not UTF-8 text; save or convert it as UTF-8", Flag(param.Name))
	}
	property := p.schema.Properties[param.Name]
	if Kind(property) == "array" {
		var whole []json.RawMessage
		if json.Unmarshal([]byte(word), &whole) == nil && whole != nil {
			p.lists[param.Name] = append(slices.Grow(p.lists[param.Name], 1), whole...)
			return nil
		}
		element, err := encode(property.Items, word)
		if err != nil {
			return fmt.Errorf("%s: %w", Flag(param.Name), err)
		}
		p.lists[param.Name] = append(p.lists[param.Name], element)
		return nil
	}
	value, err := encode(property, word)
	if old, given := p.values[param.Name]; err == nil && given && !bytes.Equal(old, value) {
		return fmt.Errorf("%s is given twice", Flag(param.Name))
	} else if err != nil {
		return fmt.Errorf("%s: %w", Flag(param.Name), err)
	}
	p.values[param.Name] = value
	return nil
}

func encode(property *jsonschema.Schema, word string) (json.RawMessage, error) {
	trimmed := strings.TrimSpace(word)
	switch kind := Kind(property); kind {
	case "boolean":
		on, err := parseBool(trimmed)
		return strconv.AppendBool(nil, on), err
	case "integer":
		n, err := strconv.ParseInt(trimmed, 10, 64)
		if err != nil {
			return nil, fmt.Errorf("%q is not a whole number", word)
		}
		return strconv.AppendInt(nil, n, 10), nil
	case "string":
		for _, choice := range property.Enum {
			if known, ok := choice.(string); ok && strings.EqualFold(known, trimmed) {
				word = known
			}
		}
		return json.Marshal(word)
	default:
		if json.Valid([]byte(word)) {
			return json.RawMessage(word), nil
		} else if kind != "" {
			return nil, fmt.Errorf("%q is not a JSON %s", word, kind)
		}
		return json.Marshal(word)
	}
}

func parseBool(word string) (bool, error) {
	switch strings.ToLower(word) {
	case "true", "yes", "on", "1":
		return true, nil
	case "false", "no", "off", "0":
		return false, nil
	default:
		return false, fmt.Errorf("%q is neither true nor false", word)
	}
}

// Kind returns a property's JSON type, or "" if it has none.
func Kind(property *jsonschema.Schema) string {
	if property == nil {
		return ""
	}
	for _, kind := range append([]string{property.Type}, property.Types...) {
		if kind != "" && kind != "null" {
			return kind
		}
	}
	return ""
}

// Flag spells a parameter's name as a flag.
func Flag(name string) string { return "--" + strings.ReplaceAll(name, "_", "-") }
