package main

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/skillhost/skillhost/sdk"
)

// Message is a stored message as the tools return it.
type Message struct {
	ID               string            `json:"id"`
	Sender           string            `json:"sender"`
	SenderName       string            `json:"sender_name"`
	Recipient        *string           `json:"recipient"`
	RecipientName    string            `json:"recipient_name,omitempty"`
	GroupID          *string           `json:"group_id"`
	GroupName        string            `json:"group_name,omitempty"`
	Body             string            `json:"body"`
	Timestamp        string            `json:"timestamp"`
	TimestampMS      int64             `json:"timestamp_ms" help:"what other tools take as target_timestamp"`
	Attachments      []Attachment      `json:"attachments"`
	QuoteID          *string           `json:"quote_id"`
	QuoteAuthor      string            `json:"quote_author,omitempty"`
	Reactions        map[string]string `json:"reactions" help:"each person's emoji"`
	IsRead           bool              `json:"is_read"`
	ReceiptType      *string           `json:"receipt_type"`
	Receipts         map[string]string `json:"receipts,omitempty"`
	ExpiresInSeconds *int64            `json:"expires_in_seconds"`
	ViewOnce         bool              `json:"view_once"`
	Styles           []Style           `json:"styles,omitempty"`
	Sticker          *Sticker          `json:"sticker,omitempty"`
	Poll             *Poll             `json:"poll,omitempty"`
	StoryReply       bool              `json:"story_reply,omitempty"`
	Pinned           bool              `json:"pinned,omitempty"`
	Edited           bool              `json:"edited,omitempty"`
	Deleted          bool              `json:"deleted,omitempty"`
}

// Attachment is a file of a message. Filename is the sender's text; get_attachment takes the ID.
type Attachment struct {
	ID          string  `json:"id,omitempty"`
	ContentType string  `json:"content_type"`
	Filename    *string `json:"filename"`
	LocalPath   *string `json:"local_path"`
	Size        *int64  `json:"size"`
	Width       *int64  `json:"width"`
	Height      *int64  `json:"height"`
	Caption     *string `json:"caption"`
}

// Style covers a part of a text, in UTF-16 units.
type Style struct {
	Style  string `json:"style"`
	Start  int    `json:"start"`
	Length int    `json:"length"`
}

// Sticker is one sticker of a pack.
type Sticker struct {
	PackID string `json:"pack_id"`
	ID     int    `json:"sticker_id"`
}

// Poll is a question with each voter's choice of options, by index.
type Poll struct {
	Question    string           `json:"question"`
	Options     []string         `json:"options"`
	MultiSelect bool             `json:"multi_select"`
	Votes       map[string][]int `json:"votes,omitempty"`
	Closed      bool             `json:"closed,omitempty"`
}

