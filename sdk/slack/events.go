package slack

import "github.com/skillhost/skillhost/sdk"

// Events come at least once, so a skill keys its work on Channel and TS.
const (
	// MessageEvent is each new message that the app can see, mentions
	// included, and an edit that adds a mention. The bot's own are left out.
	MessageEvent sdk.EventType[Message] = "slack.message"
	// MentionEvent is the part of MessageEvent in which a person mentions the
	// bot, or someone else mentions the owner.
	MentionEvent sdk.EventType[Message] = "slack.mention"
	// ShortcutEvent is the owner's use of a message shortcut. Nobody else's arrives.
	ShortcutEvent sdk.EventType[Shortcut] = "slack.shortcut"
	// CardEvent is the owner's answer to one of the skill's own cards.
	CardEvent sdk.EventType[CardAction] = "slack.card"
	// ResumedEvent follows the catch-up after a time offline. Slack lists no
	// new replies to old threads, so a skill that watches one reads it now.
	ResumedEvent sdk.EventType[Resumed] = "slack.resumed"
)

// The callback ids of the message shortcuts in the app's manifest.
const (
	ShortcutDraft = "draft_reply"
	ShortcutWatch = "watch_thread"
)

// Shortcut is a message that the owner picked.
type Shortcut struct {
	Name    string  `json:"name"`
	Message Message `json:"message"`
}

// Action is a card's button.
type Action string

// The actions. The host handles posting and Explain Sources by itself.
const (
	Edited     Action = "edited"
	Regenerate Action = "regenerate"
	Dismissed  Action = "dismissed"
)

// CardAction says what the owner did. The card's intent is withdrawn already.
// After Edited and Regenerate the card waits for ShowCard with the same key.
type CardAction struct {
	Key    string `json:"key"`
	Action Action `json:"action"`
	// Card is the card as it was shown.
	Card Card `json:"card"`
	// Text is the owner's wording after Edited. It equals Card.Text if the
	// owner only wants to try a failed post again.
	Text string `json:"text,omitempty"`
}

// Resumed says from which TS on events may have been missed.
type Resumed struct {
	Since string `json:"since"`
}
