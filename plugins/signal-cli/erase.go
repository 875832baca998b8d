package main

import (
	"strconv"

	"github.com/skillhost/skillhost/sdk"
	"github.com/skillhost/skillhost/sdk/store"
)

// SQLite keeps what one statement frees in memory, which these two bound.
const (
	// eraseStep is how many messages one statement deletes.
	eraseStep = 500
	// eraseRound is how many messages one rewrite of the index drops, unless as many stay.
	eraseRound = 50_000
)

// fewMessages are quicker to take out of even the smallest index than to rewrite it.
const fewMessages = 20

// erase deletes the messages and the finished jobs that meet two conditions on arg: all of them, or none.
func erase(c *sdk.Call, messages, jobs string, arg any) (deleted int64, err error) {
	db := store.Use(c)
	open := ` AND ` + mayRead("+chat")
	doomed := `FROM messages WHERE ` + messages + open
	err = db.Transaction(func() error {
		total, err := store.Value[int64](db, `SELECT sum(messages) FROM chats`)
		if err != nil {
			return err
		}
		if deleted, err = store.Value[int64](db, `SELECT count(*) `+doomed, arg); err != nil {
			return err
		}
		if _, err := db.Exec(`DELETE FROM jobs WHERE NOT `+openJob+` AND `+jobs+open, arg); err != nil {
			return err
		}
		if deleted <= max(fewMessages, total/store.RewriteShare) {
			return deleteMessages(db, doomed, arg, deleted)
		}
		for done := int64(0); done < deleted; {
			c.Progressf("deleting: %d of %d messages", done, deleted)
			round := min(deleted-done, max(eraseRound, (total-done)/2))
			if err := db.RewritingIndex("search", func() error { return deleteMessages(db, doomed, arg, round) }); err != nil {
				return err
			}
			done += round
		}
		return nil
	})
	if err != nil {
		return 0, err
	}
	return deleted, removeOrphanedFiles(c)
}

// deleteMessages deletes the newest count of the doomed messages, or up to a step more.
func deleteMessages(db store.DB, doomed string, arg any, count int64) error {
	step := `SELECT id ` + doomed + ` ORDER BY id DESC LIMIT ` + strconv.Itoa(eraseStep)
	for done := int64(0); done < count; done += eraseStep {
		_, err := db.Batch(
			// What its author deleted must stay so, should an import bring the message back.
			store.SQL(`DELETE FROM marks WHERE kind NOT IN ('delete', 'admin') AND message IN (`+step+`)`, arg),
			store.SQL(`INSERT INTO wastebasket `+step, arg),
		)
		if err != nil {
			return err
		}
	}
	return nil
}
