package slack

import (
	"time"

	"github.com/skillhost/skillhost/sdk/abi"
)

// Identity is the workspace and the app's two users.
type Identity struct {
	Team  string `json:"team"`
	URL   string `json:"url"`
	Owner string `json:"owner"`
	Bot   string `json:"bot"`
	// UserToken says that the host can search, and post as the owner.
	UserToken bool `json:"userToken"`
}

// Ref points to a conversation or a message. A TS is always kept as text.
type Ref struct {
	Channel string `json:"channel"`
	TS      string `json:"ts,omitempty"`
}

// Message is one message. Channel and TS together identify it.
type Message struct {
	Channel string `json:"channel"`
	TS      string `json:"ts"`
	// ThreadTS is the parent's TS, if the message is in a thread.
	ThreadTS string `json:"threadTs,omitempty"`
	User     string `json:"user,omitempty"`
	// Name is the author's, if the message carries it, as an app's does.
	Name string `json:"name,omitempty"`
	// Text is as Slack writes it, with <@U123>, <url|label> and &amp;.
	Text string `json:"text"`
	// Attached is what the message shows beside Text, written the same way: an app's
	// blocks and attachments, a forwarded message, the names of files. These may be
	// other people's words, so a mention in them does not count.
	Attached string `json:"attached,omitempty"`
	Replies  int    `json:"replies,omitempty"`
	Edited   bool   `json:"edited,omitempty"`
	// Own marks the owner's messages, also those posted through an app.
	Own bool `json:"own,omitempty"`
	// Bot marks the messages of bots and of Slackbot.
	Bot           bool `json:"bot,omitempty"`
	MentionsOwner bool `json:"mentionsOwner,omitempty"`
	MentionsBot   bool `json:"mentionsBot,omitempty"`

	// OwnerDM marks an event in the DM between the owner and the bot.
	OwnerDM bool `json:"ownerDm,omitempty"`
	// Passive marks an event whose handler can only read: a bot's message, the
	// owner's unless it addresses the bot, or one over a day old.
	Passive bool `json:"passive,omitempty"`
}

// Thread returns the TS under which a reply to m belongs.
func (m Message) Thread() string {
	if m.ThreadTS != "" {
		return m.ThreadTS
	}
	return m.TS
}

// These begin the lines of Attached that the host wrote itself.
const (
	FileLabel    = "[File: "
	ForwardLabel = "[Forwarded from "
)

// Whole returns Text and then Attached.
func (m Message) Whole() string {
	if m.Text == "" || m.Attached == "" {
		return m.Text + m.Attached
	}
	return m.Text + "\n" + m.Attached
}

// Range selects messages after Oldest and before Latest; either may be empty.
type Range struct {
	Channel string `json:"channel"`
	// TS is the thread's parent. History takes none.
	TS        string `json:"ts,omitempty"`
	Oldest    string `json:"oldest,omitempty"`
	Latest    string `json:"latest,omitempty"`
	Inclusive bool   `json:"inclusive,omitempty"`
	// Limit keeps the newest so many: 100 if zero, and 1,000 at most.
	Limit int `json:"limit,omitempty"`
}

// Page is messages, oldest first.
type Page struct {
	Messages []Message `json:"messages"`
	// Truncated says that older messages in the range were left out.
	Truncated bool `json:"truncated,omitempty"`
}

// Channel is a conversation.
type Channel struct {
	ID   string `json:"id"`
	Name string `json:"name,omitempty"`
	// Private is true of everything but a public channel, so of DMs too.
	Private bool `json:"private,omitempty"`
	// Direct marks a DM or group DM, and User the other person of a DM.
	Direct bool   `json:"direct,omitempty"`
	User   string `json:"user,omitempty"`
	// External says that people of another organisation can read it.
	External bool `json:"external,omitempty"`
}

// User is a member of the workspace.
type User struct {
	ID       string `json:"id"`
	Handle   string `json:"handle"`
	Name     string `json:"name"`
	Bot      bool   `json:"bot,omitempty"`
	TimeZone string `json:"timeZone,omitempty"`
}

// Search is a query in Slack's syntax. Limit is 20 if zero, and 100 at most.
type Search struct {
	Query string `json:"query"`
	Limit int    `json:"limit,omitempty"`
}

// Match is a search result.
type Match struct {
	Message
	In        Channel `json:"in"`
	Permalink string  `json:"permalink"`
}

// Post is a message to a conversation or a person. Text is plain: <@U123> and
// <#C123> keep their meaning, and all other markup in angle brackets arrives
// as written, so it can ping no channel or group and hide no link.
type Post struct {
	Channel  string  `json:"channel"`
	ThreadTS string  `json:"threadTs,omitempty"`
	Text     string  `json:"text"`
	Blocks   []Block `json:"blocks,omitempty"`
	// AsOwner posts with the user token, and always waits for approval.
	AsOwner bool `json:"asOwner,omitempty"`
}

// Note is a message to the owner. With Blocks, Text is only the notification.
type Note struct {
	ThreadTS string  `json:"threadTs,omitempty"`
	Text     string  `json:"text"`
	Blocks   []Block `json:"blocks,omitempty"`
}

// Block is a piece of layout: "header", "section", "context" or "divider".
// The host splits a long section.
type Block struct {
	Type string `json:"type"`
	Text string `json:"text,omitempty"`
}

// MaxText is the most characters in a post, a note or a card's reply.
const MaxText = 12_000

// Card is a proposed reply. The host lays it out, adds the buttons, and says
// where and as whom it would be posted: as the owner if there is a user token.
type Card struct {
	// Key is the skill's name for the card, and comes back in CardAction. The
	// same card twice is shown once. A different one with the same key voids
	// the earlier. Once a key has been posted, it is never armed again.
	Key      string `json:"key"`
	Channel  string `json:"channel"`
	ThreadTS string `json:"threadTs"`
	// MessageTS is the message that the card links to; ThreadTS if empty.
	MessageTS string `json:"messageTs,omitempty"`
	// Text is the reply, in the form of Post.Text.
	Text string `json:"text,omitempty"`
	// Problem, in place of Text, makes a card that cannot be posted.
	Problem string `json:"problem,omitempty"`

	Title string `json:"title,omitempty"`
	// Fields are shown below the reply and never posted: 20, of 12,000 characters together.
	Fields []Field `json:"fields,omitempty"`
	// Sources is what Explain Sources shows, up to MaxText characters.
	Sources string `json:"sources,omitempty"`
	// Expires ends the wait for approval; zero means the owner's default.
	Expires time.Time `json:"expires,omitzero"`
}

// Field is one labelled fact on a card, as plain text.
type Field struct {
	Label string `json:"label"`
	Value string `json:"value"`
}

// Shown is where a card is and how it stands.
type Shown struct {
	Ref
	// Intent and State are empty for a card that cannot be posted. State is
	// sent or unknown if the key was posted before, and nothing was shown.
	Intent string    `json:"intent,omitempty"`
	State  abi.State `json:"state,omitempty"`
}

// CloseReason is what a closed card says.
type CloseReason string

// The reasons.
const (
	CloseDismissed CloseReason = "dismissed"
	CloseSnoozed   CloseReason = "snoozed"
)

// Closing asks to void a card.
type Closing struct {
	Key string      `json:"key"`
	Why CloseReason `json:"why"`
}
