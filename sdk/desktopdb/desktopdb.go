// Package desktopdb is a skill's client for a service of kind
// "signal-desktop-db": the history in Signal Desktop's own database, read-only.
//
// A person's id is their UUID, or their number if Desktop knows no UUID. A
// group's is the one that signal-cli uses.
package desktopdb

import (
	"bytes"
	"encoding/json"

	"github.com/skillhost/skillhost/sdk"
)

// Service is the service's name in the default config.
const Service = "signal-desktop-db"

// The operations, each with its request and reply.
const (
	OpSummary  = "summary"  // nothing → Summary
	OpMessages = "messages" // Query → a line with a Page, then a list of Message
)

// Summary is everything but the messages.
type Summary struct {
	// Source is the database's path.
	Source   string `json:"source"`
	Platform string `json:"platform"`
	Owner    Chat   `json:"owner"`
	Chats    []Chat `json:"chats"`
	// Rows counts what the pages go through: messages, and notices such as calls.
	Rows int64 `json:"rows"`
}

// Chat is a person or a group.
type Chat struct {
	ID     string `json:"id"`
	Group  bool   `json:"group,omitempty"`
	Number string `json:"number,omitempty"`
	Name   string `json:"name,omitempty"`
}

// Query asks for the page after a row. The zero value is the first page of everything.
type Query struct {
	After int64 `json:"after,omitempty"`
	// KnownRows and KnownBefore leave out what an earlier run saw: the rows up
	// to KnownRows that were sent before KnownBefore, in Unix milliseconds.
	KnownRows   int64 `json:"knownRows,omitempty"`
	KnownBefore int64 `json:"knownBefore,omitempty"`
}

// Page is the messages in a run of rows. It may have none.
type Page struct {
	// Last is the next query's After, and Scanned how many rows that moves on. It is zero at the end.
	Last    int64 `json:"last"`
	Scanned int64 `json:"scanned"`
	Count   int64 `json:"count"`
	// Newest is the latest time among the messages.
	Newest   int64              `json:"newest"`
	Messages sdk.Raw[[]Message] `json:"-"`
}

// Message is one message in its latest revision. One that has expired is never given.
type Message struct {
	Chat      string  `json:"chat"`
	Author    string  `json:"author"`
	Timestamp int64   `json:"timestamp"`
	Text      string  `json:"text,omitempty"`
	Ranges    []Range `json:"ranges,omitempty"`
	Unread    bool    `json:"unread,omitempty"`
	// Deleted and ViewOnce messages have no content.
	Deleted  bool `json:"deleted,omitempty"`
	ViewOnce bool `json:"viewOnce,omitempty"`
	// ExpiresIn is the timer in seconds. TimerStart, in milliseconds, is set once it runs.
	ExpiresIn  int64 `json:"expiresIn,omitempty"`
	TimerStart int64 `json:"timerStart,omitempty"`
	// Edits are the timestamps of later revisions, oldest first.
	Edits          []int64      `json:"edits,omitempty"`
	QuoteAuthor    string       `json:"quoteAuthor,omitempty"`
	QuoteTimestamp int64        `json:"quoteTimestamp,omitempty"`
	Attachments    []Attachment `json:"attachments,omitempty"`
	Reactions      []Reaction   `json:"reactions,omitempty"`
	Sticker        *Sticker     `json:"sticker,omitempty"`
	Poll           *Poll        `json:"poll,omitempty"`
	// Contacts has one line for each shared contact: a name, then numbers.
	Contacts []string `json:"contacts,omitempty"`
}

// Range is a part of a text, in UTF-16 units, that mentions a person or has a style such as "BOLD".
type Range struct {
	Start   int    `json:"start"`
	Length  int    `json:"length"`
	Mention string `json:"mention,omitempty"`
	Style   string `json:"style,omitempty"`
}

// Attachment describes a file. The file itself stays with Signal Desktop.
type Attachment struct {
	// ID is set only by an import that has copied the file to the signal-cli service.
	ID          string `json:"id,omitempty"`
	ContentType string `json:"contentType"`
	FileName    string `json:"filename,omitempty"`
	Size        int64  `json:"size,omitempty"`
	Width       int64  `json:"width,omitempty"`
	Height      int64  `json:"height,omitempty"`
	Caption     string `json:"caption,omitempty"`
}

// Reaction is one person's emoji on a message.
type Reaction struct {
	Author    string `json:"author"`
	Emoji     string `json:"emoji"`
	Timestamp int64  `json:"timestamp"`
}

// Sticker is one sticker of a pack.
type Sticker struct {
	PackID    string `json:"packId"`
	StickerID int64  `json:"stickerId"`
}

// Poll is a poll's question and options.
type Poll struct {
	Question      string   `json:"question"`
	Options       []string `json:"options"`
	AllowMultiple bool     `json:"allowMultiple"`
}

// Client talks to one service during one call.
type Client struct {
	Call    *sdk.Call
	Service string
}

// New returns a client for the default service.
func New(call *sdk.Call) Client { return Client{Call: call, Service: Service} }

// Summary opens the database. The system may first ask the owner to allow the use of Signal's key.
func (c Client) Summary() (Summary, error) {
	var summary Summary
	err := c.Call.Request(c.Service, OpSummary, nil, &summary)
	return summary, err
}

// Messages reads one page. Its messages are left unparsed, since encoding/json is slow in a guest.
func (c Client) Messages(query Query) (Page, error) {
	var page Page
	request, err := json.Marshal(query)
	if err != nil {
		return page, err
	}
	reply, err := c.Call.RequestRaw(c.Service, OpMessages, request)
	if err != nil {
		return page, err
	}
	header, messages, _ := bytes.Cut(reply, []byte{'\n'})
	err = json.Unmarshal(header, &page)
	page.Messages = messages
	return page, err
}
