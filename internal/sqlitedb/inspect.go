package sqlitedb

import (
	"context"
	"errors"
	"path/filepath"
	"time"

	"github.com/ncruces/go-sqlite3"
)

// IsDatabase reports whether a file in the data folder is one of the host's
// databases. Other people name attachments, so those never count.
func IsDatabase(path string) bool {
	dir := filepath.Dir(path)
	inOutbox := filepath.Base(filepath.Dir(filepath.Dir(dir))) == "files"
	switch filepath.Base(path) {
	case "outbox.db", "spool.db", "store.db", "cards.db", "notices.db":
		return filepath.Base(dir) != "attachments" && !inOutbox
	default:
		return false
	}
}

// Inspect opens an existing database whatever its format, beside any process that uses it.
func Inspect(ctx context.Context, path string, use func(*sqlite3.Conn) error) error {
	conn, err := sqlite3.OpenFlags(path, sqlite3.OPEN_READWRITE)
	if err != nil {
		return err
	}
	conn.SetInterrupt(ctx)
	if err = conn.BusyTimeout(30 * time.Second); err == nil {
		err = use(conn)
	}
	return errors.Join(err, conn.Close())
}
