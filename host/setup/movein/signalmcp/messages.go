package signalmcp

import (
	"context"
	"database/sql"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/skillhost/skillhost/host/skill"
	"github.com/skillhost/skillhost/sdk/desktopdb"
)

// A page is one call of the skill. Its bytes may double when they are quoted as an argument.
const (
	pageMessages = 2000
	pageBytes    = skill.MaxArgumentBytes / 3
)

// selectMessages leaves out a row from Signal Desktop if the message was also
// received, since Desktop's may name the sender otherwise and lacks the recipient.
const selectMessages = `
	SELECT id, sender, coalesce(recipient, ''), coalesce(group_id, ''), body, timestamp, is_read, coalesce(CAST(quote_id AS INTEGER), 0),
		coalesce((SELECT sender FROM messages q WHERE q.timestamp = CAST(m.quote_id AS INTEGER) AND q.group_id IS m.group_id
			ORDER BY q.id GLOB 'desktop_*' LIMIT 1), ''),
		(SELECT json_group_array(json_object('row', id, 'type', content_type, 'name', filename, 'path', local_path, 'size', size))
			FROM attachments WHERE message_id = m.id)
	FROM messages m
	WHERE NOT (id GLOB 'desktop_*' AND EXISTS (SELECT 1 FROM messages t INDEXED BY import_times
		WHERE t.timestamp = m.timestamp AND t.body = m.body AND t.group_id IS m.group_id AND t.id NOT GLOB 'desktop_*'))
	ORDER BY timestamp`

// row is a message as signal-mcp stores it.
type row struct {
	id, sender, recipient, group, body string
	timestamp, quote                   int64
	read                               bool
	quoteSender                        string
	attachments                        []attachment
}

func scanRow(rows *sql.Rows) (r row, err error) {
	var attachments []byte
	if err := rows.Scan(&r.id, &r.sender, &r.recipient, &r.group, &r.body, &r.timestamp, &r.read, &r.quote, &r.quoteSender, &attachments); err != nil {
		return r, err
	}
	err = json.Unmarshal(attachments, &r.attachments)
	return r, err
}

// message has an empty Chat if the row does not say whom it went to.
func (r row) message(owner string) desktopdb.Message {
	person := func(id string) string {
		if id == "me" {
			return owner
		}
		return id
	}
	m := desktopdb.Message{Author: person(r.sender), Timestamp: r.timestamp, Text: r.body}
	if r.quoteSender != "" {
		m.QuoteAuthor, m.QuoteTimestamp = person(r.quoteSender), r.quote
	}
	switch parts := strings.SplitN(r.id, "_", 3); {
	case r.group != "":
		m.Chat = r.group
	case r.recipient != "":
		m.Chat = r.recipient
	case m.Author != owner:
		m.Chat = m.Author
	case len(parts) == 3 && parts[0] == "sent":
		m.Chat = parts[2]
	}
	// signal-mcp marked all of Signal Desktop's history unread.
	m.Unread = !r.read && m.Author != owner && !strings.HasPrefix(r.id, "desktop_")
	return m
}

// page is the messages for one call.
type page struct {
	chats    map[string]desktopdb.Chat
	messages []string
	size     int
}

// history counts what became of the rows.
type history struct{ offered, added, blank, chatless, oversized int }

func (m *importer) importMessages(ctx context.Context) error {
	// These go into the private copy. Without them each row would scan a table.
	_, err := m.db.ExecContext(ctx, `CREATE INDEX import_files ON attachments (message_id); CREATE INDEX import_times ON messages (timestamp, group_id);
		DROP INDEX IF EXISTS idx_messages_group; CREATE TABLE IF NOT EXISTS conversations (id, name)`)
	if err != nil {
		return fmt.Errorf("read %s: %w", m.from.db, err)
	}
	names, err := m.chatNames(ctx)
	if err != nil {
		return err
	}
	files := m.newAttachments()
	defer files.close()
	counts, err := m.copyMessages(ctx, names, files)
	if m.DryRun && counts.offered > 0 {
		m.Carry("messages: up to %d, less those that are stored already", counts.offered)
	} else if counts.added > 0 {
		m.Carry("messages: %d new of %d", counts.added, counts.offered)
	}
	files.report()
	m.leaveCount(counts.blank, "empty rows, which signal-mcp kept for events that are no messages")
	m.leaveCount(counts.chatless, `messages that name no sender or recipient; if they came from Signal Desktop, "host import desktop" has them`)
	m.leaveCount(counts.oversized, fmt.Sprintf("messages over %d KiB", pageBytes>>10))
	votes, _ := m.db.Count("poll_votes", "true") // an unreadable table is not carried over either
	m.leaveCount(votes, "records of your votes in polls")
	m.Leave("reactions and expiry times: signal-mcp never stored them, so these messages do not disappear")
	return err
}

