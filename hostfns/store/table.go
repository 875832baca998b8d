package store

import (
	"github.com/ncruces/go-sqlite3"

	"github.com/skillhost/skillhost/sdk"
)

// cellBytes is what a cell costs beside its text.
const cellBytes = 16

// writeTable lays the rows out for people, which takes a guest ten times as long.
func writeTable(stmt *sqlite3.Stmt, out *output) error {
	if !stmt.Step() {
		out.buf = append(out.buf, "null"...)
		return stmt.Err()
	}
	var table sdk.Table
	longest := make([]int, stmt.ColumnCount())
	add := func(text func(column int) string) error {
		row, padded := make([]string, len(longest)), 0
		for i := range row {
			row[i] = text(i)
			longest[i] = max(longest[i], len(row[i]))
			if padded += longest[i] + cellBytes; padded*(len(table)+1) > maxResult {
				return errTooLarge()
			}
		}
		table.Add(row...)
		return nil
	}
	err := add(stmt.ColumnName)
	for more := true; more && err == nil; more = stmt.Step() {
		err = add(stmt.ColumnText)
	}
	if err != nil {
		return err
	}
	out.buf = appendString(out.buf, []byte(table.String()))
	if err := stmt.Err(); err != nil {
		return err
	}
	return out.passOn()
}
