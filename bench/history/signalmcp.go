package history

import (
	"errors"
	"fmt"

	"github.com/ncruces/go-sqlite3"
	"github.com/ncruces/go-sqlite3/ext/fts5"
)

// FillSignalMCP writes the same n messages as Fill into tables that signal-mcp made.
func FillSignalMCP(path string, n int) (err error) {
	db, err := sqlite3.Open(path)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, db.Close()) }()
	if err := fts5.Register(db); err != nil {
		return err
	}
	defer db.Begin().End(&err)
	insert, _, err := db.Prepare(`INSERT INTO messages (id, sender, recipient, group_id, body, timestamp, is_read)
		VALUES (?, ?, nullif(?, ''), nullif(?, ''), ?, ?, ?)`)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, insert.Close()) }()
	for m := range Messages(n) {
		var recipient, groupID string
		if m.Chat >= people {
			groupID = group(m.Chat).ID
		} else if m.From < 0 {
			recipient = person(m.Chat).Number
		}
		err := errors.Join(insert.BindText(1, fmt.Sprint(m.Timestamp)), insert.BindText(2, person(m.From).Number),
			insert.BindText(3, recipient), insert.BindText(4, groupID), insert.BindText(5, m.Text),
			insert.BindInt64(6, m.Timestamp), insert.BindBool(7, !m.Unread), insert.Exec())
		if err != nil {
			return err
		}
	}
	return nil
}
