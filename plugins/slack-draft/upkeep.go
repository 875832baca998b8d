package main

import (
	"errors"
	"time"

	"github.com/skillhost/skillhost/sdk"
	"github.com/skillhost/skillhost/sdk/abi"
	"github.com/skillhost/skillhost/sdk/slack"
	"github.com/skillhost/skillhost/sdk/store"
)

// editsKept is how many of the owner's edits inform a draft.
const editsKept = 20

var upkeepFeatures = sdk.Cron("upkeep", sdk.Handling{Effect: sdk.Read, Schedule: "17 * * * *", Long: true}, func(c *sdk.Call, _ time.Time) error {
	d, err := open(c)
	if err != nil {
		return err
	}
	_, indexErr := d.indexDocs("")
	if abi.Is(indexErr, abi.Refused) {
		// The owner took the folders away, so their text goes too.
		indexErr = d.eraseDocuments(`true`)
	}
	return errors.Join(d.forget(time.Now()), d.planOwedDigest(), indexErr)
})

// forget erases what has outlived its time. A snooze counts from its end.
func (d *desk) forget(now time.Time) error {
	old := now.Add(-d.config.retention())
	_, err := d.db.Batch(
		store.SQL(`DELETE FROM items WHERE max(updated, wakes) < ? AND state != 'watching'`, old),
		store.SQL(`DELETE FROM obeyed WHERE ts < ?`, slack.TS(now.Add(-2*backlogAge))), // an older message is no request
		store.SQL(`DELETE FROM seen WHERE read <= ?`, now.Add(-d.config.contextLife())),
		store.SQL(`DELETE FROM edits WHERE key NOT IN (SELECT key FROM edits ORDER BY edited DESC LIMIT ?)`, editsKept),
		store.SQL(`UPDATE edits SET wording = NULL WHERE edited < ? AND wording IS NOT NULL`, old),
	)
	return err
}

// planOwedDigest covers the items of passive events, which cannot plan one.
func (d *desk) planOwedDigest() error {
	owed, err := store.Value[int](d.db, `SELECT 1 FROM items WHERE untold`)
	if owed == 0 {
		return err
	}
	return d.planDigest()
}
