package store

import (
	"bytes"
	"cmp"
	"context"
	"encoding/csv"
	"errors"
	"io"
	"strconv"
	"strings"

	"github.com/ncruces/go-sqlite3"

	"github.com/skillhost/skillhost/policy/gate"
	"github.com/skillhost/skillhost/sdk/abi"
	wire "github.com/skillhost/skillhost/sdk/store"
)

// export returns a file that runs the query as it is read, until the call's deadline.
func (s *session) export(ctx context.Context, request wire.ExportRequest) (abi.Handle, error) {
	query, err := decodeStatements(request.Query)
	if err != nil {
		return 0, err
	}
	if len(query) != 1 || query[0].Shape != wire.AsCSV && query[0].Shape != wire.AsJSONText {
		return 0, errors.New("an export is one query, shaped as CSV or JSON text")
	}
	if query[0].If != "" {
		return 0, errors.New("an export cannot have a condition; put it in the query's WHERE")
	}
	file := gate.File{Name: "export.json", Type: "application/json"}
	if query[0].Shape == wire.AsCSV && request.Before == "" {
		file = gate.File{Name: "export.csv", Type: "text/csv"}
	}
	file.Open = func() (io.ReadCloser, error) {
		c, err := s.take(ctx)
		if err != nil {
			return nil, err
		}
		reader, writer := io.Pipe()
		stop := context.AfterFunc(ctx, func() { _ = writer.CloseWithError(context.Cause(ctx)) })
		go func() {
			defer stop()
			err := c.within(ctx, func() error { return c.streamBetween(request.Before, query[0], request.After, writer) })
			s.pool.give(c)
			_ = writer.CloseWithError(err)
		}()
		return reader, nil
	}
	return s.call.AddFile(file)
}

func (c *conn) streamBetween(before string, query statement, after string, to io.Writer) error {
	if before == "" {
		return c.stream(query, to)
	}
	if _, err := io.WriteString(to, before+`"`); err != nil {
		return err
	}
	if err := c.stream(query, escaper{to}); err != nil {
		return err
	}
	_, err := io.WriteString(to, `"`+after)
	return err
}

// escaper writes the inside of a JSON string. Each piece must end on a whole character.
type escaper struct{ to io.Writer }

func (e escaper) Write(piece []byte) (int, error) {
	quoted := appendString(nil, piece)
	_, err := e.to.Write(quoted[1 : len(quoted)-1])
	return len(piece), err
}

func (c *conn) stream(query statement, to io.Writer) error {
	return c.bound(query, func(stmt *sqlite3.Stmt) error {
		if !stmt.ReadOnly() {
			return errors.New("an export cannot change the store")
		}
		out := output{stream: to}
		if err := writeDocument(stmt, &out, query.Shape); err != nil {
			return err
		}
		_, err := to.Write(out.buf)
		return err
	})
}

func writeDocument(stmt *sqlite3.Stmt, out *output, shape wire.Shape) error {
	if shape == wire.AsCSV {
		return writeCSV(stmt, out)
	}
	err := writeList(stmt, out, true, ",\n")
	out.buf = append(out.buf, '\n')
	return err
}

func writeCSV(stmt *sqlite3.Stmt, out *output) error {
	var line bytes.Buffer
	writer := csv.NewWriter(&line)
	write := func(record []string) error {
		line.Reset()
		err := writer.WriteAll([][]string{record})
		out.buf = append(out.buf, line.Bytes()...)
		return cmp.Or(err, out.passOn())
	}
	more := stmt.Step()
	columns := columnsOf(stmt)
	record := make([]string, len(columns))
	for i, c := range columns {
		record[i] = c.name
	}
	err := write(record)
	for ; more && err == nil; more = stmt.Step() {
		for i, c := range columns {
			record[i] = cell(stmt, i, c)
		}
		err = write(record)
	}
	return cmp.Or(err, stmt.Err())
}

// cell puts an apostrophe before text that a spreadsheet would run as a formula.
func cell(stmt *sqlite3.Stmt, i int, c column) string {
	kind := stmt.ColumnType(i)
	if c.isBool && kind != sqlite3.NULL {
		return strconv.FormatBool(stmt.ColumnBool(i))
	}
	text := stmt.ColumnText(i)
	if kind != sqlite3.INTEGER && kind != sqlite3.FLOAT && strings.IndexAny(strings.TrimLeft(text, " \n"), "=+-@\t\r＝＋－＠") == 0 {
		return "'" + text
	}
	return text
}
