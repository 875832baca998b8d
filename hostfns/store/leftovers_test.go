package store_test

import (
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	service "github.com/skillhost/skillhost/hostfns/store"
	"github.com/skillhost/skillhost/sdk/store"
)

// Small pages make many labels, and merges that last over many commits.
func TestNoPartOfADeletedWordStaysInTheIndex(t *testing.T) {
	f := start(t)
	db := f.client(t.Context(), f.call(`INSERT INTO search (search, rank) VALUES ('pgsz', 64)`))
	random := rand.New(rand.NewPCG(1, 0))
	// The two words of a note differ only at their ends, so a label between them holds the note's whole number.
	number := regexp.MustCompile(`q[0-9]{6}q`)
	var live []string
	deleted := map[string]bool{}
	for round := range 60 {
		var bodies []string
		for range 1 + random.IntN(200) {
			// Rounds differ in their range of words, so that a merge uses up some segments early.
			word := fmt.Sprintf("q%06dq", random.IntN(1_000_000>>(round%3)))
			if !deleted[word] && !slices.Contains(live, word) {
				live, bodies = append(live, word), append(bodies, word+"a "+word+"b common")
			}
		}
		f.add(db, bodies...)
		random.Shuffle(len(live), func(i, j int) { live[i], live[j] = live[j], live[i] })
		doomed := live[len(live)-min(len(live), 20):]
		live = live[:len(live)-len(doomed)]
		remove := func() error {
			_, err := db.Exec(`DELETE FROM notes WHERE substr(body, 1, 8) IN (SELECT value FROM json_each(?))`, doomed)
			return err
		}
		if round%2 == 0 {
			f.check(remove())
		} else {
			f.check(db.Transaction(remove))
		}
		for _, word := range doomed {
			deleted[word] = true
		}
		f.check(f.service.Scrub(t.Context()))
		file, err := os.ReadFile(filepath.Join(f.dirs.Skill("notes"), service.FileName))
		f.check(err)
		for _, word := range number.FindAll(file, -1) {
			if deleted[string(word)] {
				t.Fatalf("after round %d, %s is still on the disk", round, word)
			}
		}
		found, err := store.Value[int](db, `SELECT count(*) FROM json_each(?) j, search WHERE search MATCH j.value || 'b'`, live)
		if found != len(live) || err != nil {
			t.Fatalf("after round %d, %d of %d notes are found (%v)", round, found, len(live), err)
		}
		_, err = db.Exec(`INSERT INTO search (search, rank) VALUES ('integrity-check', 1)`)
		f.check(err)
	}
	_, err := db.Exec(`DELETE FROM search_idx`)
	if err == nil || !strings.Contains(err.Error(), "may not be modified") {
		t.Errorf("a skill's write to the index's own table gave %v", err)
	}
}
