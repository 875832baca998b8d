package skill

import (
	"encoding/json"
	"errors"
	"fmt"
	"net/url"
	"slices"
	"strconv"
	"strings"

	"github.com/google/jsonschema-go/jsonschema"
)

// Limits of a schema, with each reference written out. The host validates in
// its own process, and forty references that each name the next twice would never finish.
const (
	MaxSchemaDepth  = 200
	MaxSchemaValues = 1_000_000
)

// decodeSchema decodes a schema that is within the limits.
func decodeSchema(data []byte, schema *jsonschema.Schema) error {
	if err := checkSchemaSize(data); err != nil {
		return err
	}
	if err := json.Unmarshal(data, schema); err != nil {
		return err
	}
	// The library merges repeated keys, so what it kept is measured too.
	kept, err := json.Marshal(schema)
	if err != nil {
		return err
	}
	return checkSchemaSize(kept)
}

func checkSchemaSize(data []byte) error {
	var m schemaMeasure
	if err := json.Unmarshal(data, &m.root); err != nil {
		return err
	}
	return m.visit(m.root, 0, nil)
}

type schemaMeasure struct {
	root   any
	values int
}

// visit counts a value and all below it. entered lists the references on the way there.
func (m *schemaMeasure) visit(value any, depth int, entered []string) error {
	if m.values++; m.values > MaxSchemaValues || depth > MaxSchemaDepth {
		return fmt.Errorf("with its references written out, it has more than %d values or %d levels", MaxSchemaValues, MaxSchemaDepth)
	}
	list, _ := value.([]any)
	for _, inner := range list {
		if err := m.visit(inner, depth+1, entered); err != nil {
			return err
		}
	}
	object, _ := value.(map[string]any)
	for key, inner := range object {
		entered := entered
		switch ref, isText := inner.(string); {
		case !isText:
		case key == "$dynamicRef" || key == "$id" && depth > 0 && len(entered) == 0:
			return errors.New("the host follows no $dynamicRef, and no $id below the top")
		case key == "$ref" && !slices.Contains(entered, ref):
			if inner, entered = m.target(ref), append(entered, ref); inner == nil {
				return fmt.Errorf(`the reference %.80q does not point into the schema, as "#/$defs/name" would`, ref)
			}
		}
		if err := m.visit(inner, depth+1, entered); err != nil {
			return err
		}
	}
	return nil
}

// target returns what a JSON pointer names, or nil.
func (m *schemaMeasure) target(ref string) any {
	pointer, err := url.PathUnescape(ref)
	steps := strings.Split(pointer, "/")
	if err != nil || steps[0] != "#" {
		return nil
	}
	value := m.root
	for _, step := range steps[1:] {
		list, _ := value.([]any)
		object, _ := value.(map[string]any)
		value = object[strings.ReplaceAll(strings.ReplaceAll(step, "~1", "/"), "~0", "~")]
		if i, err := strconv.Atoi(step); err == nil && i >= 0 && i < len(list) {
			value = list[i]
		}
	}
	return value
}
