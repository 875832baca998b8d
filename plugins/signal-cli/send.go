package main

import (
	"fmt"
	"strings"

	"github.com/skillhost/skillhost/sdk"
	"github.com/skillhost/skillhost/sdk/abi"
	"github.com/skillhost/skillhost/sdk/signalcli"
)

const filesNote = "Files must be in the outbox folder, or be attachments that get_attachment has fetched."

var sendFeatures = sdk.Group(
	sdk.Command(sending("send_message", "Send a text message to one person",
		"To reply to a message, give its sender as quote_author and its timestamp_ms as quote_timestamp."), sendMessage),
	sdk.Command(sending("send_group_message", "Send a text message to a group", "It can mention members and reply to a message."), sendGroupMessage),
	sdk.Command(sdk.Spec{
		Name: "send_note_to_self", Effect: sdk.Draft, Summary: "Write to the owner's own Note to Self chat",
		Description: "Nobody else gets it, so it needs no approval. **bold**, ~~strike~~ and `monospace` become styles. " + filesNote,
	}, sendNoteToSelf),
	sdk.Command(sending("send_attachment", "Send files or pictures to one person", filesNote), func(c *sdk.Call, args struct {
		ToPerson
		Attaching
	},
	) (Sent, error) {
		return args.send(c, args.ToPerson)
	}),
	sdk.Command(sending("send_group_attachment", "Send files or pictures to a group", filesNote), func(c *sdk.Call, args struct {
		ToGroup
		Attaching
	},
	) (Sent, error) {
		return args.send(c, args.ToGroup)
	}),
	sdk.Command(sending("send_sticker", "Send a sticker to one person", "list_sticker_packs shows the ids."), func(c *sdk.Call, args struct {
		ToPerson
		StickerID
	},
	) (Sent, error) {
		return send(c, args.ToPerson, signalcli.Message{Sticker: args.sticker()})
	}),
	sdk.Command(sending("send_group_sticker", "Send a sticker to a group", "list_sticker_packs shows the ids."), func(c *sdk.Call, args struct {
		ToGroup
		StickerID
	},
	) (Sent, error) {
		return send(c, args.ToGroup, signalcli.Message{Sticker: args.sticker()})
	}),
)

// Sent is a message that has gone out.
type Sent struct {
	Outcome
	Timestamp int64 `json:"timestamp" help:"names the message, to edit or delete it"`

	to abi.Recipient
}

// Text confirms the send.
func (s Sent) Text() string {
	return strings.TrimSpace(fmt.Sprintf("Sent to %s (timestamp %d).\n%s", s.to.Name, s.Timestamp, s.Warning)) + "\n"
}

// SentToPerson is the result of send_message.
type SentToPerson struct {
	Sent
	Recipient string `json:"recipient"`
}

// SentToGroup is the result of send_group_message.
type SentToGroup struct {
	Sent
	GroupID string `json:"group_id"`
}

// Quoting makes a message a reply.
type Quoting struct {
	QuoteAuthor    string `json:"quote_author" help:"who wrote the message that this replies to"`
	QuoteTimestamp int64  `json:"quote_timestamp" help:"that message's timestamp_ms"`
}

func (q Quoting) ref() *signalcli.Ref {
	return orNull(signalcli.Ref{Author: q.QuoteAuthor, Timestamp: q.QuoteTimestamp})
}

// StickerID names one sticker.
type StickerID struct {
	PackID string `json:"pack_id" arg:"required,positional" help:"the pack's id, in hex digits"`
	ID     int    `json:"sticker_id" arg:"required,positional" min:"0" help:"the sticker's number in the pack"`
}

func (s StickerID) sticker() *signalcli.Sticker {
	return &signalcli.Sticker{PackID: s.PackID, ID: s.ID}
}

// Attaching is the files of a message.
type Attaching struct {
	Paths    []string `json:"paths" arg:"rest,file" help:"several files for one message"`
	Path     string   `json:"path" arg:"file" help:"one file"`
	Caption  string   `json:"caption" default:"" arg:"text" help:"text to go with it"`
	ViewOnce bool     `json:"view_once" default:"false" help:"let a picture or video be opened only once"`
}

