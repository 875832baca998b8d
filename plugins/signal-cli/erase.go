package main

import (
	"slices"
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

// allChats stands for every chat in a note of an erasure.
const allChats = 0

// noteErased keeps a sync from bringing back a chat's messages from before a time, in Unix milliseconds.
func noteErased(c *sdk.Call, chat, before int64) error {
	_, err := store.Use(c).Exec(`INSERT INTO meta VALUES ('erased ' || ?, ?) ON CONFLICT DO UPDATE SET value = max(value, excluded.value)`, chat, before)
	return err
}

// dropErased takes out of the batch what noteErased covers.
func (b *batch) dropErased(db store.DB) error {
	before, err := store.Value[map[int64]int64](db, `SELECT json_group_object(substr(key, 8), value) AS "times:json" FROM meta WHERE key GLOB 'erased *'`)
	erased := func(m message) bool { return m.timestamp < max(before[allChats], before[m.chat.ID]) }
	b.messages = slices.DeleteFunc(b.messages, erased)
	b.edits = slices.DeleteFunc(b.edits, func(e edit) bool {
		e.timestamp = e.target
		return erased(e.message)
	})
	return err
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
