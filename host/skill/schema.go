package skill

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/google/jsonschema-go/jsonschema"

	"github.com/skillhost/skillhost/internal/nearest"
	"github.com/skillhost/skillhost/sdk/abi"
)

// Schema is a parsed JSON Schema of a command's arguments or a skill's settings.
type Schema struct {
	*jsonschema.Schema
	resolved *jsonschema.Resolved
}

func parseSchema(data json.RawMessage) (*Schema, error) {
	s := &Schema{Schema: new(jsonschema.Schema)}
	err := decodeSchema(data, s.Schema)
	if err == nil {
		s.resolved, err = s.Resolve(nil)
	}
	if err == nil && s.Type != "object" {
		err = errors.New("it does not describe an object")
	}
	if err != nil {
		return nil, fmt.Errorf("the skill's schema is invalid: %w; tell its author", err)
	}
	return s, nil
}

// Input returns the schema of a command's arguments.
func (s *Skill) Input(cmd *abi.Command) (*Schema, error) {
	if known, ok := s.schemas.Load(cmd.Name); ok {
		return known.(*Schema), nil
	}
	schema, err := parseSchema(cmd.Input)
	if err == nil {
		s.schemas.Store(cmd.Name, schema)
	}
	return schema, err
}

// keyError is a fault in a JSON object, with the keys that lead to it.
type keyError struct {
	error
	path []string
}

// check validates a JSON object whose keys are called noun in messages.
func (s *Schema) check(data []byte, noun string) error {
	var value any // the validator takes decoded JSON
	if err := json.Unmarshal(data, &value); err != nil {
		return err
	}
	err := s.resolved.Validate(value)
	if err == nil {
		return nil
	}
	if plain := misnamed(s.Schema, value, noun, nil); plain != nil {
		return plain
	}
	// The library names each schema on the way down; the last one is the place.
	steps := strings.Split(err.Error(), "validating ")
	place, cause, _ := strings.Cut(steps[len(steps)-1], ": ")
	if strings.HasPrefix(cause, "minimum: ") || strings.HasPrefix(cause, "maximum: ") {
		cause = strings.NewReplacer("/1 ", " ", ".000000", "").Replace(cause[len("minimum: "):]) // it writes 0 as 0/1
	}
	place = strings.NewReplacer("/properties/", ".", "/items", "[]", "/additionalProperties", ".*").Replace(place)
	place = strings.TrimPrefix(place, ".")
	path := strings.Split(strings.ReplaceAll(place, "[]", ""), ".")
	if help := helpAt(s.Schema, path); help != "" && strings.HasPrefix(cause, "pattern: ") {
		cause = strings.Replace(cause, "pattern: ", help+"; ", 1) // a regular expression says little
	}
	return keyError{fmt.Errorf("the %s %q is not valid (%s)", noun, place, cause), path}
}

// helpAt returns the description of a key, or "".
func helpAt(schema *jsonschema.Schema, path []string) string {
	for _, key := range path {
		if schema = cmp.Or(schema.Properties[key], schema.AdditionalProperties); schema == nil {
			return ""
		}
	}
	return schema.Description
}

// misnamed finds an unknown or missing key, the two faults that deserve better words than the library's.
func misnamed(schema *jsonschema.Schema, value any, noun string, path []string) error {
	object, ok := value.(map[string]any)
	if !ok || schema == nil {
		return nil
	}
	open := schema.AdditionalProperties
	for _, key := range slices.Sorted(maps.Keys(object)) {
		inner, known := schema.Properties[key]
		at := append(slices.Clip(path), key)
		if !known && open != nil && open.Not != nil {
			return keyError{fmt.Errorf("unknown %s %q%s", noun, strings.Join(at, "."), nearest.Hint(key, slices.Collect(maps.Keys(schema.Properties)))), at}
		} else if !known {
			inner = open
		}
		if err := misnamed(inner, object[key], noun, at); err != nil {
			return err
		}
	}
	for _, key := range schema.Required {
		if _, given := object[key]; !given {
			return fmt.Errorf("the %s %q is missing", noun, strings.Join(append(path, key), "."))
		}
	}
	return nil
}
