package main

import (
	"cmp"
	"slices"
	"time"

	"github.com/skillhost/skillhost/sdk"
	"github.com/skillhost/skillhost/sdk/store"
)

const (
	// authorBits is how much of a message's id names its author.
	authorBits = 20
	maxParties = 1<<authorBits - 1
	// maxTimestamp, in the year 2248, is the first that does not fit in an id.
	maxTimestamp = 1 << (63 - authorBits)
)

// ref names a message as Signal does.
type ref struct {
	author    *party
	timestamp int64
}

func (r ref) valid() bool { return r.author != nil && r.timestamp > 0 && r.timestamp < maxTimestamp }
func (r ref) id() int64   { return r.timestamp<<authorBits | r.author.ID }

// message is a message to store.
type message struct {
	ref
	chat *party
	text
	quote       ref
	attachments []Attachment
	extra       extra
	unread      bool
	// expiresIn is the timer in seconds. Its clock starts at expiryStart, in Unix milliseconds, or else once the message is read.
	expiresIn, expiryStart int64
}

// extra is what only a few messages have.
type extra struct {
	ViewOnce   bool     `json:"view_once,omitempty"`
	StoryReply bool     `json:"story_reply,omitempty"`
	Sticker    *Sticker `json:"sticker,omitempty"`
	Poll       *Poll    `json:"poll,omitempty"`
}

// edit is a new text for the author's earlier message, which target names by any of its revisions.
type edit struct {
	message
	target int64
}

// problem is a message that signal-cli could not open.
type problem struct {
	ref
	untrusted bool
}

// batch gathers changes to the history. Its zero value is ready.
type batch struct {
	parties  []*party
	known    map[address]*party
	messages []message
	edits    []edit
	marks    []mark
	problems []problem
	// groupChanged asks for a fresh look at the daemon's lists.
	groupChanged bool
	// onlyNew leaves out what the owner has deleted from the store.
	onlyNew bool
}

// party returns the batch's one party with this address, or nil for an empty address.
func (b *batch) party(a address) *party {
	if p := b.known[a]; p != nil || a == (address{}) {
		return p
	}
	if b.known == nil {
		b.known = map[address]*party{}
	}
	b.known[a] = &party{address: a}
	b.parties = append(b.parties, b.known[a])
	return b.known[a]
}

// add stores a message, unless it is there already or has expired.
func (b *batch) add(m message) {
	if m.valid() && m.chat != nil {
		b.messages = append(b.messages, m)
	}
}

func (b *batch) edit(target int64, m message) {
	if m.valid() && m.chat != nil && target > 0 && target < m.timestamp {
		b.edits = append(b.edits, edit{m, target})
	}
}

func (b *batch) mark(m mark) {
	if m.target.valid() && m.actor != nil && m.chat != nil {
		b.marks = append(b.marks, m)
	}
}

// apply stores the batch in one transaction, and returns how many messages were new.
func (b *batch) apply(c *sdk.Call) (added int64, err error) {
	db := store.Use(c)
	var strangers bool
	err = db.Transaction(func() (err error) {
		if strangers, err = identify(db, b.parties); err != nil {
			return err
		}
		if b.onlyNew {
			if err := b.dropErased(db); err != nil {
				return err
			}
		}
		added, err = b.write(db)
		return err
	})
	if err != nil {
		return 0, err
	}
	if strangers || b.groupChanged {
		if err := refreshDirectorySoon(c); err != nil {
			return added, err
		}
	}
	return added, upkeep(c)
}

func (b *batch) write(db store.DB) (added int64, err error) {
	renamed, err := describe(db, b.parties)
	if err != nil {
		return 0, err
	}
	if err := renameMentions(db, renamed); err != nil {
		return 0, err
	}
	labels, err := b.mentionedLabels(db)
	if err != nil {
		return 0, err
	}
	// The search index takes rows much faster newest first.
	rows := make([]row, len(b.messages))
	touched := make([]int64, len(b.messages))
	for i := range b.messages {
		rows[i] = b.messages[i].row(labels)
		touched[i] = rows[i].ID
	}
	slices.SortStableFunc(rows, func(a, b row) int { return cmp.Compare(b.ID, a.ID) })
	if len(rows) > 0 {
		inserted, err := db.Exec(insertMessages, rows)
		if err != nil {
			return 0, err
		}
		added = inserted.Changes
	}
	for _, e := range b.edits {
		id, err := applyEdit(db, e, labels)
		if err != nil {
			return 0, err
		}
		touched = append(touched, id)
	}
	for _, p := range b.problems {
		if _, err := db.Exec(`INSERT OR IGNORE INTO problems VALUES (?, ?)`, p.id(), p.untrusted); err != nil {
			return 0, err
		}
	}
	marked, err := writeMarks(db, b.marks)
	if err != nil {
		return 0, err
	}
	return added, settle(db, append(touched, marked...))
}

