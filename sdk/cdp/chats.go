package cdp

import "github.com/skillhost/skillhost/sdk/abi"

// MaxMessages is the most that one MessageQuery can ask for.
const MaxMessages = 10_000

// Row is what the host itself reads from a chat's row in the list.
type Row struct {
	ID        string `json:"id"`
	ServiceID string `json:"serviceId"`
	Name      string `json:"name"`
	// Time is of the last message, or of the draft while Draft is set, in Unix milliseconds.
	Time         int64 `json:"time,omitempty"`
	Unread       int   `json:"unread,omitempty"`
	MarkedUnread bool  `json:"markedUnread,omitempty"`
	// Outgoing says that the last message is the owner's. Draft and Typing hide it.
	Outgoing bool `json:"outgoing,omitempty"`
	Draft    bool `json:"draft,omitempty"`
	Typing   bool `json:"typing,omitempty"`
	// Pinned and Archived are not known in search results.
	Pinned   bool `json:"pinned,omitempty"`
	Archived bool `json:"archived,omitempty"`
	// Fuzzy marks a search result whose name does not contain the query.
	Fuzzy bool `json:"fuzzy,omitempty"`
}

// Group reports whether the chat is a group, whose service id is 32 bytes in base64.
func (r Row) Group() bool { return len(r.ServiceID) == 44 }

// Listed is a row with the fields that the skill asked for.
type Listed[T any] struct {
	Row
	Fields T `json:"fields"`
}

// ChatQuery chooses rows. The zero value takes those that are mounted, and moves nothing in the list.
type ChatQuery struct {
	// Inbox and Archive scroll through those lists.
	Inbox   bool `json:"inbox,omitempty"`
	Archive bool `json:"archive,omitempty"`
	// Search uses the app's own search instead, and Messages adds its hits in message text.
	Search   string `json:"search,omitempty"`
	Messages bool   `json:"messages,omitempty"`
	Fields   Fields `json:"fields,omitempty"`
}

// ChatList holds the rows that the skill may read, in the app's order.
type ChatList[T any] struct {
	// Title is the window's.
	Title string `json:"title"`
	// Showing is "inbox", "folder", "unread", "search" or "archive".
	Showing string `json:"showing"`
	// Complete says that no row of that list is missing.
	Complete bool        `json:"complete"`
	Chats    []Listed[T] `json:"chats"`
	// Hits are messages. Each ID is the message's, and Name says who wrote to whom.
	Hits []Listed[T] `json:"hits,omitempty"`
}

// Chats lists chats. T has a JSON field for each of q.Fields.
func Chats[T any](c Client, q ChatQuery) (ChatList[T], error) {
	return c.request[ChatList[T]](OpChats, q)
}

// Opening opens a chat. That is a send if MarkRead is set, if the chat is
// marked as unread, or if it has unread messages while the app has focus.
type Opening struct {
	Chat string `json:"chat"`
	// Keep leaves the chat open when the call ends.
	Keep bool `json:"keep,omitempty"`
	// MarkRead lets the rest of the call read the chat although the app then marks it as read.
	MarkRead bool `json:"markRead,omitempty"`
}

// Opened says how a chat stands once it is open.
type Opened struct {
	// Unread stays as it was unless the app has focus.
	Unread int `json:"unread"`
}

// Open opens a chat, and confirms it by its id.
func (c Client) Open(o Opening) (Opened, error) { return c.request[Opened](OpOpen, o) }

// MessageQuery asks for a chat's newest items. It is refused if the app would
// mark the chat as read, unless an Opening in this call was allowed to do so.
type MessageQuery struct {
	// Chat is empty for the open chat.
	Chat  string `json:"chat,omitempty"`
	Limit int    `json:"limit"`
	// Since leaves out what was sent earlier, in Unix milliseconds.
	Since int64 `json:"since,omitempty"`
	// Mounted takes what is there, and neither loads nor expands anything.
	Mounted bool   `json:"mounted,omitempty"`
	Fields  Fields `json:"fields"`
}

// Timeline is a stretch of one chat.
type Timeline[T any] struct {
	Chat  string `json:"chat"`
	Title string `json:"title"`
	// Items are oldest first. The first Lead of them were not asked for: they
	// reach back to the message that names the author of a collapsed run.
	Items []Item[T] `json:"items"`
	Lead  int       `json:"lead"`
	// Loaded counts the items that the app rendered.
	Loaded int `json:"loaded"`
	// More says that the limit left out older items, and Newest that none is newer.
	More   bool `json:"more"`
	Newest bool `json:"newest"`
}

// Item is a message or a notice.
type Item[T any] struct {
	ID string `json:"id"`
	// SentAt is in Unix milliseconds, and zero for a notice.
	SentAt   int64 `json:"sentAt,omitempty"`
	Outgoing bool  `json:"outgoing,omitempty"`
	// Continues says that the author is that of the item before.
	Continues bool `json:"continues,omitempty"`
	// Status of an outgoing message is "sending", "sent", "delivered", "read", "viewed" or "failed".
	Status string `json:"status,omitempty"`
	// Truncated says that the app shows only the start of the text.
	Truncated bool `json:"truncated,omitempty"`
	Fields    T    `json:"fields"`
}

// Messages reads a chat. T has a JSON field for each of q.Fields.
func Messages[T any](c Client, q MessageQuery) (Timeline[T], error) {
	return c.request[Timeline[T]](OpMessages, q)
}

// Message is text and files for one chat.
type Message struct {
	Chat  string       `json:"chat"`
	Text  string       `json:"text"`
	Files []abi.Handle `json:"files,omitempty"`
}

// Sent is a message as the host typed it. A draft has only Text.
type Sent struct {
	Text      string `json:"text,omitempty"`
	MessageID string `json:"messageId,omitempty"`
	SentAt    int64  `json:"sentAt,omitempty"`
	// Status is "sending" if the app has queued the message and not yet reached its server.
	Status string `json:"status,omitempty"`
}

// Draft fills a chat's empty composer and leaves it there.
func (c Client) Draft(m Message) (Sent, error) { return c.request[Sent](OpDraft, m) }

// Submit sends a message through the gate.
func (c Client) Submit(m Message) (Sent, error) { return c.request[Sent](OpSubmit, m) }
