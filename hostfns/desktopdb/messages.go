package desktopdb

import (
	"cmp"
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/ncruces/go-sqlite3"

	api "github.com/skillhost/skillhost/sdk/desktopdb"
)

const (
	// A page ends at whichever of these it reaches first.
	pageRows  = 5000
	pageBytes = 2 << 20

	statusUnread = 1
	// longText is the type of the attachment that repeats a long message's text.
	longText = "text/x-signal-plain"
)

// The columns of the query in readPage.
const (
	columnRow = iota
	columnID
	columnConversation
	columnType
	columnSentAt
	columnBody
	columnJSON
	columnSourceNumber
	columnSourceUUID
	columnReadStatus
	columnViewOnce
	columnTimer
	columnTimerStart
)

// pageReader turns rows into messages.
type pageReader struct {
	people *directory
	// attachments is nil in versions that keep them in each message's JSON.
	attachments *sqlite3.Stmt
	now         int64
}

func readPage(conn *sqlite3.Conn, people *directory, query api.Query) (api.Page, error) {
	page := api.Page{Last: query.After, Messages: []byte{'['}}
	columns, err := readTable(conn, "messages")
	if err != nil {
		return page, err
	}
	reader := pageReader{people: people, now: time.Now().UnixMilli()}
	if reader.attachments, err = prepareAttachments(conn); err != nil {
		return page, err
	}
	defer reader.attachments.Close()
	sql := fmt.Sprintf("SELECT rowid, id, conversationId, type, sent_at, body, json, %s FROM messages WHERE rowid > %d ORDER BY rowid LIMIT %d",
		columns.optional("source", "sourceServiceId|sourceUuid", "readStatus|unread", "isViewOnce", "expireTimer", "expirationStartTimestamp"),
		query.After, pageRows)
	err = eachRow(conn, sql, func(row *sqlite3.Stmt) error {
		if len(page.Messages) > pageBytes {
			return errEnough
		}
		page.Last = row.ColumnInt64(columnRow)
		page.Scanned++
		if page.Last <= query.KnownRows && row.ColumnInt64(columnSentAt) < query.KnownBefore {
			return nil
		}
		message, err := reader.message(row)
		if message == nil {
			return err
		}
		encoded, err := json.Marshal(message)
		if page.Count++; page.Count > 1 {
			page.Messages = append(page.Messages, ',')
		}
		page.Messages, page.Newest = append(page.Messages, encoded...), max(page.Newest, message.Timestamp)
		return err
	})
	page.Messages = append(page.Messages, ']')
	return page, err
}

func prepareAttachments(conn *sqlite3.Conn) (*sqlite3.Stmt, error) {
	columns, err := readTable(conn, "message_attachments")
	if err != nil || len(columns) == 0 {
		return nil, err
	}
	stmt, _, err := conn.Prepare("SELECT " + columns.optional("contentType", "fileName", "size", "width", "height", "caption") +
		" FROM message_attachments WHERE messageId = ? AND editHistoryIndex = -1 AND attachmentType = 'attachment' ORDER BY orderInMessage")
	return stmt, err
}

// details is what a message keeps only in its JSON.
type details struct {
	DeletedForEveryone bool             `json:"deletedForEveryone"`
	Attachments        []api.Attachment `json:"attachments"`
	Sticker            api.Sticker      `json:"sticker"`
	Poll               api.Poll         `json:"poll"`
	BodyRanges         []bodyRange      `json:"bodyRanges"`
	Contact            []struct {
		Name   struct{ GivenName, FamilyName string }
		Number []struct{ Value string }
	} `json:"contact"`
	Quote struct {
		// ID was once written as a string.
		ID                            json.Number
		AuthorACI, AuthorUUID, Author string
	} `json:"quote"`
	Reactions []struct {
		Emoji, FromID string
		Timestamp     int64
	} `json:"reactions"`
	EditHistory []struct{ Timestamp int64 } `json:"editHistory"`
}

type bodyRange struct {
	Start, Length, Style    int
	MentionACI, MentionUUID string
}

