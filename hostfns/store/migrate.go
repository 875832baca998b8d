package store

import (
	"context"
	"errors"
	"fmt"
	"os"
	"time"

	"github.com/gofrs/flock"
	"github.com/ncruces/go-sqlite3"

	"github.com/skillhost/skillhost/internal/sqlitedb"
	"github.com/skillhost/skillhost/sdk/abi"
)

// defaultQuotaMiB applies when the grant names none.
const defaultQuotaMiB = 256

// ready applies the quota, and the migrations that the database has not seen.
// Their count is its format version.
func (c *conn) ready(ctx context.Context, migrations []string, quotaMiB int64) error {
	if quotaMiB != c.quotaMiB {
		if err := c.script(fmt.Sprintf("PRAGMA max_page_count=%d", min(min(quotaMiB, 1<<22)*(1<<20/sqlitedb.PageSize), sqlitedb.MaxPages))); err != nil {
			return err
		}
		c.quotaMiB = quotaMiB
	}
	if c.version == len(migrations) {
		return nil
	}
	version, err := c.number("PRAGMA user_version")
	if err == nil && (version != len(migrations) || version == 0) {
		err = c.migrate(ctx, migrations)
	}
	if err == nil {
		err = c.findIndexes()
	}
	if err != nil {
		return err
	}
	c.version = len(migrations)
	// The library makes the log's index by the umask alone.
	return os.Chmod(c.path+"-shm", 0o600)
}

func (c *conn) migrate(ctx context.Context, migrations []string) error {
	// Switching to WAL does not wait for other connections, so they take turns here.
	turn := flock.New(c.path + ".lock")
	if _, err := turn.TryLockContext(ctx, 5*time.Millisecond); err != nil {
		return err
	}
	defer func() { _ = turn.Unlock() }()
	version, err := c.number("PRAGMA user_version")
	if err != nil {
		return err
	}
	if version > len(migrations) {
		return abi.Errorf(abi.Failed, "the store %s has format %d, and this version of the skill knows only up to %d", c.path, version, len(migrations)).
			WithHint("install the newer version of the skill again")
	}
	if err := c.script(fmt.Sprintf("PRAGMA page_size=%d; PRAGMA auto_vacuum=incremental; PRAGMA journal_mode=wal; BEGIN IMMEDIATE", sqlitedb.PageSize)); err != nil {
		return err
	}
	for i := version; i < len(migrations); i++ {
		if err := c.db.Exec(migrations[i]); err != nil {
			return fmt.Errorf("migration %d of the store: %w", i+1, err)
		}
	}
	if err := c.eraseFromIndexes(); err != nil {
		return err
	}
	return c.script(fmt.Sprintf("PRAGMA user_version=%d; COMMIT", len(migrations)))
}

// eraseFromIndexes makes every FTS5 table remove a deleted row's words at once,
// where by default it would only mark them.
func (c *conn) eraseFromIndexes() error {
	err := c.findIndexes()
	for _, index := range c.indexes {
		err = errors.Join(err, c.db.Exec(fmt.Sprintf(`INSERT INTO %s(%[1]s, rank) VALUES ('secure-delete', 1)`, sqlite3.QuoteIdentifier(index))))
	}
	return err
}

func (c *conn) findIndexes() error {
	stmt, err := c.prepared(`SELECT name FROM sqlite_schema WHERE rootpage = 0 AND name || '_config' IN (SELECT name FROM sqlite_schema)`)
	if err != nil {
		return err
	}
	c.indexes = nil
	for stmt.Step() {
		c.indexes = append(c.indexes, stmt.ColumnText(0))
	}
	return errors.Join(stmt.Err(), stmt.Reset())
}
