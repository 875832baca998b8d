package sqlitedb

import (
	"database/sql"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
)

func TestRowsThatMovedLeaveNoCopy(t *testing.T) {
	// Enough rows for a second pointer map, which looks like a page of an index.
	path := filepath.Join(t.TempDir(), "test.db")
	db, err := Open(path, `CREATE TABLE notes (id INTEGER PRIMARY KEY, body TEXT); CREATE INDEX by_body ON notes (body)`)
	check := func(err error) {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
	}
	check(err)
	defer db.Close()
	_, err = db.Exec(`PRAGMA auto_vacuum=incremental; VACUUM`)
	check(err)
	random := rand.New(rand.NewPCG(1, 0))
	check(Update(t.Context(), db, func(tx *sql.Tx) error {
		for _, id := range random.Perm(8000) {
			_, err := tx.Exec(`INSERT INTO notes VALUES (?, ?)`, id, fmt.Sprintf("<note %d>%s", id, strings.Repeat(".", random.IntN(600))))
			check(err)
		}
		return nil
	}))
	_, err = db.Exec(`DELETE FROM notes WHERE id % 10 = 7`)
	check(err)
	check(Scrub(t.Context(), db))
	file, err := os.ReadFile(path)
	check(err)
	if left := regexp.MustCompile(`<note \d*7>`).FindAll(file, -1); len(left) > 0 {
		t.Errorf("%d deleted rows are on the disk, such as %s", len(left), left[0])
	}
	check(db.Close())

	db, err = Open(path, "")
	check(err)
	defer db.Close()
	var verdict string
	var rows int
	check(db.QueryRow(`SELECT integrity_check, (SELECT count(*) FROM notes) FROM pragma_integrity_check`).Scan(&verdict, &rows))
	if verdict != "ok" || rows != 7200 || len(file) < (mapEvery+2)*PageSize {
		t.Errorf("%d rows in %d bytes: %s", rows, len(file), verdict)
	}
}
