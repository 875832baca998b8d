package sqlitedb_test

import (
	"database/sql"
	"path/filepath"
	"slices"
	"testing"

	"github.com/skillhost/skillhost/internal/sqlitedb"
)

func TestAKeptStatementRunsAgainAfterAFailureAndInsideItself(t *testing.T) {
	db, err := sqlitedb.Open(filepath.Join(t.TempDir(), "test.db"), `CREATE TABLE numbers (n INTEGER UNIQUE)`)
	if err != nil {
		t.Fatal(err)
	}
	for i, n := range []int{1, 1, 2, 3} {
		if _, err := db.Exec(`INSERT INTO numbers VALUES (?)`, n); (err != nil) != (i == 1) {
			t.Fatalf("insert number %d: %v", i, err)
		}
	}
	const above = `SELECT n FROM numbers WHERE n > ? ORDER BY n`
	var counts []int
	err = sqlitedb.Update(t.Context(), db, func(tx *sql.Tx) (err error) {
		if err := tx.QueryRow(above, 0).Scan(new(int)); err != nil { // leaves rows unread
			return err
		}
		counts, err = sqlitedb.All(t.Context(), tx, func(rows *sql.Rows) (n int, err error) {
			if err := rows.Scan(&n); err != nil {
				return 0, err
			}
			larger, err := sqlitedb.All(t.Context(), tx, func(*sql.Rows) (bool, error) { return true, nil }, above, n)
			return len(larger), err
		}, above, 0)
		return err
	})
	if !slices.Equal(counts, []int{2, 1, 0}) || err != nil {
		t.Errorf("got %v, %v", counts, err)
	}
	if err := db.Close(); err != nil {
		t.Error(err)
	}
}