func (a Attaching) send(c *sdk.Call, to destination) (Sent, error) {
	paths := a.Paths
	if a.Path != "" {
		paths = append(paths, a.Path)
	}
	if len(paths) == 0 {
		return Sent{}, abi.Errorf(abi.Usage, "give a file as path, or several as paths")
	}
	return send(c, to, signalcli.Message{Text: a.Caption, ViewOnce: a.ViewOnce}, paths...)
}

func sendMessage(c *sdk.Call, args struct {
	ToPerson
	Message string `json:"message" arg:"required,rest,stdin,text" help:"the text"`
	Quoting
},
) (SentToPerson, error) {
	sent, err := send(c, args.ToPerson, signalcli.Message{Text: args.Message, Quote: args.ref()})
	return SentToPerson{sent, shownID(sent.to)}, err
}

func sendGroupMessage(c *sdk.Call, args struct {
	ToGroup
	Message  string `json:"message" arg:"required,rest,stdin,text" help:"the text"`
	Mentions []struct {
		Start  int    `json:"start" help:"where the name goes, in UTF-16 units"`
		Length int    `json:"length" help:"how much of the text it replaces"`
		Author string `json:"author" help:"the person"`
	} `json:"mentions" help:"members to mention"`
	Quoting
},
) (SentToGroup, error) {
	m := signalcli.Message{Text: args.Message, Quote: args.ref()}
	for _, mention := range args.Mentions {
		m.Mentions = append(m.Mentions, signalcli.Mention{Start: mention.Start, Length: mention.Length, Who: mention.Author})
	}
	sent, err := send(c, args.ToGroup, m)
	return SentToGroup{sent, sent.to.ID}, err
}

func sendNoteToSelf(c *sdk.Call, args struct {
	Message     string   `json:"message" arg:"required,rest,stdin,text" help:"the text"`
	Attachments []string `json:"attachments" arg:"file" help:"files to attach"`
	Quoting
},
) (Sent, error) {
	return send(c, toSelf, signalcli.Message{Text: args.Message, Markup: true, Quote: args.ref()}, args.Attachments...)
}

// send addresses a message, attaches the files, sends it and stores it.
func send(c *sdk.Call, to destination, m signalcli.Message, paths ...string) (Sent, error) {
	recipient, err := to.resolve(c)
	if to == toSelf && abi.Is(err, abi.Refused) { // a chats list bars reading one's notes, not writing them
		recipient, err = abi.Recipient{ID: signalcli.Self, Name: "Note to Self"}, nil
	}
	if err != nil {
		return Sent{}, err
	}
	m.To = to.typed()
	e, err := echoOf(c, m)
	if err != nil {
		return Sent{}, err
	}
	for _, path := range paths {
		file, described, err := openFile(c, path)
		if err != nil {
			return Sent{}, err
		}
		m.Files, e.Attachments = append(m.Files, file), append(e.Attachments, described)
	}
	sent, err := perform(c, recipient, m, e)
	return Sent{Outcome{"sent", sent.Warning}, sent.Timestamp, recipient}, err
}

func echoOf(c *sdk.Call, m signalcli.Message) (e echo, err error) {
	e = echo{ViewOnce: m.ViewOnce, Sticker: m.Sticker, Edits: m.Edit}
	if m.Quote != nil {
		if m.Quote.Author == "" || m.Quote.Timestamp == 0 {
			return e, abi.Errorf(abi.Usage, "a reply needs both quote_author and quote_timestamp")
		}
		if e.Quote, err = resolveTarget(c, *m.Quote); err != nil {
			return e, err
		}
	}
	for _, mention := range m.Mentions {
		who, err := identifyPerson(c, mention.Who)
		if err != nil {
			return e, err
		}
		e.Mentions = append(e.Mentions, echoMention{who, mention.Start, mention.Length})
	}
	return e, nil
}