const (
	// marksOf finds the marks of message m that were made in its own chat, with their actors as p.
	marksOf = ` FROM marks k JOIN parties p ON p.id = k.actor WHERE k.message = m.id AND k.chat = m.chat AND k.kind = `
	// A receipt names no group, so there it counts from anyone.
	receiptsOf = ` FROM marks k JOIN parties p ON p.id = k.actor WHERE k.message = m.id AND k.kind = 'receipt' AND (k.actor = m.chat OR c.group_id IS NOT NULL)`

	// idColumn is the timestamp, with the author's row added if two messages share it.
	idColumn = `(m.id >> 20) || iif(EXISTS (SELECT 1 FROM messages WHERE id >= m.id & ~1048575 AND id <= m.id | 1048575 AND id != m.id), '_' || m.author, '') AS id`

	// messageColumns make a Message of messageTables.
	messageColumns = idColumn + `, coalesce(a.address, 'me') AS sender, coalesce(a.label, 'me') AS sender_name,
iif(a.id = 1 AND c.group_id IS NULL, c.address) AS recipient, iif(a.id = 1 AND c.group_id IS NULL, c.label) AS "recipient_name?",
c.group_id, iif(c.group_id IS NOT NULL, c.label) AS "group_name?", m.body, local_time(m.id >> 20) AS timestamp, m.id >> 20 AS timestamp_ms,
coalesce(m.attachments, '[]') AS "attachments:json", CAST(m.quote >> 20 AS TEXT) AS quote_id,
iif(m.quote, (SELECT address FROM parties WHERE id = m.quote & 1048575)) AS "quote_author?",
iif(m.marked AND NOT m.deleted, (SELECT json_group_object(p.address, k.value)` + marksOf + `'reaction' AND k.value IS NOT NULL), '{}') AS "reactions:json",
NOT m.unread AS "is_read:bool",
iif(m.marked, (SELECT k.value` + receiptsOf + ` ORDER BY k.rank DESC)) AS receipt_type,
iif(m.marked, (SELECT nullif(json_group_object(p.address, k.value), '{}')` + receiptsOf + `)) AS "receipts:json?",
m.expires_in AS expires_in_seconds, iif(m.extra IS NULL, 0, m.extra ->> 'view_once' IS 1) AS "view_once:bool", m.styles AS "styles:json?",
m.extra -> 'sticker' AS "sticker:json?",
iif(m.extra -> 'poll' IS NOT NULL, json_set(m.extra -> 'poll',
'$.votes', json((SELECT json_group_object(p.address, json(k.value))` + marksOf + `'vote')),
'$.closed', json(iif(EXISTS (SELECT 1` + marksOf + `'closed'), 'true', 'false')))) AS "poll:json?",
m.extra ->> 'story_reply' AS "story_reply:bool?",
iif(m.marked AND NOT m.deleted, (SELECT nullif(k.value > unixepoch() * 1000, 0)` + marksOf + `'pin' ORDER BY k.rank DESC)) AS "pinned:bool?",
nullif(m.edited_at, 0) > 0 AS "edited:bool?", nullif(m.deleted, 0) AS "deleted:bool?"`

	messageTables = ` FROM messages m CROSS JOIN parties a ON a.id = m.author CROSS JOIN parties c ON c.id = m.chat `
)

// mayRead is the SQL condition that the owner's chats list, if there is one, has this chat.
func mayRead(chat string) string {
	return `((SELECT may_read()) OR ` + chat + ` IN (SELECT id FROM parties WHERE may_read(uuid, number, group_id)))`
}

// Messages is a list of messages, shown as a table.
type Messages []Message

// Text lists the messages for people.
func (messages Messages) Text() string {
	if len(messages) == 0 {
		return "No messages.\n"
	}
	table := sdk.Table{{"TIME", "ID", "CHAT", "FROM", "MESSAGE"}}
	for _, m := range messages {
		table.Add(shortTime(m.Timestamp), m.ID, cmp.Or(m.GroupName, m.RecipientName, m.SenderName), m.SenderName, m.summary())
	}
	return table.String()
}

func (m Message) summary() string {
	parts := []string{m.Body}
	note := func(when bool, format string, args ...any) {
		if when {
			parts = append(parts, "["+fmt.Sprintf(format, args...)+"]")
		}
	}
	for _, a := range m.Attachments {
		note(true, "file %s", strings.TrimSpace(valueOf(a.Filename)+" "+a.ID))
	}
	if m.Poll != nil {
		note(true, "poll: %s", m.Poll.tally())
	}
	note(m.Sticker != nil, "sticker")
	note(m.ViewOnce, "view-once media")
	note(m.QuoteID != nil, "reply to %s", valueOf(m.QuoteID))
	note(m.Edited, "edited")
	note(m.Deleted, "deleted")
	note(m.Pinned, "pinned")
	note(len(m.Reactions) > 0, "%s", strings.Join(slices.Sorted(maps.Values(m.Reactions)), " "))
	return strings.Join(parts, " ")
}

func (p Poll) tally() string {
	options := make([]string, len(p.Options))
	for i, option := range p.Options {
		votes := 0
		for _, choice := range p.Votes {
			if slices.Contains(choice, i) {
				votes++
			}
		}
		options[i] = fmt.Sprintf("%s %d", option, votes)
	}
	if p.Closed {
		options = append(options, "closed")
	}
	return strings.Join(options, ", ")
}

// shortTime cuts an ISO time down to the minute.
func shortTime(iso string) string {
	return strings.Replace(iso[:min(len(iso), len("2006-01-02T15:04"))], "T", " ", 1)
}

// orNull makes an empty value null in JSON.
func orNull[T comparable](value T) *T {
	var zero T
	if value == zero {
		return nil
	}
	return &value
}

func valueOf[T any](pointer *T) (value T) {
	if pointer != nil {
		value = *pointer
	}
	return value
}
