package store

import (
	"bytes"
	"encoding/json"
	"encoding/json/jsontext"
	"fmt"
	"strconv"
	"strings"

	"github.com/ncruces/go-sqlite3"
)

// column is what a column's name says: NAME[:json|:bool][?].
type column struct {
	name     string
	key      []byte
	isJSON   bool
	isBool   bool
	optional bool
}

func columnsOf(stmt *sqlite3.Stmt) []column {
	columns := make([]column, stmt.ColumnCount())
	for i := range columns {
		c := &columns[i]
		c.name, c.optional = strings.CutSuffix(stmt.ColumnName(i), "?")
		c.name, c.isJSON = strings.CutSuffix(c.name, ":json")
		c.name, c.isBool = strings.CutSuffix(c.name, ":bool")
		c.key = append(appendString(nil, []byte(c.name)), ':')
	}
	return columns
}

// writeList writes all rows as a JSON list, of objects or of first values.
func writeList(stmt *sqlite3.Stmt, out *output, objects bool, separator string) error {
	out.buf = append(out.buf, '[')
	var columns []column
	for stmt.Step() {
		if columns == nil {
			columns = columnsOf(stmt) // only now, since a step may compile the statement again
		} else {
			out.buf = append(out.buf, separator...)
		}
		if err := writeRow(stmt, columns, out, objects); err != nil {
			return err
		}
	}
	out.buf = append(out.buf, ']')
	return stmt.Err()
}

func writeFirst(stmt *sqlite3.Stmt, out *output, object bool) error {
	if !stmt.Step() {
		out.buf = append(out.buf, "null"...)
		return stmt.Err()
	}
	return writeRow(stmt, columnsOf(stmt), out, object)
}

func writeRow(stmt *sqlite3.Stmt, columns []column, out *output, object bool) error {
	if !object {
		return writeValue(stmt, 0, columns[0], out)
	}
	out.buf = append(out.buf, '{')
	first := true
	for i, c := range columns {
		if c.optional && stmt.ColumnType(i) == sqlite3.NULL {
			continue
		}
		if !first {
			out.buf = append(out.buf, ',')
		}
		first = false
		out.buf = append(out.buf, c.key...)
		if err := writeValue(stmt, i, c, out); err != nil {
			return err
		}
	}
	out.buf = append(out.buf, '}')
	return nil
}

func writeValue(stmt *sqlite3.Stmt, i int, c column, out *output) error {
	var err error
	switch kind := stmt.ColumnType(i); {
	case kind == sqlite3.NULL:
		out.buf = append(out.buf, "null"...)
	case c.isBool:
		out.buf = strconv.AppendBool(out.buf, stmt.ColumnBool(i))
	case c.isJSON && isEmptyJSON(stmt.ColumnRawText(i)):
		out.buf = append(out.buf, stmt.ColumnRawText(i)...)
	case c.isJSON:
		buf := bytes.NewBuffer(out.buf)
		err = json.Compact(buf, stmt.ColumnRawText(i))
		out.buf = buf.Bytes()
	case kind == sqlite3.INTEGER:
		out.buf = strconv.AppendInt(out.buf, stmt.ColumnInt64(i), 10)
	case kind == sqlite3.TEXT:
		out.buf = appendString(out.buf, stmt.ColumnRawText(i))
	case kind == sqlite3.FLOAT:
		out.buf, err = appendJSON(out.buf, stmt.ColumnFloat(i))
	default:
		out.buf, err = appendJSON(out.buf, stmt.ColumnRawBlob(i))
	}
	if err != nil {
		return fmt.Errorf("column %s: %w", c.name, err)
	}
	return out.passOn()
}

func isEmptyJSON(text []byte) bool { return string(text) == "[]" || string(text) == "{}" }

func appendJSON[T float64 | []byte](buf []byte, value T) ([]byte, error) {
	encoded, err := json.Marshal(value)
	return append(buf, encoded...), err
}

func appendString(buf, text []byte) []byte {
	buf, _ = jsontext.AppendQuote(buf, text) // invalid UTF-8 has become U+FFFD
	return buf
}
