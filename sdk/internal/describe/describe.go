// Package describe derives JSON Schemas and parameter lists from Go types.
// It runs when a skill is built, never inside the guest. It uses no schema
// library, so that a skill needs no module besides the kit.
package describe

import (
	"cmp"
	"encoding"
	"encoding/json"
	"fmt"
	"reflect"
	"slices"
	"strings"
	"time"

	"github.com/skillhost/skillhost/sdk/abi"
)

type schema struct {
	Type        types              `json:"type,omitempty"`
	Description string             `json:"description,omitempty"`
	Default     json.RawMessage    `json:"default,omitempty"`
	Enum        []string           `json:"enum,omitempty"`
	Pattern     string             `json:"pattern,omitempty"`
	Minimum     json.Number        `json:"minimum,omitempty"`
	Maximum     json.Number        `json:"maximum,omitempty"`
	Items       *schema            `json:"items,omitempty"`
	Properties  map[string]*schema `json:"properties,omitzero"`
	Required    []string           `json:"required,omitempty"`
	Additional  json.RawMessage    `json:"additionalProperties,omitempty"`
}

type types []string

func (t types) MarshalJSON() ([]byte, error) {
	if len(t) == 1 {
		return json.Marshal(t[0])
	}
	return json.Marshal([]string(t))
}

// Input describes a struct of arguments or settings. Unknown keys are not allowed.
func Input(t reflect.Type) (json.RawMessage, []abi.Param, error) {
	if t.Kind() != reflect.Struct {
		return nil, nil, fmt.Errorf("%v must be a struct", t)
	}
	var params []abi.Param
	for name, field := range fields(t) {
		p, err := param(name, field)
		if err != nil {
			return nil, nil, err
		}
		params = append(params, p)
	}
	encoded, err := json.Marshal(walker{}.describe(t))
	return encoded, params, err
}

// Output describes a result. Whatever Go encodes as null may be null.
func Output(t reflect.Type) (json.RawMessage, error) {
	return json.Marshal(walker{output: true}.describe(t))
}

type walker struct {
	output  bool
	parents []reflect.Type
}

func (w walker) describe(t reflect.Type) *schema {
	if t.Kind() == reflect.Pointer {
		return w.nullable(w.describe(t.Elem()))
	}
	switch value := reflect.New(t).Interface().(type) {
	case interface{ Shape() reflect.Type }:
		return w.describe(value.Shape())
	case *time.Time:
		return &schema{Type: types{"string"}}
	case json.Marshaler, json.Unmarshaler:
		return &schema{}
	case encoding.TextMarshaler, encoding.TextUnmarshaler:
		return &schema{Type: types{"string"}}
	}
	if slices.Contains(w.parents, t) {
		return &schema{}
	}
	w.parents = append(slices.Clip(w.parents), t)
	switch zero := reflect.Zero(t); {
	case t.Kind() == reflect.String, t == reflect.TypeFor[[]byte]():
		return &schema{Type: types{"string"}}
	case t.Kind() == reflect.Bool:
		return &schema{Type: types{"boolean"}}
	case zero.CanInt(), zero.CanUint():
		return &schema{Type: types{"integer"}}
	case zero.CanFloat():
		return &schema{Type: types{"number"}}
	case t.Kind() == reflect.Slice, t.Kind() == reflect.Array:
		return w.nullable(&schema{Type: types{"array"}, Items: w.describe(t.Elem())})
	case t.Kind() == reflect.Map:
		values, _ := json.Marshal(w.describe(t.Elem())) // a bad tag also fails the whole schema
		return w.nullable(&schema{Type: types{"object"}, Additional: values})
	case t.Kind() == reflect.Struct:
		return w.object(t)
	default:
		return &schema{}
	}
}

func (w walker) nullable(s *schema) *schema {
	if w.output && len(s.Type) == 1 {
		s.Type = append(s.Type, "null")
	}
	return s
}

func (w walker) object(t reflect.Type) *schema {
	object := &schema{Type: types{"object"}, Properties: map[string]*schema{}}
	if !w.output {
		object.Additional = json.RawMessage("false")
	}
	for name, field := range fields(t) {
		s := w.describe(field.Type)
		s.Description = field.Tag.Get("help")
		each := cmp.Or(s.Items, s)
		each.Enum, each.Pattern = list(field, "enum"), field.Tag.Get("pattern")
		each.Minimum, each.Maximum = json.Number(field.Tag.Get("min")), json.Number(field.Tag.Get("max"))
		if value, ok := field.Tag.Lookup("default"); ok {
			s.Default = json.RawMessage(value)
			if field.Type.Kind() == reflect.String {
				s.Default, _ = json.Marshal(value)
			}
		}
		object.Properties[name] = s
		if slices.Contains(list(field, "arg"), "required") {
			object.Required = append(object.Required, name)
		}
	}
	return object
}

// fields yields what encoding/json would encode, under its JSON names.
func fields(t reflect.Type) func(yield func(string, reflect.StructField) bool) {
	return func(yield func(string, reflect.StructField) bool) {
		for _, field := range reflect.VisibleFields(t) {
			name := jsonName(field)
			if !field.IsExported() && !field.Anonymous || inlined(field) || name == "-" || !promoted(t, field) {
				continue
			}
			if !yield(cmp.Or(name, field.Name), field) {
				return
			}
		}
	}
}

func jsonName(field reflect.StructField) string {
	name, _, _ := strings.Cut(field.Tag.Get("json"), ",")
	return name
}

// inlined is false for an embedded struct whose tag names it or leaves it out.
func inlined(field reflect.StructField) bool { return field.Anonymous && jsonName(field) == "" }

// promoted reports whether a field is t's own, or comes to it through inlined structs only.
func promoted(t reflect.Type, field reflect.StructField) bool {
	for depth := 1; depth < len(field.Index); depth++ {
		if !inlined(t.FieldByIndex(field.Index[:depth])) {
			return false
		}
	}
	return true
}

func param(name string, field reflect.StructField) (abi.Param, error) {
	p := abi.Param{Name: name, Aliases: list(field, "alias"), Effect: abi.Effect(field.Tag.Get("effect"))}
	for _, word := range list(field, "arg") {
		switch word {
		case "required":
		case "positional":
			p.Positional = true
		case "rest":
			p.Positional, p.Rest = true, true
		case "stdin":
			p.Stdin = true
		case string(abi.RoleRecipient), string(abi.RoleText), string(abi.RoleFile), string(abi.RoleTime), string(abi.RoleFuture):
			p.Role = abi.Role(word)
		default:
			return p, fmt.Errorf("field %s: unknown word %q in the arg tag; see the sdk package comment", field.Name, word)
		}
	}
	return p, nil
}

func list(field reflect.StructField, tag string) []string {
	return strings.FieldsFunc(field.Tag.Get(tag), func(r rune) bool { return r == ',' })
}
