package sqlitedb

import (
	"context"
	"errors"
	"path"
	"path/filepath"
	"strings"
	"time"

	"github.com/ncruces/go-sqlite3"
)

// IsDatabase reports whether a file in the data folder is one of the host's
// databases. Other people name attachments, so those never count.
func IsDatabase(path string) bool {
	switch filepath.Base(path) {
	case "outbox.db", "spool.db", "store.db", "cards.db", "notices.db":
		return !endsLike(path, "outbox/files/*/*/*") && !endsLike(path, "services/*/attachments/*")
	default:
		return false
	}
}

// endsLike matches a path's last parts, since the folders above them may have any name.
func endsLike(file, pattern string) bool {
	parts := strings.Split(filepath.ToSlash(file), "/")
	last := parts[max(0, len(parts)-1-strings.Count(pattern, "/")):]
	matched, _ := path.Match(pattern, strings.Join(last, "/")) // the patterns are well formed
	return matched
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
