package main

import (
	"cmp"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/skillhost/skillhost/sdk"
	"github.com/skillhost/skillhost/sdk/abi"
	"github.com/skillhost/skillhost/sdk/signalcli"
)

var ingestFeatures = sdk.OnBatch(signalcli.EnvelopeEvent, sdk.Handling{Effect: sdk.Read, Batch: 1000},
	func(c *sdk.Call, events []abi.Event) error {
		var b batch
		for _, event := range events {
			b.addEvent(string(event.Data))
		}
		_, err := b.apply(c)
		return err
	})

// event reads one of signal-cli's events into a batch.
type event struct {
	*batch
	account string
	sender  *party
	// time is when the sender acted, in Unix milliseconds.
	time int64
}

// addEvent takes what an event means for the history. Typing, stories and calls mean nothing.
func (b *batch) addEvent(data string) {
	outer := objectOf(gjson.Parse(data))
	envelope := outer.child("envelope")
	e := event{batch: b, account: outer.text("account"), time: envelope.number("timestamp")}
	if e.time <= 0 || e.time >= maxTimestamp {
		e.time = envelope.number("serverReceivedTimestamp") // the sender's clock is beyond use
	}
	e.sender = e.person(envelope.text("sourceUuid"), envelope.text("sourceNumber"))
	if exception := outer.child("exception"); exception != nil {
		if unopened := (ref{cmp.Or(e.sender, &party{}), e.time}); unopened.valid() {
			b.problems = append(b.problems, problem{unopened, strings.Contains(exception.text("type"), "UntrustedIdentity")})
		}
		return
	}
	if e.sender == nil {
		return
	}
	e.sender.named(envelope.text("sourceName"), e.time)
	e.addContent(envelope, envelope.child("dataMessage"), e.sender)
	if receipt := envelope.child("receiptMessage"); receipt != nil {
		e.addReceipt(receipt)
	}
	if sync := envelope.child("syncMessage"); sync != nil && e.sender.Own {
		e.addSync(sync)
	}
}

func (e *event) person(uuid, number string) *party {
	return e.party(address{UUID: uuid, Number: number, Own: number != "" && number == e.account})
}

// personAt reads the keys NAMEUuid and NAMENumber.
func (e *event) personAt(o object, name string) *party {
	return e.person(o.text(name+"Uuid"), o.text(name+"Number"))
}

// addSync takes what the owner did on another device.
func (e *event) addSync(sync object) {
	if sent := sync.child("sentMessage"); sent != nil {
		e.addContent(sent, sent, e.personAt(sent, "destination"))
	}
	for _, read := range sync.children("readMessages") {
		e.addMark(markRead, ref{e.personAt(read, "sender"), read.number("timestamp")}, e.sender, true)
	}
}

func (e *event) addReceipt(receipt object) {
	m := mark{kind: markReceipt, actor: e.sender, chat: e.sender, rank: 1, value: "DELIVERY"}
	if receipt.flag("isViewed") {
		m.rank, m.value = 3, "VIEWED"
	} else if receipt.flag("isRead") {
		m.rank, m.value = 2, "READ"
	}
	for _, timestamp := range receipt.get("timestamps").Array() {
		m.target = ref{e.party(address{Number: e.account, Own: true}), timestamp.Int()}
		e.mark(m)
	}
}

// addContent takes the edit in holder, or else data. Outside a group, its chat is direct.
func (e *event) addContent(holder, data object, direct *party) {
	edited := holder.child("editMessage")
	if edited != nil {
		data = edited.child("dataMessage")
	}
	if data == nil {
		return
	}
	if sent := data.number("timestamp"); sent > 0 && sent < maxTimestamp {
		e.time = sent
	}
	chat := direct
	if group := data.child("groupInfo"); group != nil {
		if chat = e.party(address{Group: group.text("groupId")}); chat != nil {
			chat.named(group.text("groupName"), group.number("revision"))
		}
		e.groupChanged = e.groupChanged || group.text("type") == "UPDATE"
	}
	if edited == nil {
		e.addData(data, chat, 0)
	} else if target := edited.number("targetSentTimestamp"); target != 0 {
		e.addData(data, chat, target)
	}
}

// addData takes an action, a message, or a new text for the message that was sent at edits.
func (e *event) addData(data object, chat *party, edits int64) {
	if chat == nil || e.addAction(data, chat) {
		return
	}
	m := e.message(data, chat)
	switch {
	case edits != 0:
		e.edit(edits, m)
	case m.words != "" || len(m.attachments) > 0 || m.extra.ViewOnce || m.extra.Sticker != nil:
		e.add(m)
		chat.timed(m.expiresIn, e.time)
	case data.flag("isExpirationUpdate"):
		chat.timed(m.expiresIn, e.time)
	}
}

func (e *event) addMark(kind string, target ref, chat *party, value any) {
	e.mark(mark{target: target, kind: kind, actor: e.sender, chat: chat, rank: e.time, value: value})
}

