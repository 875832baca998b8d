package store

import (
	"encoding/json/jsontext"
	"encoding/json/v2"
	"errors"
	"fmt"
	"io"
	"strconv"

	"github.com/ncruces/go-sqlite3"

	"github.com/skillhost/skillhost/hostfns"
	wire "github.com/skillhost/skillhost/sdk/store"
)

// statement is a wire.Statement as it arrives.
type statement struct {
	SQL   string           `json:"sql"`
	Shape wire.Shape       `json:"shape"`
	Args  []jsontext.Value `json:"args"`
	If    string           `json:"if"`
}

// decodeStatements is hostfns.Decode at several times the speed, since a read sends kilobytes of SQL.
func decodeStatements(body []byte) (statements []statement, err error) {
	if err := json.Unmarshal(body, &statements, json.RejectUnknownMembers(true), lenient); err != nil {
		return nil, hostfns.UnknownRequest(err)
	}
	return statements, nil
}

// lenient lets other people's text through, whatever is in it.
var lenient = json.JoinOptions(jsontext.AllowInvalidUTF8(true), jsontext.AllowDuplicateNames(true))

// output collects an answer up to the size limit, or passes it on in pieces of any total size.
type output struct {
	buf    []byte
	stream io.Writer
}

func (o *output) passOn() error {
	switch {
	case o.stream != nil && len(o.buf) > 64<<10:
		_, err := o.stream.Write(o.buf)
		o.buf = o.buf[:0]
		return err
	case len(o.buf) > maxResult:
		return errTooLarge()
	default:
		return nil
	}
}

// execute runs one statement and appends its answer.
func (c *conn) execute(s statement, out *output) error {
	if applies, err := c.applies(s); !applies {
		out.buf = append(out.buf, "null"...)
		return err
	}
	return c.bound(s, func(stmt *sqlite3.Stmt) error {
		switch s.Shape {
		case wire.AsResult:
			before := c.db.TotalChanges()
			if err := stmt.Exec(); err != nil {
				return err
			}
			// Changes still holds an earlier statement's count if this one made none.
			changes := min(c.db.Changes(), c.db.TotalChanges()-before)
			out.buf = fmt.Appendf(out.buf, `{"changes":%d,"lastId":%d}`, changes, c.db.LastInsertRowID())
			return nil
		case wire.AsRows, wire.AsColumn:
			return writeList(stmt, out, s.Shape == wire.AsRows, ",")
		case wire.AsRow, wire.AsValue:
			return writeFirst(stmt, out, s.Shape == wire.AsRow)
		case wire.AsTable:
			return writeTable(stmt, out)
		case wire.AsJSONText, wire.AsCSV:
			var document output
			if err := writeDocument(stmt, &document, s.Shape); err != nil {
				return err
			}
			out.buf = appendString(out.buf, document.buf)
			return out.passOn()
		default:
			return fmt.Errorf("the store has no shape %q", s.Shape)
		}
	})
}

// applies reports whether a statement has no condition, or one that finds a row.
func (c *conn) applies(s statement) (found bool, err error) {
	if s.If == "" {
		return true, nil
	}
	err = c.bound(statement{SQL: s.If}, func(stmt *sqlite3.Stmt) error {
		if !stmt.ReadOnly() {
			return errors.New("a condition cannot change the store")
		}
		found = stmt.Step()
		return stmt.Err()
	})
	return found && err == nil, err
}

// bound hands use the statement with its arguments, and leaves it ready for the next time.
func (c *conn) bound(s statement, use func(*sqlite3.Stmt) error) error {
	stmt, err := c.prepared(s.SQL)
	if err != nil {
		return err
	}
	if stmt.BindCount() != len(s.Args) {
		return fmt.Errorf("the statement takes %d arguments, and was given %d", stmt.BindCount(), len(s.Args))
	}
	for i, arg := range s.Args {
		if err := bind(stmt, i+1, arg); err != nil {
			return err
		}
	}
	err = use(stmt)
	if resetErr := errors.Join(stmt.Reset(), stmt.ClearBindings()); err == nil {
		return resetErr
	}
	return err
}

func bind(stmt *sqlite3.Stmt, index int, arg jsontext.Value) error {
	switch arg[0] {
	case 'n':
		return stmt.BindNull(index)
	case 't', 'f':
		return stmt.BindBool(index, arg[0] == 't')
	case '{', '[':
		return stmt.BindRawText(index, arg)
	case '"':
		var text string
		if err := json.Unmarshal(arg, &text, lenient); err != nil {
			return err
		}
		return stmt.BindText(index, text)
	}
	if whole, err := strconv.ParseInt(string(arg), 10, 64); err == nil {
		return stmt.BindInt64(index, whole)
	}
	number, err := strconv.ParseFloat(string(arg), 64)
	if err != nil {
		return err
	}
	return stmt.BindFloat(index, number)
}
