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
	// tables holds each table on the way to a key. Decoding [skills] anew for each skill would be quadratic.
	tables map[string]table
	// targets lists what each block was decoded into, to name the nearest key to a typo.
	targets []target
}

type target struct {
	block toml.Key
	into  reflect.Type
}

func parseLayer(text string) (*layer, error) {
	l := &layer{tables: map[string]table{}}
	var err error
	if l.meta, err = toml.Decode(text, &l.root); err == nil {
		l.scout, err = toml.Decode("", new(table)) // a value carries its own data, so blank notes do
	}
	return l, tidy(err)
}

// at returns the value under a key, if the file has one.
func (l *layer) at(key ...string) (toml.Primitive, bool) {
	if !l.meta.IsDefined(key...) {
		return toml.Primitive{}, false
	}
	value, ok := l.root[key[0]]
	for depth, name := range key[1:] {
		path := strings.Join(key[:depth+1], "\n")
		inner, decoded := l.tables[path]
		if !decoded {
			_ = l.scout.PrimitiveDecode(value, &inner) // what is no table holds no keys
			l.tables[path] = inner
		}
		value, ok = inner[name]
	}
	return value, ok
}

// decode lays the value under a key over what into holds.
func (l *layer) decode(into any, key ...string) error {
	value, ok := l.at(key...)
	if !ok {
		return nil
	}
	l.targets = append(l.targets, target{key, reflect.TypeOf(into)})
	return tidy(l.meta.PrimitiveDecode(value, into))
}

// known lists the keys that a block takes, if it was decoded.
func (l *layer) known(block toml.Key) (names []string, ok bool) {
	for _, t := range l.targets {
		if slices.Equal(t.block, block) {
			names, ok = append(names, keysOf(t.into)...), true
		}
	}
	return names, ok
}

// requireTable catches what the decoder would skip without a word: a plain value where a map belongs.
func (l *layer) requireTable(key ...string) error {
	if !l.meta.IsDefined(key...) {
		return nil
	}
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
			if names, ok := l.known(key[:depth]); ok {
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

// AtLine puts the line of a key in the owner's file before an error, if the file has that key.
func AtLine(owners string, key []string, err error) error {
	l, invalid := parseLayer(owners)
	if invalid != nil {
		return err
	}
	return l.errorAt(key, "%w", err)
}

type failing struct{}

func (*failing) UnmarshalTOML(any) error { return errors.ErrUnsupported }

func tidy(err error) error {
	if err == nil {
		return nil
	}
	message := strings.Replace(strings.TrimPrefix(err.Error(), "toml: "), "(last key ", "(at ", 1)
	if strings.Contains(message, `'\`) && (strings.Contains(message, "escape") || strings.Contains(message, "hexadecimal")) {
		message += `; a Windows path goes in single quotes, as in 'C:\Users'`
	}
	return errors.New(message)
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
