// Package paging cuts a JSON value down to a number of characters, keeps it
// valid, and hands back what it left out so that nothing is lost.
package paging

import (
	"encoding/json"
	"maps"
	"slices"
	"strconv"
	"unicode/utf8"

	fastjson "github.com/segmentio/encoding/json"
)

// Past these a value is paged as plain text, which bounds the work and the list of omissions.
const (
	maxDepth     = 6
	maxKeyLength = 100
)

// Omission is a part of a value that did not fit.
type Omission struct {
	// Path leads to the list, object or text that was cut, from "$" for the whole.
	Path string `json:"path"`
	// Shown and Left count items, members or characters, as Unit says.
	Shown int    `json:"shown"`
	Left  int    `json:"left_out"`
	Unit  string `json:"unit"`
	// Rest returns what was left out, itself cut to a budget.
	Rest func(budget int) Page `json:"-"`
}

// Page is valid JSON within a budget, and what it lacks.
type Page struct {
	JSON      json.RawMessage
	Omissions []Omission
}

// Fits reports whether data has at most budget characters.
func Fits(data []byte, budget int) bool {
	return len(data) <= budget || len(data) <= utf8.UTFMax*budget && utf8.RuneCount(data) <= budget
}

// Cut fits valid, compact JSON into budget characters, which must be a few thousand or more.
func Cut(value json.RawMessage, budget int) Page { return place{path: "$"}.cut(value, budget) }

type place struct {
	path  string
	depth int
}

func (p place) child(step string) place { return place{p.path + step, p.depth + 1} }

func (p place) cut(value json.RawMessage, budget int) Page {
	if Fits(value, budget) {
		return Page{JSON: value}
	}
	var text string
	if value[0] == '"' && json.Unmarshal(value, &text) == nil {
		return p.cutText(text, utf8.RuneCountInString(text), "characters", budget)
	}
	if c, ok := split(value); ok && p.depth < maxDepth {
		return c.cut(p, 0, budget)
	}
	return p.cutText(string(value), utf8.RuneCount(value), "characters of JSON text", budget)
}

// container is a list, or an object with its members from small to large, so
// that counts and flags come before the bulk that they describe.
type container struct {
	keys   []json.RawMessage // nil for a list
	values []json.RawMessage
}

func split(value json.RawMessage) (c container, ok bool) {
	if value[0] == '[' {
		err := json.Unmarshal(value, &c.values)
		return c, err == nil
	}
	var members map[string]json.RawMessage
	if json.Unmarshal(value, &members) != nil {
		return c, false
	}
	names := slices.Sorted(maps.Keys(members))
	slices.SortStableFunc(names, func(a, b string) int { return len(members[a]) - len(members[b]) })
	for _, name := range names {
		key, _ := json.Marshal(name)
		if len(key) > maxKeyLength {
			return c, false
		}
		c.keys, c.values = append(c.keys, key), append(c.values, members[name])
	}
	return c, true
}

// cut starts at the item numbered from. It cuts into a list's item only if that
// is the first, and into a member only if the page is not yet half full.
func (c container) cut(p place, from, budget int) Page {
	page, closing, unit := Page{JSON: []byte{'['}}, byte(']'), "items"
	if c.keys != nil {
		page, closing, unit = Page{JSON: []byte{'{'}}, '}', "members"
	}
	next, room := from, budget-len("[]")
	for next < len(c.values) && page.Omissions == nil {
		prefix, step := c.lead(next, from)
		value, space := c.values[next], room-len(prefix)
		if !Fits(value, space) {
			if next > from && (c.keys == nil || room < budget/2) {
				break
			}
			part := p.child(step).cut(value, space)
			value, page.Omissions = part.JSON, part.Omissions
		}
		page.JSON = append(append(page.JSON, prefix...), value...)
		room = space - utf8.RuneCount(value)
		next++
	}
	page.JSON = append(page.JSON, closing)
	if next < len(c.values) {
		rest := func(budget int) Page { return c.cut(p, next, budget) }
		page.Omissions = append(page.Omissions, Omission{p.path, next - from, len(c.values) - next, unit, rest})
	}
	return page
}

// lead returns what precedes an item in JSON, and its step in a path.
func (c container) lead(i, first int) (prefix, step string) {
	if i > first {
		prefix = ","
	}
	if c.keys == nil {
		return prefix, "[" + strconv.Itoa(i) + "]"
	}
	key := string(c.keys[i])
	return prefix + key + ":", "." + key[1:len(key)-1]
}

func (p place) cutText(text string, length int, unit string, budget int) Page {
	end, shown, room := len(text), 0, budget-len(`""`)
	for i, r := range text {
		if room -= encodedLength(r); room < 0 {
			end = i
			break
		}
		shown++
	}
	page := Page{JSON: fastjson.AppendEscape(nil, text[:end], 0)}
	if end < len(text) {
		rest := func(budget int) Page { return p.cutText(text[end:], length-shown, unit, budget) }
		page.Omissions = []Omission{{p.path, shown, length - shown, unit, rest}}
	}
	return page
}

func encodedLength(r rune) int {
	switch {
	case r == '"' || r == '\\' || r == '\n':
		return 2
	case r < ' ' || r == '\u2028' || r == '\u2029':
		return len(`\u0000`)
	default:
		return 1
	}
}
