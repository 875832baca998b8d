package policy

import (
	"errors"
	"fmt"
	"reflect"
	"slices"
	"strings"

	"github.com/BurntSushi/toml"

	"github.com/skillhost/skillhost/internal/nearest"
)

// table is a TOML table whose values are not decoded yet.
type table map[string]toml.Primitive

// layer is one config file. Decoding each layer into the same value lays it over the last.
type layer struct {
	// meta notes which keys were taken. Looking around goes through scout, which keeps its own notes.
	meta, scout toml.MetaData
	root        table
	// known lists the keys that each block takes, to name the nearest key to a typo.
	known map[string][]string
}

func parseLayer(text string) (*layer, error) {
	l := &layer{known: map[string][]string{}}
	var err error
	if l.meta, err = toml.Decode(text, &l.root); err == nil {
		l.scout, err = toml.Decode(text, new(table))
	}
	return l, tidy(err)
}

// at returns the value under a key, if the file has one.
func (l *layer) at(key ...string) (toml.Primitive, bool) {
	value, ok := l.root[key[0]]
	for _, name := range key[1:] {
		var inner table
		if !ok || l.scout.PrimitiveDecode(value, &inner) != nil {
			return value, false
		}
		value, ok = inner[name]
	}
	return value, ok
}

// decode lays the value under a key over target.
func (l *layer) decode(target any, key ...string) error {
	value, ok := l.at(key...)
	if !ok {
		return nil
	}
	block := toml.Key(key).String()
	l.known[block] = append(l.known[block], keysOf(reflect.TypeOf(target))...)
	return tidy(l.meta.PrimitiveDecode(value, target))
}

// requireTable catches what the decoder would skip without a word: a plain value where a map belongs.
func (l *layer) requireTable(key ...string) error {
	if kind := l.meta.Type(key...); kind != "" && kind != "Hash" {
		return l.errorAt(key, "%s must be a table, written like { name = \"value\" }", toml.Key(key))
	}
	return nil
}

// unknownKey reports the first key that nothing took.
func (l *layer) unknownKey(top []string) error {
	for _, key := range l.meta.Keys() {
		if !slices.Contains(top, key[0]) {
			return l.errorAt(key, "unknown key %q%s", key[0], nearest.Hint(key[0], top))
		}
	}
	for _, key := range l.meta.Undecoded() {
		if len(key) > 3 && key[0] == "skills" && key[2] == "config" {
			continue // the skill's manifest knows these
		}
		for depth := len(key) - 1; depth > 0; depth-- {
			if names, ok := l.known[key[:depth].String()]; ok {
				name := key[len(key)-1]
				if !slices.Contains(names, key[depth]) {
					name = key[depth]
				}
				return l.errorAt(key, "unknown key %q in [%s]%s", name, key[:depth], nearest.Hint(name, names))
			}
		}
	}
	return nil
}

// errorAt words an error with the line of a key, if this file has it.
func (l *layer) errorAt(key toml.Key, format string, args ...any) error {
	err := fmt.Errorf(format, args...)
	// The library tells a key's line only in an error, so this provokes one.
	var located toml.ParseError
	if value, ok := l.at(key...); ok && errors.As(l.meta.PrimitiveDecode(value, new(failing)), &located) && located.Position.Line > 0 {
		return fmt.Errorf("line %d: %w", located.Position.Line, err)
	}
	return err
}

type failing struct{}

func (*failing) UnmarshalTOML(any) error { return errors.ErrUnsupported }

func tidy(err error) error {
	if err == nil {
		return nil
	}
	return errors.New(strings.Replace(strings.TrimPrefix(err.Error(), "toml: "), "(last key ", "(at ", 1))
}

// keysOf lists the TOML keys of a type, and of the tables inside it.
func keysOf(t reflect.Type) []string {
	switch t.Kind() {
	case reflect.Pointer, reflect.Slice, reflect.Map:
		return keysOf(t.Elem())
	case reflect.Struct:
		var keys []string
		for field := range t.Fields() {
			name, _, _ := strings.Cut(field.Tag.Get("toml"), ",")
			if name != "" && name != "-" {
				keys = append(append(keys, name), keysOf(field.Type)...)
			} else if field.Anonymous {
				keys = append(keys, keysOf(field.Type)...)
			}
		}
		return keys
	default:
		return nil
	}
}
