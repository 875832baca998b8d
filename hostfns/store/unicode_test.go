package store_test

import (
	"testing"

	"github.com/skillhost/skillhost/sdk/store"
)

func TestTextWithNewerCharactersLeavesAnOlderIndexWhole(t *testing.T) {
	// An emoji, a capital letter and an outlined letter, all from Unicode 16.
	for _, newer := range []string{"\U0001FAE9", "\uA7CB", "\U0001CCD6"} {
		f := start(t)
		db := f.db()
		f.add(db, "kept", "so tired today")
		// To the host that made the index, the character was no more than a space.
		_, err := db.Exec(`UPDATE notes SET body = ? WHERE id = 2`, "so"+newer+"tired today")
		f.check(err)
		_, err = db.Exec(`DELETE FROM notes WHERE id = 2`)
		f.check(err)
		if left, err := store.Column[int](db, `SELECT rowid FROM search('so OR tired OR today')`); len(left) > 0 || err != nil {
			t.Errorf("with %+q, the index still finds %v (%v)", newer, left, err)
		}
		_, err = db.Exec(`INSERT INTO search (search, rank) VALUES ('integrity-check', 1)`)
		f.check(err)
	}
}
