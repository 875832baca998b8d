package skill

import (
	"bytes"
	"encoding/json"
	"encoding/json/jsontext"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/skillhost/skillhost/internal/when"
	"github.com/skillhost/skillhost/policy"
	"github.com/skillhost/skillhost/sdk/abi"
)

// MaxArgumentBytes bounds a command's arguments.
const MaxArgumentBytes = 2 << 20

// arguments is a command's input, checked.
type arguments struct {
	// encoded is the host's own encoding, so the guest cannot read it differently.
	encoded json.RawMessage
	values  map[string]json.RawMessage
	effect  abi.Effect
	typed   policy.Typed
}

func (s *Skill) arguments(cmd *abi.Command, given json.RawMessage) (*arguments, error) {
	if len(given) > MaxArgumentBytes {
		return nil, fmt.Errorf("the arguments are over the limit of %d MiB", MaxArgumentBytes>>20)
	}
	args := &arguments{values: map[string]json.RawMessage{}, effect: cmd.Effect}
	if given = bytes.TrimSpace(given); len(given) > 0 && string(given) != "null" {
		if err := json.Unmarshal(given, &args.values); err != nil {
			return nil, fmt.Errorf("the arguments must be a JSON object: %w", err)
		}
	}
	// Models often pass null for what they mean to leave out.
	maps.DeleteFunc(args.values, func(_ string, value json.RawMessage) bool { return string(value) == "null" })
	var chosen abi.Effect
	for _, p := range cmd.Params {
		value, ok := args.values[p.Name]
		if !ok {
			continue
		}
		if p.Effect != "" && string(value) == "true" && (chosen == "" || chosen.Covers(p.Effect)) {
			chosen, args.effect = p.Effect, p.Effect
		}
		if err := args.take(p, value); err != nil {
			return nil, fmt.Errorf("%s: %w", p.Name, err)
		}
	}
	schema, err := s.Input(cmd)
	if err != nil {
		return nil, err
	}
	if args.encoded, err = json.Marshal(args.values); err != nil {
		return nil, err
	}
	// To a schema 1.0 is an integer, and some clients write every number so. To a guest's decoder it is not.
	err = args.encoded.Format(jsontext.CanonicalizeRawFloats(true), jsontext.AllowInvalidUTF8(true), jsontext.AllowDuplicateNames(true))
	if err != nil {
		return nil, err
	}
	return args, schema.check(args.encoded, "argument")
}

// take files an argument's strings under its role, and puts a time into RFC 3339.
func (a *arguments) take(p abi.Param, value json.RawMessage) error {
	var decoded any
	if err := json.Unmarshal(value, &decoded); err != nil {
		return err
	}
	texts := stringsIn(decoded)
	switch p.Role {
	case abi.RoleRecipient:
		a.typed.Recipients = append(a.typed.Recipients, texts...)
	case abi.RoleText:
		a.typed.Texts = append(a.typed.Texts, texts...)
	case abi.RoleFile:
		a.typed.Files = append(a.typed.Files, texts...)
	case abi.RoleTime, abi.RoleFuture:
		if value[0] != '"' || len(texts) == 0 {
			return nil // the schema says what is wrong
		}
		parse := when.Parse
		if p.Role == abi.RoleFuture {
			parse = when.ParseAhead
		}
		t, err := parse(texts[0], time.Now().Truncate(time.Millisecond))
		if err != nil {
			return err
		}
		if t = t.Truncate(time.Millisecond); p.Role == abi.RoleFuture {
			a.typed.Times = append(a.typed.Times, t)
		}
		a.values[p.Name], err = t.MarshalJSON()
		return err
	default:
		a.typed.Others = append(a.typed.Others, texts...)
	}
	return nil
}

// stringsIn lists the non-empty strings among the leaves of decoded JSON.
func stringsIn(value any) []string {
	var inner []any
	switch value := value.(type) {
	case string:
		if value != "" {
			return []string{value}
		}
	case []any:
		inner = value
	case map[string]any:
		inner = slices.Collect(maps.Values(value))
	}
	var texts []string
	for _, element := range inner {
		texts = append(texts, stringsIn(element)...)
	}
	return texts
}
