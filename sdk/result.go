package sdk

import (
	"encoding/json"
	"reflect"
	"strings"
	"unicode"
)

// Raw is JSON that has the shape of T, such as rows that the store encoded.
// As a command's result it passes through the guest without being parsed,
// which is many times faster than decoding it there.
type Raw[T any] []byte

// Decode parses the JSON.
func (r Raw[T]) Decode() (T, error) {
	var value T
	err := json.Unmarshal(r, &value)
	return value, err
}

// MarshalJSON lets a Raw stand inside another value.
func (r Raw[T]) MarshalJSON() ([]byte, error) { return json.RawMessage(r).MarshalJSON() }

// Shape returns T, for the schema.
func (Raw[T]) Shape() reflect.Type { return reflect.TypeFor[T]() }

type rawResult interface {
	json.Marshaler
	Shape() reflect.Type
}

type texter interface{ Text() string }

// encodeResult gives JSON, or in text mode a JSON string if the result can describe itself.
func encodeResult(result any, text bool) ([]byte, error) {
	if raw, ok := result.(rawResult); ok {
		data, err := raw.MarshalJSON()
		shaped := reflect.New(raw.Shape()).Interface()
		if _, describes := shaped.(texter); err != nil || !text || !describes {
			return data, err
		}
		if err := json.Unmarshal(data, shaped); err != nil {
			return nil, err
		}
		result = shaped
	}
	if described, ok := result.(texter); ok && text {
		result = described.Text()
	}
	return json.Marshal(result)
}

// Table lays out rows in columns, for a result's Text method. The first row is the heading.
type Table [][]string

// Add appends a row.
func (t *Table) Add(cells ...string) { *t = append(*t, cells) }

// String renders the table. Each cell is put on one line, so that other
// people's text cannot pass for a row of its own.
func (t Table) String() string {
	var widths []int
	var cells []string
	for _, row := range t {
		for i, cell := range row {
			if cells = append(cells, oneLine(cell)); i == len(widths) {
				widths = append(widths, 0)
			}
			widths[i] = max(widths[i], columns(cells[len(cells)-1]))
		}
	}
	var out strings.Builder
	for _, row := range t {
		gap := 0 // spaces are written only before text, so that no line ends in them
		for i, cell := range cells[:len(row)] {
			if cell != "" {
				out.WriteString(strings.Repeat(" ", gap))
				out.WriteString(cell)
				gap = 0
			}
			gap += widths[i] - columns(cell) + 2
		}
		out.WriteByte('\n')
		cells = cells[len(row):]
	}
	return out.String()
}

func oneLine(cell string) string {
	if !strings.ContainsFunc(cell, unicode.IsSpace) {
		return cell
	}
	return strings.Join(strings.Fields(cell), " ")
}

// columns estimates the width in a terminal. The exact tables would add to every guest.
func columns(s string) int {
	width := 0
	for _, r := range s {
		switch {
		case r < 0x300:
			width++
		case unicode.In(r, unicode.Mn, unicode.Cf):
		case r >= 0x1F300 || r >= 0x2E80 && r <= 0xD7A3 || r >= 0xFF01 && r <= 0xFF60:
			width += 2
		default:
			width++
		}
	}
	return width
}