// addAction reports whether data acts on another message, and so is none itself.
func (e *event) addAction(data object, chat *party) bool {
	for i := range data {
		if !data[i].value.IsObject() || data[i].key == "groupInfo" {
			continue
		}
		action := objectOf(data[i].value)
		target := ref{e.personAt(action, "targetAuthor"), action.number("targetSentTimestamp")}
		switch data[i].key {
		case "reaction":
			e.addMark(markReaction, target, chat, reactionValue(action.text("emoji"), action.flag("isRemove")))
		case "remoteDelete":
			e.addMark(markDelete, ref{e.sender, action.number("timestamp")}, chat, nil)
		case "adminDelete":
			e.addMark(markClaim, target, chat, nil)
		case "pinMessage":
			e.addMark(markPin, target, chat, pinEnd(e.time, action.number("pinDurationSeconds")))
		case "unpinMessage":
			e.addMark(markPin, target, chat, 0)
		case "pollTerminate":
			e.addMark(markClosed, ref{e.sender, target.timestamp}, chat, nil)
		case "pollVote":
			options := []int64{}
			for _, index := range action.get("optionIndexes").Array() {
				options = append(options, index.Int())
			}
			target.author = e.personAt(action, "author")
			e.mark(mark{target: target, kind: markVote, actor: e.sender, chat: chat, rank: action.number("voteCount"), value: options})
		default:
			continue
		}
		return true
	}
	return false
}

func reactionValue(emoji string, removed bool) *string {
	if removed {
		return nil
	}
	return &emoji
}

// pinEnd says when a pin lapses. One without a duration never does.
func pinEnd(pinned, seconds int64) int64 {
	if seconds <= 0 || seconds > 1<<32 {
		return maxTimestamp
	}
	return pinned + seconds*1000
}

func (e *event) message(data object, chat *party) message {
	m := message{ref: ref{e.sender, e.time}, chat: chat, unread: !e.sender.Own, expiresIn: data.number("expiresInSeconds")}
	if e.sender.Own {
		m.expiryStart = e.time
	}
	m.words = data.text("message")
	m.extra = extra{ViewOnce: data.flag("viewOnce"), StoryReply: data.get("storyContext").IsObject()}
	for _, o := range data.children("mentions") {
		m.mentions = append(m.mentions, mention{e.person(o.text("uuid"), o.text("number")), int(o.number("start")), int(o.number("length"))})
	}
	for _, o := range data.children("textStyles") {
		m.styles = append(m.styles, Style{o.text("style"), int(o.number("start")), int(o.number("length"))})
	}
	for _, o := range data.children("attachments") {
		if o.text("contentType") != "text/x-signal-plain" { // a long text, which has arrived whole
			m.attachments = append(m.attachments, attachmentOf(o))
		}
	}
	if quote := data.child("quote"); quote != nil {
		m.quote = ref{e.personAt(quote, "author"), quote.number("id")}
	}
	m.addExtras(data.child("sticker"), data.child("pollCreate"))
	for _, contact := range data.children("contacts") {
		m.appendLine("Contact: " + describeContact(contact))
	}
	if payment := data.child("payment"); payment != nil {
		m.appendLine("Payment: " + payment.text("note"))
	}
	return m
}

// addExtras takes a sticker and a poll, either of which may be nil.
func (m *message) addExtras(sticker, poll object) {
	if sticker != nil {
		m.extra.Sticker = &Sticker{sticker.text("packId"), int(sticker.number("stickerId"))}
	}
	if poll != nil {
		m.extra.Poll = &Poll{Question: poll.text("question"), MultiSelect: poll.flag("allowMultiple")}
		for _, option := range poll.get("options").Array() {
			m.extra.Poll.Options = append(m.extra.Poll.Options, option.Str)
		}
		m.appendLine(m.extra.Poll.Question)
	}
}

func (t *text) appendLine(line string) {
	if t.words != "" {
		t.words += "\n"
	}
	t.words += line
}

func attachmentOf(o object) Attachment {
	return Attachment{
		ID: o.text("id"), ContentType: o.text("contentType"), Filename: orNull(o.text("filename")), Caption: orNull(o.text("caption")),
		Size: orNull(o.number("size")), Width: orNull(o.number("width")), Height: orNull(o.number("height")),
	}
}

// describeContact gives a shared contact as one line, so that search finds it.
func describeContact(contact object) string {
	name := contact.child("name")
	full := strings.Join(strings.Fields(name.text("given")+" "+name.text("middle")+" "+name.text("family")), " ")
	parts := []string{cmp.Or(full, name.text("nickname"), contact.text("organization"), "no name")}
	for _, way := range append(contact.children("phone"), contact.children("email")...) {
		parts = append(parts, way.text("value"))
	}
	return strings.Join(parts, ", ")
}
