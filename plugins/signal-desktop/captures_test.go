package main

import (
	"cmp"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

// capture is markup from Signal Desktop's own interface, with the right answer.
type capture struct {
	name, html     string
	ConversationID string
	Title          string
	HaveNewest     bool
	Rows           []capturedRow
	Messages       []capturedMessage
	Text           string
}

type capturedRow struct {
	Kind, ID, TestID, Type, Name, Time                   string
	PreviewShows, LastMessage, LastAuthor, Draft, Status string
	MessageID, Text                                      string
	Unread                                               int
	Mentioned, MarkedUnread, Muted, Pinned, Archived     bool
	Selected                                             bool
}

type capturedMessage struct {
	ID, Kind, Direction, Author, Text, Status, LinkPreview string
	SentAt                                                 int64
	Quote                                                  *quote
	Spoilers, Reactions                                    []string
	Attachment                                             *struct{ Kind, FileName string }
	Poll                                                   *struct {
		Question string
		Options  []string
	}
	Edited, Disappearing, TruncatedInDom bool
}

func captures(t *testing.T, pattern string) (all []capture) {
	t.Helper()
	root := os.Getenv("SKILLHOST_REFERENCE")
	if root == "" {
		t.Skip("SKILLHOST_REFERENCE is not set")
	}
	paths, _ := filepath.Glob(filepath.Join(root, "signal-desktop", "captures", pattern+".html"))
	if len(paths) == 0 {
		t.Fatalf("no capture is called %s", pattern)
	}
	for _, path := range paths {
		base := strings.TrimSuffix(path, ".html")
		html, htmlErr := os.ReadFile(path)
		answer, answerErr := os.ReadFile(base + ".json")
		c := capture{name: filepath.Base(base), html: string(html)}
		if err := cmp.Or(htmlErr, answerErr, json.Unmarshal(answer, &c)); err != nil {
			t.Fatal(err)
		}
		all = append(all, c)
	}
	return all
}

func (row capturedRow) chat(got chat) chat {
	want := chat{
		ID: row.ID, ServiceID: row.TestID, Name: row.Name, Time: row.Time, Group: row.Type == "group", Unread: row.Unread,
		Mentioned: row.Mentioned, MarkedUnread: row.MarkedUnread, Muted: row.Muted, Pinned: row.Pinned, Archived: row.Archived,
		Selected: row.Selected, PreviewShows: row.PreviewShows, PreviewAuthor: row.LastAuthor, Status: row.Status,
	}
	// In the other states the preview is Signal's own wording.
	want.Preview = cmp.Or(map[string]string{"lastMessage": row.LastMessage, "draft": row.Draft}[row.PreviewShows], got.Preview)
	return want
}

func TestLeftPaneCaptures(t *testing.T) {
	all := captures(t, "leftpane-*")
	r := setUp(t, "")
	for _, c := range all {
		r.check(standIn.ShowHTML(c.html))
		rows := slices.DeleteFunc(slices.Clone(c.Rows), func(row capturedRow) bool { return row.Kind != "chat" })
		got := r.result[chatList]("chats")
		if len(got.Chats) != len(rows) {
			t.Fatalf("%s: got %d chats, want %d", c.name, len(got.Chats), len(rows))
		}
		for i, row := range rows {
			row.Pinned = row.Pinned && got.Showing != "search" // nothing marks it there
			equal(t, c.name, got.Chats[i], row.chat(got.Chats[i]))
		}
	}

	hits := captures(t, "leftpane-search")[0]
	r.check(standIn.ShowHTML(hits.html))
	found := r.result[searchResult]("search", "alice", "--messages")
	equal(t, "chats", chatIDs(found.Chats), []string{hits.Rows[0].ID})
	equal(t, "hits", each(found.Messages, func(h messageHit) string { return h.MessageID + h.Time + h.Text }),
		each(hits.Rows[1:], func(row capturedRow) string { return row.MessageID + row.Time + row.Text }))
	r.check(standIn.ShowHTML(captures(t, "leftpane-search-empty")[0].html))
	r.run("search", "zzzz", "--messages").Expect(0, "No chat matches", "No message matches")
}

// asCaptured puts a message in the terms of the captures' answers.
func asCaptured(m message) capturedMessage {
	if m.Kind == "notice" {
		return capturedMessage{ID: m.MessageID, Kind: "system"}
	}
	c := capturedMessage{
		ID: m.MessageID, Kind: m.Kind, Direction: map[string]string{"in": "incoming", "out": "outgoing"}[m.Direction],
		Author: strings.Replace(m.Author, "You", "me", 1), Text: m.Text, Status: m.Status, LinkPreview: m.LinkTitle,
		Quote: m.Quote, Spoilers: m.Spoilers, Edited: m.Edited, Disappearing: m.Disappearing, TruncatedInDom: m.Truncated,
	}
	_, _ = fmt.Sscan(m.ID, &c.SentAt) // a wrong id fails the comparison
	for _, r := range m.Reactions {
		c.Reactions = append(c.Reactions, slices.Repeat([]string{r.Emoji}, r.Count)...)
	}
	for _, a := range m.Attachments {
		if kind, ok := map[string]string{"view-once": "viewOnce", "sticker": "sticker"}[a.Kind]; ok {
			c.Kind = kind
		} else {
			c.Attachment = &struct{ Kind, FileName string }{a.Kind, a.Name}
		}
	}
	if m.Poll != nil {
		c.Poll = &struct {
			Question string
			Options  []string
		}{m.Poll.Question, each(m.Poll.Options, func(o pollOption) string { return o.Text })}
	}
	return c
}

func TestTimelineCaptures(t *testing.T) {
	all := captures(t, "timeline-*")
	r := setUp(t, "")
	for _, c := range all {
		r.check(standIn.ShowHTML(c.html))
		// A capture cannot load its newer messages.
		got := r.result[readResult]("read", "--limit=100", fmt.Sprint("--mounted=", !c.HaveNewest))
		equal(t, c.name, fmt.Sprint(got.ChatID, got.Title, got.Newest, got.Count), fmt.Sprint(c.ConversationID, c.Title, c.HaveNewest, len(c.Messages)))
		for i, want := range c.Messages {
			m := asCaptured(got.Messages[i])
			if start := strings.TrimSuffix(m.Text, "..."); want.TruncatedInDom && len(start) > 700 && strings.HasPrefix(want.Text, start) {
				m.Text = want.Text
			}
			if m.Status == "" && i+1 < len(c.Messages) && c.Messages[i+1].Direction == "outgoing" {
				m.Status = want.Status // only the last of a collapsed run shows one
			}
			equal(t, c.name, m, want)
		}
	}
	r.check(standIn.ShowHTML(captures(t, "timeline-opened-at-unread")[0].html))
	r.run("read").Expect(1, "did not load the newest messages")
}

// inChat puts a capture inside the least that makes an open chat.
func inChat(html string) string {
	return `<div id="LeftPane"><div class="module-conversation-list"><span aria-rowindex="1">
		<button class="` + rowClass[1:] + `" data-id="1" data-testid="2"><p class="` + rowClass[1:] + `__content__header__name">Pat</p></button></span></div></div>
		<div class="Inbox__conversation" id="conversation-1"><div class="module-timeline__messages__container">
		<div class="module-timeline__messages--have-newest module-timeline__messages--have-oldest">
		<div data-message-id="3"><p class="SystemMessage__contents">A notice</p></div></div></div>` + html + `</div>`
}

func TestHeaderCaptures(t *testing.T) {
	all := captures(t, "header-*")
	r := setUp(t, "")
	for _, c := range all {
		r.check(standIn.ShowHTML(inChat(c.html)))
		equal(t, c.name, r.result[readResult]("read").Title, c.Title)
	}
	r.check(standIn.ShowHTML(`<div id="LeftPane"></div>` + captures(t, "no-chat-open")[0].html))
	r.run("read").Expect(2, "no chat is open")
}

func TestComposerCaptures(t *testing.T) {
	refusals := map[string]string{
		"admins-only": "only admins", "blocked": "blocked", "message-request": "message request", "disabled": "is disabled",
		"editing": "being edited", "staged-quote": "a reply is staged",
	}
	all := captures(t, "composer-*")
	r := setUp(t, "")
	for _, c := range all {
		r.check(standIn.ShowHTML(inChat(c.html)))
		switch refusal := refusals[strings.TrimPrefix(c.name, "composer-")]; {
		case refusal != "":
			r.run("send", "1", "hello", "--yes").Expect(1, "nothing was typed", refusal)
		case c.Text != "":
			r.run("send", "1", "hello", "--yes").Expect(1, "holds a draft")
			// Only the very text that is there passes, so this shows that the host reads it right.
			r.run("send", "1", c.Text, "--draft").Expect(0)
		default:
			r.run("send", "1", "hello", "--draft").Expect(0)
			r.run("eval", "document.querySelector('.ql-editor').textContent").Expect(0, "hello")
		}
	}
	empty := inChat(captures(t, "composer-empty")[0].html)
	r.check(standIn.ShowHTML(empty + captures(t, "dialog-safety-number")[0].html))
	r.run("send", "1", "hello", "--yes").Expect(1, "a dialog is open")

	// A capture never shows the message, so nobody can tell what the key did. A popup does not stop the key.
	r.check(standIn.ShowHTML(empty + captures(t, "popup-emoji")[0].html + captures(t, "popup-mention")[0].html))
	r.run("send", "1", "hello", "--yes").Expect(6, "did not appear")
}
