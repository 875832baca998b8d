// Package slack is a skill's client for a service of kind "slack", and the
// wire types that the host shares with it. The host holds the tokens, follows
// cursors and waits out short rate limits. Start with [Use].
package slack

import (
	"github.com/skillhost/skillhost/sdk"
	"github.com/skillhost/skillhost/sdk/abi"
)

// The operations, each with its request and reply. The host refuses any other.
const (
	OpIdentity  = "auth.test"             // nothing → Identity
	OpHistory   = "conversations.history" // Range → Page
	OpThread    = "conversations.replies" // Range → Page
	OpChannel   = "conversations.info"    // Ref → Channel
	OpChannels  = "conversations.list"    // nothing → []Channel
	OpMembers   = "conversations.members" // Ref → []string
	OpPermalink = "chat.getPermalink"     // Ref → string
	OpUser      = "users.info"            // id → User
	OpSearch    = "search.messages"       // Search → []Match
	OpPost      = "chat.postMessage"      // Post → Ref
	OpNotify    = "notify"                // Note → Ref
	OpShowCard  = "card.show"             // Card → Shown
	OpCloseCard = "card.close"            // Closing → Shown
)

// Client makes requests to one workspace during one call.
type Client struct {
	call    *sdk.Call
	service string
}

// Use returns a client for the service with that name in skills.toml.
func Use(call *sdk.Call, service string) Client { return Client{call, service} }

// Identity says who the owner and the bot are.
func (c Client) Identity() (Identity, error) { return c.ask[Identity](OpIdentity, nil) }

// History returns a channel's newest messages in the range, without thread replies.
func (c Client) History(r Range) (Page, error) { return c.ask[Page](OpHistory, r) }

// Thread returns the parent r.TS, always, and its newest replies in the range.
func (c Client) Thread(r Range) (Page, error) { return c.ask[Page](OpThread, r) }

// Channel describes a conversation.
func (c Client) Channel(id string) (Channel, error) {
	return c.ask[Channel](OpChannel, Ref{Channel: id})
}

// Channels lists the public channels, and the private ones that the app can see.
func (c Client) Channels() ([]Channel, error) { return c.ask[[]Channel](OpChannels, nil) }

// Members lists the user ids in a conversation.
func (c Client) Members(channel string) ([]string, error) {
	return c.ask[[]string](OpMembers, Ref{Channel: channel})
}

// Permalink returns the link to a message.
func (c Client) Permalink(channel, ts string) (string, error) {
	return c.ask[string](OpPermalink, Ref{Channel: channel, TS: ts})
}

// User describes a person. It never holds an e-mail address.
func (c Client) User(id string) (User, error) { return c.ask[User](OpUser, id) }

// Search searches as the owner, so it needs a user token and finds private text too.
func (c Client) Search(query string, limit int) ([]Match, error) {
	return c.ask[[]Match](OpSearch, Search{Query: query, Limit: limit})
}

// Post is a send, unless it goes from the bot to the owner.
func (c Client) Post(p Post) (Ref, error) { return c.ask[Ref](OpPost, p) }

// Notify writes to the owner's DM as the bot. It is a draft.
func (c Client) Notify(n Note) (Ref, error) { return c.ask[Ref](OpNotify, n) }

// ShowCard parks a reply and shows it in the owner's DM. It is a send, or a
// draft if the card has a Problem. Being parked is success here. How the
// intent ends comes as [sdk.OutboxResult], and other buttons as [CardEvent].
func (c Client) ShowCard(card Card) (Shown, error) {
	shown, err := c.ask[Shown](OpShowCard, card)
	if abi.Is(err, abi.Parked) {
		shown.Intent, shown.State = abi.AsError(err).Intent, abi.StateParked
		return shown, nil
	}
	return shown, err
}

// CloseCard voids the card with that key, if it is open. It is a draft.
func (c Client) CloseCard(key string, why CloseReason) (Shown, error) {
	return c.ask[Shown](OpCloseCard, Closing{Key: key, Why: why})
}

func (c Client) ask[T any](op string, in any) (T, error) {
	var out T
	err := c.call.Request(c.service, op, in, &out)
	return out, err
}
