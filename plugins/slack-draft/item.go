package main

import (
	"strconv"
	"strings"
	"time"

	"github.com/skillhost/skillhost/plugins/slack-draft/text"
	"github.com/skillhost/skillhost/plugins/slack-draft/triage"
	"github.com/skillhost/skillhost/sdk/abi"
	"github.com/skillhost/skillhost/sdk/slack"
	"github.com/skillhost/skillhost/sdk/store"
)

// The states of an item.
const (
	stateNew       = "new"
	stateDrafting  = "drafting" // the agent runs, or a saved card has yet to be shown
	stateDrafted   = "drafted"
	stateWatching  = "watching"
	statePosted    = "posted"
	stateUnknown   = "unknown" // Slack did not say whether it posted
	stateDismissed = "dismissed"
	stateSnoozed   = "snoozed"
	stateFailed    = "failed"
)

// The categories of an item.
const (
	categoryDirect   = "direct_mention"
	categoryPersonal = "personal_mention"
	categoryWaiting  = "waiting_on_me"
	categoryWatched  = "watched_thread"
	categoryIncident = "incident"
	categoryFYI      = "fyi_batch"
)

const summaryChars = 200

// item is one message that wants the owner's attention. There is one for each
// channel and ts, which is why a message gives one card.
type item struct {
	ID int64 `json:"id"`
	slack.Message
	triage.Decision
	Category string      `json:"category"`
	State    string      `json:"state"`
	Event    int64       `json:"event"`
	Round    int         `json:"round"`
	Wish     string      `json:"wish"`
	Held     triage.Hold `json:"held"`
	Card     *slack.Card `json:"card"`
}

const itemColumns = `id, channel, ts, thread_ts AS threadTs, user, text, priority, reasons AS "reasons:json",
	category, state, event, round, wish, held, card AS "card:json"`

// key names the item's card.
func (it *item) key() string { return it.Channel + ":" + it.TS }

func refOf(key string) slack.Message {
	channel, ts, _ := strings.CutLast(key, ":")
	return slack.Message{Channel: channel, TS: ts}
}

// itemAt returns nil if the message has no item.
func (d *desk) itemAt(m slack.Message) (*item, error) {
	return store.Row[item](d.db, `SELECT `+itemColumns+` FROM items WHERE channel = ? AND ts = ?`, m.Channel, m.TS)
}

// itemByID returns nil if there is no such item.
func (d *desk) itemByID(id int64) (*item, error) {
	return store.Row[item](d.db, `SELECT `+itemColumns+` FROM items WHERE id = ?`, id)
}

// typedItem finds an item by its id or its message's link.
func (d *desk) typedItem(typed string) (it *item, err error) {
	if m, linkErr := slack.ParseLink(typed); linkErr == nil {
		it, err = d.itemAt(m)
	} else {
		it, err = d.itemByID(typedID(typed))
	}
	if it == nil && err == nil {
		err = abi.Errorf(abi.Usage, "the inbox has no item %q", typed).WithHint(`"host run slack-draft inbox --all" lists the ids`)
	}
	return it, err
}

// typedID returns 0, which no row has, for what is no id.
func typedID(typed string) int64 {
	id, _ := strconv.ParseInt(strings.TrimPrefix(strings.TrimSpace(typed), "#"), 10, 64)
	return id
}

// insert adds the item unless its message has one.
func (it *item) insert() store.Statement {
	return store.SQL(`INSERT INTO items (channel, ts, thread_ts, user, text, summary, category, priority, rank, reasons,
			state, event, held, untold, created, updated, permalink)
		SELECT ?1, ?2, ?3, ?4, ?5, ?6, ?7, ?8, ?9, ?10, ?11, ?12, nullif(?13, ''), ?13 != '', ?14, ?14, ?15
		WHERE NOT EXISTS (SELECT 1 FROM items WHERE channel = ?1 AND ts = ?2)`,
		it.Channel, it.TS, it.Thread(), it.User, it.Whole(), text.Line(slack.Unescape(it.Whole()), summaryChars),
		it.Category, it.Priority, it.Priority.Rank(), it.Reasons, it.State, it.Event, it.Held, time.Now(), it.Link(""))
}

// advance starts a new round of an item that is not posted, which voids any
// draft under way. The assignments' arguments are numbered from 4.
func (d *desk) advance(it *item, state, assignments string, args ...any) (*item, error) {
	next, err := store.Row[item](d.db, `UPDATE items SET state = ?2, updated = ?3, round = round + 1,
			intent = NULL, problem = NULL, held = NULL, untold = 0, wakes = 0 `+assignments+`
		WHERE id = ?1 AND state NOT IN ('posted', 'unknown') RETURNING `+itemColumns,
		append([]any{it.ID, state, time.Now()}, args...)...)
	if next == nil && err == nil {
		err = errPosted
	}
	return next, err
}

var errPosted = &abi.Error{Code: abi.Failed, Message: "a reply to that message was posted already, or may have been", Hint: "look at the thread in Slack"}
