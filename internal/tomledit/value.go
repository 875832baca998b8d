package tomledit

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/BurntSushi/toml"
)

// decode gives TOML's plain values, whose shape only the file knows.
func decode(text string) (values map[string]any, err error) {
	_, err = toml.Decode(text, &values)
	return values, err
}

func toPlain(value any) (any, error) {
	encoded, err := toml.Marshal(map[string]any{"value": value})
	if err != nil {
		return nil, err
	}
	values, err := decode(string(encoded))
	if err == nil && values["value"] == nil {
		err = fmt.Errorf("TOML has no way to write a nil %T", value)
	}
	return values["value"], err
}

// replaced returns old with value at path inside it, or with that key removed if value is nil.
func replaced(old any, path []string, value any) any {
	if len(path) == 0 {
		return value
	}
	table, isTable := old.(map[string]any)
	if !isTable && value == nil {
		return old
	} else if !isTable {
		table = map[string]any{}
	}
	if table[path[0]] = replaced(table[path[0]], path[1:], value); table[path[0]] == nil {
		delete(table, path[0])
	}
	return table
}

// inline writes a plain value on one line.
func inline(value any) string {
	var parts []string
	switch value := value.(type) {
	case map[string]any:
		for _, key := range slices.Sorted(maps.Keys(value)) {
			parts = append(parts, fmt.Sprintf(" %s = %s", toml.Key{key}, inline(value[key])))
		}
		return "{" + strings.Join(parts, ",") + " }"
	case []map[string]any:
		for _, element := range value {
			parts = append(parts, inline(element))
		}
	case []any:
		for _, element := range value {
			parts = append(parts, inline(element))
		}
	default:
		encoded, _ := toml.Marshal(map[string]any{"v": value}) // it came from the decoder
		return strings.TrimSpace(strings.TrimPrefix(string(encoded), "v = "))
	}
	return "[" + strings.Join(parts, ", ") + "]"
}

// Inline writes a value as Set does, or as nothing if TOML cannot hold it.
func Inline(value any) string {
	plain, _ := toPlain(value)
	return inline(plain)
}
