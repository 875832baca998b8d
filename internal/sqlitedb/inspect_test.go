package sqlitedb

import (
	"path/filepath"
	"testing"
)

func TestOnlyTheHostsOwnFilesAreDatabases(t *testing.T) {
	for file, want := range map[string]bool{
		"/files/home/data/spool.db":                           true,
		"/files/data/outbox/outbox.db":                        true,
		"/home/data/skills/attachments/store.db":              true,
		"/home/data/skills/notes/store.db-wal":                false,
		"/home/data/outbox/files/abc/0/store.db":              false,
		"/home/data/services/signal-cli/attachments/store.db": false,
	} {
		if IsDatabase(filepath.FromSlash(file)) != want {
			t.Errorf("%s: want %t", file, want)
		}
	}
}