// message is nil for a notice, an expired message, and a row with nothing to show.
func (r pageReader) message(row *sqlite3.Stmt) (*api.Message, error) {
	m := &api.Message{
		Timestamp: row.ColumnInt64(columnSentAt), ViewOnce: row.ColumnBool(columnViewOnce),
		ExpiresIn: row.ColumnInt64(columnTimer), TimerStart: row.ColumnInt64(columnTimerStart),
	}
	expired := m.ExpiresIn > 0 && m.TimerStart > 0 && m.TimerStart+m.ExpiresIn*1000 <= r.now
	if !r.address(m, row) || m.Timestamp <= 0 || expired {
		return nil, nil
	}
	// The columns hold the message itself, so a detail of an unforeseen type is only left out.
	var more details
	_ = json.Unmarshal(row.ColumnRawText(columnJSON), &more)
	if m.Deleted = more.DeletedForEveryone; m.Deleted || m.ViewOnce {
		return m, nil
	}
	r.addDetails(m, row.ColumnText(columnBody), more)
	if err := r.addAttachments(m, row.ColumnText(columnID), more.Attachments); err != nil {
		return nil, err
	}
	if m.Text == "" && len(m.Attachments)+len(m.Contacts) == 0 && m.Sticker == nil && m.Poll == nil {
		return nil, nil
	}
	return m, nil
}

// address sets the chat and the author, and reports whether the row is a message with both.
func (r pageReader) address(m *api.Message, row *sqlite3.Stmt) bool {
	chat, known := r.people.byAnyID[row.ColumnText(columnConversation)]
	m.Chat = chat.ID
	switch row.ColumnText(columnType) {
	case "outgoing":
		m.Author = r.people.owner.ID
	case "incoming":
		m.Author = r.people.person(row.ColumnText(columnSourceUUID), row.ColumnText(columnSourceNumber)).ID
		if !chat.Group && m.Author == "" {
			m.Author = chat.ID
		}
		m.Unread = row.ColumnInt(columnReadStatus) == statusUnread
	}
	return known && m.Author != ""
}

func (r pageReader) addDetails(m *api.Message, body string, more details) {
	m.Text = body
	if more.Sticker.PackID != "" {
		m.Sticker = &more.Sticker
	}
	if more.Poll.Question != "" {
		m.Poll = &more.Poll
	}
	r.addRanges(m, more.BodyRanges)
	for _, contact := range more.Contact {
		line := strings.TrimSpace(contact.Name.GivenName + " " + contact.Name.FamilyName)
		for _, number := range contact.Number {
			line += ", " + number.Value
		}
		m.Contacts = append(m.Contacts, line)
	}
	if quoted, err := more.Quote.ID.Int64(); err == nil {
		m.QuoteAuthor, m.QuoteTimestamp = r.people.person(more.Quote.AuthorACI, more.Quote.AuthorUUID, more.Quote.Author).ID, quoted
	}
	for _, reaction := range more.Reactions {
		if reaction.Emoji != "" { // empty while its removal is being sent
			m.Reactions = append(m.Reactions, api.Reaction{Author: r.people.person(reaction.FromID).ID, Emoji: reaction.Emoji, Timestamp: reaction.Timestamp})
		}
	}
	for _, revision := range more.EditHistory {
		if revision.Timestamp > m.Timestamp {
			m.Edits = append(m.Edits, revision.Timestamp)
		}
	}
	slices.Sort(m.Edits)
}

func (r pageReader) addRanges(m *api.Message, ranges []bodyRange) {
	styles := map[int]string{1: "BOLD", 2: "ITALIC", 3: "SPOILER", 4: "STRIKETHROUGH", 5: "MONOSPACE"}
	for _, span := range ranges {
		mention, style := r.people.person(span.MentionACI, span.MentionUUID).ID, styles[span.Style]
		if mention != "" || style != "" {
			m.Ranges = append(m.Ranges, api.Range{Start: span.Start, Length: span.Length, Mention: mention, Style: style})
		}
	}
}

// addAttachments falls back on the JSON, where they stay until Signal has migrated the message.
func (r pageReader) addAttachments(m *api.Message, id string, inJSON []api.Attachment) error {
	if stmt := r.attachments; stmt != nil {
		if err := stmt.BindText(1, id); err != nil {
			return err
		}
		for stmt.Step() {
			m.Attachments = append(m.Attachments, api.Attachment{
				ContentType: stmt.ColumnText(0), FileName: stmt.ColumnText(1), Size: stmt.ColumnInt64(2),
				Width: stmt.ColumnInt64(3), Height: stmt.ColumnInt64(4), Caption: stmt.ColumnText(5),
			})
		}
		if err := cmp.Or(stmt.Err(), stmt.Reset()); err != nil {
			return err
		}
	}
	if m.Attachments == nil {
		m.Attachments = inJSON
		for i := range inJSON {
			inJSON[i].ID = "" // Desktop's own, which names no file of signal-cli
		}
	}
	m.Attachments = slices.DeleteFunc(m.Attachments, func(a api.Attachment) bool { return a.ContentType == longText })
	return nil
}
