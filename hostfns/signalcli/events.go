package signalcli

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/skillhost/skillhost/hostfns"
	api "github.com/skillhost/skillhost/sdk/signalcli"
)

// backlogAge is how long a message can have waited at Signal and still start automation.
const backlogAge = 10 * time.Minute

// arrival is as much of an event as the host needs to route it.
type arrival struct {
	Account  string `json:"account"`
	Envelope struct {
		SourceNumber   string   `json:"sourceNumber"`
		SourceUUID     string   `json:"sourceUuid"`
		SourceName     string   `json:"sourceName"`
		SourceDevice   int      `json:"sourceDevice"`
		Timestamp      int64    `json:"timestamp"`
		ServerReceived int64    `json:"serverReceivedTimestamp"`
		Data           *content `json:"dataMessage"`
		Edit           *edit    `json:"editMessage"`
		Typing         inGroup  `json:"typingMessage"`
		Story          inGroup  `json:"storyMessage"`
		Sync           *struct {
			Sent *sentMessage `json:"sentMessage"`
		} `json:"syncMessage"`
	} `json:"envelope"`

	raw []byte
}

type inGroup struct {
	ID   string `json:"groupId"`
	Name string `json:"groupName"`
}

type content struct {
	Text        string           `json:"message"`
	ExpiresIn   int              `json:"expiresInSeconds"`
	ViewOnce    bool             `json:"viewOnce"`
	Group       inGroup          `json:"groupInfo"`
	Attachments []api.Attachment `json:"attachments"`
	Mentions    []struct {
		api.Address
		Start, Length int
	} `json:"mentions"`
	Quote *struct {
		ID     int64  `json:"id"`
		Author string `json:"author"`
	} `json:"quote"`
	Reaction *reaction `json:"reaction"`
}

type reaction struct {
	Emoji        string `json:"emoji"`
	AuthorNumber string `json:"targetAuthorNumber"`
	AuthorUUID   string `json:"targetAuthorUuid"`
	Timestamp    int64  `json:"targetSentTimestamp"`
	Remove       bool   `json:"isRemove"`
}

type edit struct {
	Data content `json:"dataMessage"`
}

// sentMessage is what the owner sent from another device.
type sentMessage struct {
	content
	Edit              *edit  `json:"editMessage"`
	DestinationNumber string `json:"destinationNumber"`
	DestinationUUID   string `json:"destinationUuid"`
}

// parseArrival fails only on what is not JSON. A field of an unexpected type is
// left empty, so that a newer daemon's event still reaches the store.
func parseArrival(data []byte) (*arrival, error) {
	a := &arrival{raw: data}
	err := json.Unmarshal(data, a)
	if _, mistyped := errors.AsType[*json.UnmarshalTypeError](err); err != nil && !mistyped {
		return nil, err
	}
	if bytes.ContainsAny(data, "\r\n") {
		var line bytes.Buffer
		if err := json.Compact(&line, data); err != nil {
			return nil, err
		}
		a.raw = line.Bytes()
	}
	return a, nil
}

// chat lists the ids of the one chat that the event is about. It is empty for news of the whole account.
func (a *arrival) chat() []string {
	e := &a.Envelope
	data, edited, people := e.Data, e.Edit, nonEmpty(e.SourceUUID, e.SourceNumber)
	if e.Sync != nil {
		sent := e.Sync.Sent
		if sent == nil {
			return nil
		}
		data, edited, people = &sent.content, sent.Edit, nonEmpty(sent.DestinationUUID, sent.DestinationNumber)
	}
	if edited != nil {
		data = &edited.Data
	}
	group := cmp.Or(e.Typing.ID, e.Story.ID)
	if data != nil {
		group = data.Group.ID
	}
	if group != "" {
		return []string{group}
	}
	return people
}

func (a *arrival) envelopeEvent() hostfns.Event {
	return hostfns.Event{Type: string(api.EnvelopeEvent), Data: a.raw, Chat: a.chat(), Passive: true}
}

// owner is what the event reveals of the account.
func (a *arrival) owner() api.Account {
	if a.Envelope.SourceNumber == a.Account {
		return api.Account{Number: a.Account, UUID: a.Envelope.SourceUUID}
	}
	return api.Account{Number: a.Account}
}

func (a *arrival) reachedSignal() time.Time {
	return time.UnixMilli(cmp.Or(a.Envelope.ServerReceived, a.Envelope.Timestamp))
}

// automationStart is the time of the oldest message that may start automation.
func (s *Service) automationStart() time.Time {
	return slices.MaxFunc([]time.Time{time.Now().Add(-backlogAge), s.env.Home.Restored()}, time.Time.Compare)
}

// messageEvent is false unless someone else has written something, later than since.
func (a *arrival) messageEvent(owner api.Account, since time.Time) (hostfns.Event, bool) {
	e, data := &a.Envelope, a.Envelope.Data
	sender := cmp.Or(e.SourceUUID, e.SourceNumber)
	isOwner := func(id string) bool { return id != "" && (id == owner.Number || id == owner.UUID) }
	switch {
	case data == nil || data.Reaction != nil || data.Text == "" && len(data.Attachments) == 0,
		sender == "" || isOwner(e.SourceNumber) || isOwner(e.SourceUUID),
		a.reachedSignal().Before(since):
		return hostfns.Event{}, false
	}
	message := api.Incoming{
		Chat: cmp.Or(data.Group.ID, sender), Group: data.Group.ID != "", GroupName: data.Group.Name,
		Sender: sender, SenderNumber: e.SourceNumber, SenderName: e.SourceName,
		Timestamp: e.Timestamp, Text: data.Text, ExpiresIn: data.ExpiresIn,
	}
	if !data.ViewOnce {
		message.Attachments = data.Attachments
	}
	if data.Quote != nil {
		message.Quote = &api.Ref{Author: data.Quote.Author, Timestamp: data.Quote.ID}
	}
	for _, m := range data.Mentions {
		message.Mentions = append(message.Mentions, api.Mention{Start: m.Start, Length: m.Length, Who: cmp.Or(m.UUID, m.Number)})
		message.MentionsMe = message.MentionsMe || isOwner(m.UUID) || isOwner(m.Number)
	}
	encoded, _ := json.Marshal(message)
	return hostfns.Event{Type: string(api.MessageEvent), Data: encoded, Chat: a.chat(), Key: fmt.Sprint(sender, ":", e.Timestamp)}, true
}
