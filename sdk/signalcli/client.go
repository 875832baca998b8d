// Package signalcli is a skill's client for a service of kind "signal-cli".
//
// Wherever a request names a person or a chat, pass what the user typed: a
// number in any spelling, a UUID, a username, a group id, a unique contact or
// group name, or [Self]. The host looks it up.
//
// [Client.Do] makes every change. To hear messages, handle [MessageEvent].
package signalcli

import (
	"encoding/json"
	"time"

	"github.com/skillhost/skillhost/sdk"
	"github.com/skillhost/skillhost/sdk/abi"
)

const (
	// Service is the service's name in the default config.
	Service = "signal-cli"
	// Self names the owner's Note to Self. A message to it is a draft, not a send.
	Self = "self"
	// Ambiguous is the Data of the error for a name that fits several chats.
	Ambiguous = `"ambiguous"`
)

// Client talks to one service during one call.
type Client struct {
	Call    *sdk.Call
	Service string
}

// New returns a client for the default service.
func New(call *sdk.Call) Client { return Client{Call: call, Service: Service} }

// Do makes a change. Reaching only some of a group is no error: see [Sent.Warning].
// When nobody was reached, the error's Data may hold a [Sent] with the rows.
func (c Client) Do(change Change) (Sent, error) { return c.ask[Sent](change.Method(), change) }

// Schedule puts a message in the outbox until t. Its [Sent] comes later, as the
// Result of an [sdk.OutboxResult] event.
func (c Client) Schedule(t time.Time, message Message) (abi.Intent, error) {
	return Client{c.Call.At(t), c.Service}.ask[abi.Intent](message.Method(), message)
}

// Resolve looks a name up. The ID is a group's id or a person's UUID, with the
// number as an alias; it is the number when the daemon knows no UUID.
func (c Client) Resolve(typed string) (abi.Recipient, error) { return c.Call.Resolve(c.Service, typed) }

// Account says who the owner is. Once known, it needs no daemon.
func (c Client) Account() (Account, error) { return c.ask[Account]("account", Lookup{}) }

// Accounts lists the daemon's numbers, in either of its modes.
func (c Client) Accounts() ([]string, error) { return c.ask[[]string]("listAccounts", Lookup{}) }

// Contacts lists the address book.
func (c Client) Contacts() ([]Contact, error) { return c.ask[[]Contact](ListContacts, Lookup{}) }

// Profile returns one person, contact or not. The list is empty if the daemon knows nothing of them.
func (c Client) Profile(who string) ([]Contact, error) {
	return c.ask[[]Contact](ListContacts, Lookup{Who: who})
}

// Groups lists the groups, including those that the owner has left.
func (c Client) Groups() ([]Group, error) { return c.ask[[]Group](ListGroups, Lookup{}) }

// Devices lists the account's linked devices.
func (c Client) Devices() ([]Device, error) { return c.ask[[]Device]("listDevices", Lookup{}) }

// Identities lists safety numbers: everyone's, if who is empty.
func (c Client) Identities(who string) ([]Identity, error) {
	return c.ask[[]Identity](ListIdentities, Lookup{Who: who})
}

// StickerPacks lists the known sticker packs.
func (c Client) StickerPacks() ([]StickerPack, error) {
	return c.ask[[]StickerPack](ListStickerPacks, Lookup{})
}

// The lists that [Client.List] gives.
const (
	ListContacts     = "listContacts"
	ListGroups       = "listGroups"
	ListIdentities   = "listIdentities"
	ListStickerPacks = "listStickerPacks"
)

// List returns a list unparsed, for the store or as an [sdk.Raw], since parsing a long one
// is slow in a guest.
func (c Client) List(list string, which Lookup) ([]byte, error) {
	request, _ := json.Marshal(which) // strings always encode
	return c.Call.RequestRaw(c.Service, list, request)
}

// UserStatus says which of these numbers, usernames or contacts are on Signal.
func (c Client) UserStatus(people []string) ([]UserStatus, error) {
	return c.ask[[]UserStatus]("getUserStatus", people)
}

// Avatar returns a person's or group's picture as base64, or "" if there is none.
func (c Client) Avatar(who string) (string, error) {
	return c.ask[string]("getAvatar", Lookup{Who: who})
}

// Sticker returns a sticker's picture as base64.
func (c Client) Sticker(sticker Sticker) (string, error) {
	return c.ask[string]("getSticker", sticker)
}

// Receive collects waiting events when no host daemon holds the stream, and
// passes them to store in the form of [EnvelopeEvent]. The host keeps them until
// store succeeds, and hands them out again if it does not. Streaming is true,
// and store is not called, if signal-cli is already receiving for a listener.
func (c Client) Receive(seconds int, store func(events []json.RawMessage) error) (streaming bool, err error) {
	received, err := c.ask[Received]("receive", seconds)
	if err != nil || len(received.Events) == 0 {
		return received.Streaming, err
	}
	if err := store(received.Events); err != nil {
		return false, err
	}
	return false, c.Call.Request(c.Service, "receiveDone", Lookup{}, nil)
}

// FetchAttachment copies a received attachment into the host's attachment
// folder, unless it is there. Its name there comes from the id alone, and works
// as the id once it is fetched.
func (c Client) FetchAttachment(id string) (File, error) { return c.ask[File]("getAttachment", id) }

// Attachments lists the attachment folder by name.
func (c Client) Attachments() ([]File, error) { return c.ask[[]File]("listAttachments", Lookup{}) }

// RemoveAttachments deletes these from the attachment folder. Missing ones are no error.
func (c Client) RemoveAttachments(ids []string) error {
	return c.Call.Request(c.Service, "removeAttachments", ids, nil)
}

// OpenAttachment gives a handle for [Message.Files], given a [File]'s path or
// name. The handle is zero if that is not in the attachment folder.
func (c Client) OpenAttachment(path string) (abi.Handle, error) {
	return c.ask[abi.Handle]("openAttachment", path)
}

func (c Client) ask[T any](op string, request any) (T, error) {
	var reply T
	err := c.Call.Request(c.Service, op, request, &reply)
	return reply, err
}