// row is a message as insertMessages reads it.
type row struct {
	ID          int64        `json:"id"`
	Chat        int64        `json:"chat"`
	Unread      bool         `json:"unread"`
	Body        string       `json:"body"`
	ExpiresIn   int64        `json:"expires_in,omitempty"`
	ExpiresAt   int64        `json:"expires_at,omitempty"`
	Quote       int64        `json:"quote,omitempty"`
	Styles      []Style      `json:"styles,omitempty"`
	Source      *source      `json:"source,omitempty"`
	Attachments []Attachment `json:"attachments,omitempty"`
	Extra       *extra       `json:"extra,omitempty"`
}

func (m *message) row(labels map[int64]string) row {
	r := row{ID: m.id(), Chat: m.chat.ID, Unread: m.unread, Attachments: m.attachments}
	source := m.source()
	r.Body, r.Styles = source.render(labels)
	if len(source.Mentions) > 0 {
		r.Source = &source
	}
	if m.quote.valid() {
		r.Quote = m.quote.id()
	}
	if m.extra != (extra{}) {
		r.Extra = &m.extra
	}
	if m.extra.ViewOnce {
		r.Attachments = nil
	}
	r.ExpiresIn = min(max(m.expiresIn, 0), 1<<32)
	if r.ExpiresIn > 0 && (!m.unread || m.expiryStart > 0) {
		now := time.Now().UnixMilli()
		r.ExpiresAt = min(now, cmp.Or(m.expiryStart, now)) + r.ExpiresIn*1000
	}
	return r
}

const (
	rowColumns = `id, chat, unread, body, expires_in, expires_at, quote, styles, source, attachments, extra`
	rowValues  = `value ->> 'id', value ->> 'chat', value ->> 'unread', value ->> 'body', value ->> 'expires_in', value ->> 'expires_at',
		value ->> 'quote', value -> 'styles', value -> 'source', value -> 'attachments', value -> 'extra'`

	// insertMessages leaves a known message alone, except that a stub gets what its edit lacked.
	insertMessages = `INSERT INTO messages (` + rowColumns + `) SELECT ` + rowValues + ` FROM jsonb_each(?)
		WHERE NOT EXISTS (SELECT 1 FROM marks WHERE message = jsonb_each.value ->> 'id' AND kind = 'expired')
		ON CONFLICT DO UPDATE SET stub = 0, expires_in = excluded.expires_in,
			expires_at = coalesce(excluded.expires_at, iif(NOT unread, ` + nowMS + ` + excluded.expires_in * 1000)),
			quote = iif(deleted, NULL, excluded.quote), attachments = iif(deleted, NULL, excluded.attachments), extra = iif(deleted, NULL, excluded.extra)
		WHERE stub`

	keepNewerText = ` ON CONFLICT DO UPDATE SET edited_at = excluded.edited_at, body = excluded.body, styles = excluded.styles, source = excluded.source
		WHERE excluded.edited_at > edited_at AND NOT deleted`
)

// applyEdit gives the message its newest text, and returns its id. Until the
// original arrives the edit stands in for it, so no text waits out of sight.
func applyEdit(db store.DB, e edit, labels map[int64]string) (int64, error) {
	revision := e.id()
	original, err := originalOf(db, ref{e.author, e.target}.id())
	if err != nil {
		return 0, err
	}
	r := e.row(labels)
	r.ID = original
	_, err = db.Batch(
		store.SQL(`INSERT INTO messages (stub, edited_at, `+rowColumns+`) SELECT 1, ?, `+rowValues+` FROM jsonb_each(?) WHERE true`+keepNewerText, e.timestamp, []row{r}),
		// Whatever named this revision before it arrived now passes to the original.
		store.SQL(`INSERT INTO messages (stub, edited_at, `+rowColumns+`)
			SELECT 1, edited_at, ?2, chat, unread, body, expires_in, expires_at, quote, styles, source, attachments, extra
			FROM messages WHERE id = ?1 AND stub`+keepNewerText, revision, original),
		store.SQL(`DELETE FROM messages WHERE id = ? AND stub`, revision),
		store.SQL(`INSERT OR IGNORE INTO revisions VALUES (?, ?)`, revision, original),
		store.SQL(`UPDATE revisions SET message = ?2 WHERE message = ?1`, revision, original),
		store.SQL(`INSERT INTO marks SELECT ?2, kind, actor, chat, rank, value FROM marks WHERE message = ?1`+keepHigherRank, revision, original),
		store.SQL(`DELETE FROM marks WHERE message = ?`, revision),
	)
	return original, err
}

// originalOf returns the id of the message, given that of any of its revisions.
func originalOf(db store.DB, id int64) (int64, error) {
	original, err := store.Value[int64](db, `SELECT message FROM revisions WHERE id = ?`, id)
	return cmp.Or(original, id), err
}
