package desktop

import "time"

// Scenario is everything that the app holds when it starts.
type Scenario struct {
	Chats   []Chat   `json:"chats,omitempty"`
	Folders []Folder `json:"folders,omitempty"`
	Delays  Delays   `json:"delays"`
	// Screen replaces the inbox. The zero value shows the inbox.
	Screen Screen `json:"screen,omitempty"`
}

// Screen is what the window shows instead of the inbox.
type Screen string

// The screens on which there are no chats to read.
const (
	NotLinked     Screen = "not-linked"
	Loading       Screen = "loading"
	UnknownMarkup Screen = "unknown-markup" // an inbox whose class names and test ids all differ
)

// Delays are the waits between an action and its result. Even a zero delay is
// asynchronous: the page never changes inside the event that asked for it.
type Delays struct {
	Switch  time.Duration `json:"switch"`  // click to mounted chat, tab or folder
	Load    time.Duration `json:"load"`    // one batch of messages; also the editor's start
	Search  time.Duration `json:"search"`  // query to chat hits, and again to message hits
	Deliver time.Duration `json:"deliver"` // each step of a sent message's status
}

// QuickDelays keep tests fast, yet fail code that does not wait.
func QuickDelays() Delays {
	const step = 15 * time.Millisecond
	return Delays{Switch: step, Load: step, Search: step, Deliver: step}
}

// RealDelays are close to those of Signal Desktop.
func RealDelays() Delays {
	return Delays{
		Switch:  300 * time.Millisecond,
		Load:    100 * time.Millisecond,
		Search:  200 * time.Millisecond,
		Deliver: 400 * time.Millisecond,
	}
}

// Folder is a chat folder. "All chats" is always there and is not listed.
type Folder struct {
	Name    string   `json:"name"`
	ChatIDs []string `json:"chatIds"`
}

// Chat is one conversation. The list sorts chats by their newest message.
type Chat struct {
	ID        string `json:"id"`
	ServiceID string `json:"serviceId"`
	Name      string `json:"name"`
	// Members makes the chat a group. It lists everyone but the owner.
	Members []string `json:"members,omitempty"`
	// Messages are oldest first. The last Unread incoming ones are unread.
	Messages     []Message `json:"messages,omitempty"`
	Unread       int       `json:"unread"`
	MarkedUnread bool      `json:"markedUnread,omitempty"`
	NoteToSelf   bool      `json:"noteToSelf,omitempty"`
	Pinned       bool      `json:"pinned,omitempty"`
	Muted        bool      `json:"muted,omitempty"`
	Archived     bool      `json:"archived,omitempty"`
	Typing       bool      `json:"typing,omitempty"`
	Draft        string    `json:"draft,omitempty"`
	Barrier      Barrier   `json:"barrier,omitempty"`
	// SendStatus is where the status of a new message stops. The zero value is Delivered.
	SendStatus Status `json:"sendStatus,omitempty"`
}

// Barrier is a reason why a chat takes no message.
type Barrier string

// Left and SafetyNumberChanged have an editor and show only when sending. The others have none.
const (
	MessageRequest      Barrier = "request"
	Blocked             Barrier = "blocked"
	AdminsOnly          Barrier = "admins-only"
	Unregistered        Barrier = "unregistered"
	Left                Barrier = "left"
	SafetyNumberChanged Barrier = "safety-number"
)

// Status is how far an outgoing message got.
type Status string

// The statuses, in the order in which a message passes them. Failed follows Sending.
const (
	Sending   Status = "sending"
	Sent      Status = "sent"
	Delivered Status = "delivered"
	Read      Status = "read"
	Failed    Status = "failed"
)

// Message is one timeline item. The page fills in a missing ID and SentAt.
type Message struct {
	ID       string `json:"id,omitempty"`
	SentAt   int64  `json:"sentAt,omitempty"` // Unix milliseconds
	Outgoing bool   `json:"outgoing,omitempty"`
	Author   string `json:"author,omitempty"` // of an incoming group message
	Text     string `json:"text,omitempty"`
	// Mentions are names that appear in Text after an "@".
	Mentions []string `json:"mentions,omitempty"`
	// Spoiler is the part of Text that is hidden.
	Spoiler      string       `json:"spoiler,omitempty"`
	Quote        *Quote       `json:"quote,omitempty"`
	Attachments  []Attachment `json:"attachments,omitempty"`
	LinkTitle    string       `json:"linkTitle,omitempty"`
	Reactions    []Reaction   `json:"reactions,omitempty"`
	Poll         *Poll        `json:"poll,omitempty"`
	Edited       bool         `json:"edited,omitempty"`
	Deleted      bool         `json:"deleted,omitempty"`
	Disappearing bool         `json:"disappearing,omitempty"`
	Notice       bool         `json:"notice,omitempty"` // Text is a system notice
	Status       Status       `json:"status,omitempty"` // of an outgoing message; the zero value is Delivered
}

// Quote is the message that a reply points at.
type Quote struct {
	Author string `json:"author"`
	Text   string `json:"text"`
}

// AttachmentKind chooses an attachment's markup.
type AttachmentKind string

// The kinds of attachment.
const (
	File     AttachmentKind = "file"
	Image    AttachmentKind = "image"
	Sticker  AttachmentKind = "sticker"
	Voice    AttachmentKind = "voice"
	ViewOnce AttachmentKind = "view-once"
)

// Attachment is a message's media. Only a File shows its name and size.
type Attachment struct {
	Kind AttachmentKind `json:"kind"`
	Name string         `json:"name,omitempty"`
	Size int            `json:"size,omitempty"`
}

// Reaction is one emoji under a message.
type Reaction struct {
	Emoji string `json:"emoji"`
	Count int    `json:"count"`
	Mine  bool   `json:"mine,omitempty"`
}

// Poll is a question with its options.
type Poll struct {
	Question string       `json:"question"`
	Options  []PollOption `json:"options"`
}

// PollOption is one answer of a Poll.
type PollOption struct {
	Text  string `json:"text"`
	Votes int    `json:"votes"`
}

// Chat returns the scenario's chat with that id, to read or change, or nil.
func (s Scenario) Chat(id string) *Chat {
	for i := range s.Chats {
		if s.Chats[i].ID == id {
			return &s.Chats[i]
		}
	}
	return nil
}
