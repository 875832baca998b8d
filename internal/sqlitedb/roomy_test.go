package sqlitedb

import (
	"database/sql"
	"errors"
	"os"
	"path/filepath"
	"testing"
)

func TestFewCommitsLengthenTheLogAndACrashLosesNone(t *testing.T) {
	const commits, schema = 200, `CREATE TABLE notes (id INTEGER PRIMARY KEY)`
	open := func(path string) *sql.DB {
		db, err := Open(path, schema)
		if err != nil {
			t.Fatal(err)
		}
		t.Cleanup(func() { _ = db.Close() })
		return db
	}
	dir := t.TempDir()
	path := filepath.Join(dir, "test.db")
	// Each writes into room that the other has made, as two processes do.
	writers := []*sql.DB{open(path), open(path)}
	lengths := map[int64]bool{}
	for i := range commits {
		_, err := writers[i%2].Exec(`INSERT INTO notes VALUES (?)`, i)
		log, statErr := os.Stat(path + "-wal")
		if err := errors.Join(err, statErr); err != nil {
			t.Fatal(err)
		}
		lengths[log.Size()] = true
	}
	if len(lengths) > commits/10 {
		t.Errorf("%d commits gave the log %d lengths", commits, len(lengths))
	}

	crashed := filepath.Join(t.TempDir(), "test.db")
	for _, suffix := range []string{"", "-wal"} {
		data, err := os.ReadFile(path + suffix)
		if err := errors.Join(err, os.WriteFile(crashed+suffix, data, 0o600)); err != nil {
			t.Fatal(err)
		}
	}
	var rows int
	if err := open(crashed).QueryRow(`SELECT count(*) FROM notes`).Scan(&rows); err != nil || rows != commits {
		t.Errorf("%d of %d rows are left: %v", rows, commits, err)
	}
}
