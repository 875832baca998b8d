package main

import (
	"cmp"
	"encoding/json"
	"strconv"
	"strings"
	"time"

	"github.com/tidwall/gjson"

	"github.com/skillhost/skillhost/sdk"
	"github.com/skillhost/skillhost/sdk/abi"
	"github.com/skillhost/skillhost/sdk/signalcli"
	"github.com/skillhost/skillhost/sdk/store"
)

// echo is one of the owner's sends in the form in which signal-cli reports those
// of their other devices. It reports none of its own, so the skill writes the
// event, and stores it like any other. Until a parked or scheduled send has
// left, its echo travels as the intent's tag.
type echo struct {
	Message     string             `json:"message,omitempty"`
	Styles      []Style            `json:"textStyles,omitempty"`
	Mentions    []echoMention      `json:"mentions,omitempty"`
	Attachments []echoAttachment   `json:"attachments,omitempty"`
	ViewOnce    bool               `json:"viewOnce,omitempty"`
	Quote       *echoTarget        `json:"quote,omitempty"`
	Sticker     *signalcli.Sticker `json:"sticker,omitempty"`
	Poll        *echoPoll          `json:"pollCreate,omitempty"`
	ExpiresIn   int64              `json:"expiresInSeconds,omitempty"`
	SetsTimer   bool               `json:"isExpirationUpdate,omitempty"`

	Reaction    *echoTarget `json:"reaction,omitempty"`
	Delete      *echoTarget `json:"remoteDelete,omitempty"`
	AdminDelete *echoTarget `json:"adminDelete,omitempty"`
	Pin         *echoTarget `json:"pinMessage,omitempty"`
	Unpin       *echoTarget `json:"unpinMessage,omitempty"`
	Vote        *echoTarget `json:"pollVote,omitempty"`
	ClosePoll   *echoTarget `json:"pollTerminate,omitempty"`

	// Edits and Reads are timestamps: of the message that this replaces, and of those that a receipt names.
	Edits int64   `json:"edits,omitempty"`
	Reads []int64 `json:"reads,omitempty"`
}

// echoTarget names another message, under each of the keys that signal-cli has for that.
type echoTarget struct {
	ID                  int64  `json:"id"`
	Timestamp           int64  `json:"timestamp"`
	TargetSentTimestamp int64  `json:"targetSentTimestamp"`
	AuthorUUID          string `json:"authorUuid"`
	AuthorNumber        string `json:"authorNumber"`
	TargetAuthorUUID    string `json:"targetAuthorUuid"`
	TargetAuthorNumber  string `json:"targetAuthorNumber"`

	Emoji     string `json:"emoji,omitempty"`
	IsRemove  bool   `json:"isRemove,omitempty"`
	Options   []int  `json:"optionIndexes,omitempty"`
	VoteCount int    `json:"voteCount,omitempty"`
}

func targetOf(author address, timestamp int64) *echoTarget {
	return &echoTarget{
		ID: timestamp, Timestamp: timestamp, TargetSentTimestamp: timestamp,
		AuthorUUID: author.UUID, AuthorNumber: author.Number, TargetAuthorUUID: author.UUID, TargetAuthorNumber: author.Number,
	}
}

// resolveTarget looks up the author of a message as it was typed.
func resolveTarget(c *sdk.Call, target signalcli.Ref) (*echoTarget, error) {
	author, err := identifyPerson(c, target.Author)
	return targetOf(author, target.Timestamp), err
}

// identifyPerson looks up someone who is spoken of. A chats list can bar that
// for the members of a listed group, and then the store is asked.
func identifyPerson(c *sdk.Call, typed string) (address, error) {
	who, err := signalcli.New(c).Resolve(typed)
	if !abi.Is(err, abi.Refused) {
		return addressOf(who), err
	}
	known, err := store.Row[address](store.Use(c), `SELECT uuid, number FROM parties WHERE ? IN (uuid, number, label)`, typed)
	return valueOf(known), err
}

type echoMention struct {
	address
	Start  int `json:"start"`
	Length int `json:"length"`
}

type echoAttachment struct {
	Filename    string `json:"filename"`
	ContentType string `json:"contentType"`
	Size        int64  `json:"size"`
}

