package main

import (
	"slices"
	"testing"
	"time"

	"github.com/skillhost/skillhost/hostfns/store/storetest"
	"github.com/skillhost/skillhost/sdk"
	"github.com/skillhost/skillhost/sdk/abi"
	"github.com/skillhost/skillhost/sdk/docs"
	"github.com/skillhost/skillhost/sdk/skilltest"
	"github.com/skillhost/skillhost/sdk/store"
)

// TestRetention runs natively, where rows can be given any age.
func TestRetention(t *testing.T) {
	daysAgo := func(days int) time.Time { return time.Now().AddDate(0, 0, -days) }
	seed := command(sdk.Spec{Name: "seed"}, func(d *desk, _ struct{}) ([][]byte, error) {
		item := func(ts, state string, updated, wakes time.Time) store.Statement {
			return store.SQL(`INSERT INTO items (channel, ts, thread_ts, category, priority, rank, state, created, updated, wakes)
				VALUES ('C1', ?1, ?1, '', 'low', 3, ?2, ?3, ?3, ?4)`, ts, state, updated, wakes)
		}
		return d.db.Batch(
			item("old", statePosted, daysAgo(15), daysAgo(99)), item("recent", stateNew, daysAgo(13), daysAgo(99)),
			item("snoozed", stateSnoozed, daysAgo(20), daysAgo(-1)), item("watched", stateWatching, daysAgo(20), daysAgo(99)),
			store.SQL(`INSERT INTO seen VALUES ('C1', '1', 'old message', ?), ('C1', '2', 'new message', ?)`, daysAgo(2), daysAgo(0)),
			store.SQL(`INSERT INTO edits VALUES ('a', 'C1', '[]', 'old edit', ?), ('b', 'C1', '[]', 'new edit', ?)`, daysAgo(15), daysAgo(1)),
		)
	})
	left := command(sdk.Spec{Name: "left"}, func(d *desk, _ struct{}) ([]string, error) {
		return store.Column[string](d.db, `SELECT ts FROM items UNION SELECT text FROM seen UNION SELECT wording FROM edits WHERE wording IS NOT NULL`)
	})
	host := storetest.New(t, sdk.New(sdk.Info{Name: "slack-draft", Migrations: migrations}, upkeepFeatures, seed, left))
	skilltest.Handle(host, docsService, docs.OpFolders, func(struct{}) ([]docs.Folder, error) { return []docs.Folder{}, nil })
	if _, err := skilltest.Run[[][]byte](host, "seed", "{}"); err != nil {
		t.Fatal(err)
	}
	if err := skilltest.Deliver(host, abi.HostService, abi.CronPrefix+"upkeep", struct{}{}); err != nil {
		t.Fatal(err)
	}
	got, err := skilltest.Run[[]string](host, "left", "{}")
	if want := []string{"new edit", "new message", "recent", "snoozed", "watched"}; !slices.Equal(got, want) {
		t.Errorf("left are %q, %v", got, err)
	}
}
