package main

import (
	"github.com/skillhost/skillhost/sdk/store"
)

// The kinds of mark, each with its value. The store adds "expired", which keeps
// an expired message from coming back, and "admin", which is a claim that held.
const (
	markReaction = "reaction" // the emoji, or nil once it is removed
	markVote     = "vote"     // the indexes of the options; ranked by the voter's count
	markClosed   = "closed"   // nil: the poll is closed
	markPin      = "pin"      // when the pin ends, in Unix milliseconds; zero once unpinned
	markReceipt  = "receipt"  // a receipt type; ranked by how far the message got
	markRead     = "read"     // true; false once the owner has marked it unread here
	markDelete   = "delete"   // nil: the author deleted the message
	markClaim    = "claim"    // nil: someone deleted the message as a group's admin
)

// mark is something that a person did to a message. Of one kind and actor the highest rank counts.
type mark struct {
	target      ref
	kind        string
	actor, chat *party
	rank        int64
	value       any
}

const (
	nowMS = `CAST(unixepoch('subsec') * 1000 AS INTEGER)`
	// startClock is the assignment that starts a disappearing message's clock, unless it is running.
	startClock = `expires_at = coalesce(expires_at, ` + nowMS + ` + expires_in * 1000)`
)

const keepHigherRank = ` ON CONFLICT DO UPDATE SET chat = excluded.chat, rank = excluded.rank, value = excluded.value WHERE excluded.rank > rank`

// writeMarks returns the ids of the messages whose marks changed.
func writeMarks(db store.DB, marks []mark) ([]int64, error) {
	if len(marks) == 0 {
		return nil, nil
	}
	rows := make([][6]any, len(marks))
	for i, m := range marks {
		rows[i] = [6]any{m.target.id(), m.kind, m.actor.ID, m.chat.ID, m.rank, m.value}
	}
	return store.Column[int64](db, `
		INSERT INTO marks SELECT coalesce((SELECT message FROM revisions WHERE id = j.value ->> 0), j.value ->> 0),
			j.value ->> 1, j.value ->> 2, j.value ->> 3, j.value ->> 4, j.value ->> 5
		FROM jsonb_each(?) j WHERE true`+keepHigherRank+` RETURNING message`, rows)
}

// settle brings messages in line with their marks, whichever came first.
func settle(db store.DB, ids []int64) error {
	if len(ids) == 0 {
		return nil
	}
	marked, err := store.RawColumn[int64](db, `SELECT value FROM json_each(?) j WHERE EXISTS (SELECT 1 FROM marks WHERE message = j.value)`, ids)
	if err != nil || string(marked) == "[]" {
		return err
	}
	const (
		these   = ` WHERE id IN (SELECT value FROM json_each(?))`
		itsMark = `FROM marks k WHERE k.message = messages.id AND `
	)
	_, err = db.Batch(
		store.SQL(`DELETE FROM messages`+these+` AND EXISTS (SELECT 1 `+itsMark+`kind = 'expired')`, store.JSON(marked)),
		store.SQL(`UPDATE messages SET marked = 1,
			unread = unread AND NOT EXISTS (SELECT 1 `+itsMark+`kind = 'read' AND value),
			expires_at = coalesce((SELECT min(min(rank, `+nowMS+`) + expires_in * 1000, coalesce(expires_at, 1 << 62)) `+itsMark+`kind = 'read'), expires_at)`+these, store.JSON(marked)),
		store.SQL(`UPDATE messages SET deleted = 1, unread = 0, body = '', edited_at = 0, quote = NULL, styles = NULL, source = NULL, attachments = NULL, extra = NULL, `+
			startClock+these+` AND NOT deleted AND EXISTS (SELECT 1 `+itsMark+`(kind = 'delete' OR kind = 'admin' AND k.chat = messages.chat))`, store.JSON(marked)),
	)
	return err
}
