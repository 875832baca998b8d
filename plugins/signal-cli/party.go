package main

import (
	"cmp"
	"encoding/json"

	"github.com/skillhost/skillhost/sdk"
	"github.com/skillhost/skillhost/sdk/abi"
	"github.com/skillhost/skillhost/sdk/signalcli"
	"github.com/skillhost/skillhost/sdk/store"
)

// ownerID is the owner's row in parties.
const ownerID = 1

// address is what one source knows of a person's or a group's ids.
type address struct {
	UUID   string `json:"uuid,omitempty"`
	Number string `json:"number,omitempty"`
	Group  string `json:"group,omitempty"`
	// Own marks the owner.
	Own bool `json:"own,omitempty"`
}

func addressOf(r abi.Recipient) address {
	if r.Group {
		return address{Group: r.ID}
	}
	a := address{Own: r.ID == signalcli.Self}
	for _, id := range r.IDs() {
		switch {
		case id == "":
		case id[0] == '+':
			a.Number = cmp.Or(a.Number, id)
		case len(id) >= 36 && id[len(id)-13] == '-':
			a.UUID = cmp.Or(a.UUID, id)
		}
	}
	return a
}

// party is a person or a group within one batch. It has an ID once the batch is being applied.
type party struct {
	address `json:"-"`
	ID      int64 `json:"id"`

	Name        string  `json:"name,omitempty"`
	NamedAt     int64   `json:"namedAt,omitempty"`
	ContactName *string `json:"contactName,omitempty"`
	Timer       int64   `json:"timer,omitempty"`
	TimerAt     int64   `json:"timerAt,omitempty"`
}

// named notes the party's own name as of a time, or as of a group's revision.
func (p *party) named(name string, at int64) {
	if name != "" && at >= p.NamedAt {
		p.Name, p.NamedAt = name, at
	}
}

// timed notes the chat's timer for disappearing messages as of a time.
func (p *party) timed(seconds, at int64) {
	if at >= p.TimerAt {
		p.Timer, p.TimerAt = seconds, at
	}
}

// identify gives each party its row, and reports whether any was new to the store.
func identify(db store.DB, parties []*party) (news bool, err error) {
	addresses := make([]address, len(parties))
	for i, p := range parties {
		addresses[i] = p.address
	}
	for {
		ids, err := store.Column[int64](db, `
			WITH a AS (SELECT value ->> 'uuid' AS uuid, value ->> 'number' AS number, value ->> 'group' AS group_id, value ->> 'own' AS own FROM jsonb_each(?))
			SELECT (SELECT id FROM parties p
				WHERE (p.uuid = a.uuid OR p.number = a.number OR p.group_id = a.group_id OR p.id = a.own)
				AND (a.uuid IS NULL OR p.uuid = a.uuid) AND (a.number IS NULL OR p.number = a.number) AND (a.own IS NULL OR p.id = 1))
			FROM a`, addresses)
		if err != nil {
			return news, err
		}
		merged := false
		for i, p := range parties {
			if p.ID = ids[i]; p.ID != 0 {
				continue
			}
			var joined bool
			if p.ID, joined, err = learn(db, p.address); err != nil {
				return news, err
			}
			news, merged = true, merged || joined
		}
		if !merged { // a merge may have removed a row that another party had just found
			return news, nil
		}
	}
}

// learn stores a new party, or new ids of a known one. Rows that turn out to be the same person are merged.
func learn(db store.DB, a address) (id int64, merged bool, err error) {
	// A number can pass to someone else, but a UUID cannot.
	_, err = db.Exec(`UPDATE parties SET number = NULL WHERE number = ? AND uuid != nullif(?, '') AND NOT (id = 1 AND ?)`, a.Number, a.UUID, a.Own)
	if err != nil {
		return 0, false, err
	}
	same, err := store.Column[int64](db, `
		SELECT id FROM parties WHERE uuid = ? OR number = ? OR group_id = ? OR id = ? ORDER BY id != 1, uuid IS NULL`,
		a.UUID, a.Number, a.Group, a.Own)
	if err != nil {
		return 0, false, err
	}
	if len(same) == 0 {
		added, err := db.Exec(`INSERT INTO parties (uuid, number, group_id) SELECT nullif(?, ''), nullif(?, ''), nullif(?, '')
			WHERE (SELECT max(id) FROM parties) < ?`, a.UUID, a.Number, a.Group, maxParties)
		if err == nil && added.Changes == 0 {
			err = abi.Errorf(abi.Failed, "the store has reached its limit of %d people and groups", maxParties).
				WithHint("export the messages, and move the store away to start an empty one")
		}
		return added.LastID, false, err
	}
	var statements []store.Statement
	for _, twin := range same[1:] {
		statements = append(statements, merge(twin, same[0])...)
	}
	_, err = db.Batch(append(statements, store.SQL(
		`UPDATE parties SET uuid = coalesce(nullif(?, ''), uuid), number = coalesce(nullif(?, ''), number) WHERE id = ?`, a.UUID, a.Number, same[0]))...)
	return same[0], len(same) > 1, err
}

