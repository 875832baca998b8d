package shell

import (
	"bytes"
	"encoding/json"
	"slices"
	"strings"

	"github.com/skillhost/skillhost/sdk"
)

// member is one key of a JSON object. A list of them keeps the skill's order.
type member struct {
	key   string
	value json.RawMessage
}

// maxColumns turns rows with wildly different keys back into plain lines.
const maxColumns = 40

// Layout shows JSON to people: a string as it is, a list of objects as
// a table, and an object as a line for each key, followed by its lists.
func Layout(value json.RawMessage) string {
	var text string
	if bytes.HasPrefix(value, []byte(`"`)) && json.Unmarshal(value, &text) == nil {
		return text
	} else if !json.Valid(value) {
		return string(value)
	}
	if table, ok := asTable(value); ok {
		return table
	}
	members, ok := asObject(value)
	if !ok {
		return cell(value)
	}
	var fields sdk.Table
	var blocks []string
	for _, m := range members {
		if table, ok := asTable(m.value); ok {
			blocks = append(blocks, m.key+":\n"+table)
		} else if text := cell(m.value); strings.Contains(text, "\n") {
			blocks = append(blocks, m.key+":\n  "+strings.ReplaceAll(text, "\n", "\n  ")+"\n")
		} else {
			fields.Add(m.key+":", text)
		}
	}
	return strings.TrimPrefix(strings.Join(append([]string{fields.String()}, blocks...), "\n"), "\n")
}

func asObject(value json.RawMessage) ([]member, bool) {
	decoder := json.NewDecoder(bytes.NewReader(value))
	if open, _ := decoder.Token(); open != json.Delim('{') {
		return nil, false
	}
	var members []member
	for decoder.More() {
		key, _ := decoder.Token()
		m := member{key: key.(string)}
		if decoder.Decode(&m.value) != nil {
			return nil, false
		}
		members = append(members, m)
	}
	return members, true
}

func asTable(value json.RawMessage) (string, bool) {
	var elements []json.RawMessage
	if json.Unmarshal(value, &elements) != nil || len(elements) == 0 {
		return "", false
	}
	var keys []string
	table := sdk.Table{nil}
	for _, element := range elements {
		members, ok := asObject(element)
		if !ok {
			return "", false
		}
		var row []string
		for _, m := range members {
			column := slices.Index(keys, m.key)
			if column < 0 {
				column, keys, table[0] = len(keys), append(keys, m.key), append(table[0], strings.ToUpper(m.key))
			}
			if len(keys) > maxColumns {
				return "", false
			}
			row = append(row, make([]string, len(keys)-len(row))...)
			row[column] = cell(m.value)
		}
		table.Add(row...)
	}
	return table.String(), true
}

func cell(value json.RawMessage) string {
	var text string
	var texts []string
	switch {
	case json.Unmarshal(value, &text) == nil:
		return text
	case json.Unmarshal(value, &texts) != nil:
		return string(value)
	case len(texts) == 0:
		return "(none)"
	default:
		return strings.Join(texts, ", ")
	}
}