type echoPoll struct {
	Question      string   `json:"question"`
	Options       []string `json:"options"`
	AllowMultiple bool     `json:"allowMultiple"`
}

// Outcome is what every change returns.
type Outcome struct {
	Status  string `json:"status"`
	Warning string `json:"warning,omitempty" help:"set when it did not reach everyone; do not send it again"`
}

// perform makes a change in one chat and stores its echo, now or once the owner has approved it.
func perform(c *sdk.Call, to abi.Recipient, change signalcli.Change, e echo) (signalcli.Sent, error) {
	if own := cmp.Or(e.Edits, valueOf(e.Delete).Timestamp, valueOf(e.ClosePoll).Timestamp); own != 0 {
		if err := checkOwn(c, addressOf(to), own); err != nil {
			return signalcli.Sent{}, err
		}
	}
	tag, err := json.Marshal(e)
	if err != nil {
		return signalcli.Sent{}, err
	}
	sent, err := signalcli.New(c.Tagged(string(tag))).Do(change)
	if err != nil {
		return sent, err
	}
	// An error now would invite a second send.
	if err := e.record(c, to, sent); err != nil {
		sent.Warning = strings.TrimPrefix(sent.Warning+"; it was sent, but is not in the local store: "+err.Error(), "; ")
	}
	return sent, nil
}

// recordIntent stores the echo of a send that has left the outbox, and returns its timestamp.
func recordIntent(c *sdk.Call, intent abi.Intent) (int64, error) {
	if intent.State != abi.StateSent || intent.Tag == "" || len(intent.Recipients) == 0 {
		return 0, nil
	}
	var e echo
	var sent signalcli.Sent
	if err := cmp.Or(json.Unmarshal([]byte(intent.Tag), &e), json.Unmarshal(intent.Result, &sent)); err != nil {
		return 0, err
	}
	return sent.Timestamp, e.record(c, intent.Recipients[0], sent)
}

func (e echo) record(c *sdk.Call, to abi.Recipient, sent signalcli.Sent) error {
	owner, _ := signalcli.New(c).Account() // the owner has a row even before their number is known
	var b batch
	ev := event{batch: &b, account: owner.Number, time: cmp.Or(sent.Timestamp, time.Now().UnixMilli())}
	ev.sender = b.party(address{UUID: owner.UUID, Number: owner.Number, Own: true})
	chat := addressOf(to)
	if !to.Group && len(sent.Results) == 1 {
		chat.UUID = cmp.Or(chat.UUID, sent.Results[0].Address.UUID)
	}
	chat.Own = chat.Own || chat.Number != "" && chat.Number == owner.Number

	e.Message, e.Styles = sent.Text, parseStyles(sent.Styles)
	if !e.SetsTimer {
		var err error
		if e.ExpiresIn, err = chatTimer(c, chat); err != nil {
			return err
		}
	}
	encoded, err := json.Marshal(e)
	if err != nil {
		return err
	}
	ev.addData(objectOf(gjson.ParseBytes(encoded)), b.party(chat), e.Edits)
	for _, timestamp := range e.Reads {
		ev.addMark(markRead, ref{b.party(chat), timestamp}, ev.sender, true)
	}
	_, err = b.apply(c)
	return err
}

// chatTimer returns the timer that signal-cli gives a message in this chat, asking it if no event has told.
func chatTimer(c *sdk.Call, chat address) (int64, error) {
	read := func() (*int64, error) {
		return store.Value[*int64](store.Use(c), `
			SELECT timer FROM parties WHERE (uuid = ? OR number = ? OR group_id = ? OR id = ?) AND timer_at > 0`, chat.UUID, chat.Number, chat.Group, chat.Own)
	}
	timer, err := read()
	if timer != nil || err != nil {
		return valueOf(timer), err
	}
	if err := refreshDirectory(c); err != nil {
		return 0, err
	}
	timer, err = read()
	return valueOf(timer), err
}

// parseStyles reads "start:length:STYLE".
func parseStyles(ranges []string) []Style {
	var styles []Style
	for _, text := range ranges {
		if parts := strings.Split(text, ":"); len(parts) == 3 {
			start, _ := strconv.Atoi(parts[0])
			length, _ := strconv.Atoi(parts[1])
			styles = append(styles, Style{parts[2], start, length})
		}
	}
	return styles
}