// merge moves everything of one party to another. A message's id holds its author, so that changes too.
func merge(from, to int64) []store.Statement {
	const content = `chat, unread, marked, deleted, stub, edited_at, expires_in, expires_at, quote, body, styles, source, attachments, extra`
	var statements []store.Statement
	for _, sql := range []string{
		`UPDATE messages SET chat = ?2 WHERE chat = ?1`,
		`UPDATE messages SET quote = quote - ?1 + ?2 WHERE quote & 1048575 = ?1`,
		`UPDATE messages SET source = replace(source, '"party":' || ?1 || ',', '"party":' || ?2 || ',') WHERE source IS NOT NULL`,
		`INSERT INTO messages (id, ` + content + `) SELECT id - ?1 + ?2, ` + content + ` FROM messages WHERE author = ?1 ON CONFLICT DO NOTHING`,
		`DELETE FROM messages WHERE author = ?1 AND ?2`,
		`UPDATE OR REPLACE revisions SET id = id - ?1 + ?2, message = message - ?1 + ?2 WHERE id & 1048575 = ?1`,
		`UPDATE OR REPLACE marks SET message = iif(message & 1048575 = ?1, message - ?1 + ?2, message),
			actor = iif(actor = ?1, ?2, actor), chat = iif(chat = ?1, ?2, chat) WHERE ?1 IN (message & 1048575, actor, chat)`,
		`UPDATE OR REPLACE problems SET id = id - ?1 + ?2 WHERE id & 1048575 = ?1`,
		`UPDATE jobs SET chat = ?2 WHERE chat = ?1`,
		`UPDATE OR REPLACE meta SET key = 'erased ' || ?2 WHERE key = 'erased ' || ?1`,
		`DELETE FROM chats WHERE id IN (?1, ?2)`,
		`INSERT INTO chats SELECT chat, count(*), sum(unread), max(id) FROM messages WHERE chat IN (?1, ?2) GROUP BY chat`,
		`UPDATE parties AS p SET contact_name = coalesce(p.contact_name, o.contact_name),
			name = iif(o.named_at > p.named_at, o.name, p.name), named_at = max(o.named_at, p.named_at),
			timer = iif(o.timer_at > p.timer_at, o.timer, p.timer), timer_at = max(o.timer_at, p.timer_at)
			FROM parties o WHERE o.id = ?1 AND p.id = ?2`,
		`DELETE FROM parties WHERE id = ?1 AND ?2`,
	} {
		statements = append(statements, store.SQL(sql, from, to))
	}
	return statements
}

// describe stores the names and timers that are newer than the stored ones, and returns whose label changed.
func describe(db store.DB, parties []*party) ([]int64, error) {
	// Two addresses can be one party, and an UPDATE would take only one of them.
	merged := map[int64]*party{}
	var news []*party
	for _, p := range parties {
		if first := merged[p.ID]; first != nil {
			first.named(p.Name, p.NamedAt)
			first.timed(p.Timer, p.TimerAt)
			first.ContactName = cmp.Or(p.ContactName, first.ContactName)
		} else if p.Name != "" || p.TimerAt != 0 || p.ContactName != nil {
			merged[p.ID] = p
			news = append(news, p)
		}
	}
	if len(news) == 0 {
		return nil, nil
	}
	const incoming = `WITH n AS (SELECT p.id, value ->> 'name' IS NOT NULL AND coalesce(value ->> 'namedAt', 0) >= named_at AS renamed,
		value ->> 'name' AS name, coalesce(value ->> 'namedAt', 0) AS named_at,
		nullif(coalesce(value ->> 'contactName', contact_name), '') AS contact_name,
		coalesce(value ->> 'timer', 0) AS timer, coalesce(value ->> 'timerAt', 0) AS timer_at
		FROM jsonb_each(?) JOIN parties p ON p.id = value ->> 'id') `
	encoded, err := json.Marshal(news)
	if err != nil {
		return nil, err
	}
	answers, err := db.Batch(
		store.SQL(incoming+`SELECT p.id FROM n JOIN parties p USING (id)
			WHERE coalesce(n.contact_name, iif(renamed, n.name, p.name), p.address) IS NOT p.label`, store.JSON(encoded)).As(store.AsColumn),
		store.SQL(incoming+`UPDATE parties AS p SET contact_name = n.contact_name,
			name = iif(renamed, n.name, p.name), named_at = iif(renamed, n.named_at, p.named_at),
			timer = iif(n.timer_at >= max(p.timer_at, 1), n.timer, p.timer), timer_at = max(n.timer_at, p.timer_at)
			FROM n WHERE p.id = n.id`, store.JSON(encoded)))
	if err != nil {
		return nil, err
	}
	return sdk.Raw[[]int64](answers[0]).Decode()
}
