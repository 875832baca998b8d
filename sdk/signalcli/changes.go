package signalcli

import "github.com/skillhost/skillhost/sdk/abi"

// Change is a request for [Client.Do]. Method is the daemon's method that carries it out.
type Change interface{ Method() string }

// Ref names a message by its author and its timestamp in milliseconds.
type Ref struct {
	Author    string `json:"author"`
	Timestamp int64  `json:"timestamp"`
}

// Message sends text, files or a sticker, or edits one of the owner's messages.
type Message struct {
	To   string `json:"to"`
	Text string `json:"text,omitempty"`
	// Markup has the host turn **bold**, ~~strike~~ and `monospace` into styles.
	Markup   bool      `json:"markup,omitempty"`
	Mentions []Mention `json:"mentions,omitempty"`
	Quote    *Ref      `json:"quote,omitempty"`
	// QuoteText shows to readers who lack the quoted message. --yes needs it among the arguments.
	QuoteText string       `json:"quoteText,omitempty"`
	Files     []abi.Handle `json:"files,omitempty"`
	ViewOnce  bool         `json:"viewOnce,omitempty"`
	Sticker   *Sticker     `json:"sticker,omitempty"`
	// Edit is the timestamp of the latest revision of the message to replace.
	Edit int64 `json:"edit,omitempty"`
}

// Mention replaces a part of the text, in UTF-16 units, with a person's name.
type Mention struct {
	Start  int    `json:"start"`
	Length int    `json:"length"`
	Who    string `json:"who"`
}

// Sticker is one sticker of a pack.
type Sticker struct {
	PackID string `json:"packId"`
	ID     int    `json:"stickerId"`
}

// Reaction adds or removes an emoji on a message.
type Reaction struct {
	To     string `json:"to"`
	Target Ref    `json:"target"`
	Emoji  string `json:"emoji"`
	Remove bool   `json:"remove,omitempty"`
}

// Receipt tells a person that their messages were read.
type Receipt struct {
	To         string  `json:"to"`
	Timestamps []int64 `json:"timestamps"`
}

// Typing starts or stops the typing indicator.
type Typing struct {
	To   string `json:"to"`
	Stop bool   `json:"stop,omitempty"`
}

// Delete removes one of the owner's messages for everyone.
type Delete struct {
	To        string `json:"to"`
	Timestamp int64  `json:"timestamp"`
}

// AdminDelete removes someone's message from a group that the owner administers.
type AdminDelete struct {
	To     string `json:"to"`
	Target Ref    `json:"target"`
}

// Pin pins a message: for good, if Seconds is zero.
type Pin struct {
	To      string `json:"to"`
	Target  Ref    `json:"target"`
	Seconds int    `json:"seconds,omitempty"`
}

// Unpin undoes a Pin.
type Unpin struct {
	To     string `json:"to"`
	Target Ref    `json:"target"`
}

// Poll asks a question with 2 to 10 options.
type Poll struct {
	To       string   `json:"to"`
	Question string   `json:"question"`
	Options  []string `json:"options"`
	Multiple bool     `json:"multiple,omitempty"`
}

// Vote picks options of a poll by index. Count is 1 for the owner's first vote on it, then 2, and so on.
type Vote struct {
	To      string `json:"to"`
	Poll    Ref    `json:"poll"`
	Options []int  `json:"options"`
	Count   int    `json:"count"`
}

// ClosePoll ends one of the owner's polls.
type ClosePoll struct {
	To        string `json:"to"`
	Timestamp int64  `json:"timestamp"`
}

// GroupChange changes a group, or creates one if Group is empty. The group and
// every person named count as recipients. Nil and empty fields change nothing.
type GroupChange struct {
	Group         string   `json:"group,omitempty"`
	Name          *string  `json:"name,omitempty"`
	Description   *string  `json:"description,omitempty"`
	AddMembers    []string `json:"addMembers,omitempty"`
	RemoveMembers []string `json:"removeMembers,omitempty"`
	AddAdmins     []string `json:"addAdmins,omitempty"`
	RemoveAdmins  []string `json:"removeAdmins,omitempty"`
	// Expiration is the timer for disappearing messages in seconds; zero turns it off.
	Expiration *int `json:"expiration,omitempty"`
	// Link is "enabled", "enabled-with-approval", "disabled" or "reset".
	Link   string     `json:"link,omitempty"`
	Avatar abi.Handle `json:"avatar,omitempty"`
}