func (m *importer) leaveCount(count int, what string) {
	if count > 0 {
		m.Leave("%s: %d", what, count)
	}
}

func (m *importer) chatNames(ctx context.Context) (map[string]string, error) {
	var encoded []byte
	if err := m.db.QueryRowContext(ctx, `SELECT json_group_object(id, name) FROM conversations WHERE name != id`).Scan(&encoded); err != nil {
		return nil, err
	}
	var names map[string]string
	err := json.Unmarshal(encoded, &names)
	return names, err
}

func (m *importer) copyMessages(ctx context.Context, names map[string]string, files *attachments) (counts history, err error) {
	rows, err := m.db.QueryContext(ctx, selectMessages)
	if err != nil {
		return counts, fmt.Errorf("read %s: %w", m.from.db, err)
	}
	defer rows.Close()
	p := page{chats: map[string]desktopdb.Chat{}}
	for rows.Next() {
		r, err := scanRow(rows)
		if err != nil {
			return counts, fmt.Errorf("read message %s in %s: %w", r.id, m.from.db, err)
		}
		message := r.message(m.owner)
		if r.body == "" && len(r.attachments) == 0 {
			counts.blank++
			continue
		} else if message.Chat == "" || message.Author == "" {
			counts.chatless++
			continue
		}
		if message.Attachments, err = files.carry(r); err != nil {
			return counts, err
		}
		encoded, _ := json.Marshal(message) // it has only strings and numbers
		if len(encoded) > pageBytes {
			counts.oversized++
			continue
		}
		if len(p.messages) == pageMessages || p.size+len(encoded) > pageBytes {
			if err := m.store(ctx, &p, &counts); err != nil {
				return counts, err
			}
		}
		p.chats[message.Author] = desktopdb.Chat{ID: message.Author, Name: names[message.Author]}
		p.chats[message.Chat] = desktopdb.Chat{ID: message.Chat, Name: names[message.Chat], Group: r.group != ""}
		p.messages, p.size = append(p.messages, string(encoded)), p.size+len(encoded)
	}
	if err := rows.Err(); err != nil {
		return counts, fmt.Errorf("read %s: %w", m.from.db, err)
	}
	err = m.store(ctx, &p, &counts)
	return counts, err
}

// store hands a page to the skill, and empties it.
func (m *importer) store(ctx context.Context, p *page, counts *history) error {
	counts.offered += len(p.messages)
	defer func() { *p = page{chats: map[string]desktopdb.Chat{}} }()
	if m.DryRun || len(p.messages) == 0 {
		return nil
	}
	args, err := json.Marshal(struct {
		Owner    string           `json:"owner"`
		Chats    []desktopdb.Chat `json:"chats"`
		Messages string           `json:"messages"`
	}{m.owner, slices.Collect(maps.Values(p.chats)), "[" + strings.Join(p.messages, ",") + "]"})
	if err != nil {
		return err
	}
	outcome := m.App.Invoke(ctx, skill.Request{Skill: name, Command: "import_messages", Args: args})
	if outcome.Error != nil {
		return outcome.Error
	}
	var added int
	err = json.Unmarshal(outcome.Output, &added)
	counts.added += added
	if counts.offered%(10*pageMessages) < len(p.messages) && counts.offered > len(p.messages) {
		m.App.Notef("read %d messages", counts.offered)
	}
	return err
}
