// Package tomledit changes keys in a TOML file and leaves all else, comments
// and order included, as it was written.
package tomledit

import (
	"fmt"
	"slices"
	"strings"

	"github.com/BurntSushi/toml"
)

// Document is a TOML file as a list of statements.
type Document struct {
	statements []statement
	bom        string
	// newline ends the lines that are added. The others keep their own ends, which can be part of a string.
	newline string
}

// statement is a table header, a key with its value, or a blank or comment line.
type statement struct {
	text string
	// path is the full key, and is nil for blanks and comments. Its first depth parts come from the header above.
	path   toml.Key
	depth  int
	header bool
}

// Parse splits a valid TOML file into its statements.
func Parse(text string) (*Document, error) {
	if _, err := decode(text); err != nil {
		return nil, err
	}
	rest := strings.TrimPrefix(text, "\uFEFF")
	d := &Document{bom: text[:len(text)-len(rest)], newline: "\n"}
	if strings.Contains(rest, "\r\n") {
		d.newline = "\r\n"
	}
	var table toml.Key
	var pending string
	for line := range strings.Lines(rest) {
		// A value can span lines; it has ended when what we have parses alone.
		if pending += line; !strings.HasSuffix(line, "\n") {
			pending += d.newline
		}
		meta, err := toml.Decode(pending, new(struct{}))
		if err != nil {
			continue
		}
		s := statement{text: pending, header: strings.HasPrefix(strings.TrimSpace(pending), "[")}
		if keys := meta.Keys(); s.header {
			table = keys[0]
			s.path = table
		} else if len(keys) > 0 {
			s.path, s.depth = slices.Concat(table, ownKey(pending)), len(table)
		}
		d.statements, pending = append(d.statements, s), ""
	}
	if pending != "" {
		return nil, fmt.Errorf("the file cannot be edited: it must be saved as UTF-8")
	}
	return d, nil
}

// assignment returns where a statement's value starts. A quoted key may hold "=" too.
func assignment(text string) int {
	for i := range text {
		if text[i] != '=' {
			continue
		}
		if _, err := decode(text[:i] + "=0"); err == nil {
			return i + 1
		}
	}
	return 0
}

func ownKey(text string) toml.Key {
	meta, _ := toml.Decode(text[:assignment(text)]+"0", new(struct{})) // assignment has parsed this
	return meta.Keys()[0]
}

// comment returns a statement's trailing comment, with the space before it.
func comment(text string) string {
	for i := strings.LastIndex(strings.TrimSuffix(text, "\n"), "\n") + 1; i < len(text); i++ {
		if text[i] != '#' {
			continue
		}
		if _, err := decode(text[:i]); err == nil {
			return strings.TrimRight(text[len(strings.TrimRight(text[:i], " \t")):], "\r\n")
		}
	}
	return ""
}

// String returns the file.
func (d *Document) String() string {
	var out strings.Builder
	for _, s := range d.statements {
		out.WriteString(s.text)
	}
	return d.bom + out.String()
}

// Has reports whether the file has a key or table.
func (d *Document) Has(path ...string) bool {
	meta, _ := toml.Decode(d.String(), new(struct{})) // a Document is always valid
	return meta.IsDefined(path...) || slices.ContainsFunc(d.statements, func(s statement) bool { return within(s.path, path) })
}

// Set gives a key a value: anything that the TOML encoder takes. Maps and structs become inline tables.
func (d *Document) Set(value any, path ...string) error {
	plain, err := toPlain(value)
	if err != nil {
		return err
	}
	if i := d.holder(path); i >= 0 {
		d.rewrite(i, path, plain)
		return nil
	}
	d.Delete(path...)
	table := path[:len(path)-1]
	after, depth := -1, len(table)
	for i, s := range d.statements {
		if s.header && slices.Equal(s.path, table) {
			after, depth = i, len(table)
		} else if !s.header && within(s.path, table) && s.depth <= len(table) {
			after, depth = i, s.depth
		}
	}
	if after < 0 && len(table) > 0 {
		if n := len(d.statements); n > 0 && strings.TrimSpace(d.statements[n-1].text) != "" {
			d.statements = append(d.statements, statement{text: d.newline})
		}
		d.statements = append(d.statements, statement{text: fmt.Sprintf("[%s]%s", toml.Key(table), d.newline), path: table, header: true})
		after = len(d.statements) - 1
	}
	text := fmt.Sprintf("%s = %s%s", toml.Key(path[depth:]), inline(plain), d.newline)
	d.statements = slices.Insert(d.statements, after+1, statement{text: text, path: path, depth: depth})
	return nil
}

// SetTable sets each field of a struct, in order, as a key of a table. Fields tagged omitempty are skipped when empty.
func (d *Document) SetTable(fields any, path ...string) error {
	encoded, err := toml.Marshal(fields)
	if err != nil {
		return err
	}
	var values map[string]any
	meta, err := toml.Decode(string(encoded), &values)
	for _, key := range meta.Keys() {
		if value, left := values[key[0]]; left && err == nil {
			delete(values, key[0])
			err = d.Set(value, slices.Concat(path, key[:1])...)
		}
	}
	return err
}

// Delete removes a key, or a table with all under it. Comments on lines of their own stay.
func (d *Document) Delete(path ...string) {
	if i := d.holder(path); i >= 0 && len(d.statements[i].path) < len(path) {
		d.rewrite(i, path, nil)
		return
	}
	var kept []statement
	deleted := false
	for _, s := range d.statements {
		blankAgain := deleted && s.text == d.newline && (len(kept) == 0 || kept[len(kept)-1].text == d.newline)
		if deleted = within(s.path, path); !deleted && !blankAgain {
			kept = append(kept, s)
		}
	}
	if n := len(kept); deleted && n > 0 && kept[n-1].text == d.newline {
		kept = kept[:n-1]
	}
	d.statements = kept
}

// holder finds the statement whose value is the key, or is an inline table around it.
func (d *Document) holder(path []string) int {
	return slices.IndexFunc(d.statements, func(s statement) bool { return !s.header && s.path != nil && within(path, s.path) })
}

// rewrite replaces what statement i holds at path, or with a nil value removes it.
func (d *Document) rewrite(i int, path []string, value any) {
	s := &d.statements[i]
	start := assignment(s.text)
	old, _ := decode("value =" + s.text[start:]) // it has parsed before
	s.text = s.text[:start] + " " + inline(replaced(old["value"], path[len(s.path):], value)) + comment(s.text) + d.newline
}

func within(path, table []string) bool {
	return path != nil && len(path) >= len(table) && slices.Equal(path[:len(table)], table)
}