// JoinGroup follows an invite link.
type JoinGroup struct {
	URI string `json:"uri"`
}

// LeaveGroup leaves a group.
type LeaveGroup struct {
	Group string `json:"group"`
}

// ContactChange renames a contact or sets the timer of their chat.
type ContactChange struct {
	Who        string  `json:"who"`
	Name       *string `json:"name,omitempty"`
	Expiration *int    `json:"expiration,omitempty"`
}

// RemoveContact takes a person out of the address book.
type RemoveContact Lookup

// Block blocks a person or a group.
type Block Lookup

// Unblock undoes a Block.
type Unblock Lookup

// RequestAnswer accepts or deletes a message request.
type RequestAnswer struct {
	Who    string `json:"who"`
	Accept bool   `json:"accept"`
}

// ProfileChange changes the owner's profile. Nil and empty fields change nothing.
type ProfileChange struct {
	Name         *string    `json:"name,omitempty"`
	About        *string    `json:"about,omitempty"`
	Avatar       abi.Handle `json:"avatar,omitempty"`
	RemoveAvatar bool       `json:"removeAvatar,omitempty"`
}

// Configuration changes the account's settings. Nil fields change nothing.
type Configuration struct {
	ReadReceipts                   *bool `json:"readReceipts,omitempty"`
	TypingIndicators               *bool `json:"typingIndicators,omitempty"`
	LinkPreviews                   *bool `json:"linkPreviews,omitempty"`
	UnidentifiedDeliveryIndicators *bool `json:"unidentifiedDeliveryIndicators,omitempty"`
}

// AddStickerPack installs a pack from its signal.art link.
type AddStickerPack struct {
	URI string `json:"uri"`
}

// Challenge lifts a rate limit, given a [Row]'s token and a solved captcha.
type Challenge struct {
	Token   string `json:"challenge"`
	Captcha string `json:"captcha"`
}

// SendContacts sends the address book to the owner's other devices.
type SendContacts struct{}

// SyncRequest asks the owner's phone for its contacts and groups.
type SyncRequest struct{}

func (Message) Method() string        { return "send" }
func (Reaction) Method() string       { return "sendReaction" }
func (Receipt) Method() string        { return "sendReceipt" }
func (Typing) Method() string         { return "sendTyping" }
func (Delete) Method() string         { return "remoteDelete" }
func (AdminDelete) Method() string    { return "sendAdminDelete" }
func (Pin) Method() string            { return "sendPinMessage" }
func (Unpin) Method() string          { return "sendUnpinMessage" }
func (Poll) Method() string           { return "sendPollCreate" }
func (Vote) Method() string           { return "sendPollVote" }
func (ClosePoll) Method() string      { return "sendPollTerminate" }
func (GroupChange) Method() string    { return "updateGroup" }
func (JoinGroup) Method() string      { return "joinGroup" }
func (LeaveGroup) Method() string     { return "quitGroup" }
func (ContactChange) Method() string  { return "updateContact" }
func (RemoveContact) Method() string  { return "removeContact" }
func (Block) Method() string          { return "block" }
func (Unblock) Method() string        { return "unblock" }
func (RequestAnswer) Method() string  { return "sendMessageRequestResponse" }
func (ProfileChange) Method() string  { return "updateProfile" }
func (Configuration) Method() string  { return "updateConfiguration" }
func (AddStickerPack) Method() string { return "addStickerPack" }
func (Challenge) Method() string      { return "submitRateLimitChallenge" }
func (SendContacts) Method() string   { return "sendContacts" }
func (SyncRequest) Method() string    { return "sendSyncRequest" }
