// Package sqlitedb opens the host's own SQLite files: owner-only, durable,
// shared between processes, versioned, and leaving no trace of deleted rows.
package sqlitedb

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"net/url"
	"os"
	"path/filepath"

	"github.com/gofrs/flock"
	"github.com/ncruces/go-sqlite3/driver"

	"github.com/skillhost/skillhost/internal/home"
)

// Open opens or creates a database and runs the migrations that it has not
// seen. Their count is the format version, kept in user_version.
func Open(path string, migrations ...string) (*sql.DB, error) {
	if err := home.Make(filepath.Dir(path)); err != nil {
		return nil, err
	}
	file, err := os.OpenFile(path, os.O_CREATE|os.O_RDONLY, 0o600)
	if err != nil {
		return nil, err
	}
	_ = file.Close()
	options := url.Values{
		"_txlock": {"immediate"},
		"_pragma": {"busy_timeout(30000)", "synchronous(full)", "secure_delete(on)", fmt.Sprintf("max_page_count(%d)", MaxPages)},
	}
	connector, err := new(driver.SQLite).OpenConnector(URI(path) + "&" + options.Encode())
	if err != nil {
		return nil, err
	}
	db := sql.OpenDB(keepingConnector{connector})
	// One connection makes writers queue in Go, rather than sleep on SQLite's lock.
	db.SetMaxOpenConns(1)
	if err := migrate(db, path, migrations); err != nil {
		return nil, errors.Join(fmt.Errorf("open %s: %w", path, err), db.Close())
	}
	return db, nil
}

func migrate(db *sql.DB, path string, migrations []string) error {
	var version int
	if err := db.QueryRow("PRAGMA user_version").Scan(&version); err != nil || version == len(migrations) {
		return err
	}
	// Switching to WAL does not wait for other processes, so they take turns here.
	turn := flock.New(path + ".lock")
	if err := turn.Lock(); err != nil {
		return err
	}
	defer func() { _ = turn.Unlock() }()
	if _, err := db.Exec("PRAGMA journal_mode=wal"); err != nil {
		return err
	}
	return Update(context.Background(), db, func(tx *sql.Tx) error {
		if err := tx.QueryRow("PRAGMA user_version").Scan(&version); err != nil {
			return err
		}
		if version > len(migrations) {
			return fmt.Errorf("it has format %d, and this host knows only up to %d; upgrade skillhost", version, len(migrations))
		}
		for _, script := range migrations[version:] {
			if _, err := tx.Exec(script); err != nil {
				return err
			}
		}
		_, err := tx.Exec(fmt.Sprintf("PRAGMA user_version=%d", len(migrations)))
		return err
	})
}

// Update runs change in one write transaction, and commits unless it fails.
func Update(ctx context.Context, db *sql.DB, change func(*sql.Tx) error) error {
	tx, err := db.BeginTx(ctx, nil)
	if err != nil {
		return err
	}
	defer func() { _ = tx.Rollback() }()
	if err := change(tx); err != nil {
		return err
	}
	return tx.Commit()
}

// Scrub empties the write-ahead log, which may still hold deleted rows.
func Scrub(ctx context.Context, db *sql.DB) error {
	_, err := db.ExecContext(ctx, "PRAGMA wal_checkpoint(TRUNCATE)")
	return err
}

// Querier is a database or a transaction.
type Querier interface {
	QueryContext(ctx context.Context, query string, args ...any) (*sql.Rows, error)
}

// All runs a query and collects what scan makes of each row.
func All[T any](ctx context.Context, q Querier, scan func(*sql.Rows) (T, error), query string, args ...any) ([]T, error) {
	rows, err := q.QueryContext(ctx, query, args...)
	if err != nil {
		return nil, err
	}
	defer func() { _ = rows.Close() }()
	var all []T
	for rows.Next() {
		value, err := scan(rows)
		if err != nil {
			return nil, err
		}
		all = append(all, value)
	}
	return all, rows.Err()
}
