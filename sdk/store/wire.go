package store

import (
	"encoding/json"
	"strconv"
	"time"

	"github.com/skillhost/skillhost/sdk/internal/memo"
)

// Operations of abi.StoreService, each with its request and reply.
const (
	OpRun      = "run"      // []Statement → one line of JSON for each
	OpExport   = "export"   // ExportRequest → abi.Handle
	OpBegin    = "begin"    // nothing → nothing
	OpCommit   = "commit"   // nothing → nothing
	OpRollback = "rollback" // nothing → nothing
)

// Shape says what the host makes of a statement's rows.
type Shape string

// The shapes. A row is an object keyed by column name. A name may end in
// ":json" (the text is JSON), ":bool", and then "?" (left out when NULL).
const (
	AsResult   Shape = "result"   // a Result; rows are dropped
	AsRows     Shape = "rows"     // a list of rows
	AsRow      Shape = "row"      // the first row, or null
	AsColumn   Shape = "column"   // a list of each row's first value
	AsValue    Shape = "value"    // the first row's first value, or null
	AsJSONText Shape = "jsontext" // a string that holds the list of rows
	AsCSV      Shape = "csv"      // a string that holds CSV with a heading
	AsTable    Shape = "table"    // a string that holds an sdk.Table headed by the columns' names; null without rows
)

// Statement is one SQL statement and its arguments. Strings, numbers, booleans
// and nil are bound as they are, a time.Time as Unix milliseconds, and any
// other value as its JSON text, which json_each can read.
type Statement struct {
	SQL   string `json:"sql"`
	Args  []any  `json:"args"`
	Shape Shape  `json:"shape"`
	// Condition is set by [Statement.If].
	Condition string `json:"if,omitempty"`
}

// JSON is an argument that is already a JSON object or list. The guest does not scan it.
type JSON []byte

// Result is what a statement changed.
type Result struct {
	Changes int64 `json:"changes"`
	LastID  int64 `json:"lastId"`
}

// ExportRequest asks for a query's rows as a file.
type ExportRequest struct {
	// Query is a list of one statement, shaped AsJSONText or AsCSV.
	Query  json.RawMessage `json:"query"`
	Before string          `json:"before,omitempty"`
	After  string          `json:"after,omitempty"`
}

// SQL makes a statement whose answer is a Result.
func SQL(sql string, args ...any) Statement { return Statement{SQL: sql, Args: args, Shape: AsResult} }

// As returns the statement with another shape.
func (s Statement) As(shape Shape) Statement {
	s.Shape = shape
	return s
}

// If returns a statement that runs only if query, which takes no arguments, finds a row.
// Otherwise its answer is null, and its batch does not wait for the write lock on its account.
// An export refuses such a statement.
func (s Statement) If(query string) Statement {
	s.Condition = query
	return s
}

// encode writes [{"sql", "shape", "args"}] by hand, since json.Marshal would scan JSON arguments.
func encode(statements []Statement) ([]byte, error) {
	body := append(make([]byte, 0, 6<<10), '[')
	for i, s := range statements {
		if i > 0 {
			body = append(body, ',')
		}
		sql, err := quotedSQL.Get(s.SQL, quote)
		if err != nil {
			return nil, err
		}
		body = append(append(body, `{"sql":`...), sql...)
		if s.Condition != "" {
			condition, _ := quotedSQL.Get(s.Condition, quote) // a string always encodes
			body = append(append(body, `,"if":`...), condition...)
		}
		body = append(body, `,"shape":"`+s.Shape+`","args":[`...)
		for j, arg := range s.Args {
			if j > 0 {
				body = append(body, ',')
			}
			if body, err = appendArg(body, arg); err != nil {
				return nil, err
			}
		}
		body = append(body, "]}"...)
	}
	return append(body, ']'), nil
}

var quotedSQL memo.Table[string, []byte]

func quote(sql string) ([]byte, error) { return json.Marshal(sql) }

func appendArg(body []byte, arg any) ([]byte, error) {
	switch value := arg.(type) {
	case JSON:
		if len(value) == 0 {
			return append(body, "null"...), nil
		}
		return append(body, value...), nil
	case time.Time:
		return strconv.AppendInt(body, value.UnixMilli(), 10), nil
	}
	encoded, err := json.Marshal(arg)
	return append(body, encoded...), err
}
