package signalcli

import (
	"encoding/json"

	"github.com/skillhost/skillhost/sdk"
)

const (
	// EnvelopeEvent is everything that signal-cli receives, as it wrote it:
	// {account, envelope, exception}. It is for storing; its handler can only read.
	EnvelopeEvent sdk.EventType[json.RawMessage] = "signal.envelope"
	// MessageEvent is a new message from someone else, for automation. It never
	// comes for the owner's own messages, for edits and reactions, or for old backlog.
	MessageEvent sdk.EventType[Incoming] = "signal.message"
)

// Incoming is a message that has just arrived.
type Incoming struct {
	// Chat is the group's id, or else the sender's. Answer to it.
	Chat      string `json:"chat"`
	Group     bool   `json:"group,omitempty"`
	GroupName string `json:"groupName,omitempty"`
	// Sender is a UUID, or a number if the daemon knows no UUID. SenderName is the sender's own choice.
	Sender       string `json:"sender"`
	SenderNumber string `json:"senderNumber,omitempty"`
	SenderName   string `json:"senderName,omitempty"`
	Timestamp    int64  `json:"timestamp"`
	// Text has U+FFFC where Mentions name someone.
	Text     string    `json:"text,omitempty"`
	Mentions []Mention `json:"mentions,omitempty"`
	// MentionsMe says that the owner is among them.
	MentionsMe bool `json:"mentionsMe,omitempty"`
	Quote      *Ref `json:"quote,omitempty"`
	// Attachments leaves out view-once media.
	Attachments []Attachment `json:"attachments,omitempty"`
	// ExpiresIn is the sender's timer in seconds. Keep no copy of the text beyond it.
	ExpiresIn int `json:"expiresInSeconds,omitempty"`
}

// Attachment is a received file. Fetch it by ID; Filename is the sender's text, never a path.
type Attachment struct {
	ID          string `json:"id"`
	ContentType string `json:"contentType"`
	Filename    string `json:"filename,omitempty"`
	Size        int64  `json:"size"`
}
