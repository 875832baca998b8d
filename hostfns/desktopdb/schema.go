package desktopdb

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/ncruces/go-sqlite3"
)

// errEnough ends eachRow early, and is no failure.
var errEnough = errors.New("enough rows")

func eachRow(conn *sqlite3.Conn, query string, use func(*sqlite3.Stmt) error) error {
	stmt, _, err := conn.Prepare(query)
	if err != nil {
		return err
	}
	defer stmt.Close()
	for stmt.Step() {
		if err := use(stmt); errors.Is(err, errEnough) {
			return nil
		} else if err != nil {
			return err
		}
	}
	return stmt.Err()
}

// table lists a table's columns, which differ between Signal's versions. It is empty if there is no such table.
type table []string

func readTable(conn *sqlite3.Conn, name string) (table, error) {
	var columns table
	err := eachRow(conn, fmt.Sprintf("SELECT name FROM pragma_table_xinfo('%s')", name), func(row *sqlite3.Stmt) error {
		columns = append(columns, row.ColumnText(0))
		return nil
	})
	return columns, err
}

// optional makes a select list. Each item is the first of its "new|old" names that the table has, or else NULL.
func (t table) optional(items ...string) string {
	chosen := make([]string, len(items))
	for i, item := range items {
		names := append(strings.Split(item, "|"), "NULL")
		chosen[i] = names[slices.IndexFunc(names, func(name string) bool { return name == "NULL" || slices.Contains(t, name) })]
	}
	return strings.Join(chosen, ", ")
}
