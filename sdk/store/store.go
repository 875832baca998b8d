// Package store is a skill's own SQLite database. Its tables come from
// sdk.Info.Migrations. The host runs the SQL and encodes the rows, so a result
// can pass through the guest as an sdk.Raw without being parsed.
//
// Beyond SQLite's own, the store has the FTS5 tokenizer "words" and these functions:
//
//	match_words(text)  the text as a MATCH query that needs all its words; NULL if it has none
//	fold(text)         the text without case and accents
//	local_time(ms)     Unix milliseconds as ISO 8601 in the owner's zone, without an offset
//	may_read(id, ...)  whether the grant's chats list has one of a chat's ids; true without a list
package store

import (
	"bytes"

	"github.com/skillhost/skillhost/sdk"
	"github.com/skillhost/skillhost/sdk/abi"
)

// DB is the store, for the length of one call.
type DB struct{ call *sdk.Call }

// Use returns the calling skill's store.
func Use(c *sdk.Call) DB { return DB{c} }

// Batch runs statements in one request and one transaction, which is durable
// when it returns. It gives each statement's answer as JSON.
func (db DB) Batch(statements ...Statement) ([][]byte, error) {
	if len(statements) == 0 {
		return nil, nil
	}
	reply, err := db.request(OpRun, statements)
	if err != nil {
		return nil, err
	}
	// Cutting from the end spares a scan of the first answer, so put a large one first.
	answers := make([][]byte, len(statements))
	for i := len(answers) - 1; i > 0; i-- {
		end := max(bytes.LastIndexByte(reply, '\n'), 0)
		reply, answers[i] = reply[:end:end], bytes.TrimPrefix(reply[end:], []byte{'\n'})
	}
	answers[0] = reply
	return answers, nil
}

// Exec runs one statement for what it changes.
func (db DB) Exec(sql string, args ...any) (Result, error) {
	return db.decoded[Result](SQL(sql, args...))
}

// Transaction runs work with the write lock held, and commits unless it fails.
// Other writers wait meanwhile, so prefer [DB.Batch], and make no slow request inside.
func (db DB) Transaction(work func() error) error {
	if _, err := db.call.RequestRaw(abi.StoreService, OpBegin, nil); err != nil {
		return err
	}
	if err := work(); err != nil {
		_, _ = db.call.RequestRaw(abi.StoreService, OpRollback, nil) // the end of the call would do so too
		return err
	}
	_, err := db.call.RequestRaw(abi.StoreService, OpCommit, nil)
	return err
}

// Export returns a file of a query's rows, shaped AsJSONText or AsCSV, for
// sdk.Call.Write. The query runs while the file is read, so it has no size limit.
func (db DB) Export(query Statement) (abi.Handle, error) {
	return db.ExportBetween("", query, "")
}

// ExportBetween is like Export. Unless before is empty, the file is before, the
// document as a JSON string, and after: a JSON result of any size.
func (db DB) ExportBetween(before string, query Statement, after string) (abi.Handle, error) {
	encoded, err := encode([]Statement{query})
	if err != nil {
		return 0, err
	}
	var file abi.Handle
	err = db.call.Request(abi.StoreService, OpExport, ExportRequest{Query: encoded, Before: before, After: after}, &file)
	return file, err
}

// RawRows returns a query's rows as a JSON list, unparsed.
func RawRows[T any](db DB, sql string, args ...any) (sdk.Raw[[]T], error) {
	return db.request(OpRun, []Statement{SQL(sql, args...).As(AsRows)})
}

// RawRow returns a query's first row as JSON, unparsed, or null.
func RawRow[T any](db DB, sql string, args ...any) (sdk.Raw[T], error) {
	return db.request(OpRun, []Statement{SQL(sql, args...).As(AsRow)})
}

// RawColumn returns the first value of each row as a JSON list, unparsed.
func RawColumn[T any](db DB, sql string, args ...any) (sdk.Raw[[]T], error) {
	return db.request(OpRun, []Statement{SQL(sql, args...).As(AsColumn)})
}

// Rows decodes a query's rows into structs, by their json tags.
func Rows[T any](db DB, sql string, args ...any) ([]T, error) {
	return db.decoded[[]T](SQL(sql, args...).As(AsRows))
}

// Row decodes a query's first row. It returns nil if there is none.
func Row[T any](db DB, sql string, args ...any) (*T, error) {
	return db.decoded[*T](SQL(sql, args...).As(AsRow))
}

// Column returns the first value of each row.
func Column[T any](db DB, sql string, args ...any) ([]T, error) {
	return db.decoded[[]T](SQL(sql, args...).As(AsColumn))
}

// Value returns the first value of the first row; with no row, or NULL, T's zero value.
func Value[T any](db DB, sql string, args ...any) (T, error) {
	return db.decoded[T](SQL(sql, args...).As(AsValue))
}

func (db DB) decoded[T any](statement Statement) (T, error) {
	var value T
	reply, err := db.request(OpRun, []Statement{statement})
	if err == nil {
		err = db.call.Decode(reply, &value)
	}
	return value, err
}

func (db DB) request(op string, statements []Statement) ([]byte, error) {
	body, err := encode(statements)
	if err != nil {
		return nil, err
	}
	return db.call.RequestRaw(abi.StoreService, op, body)
}
