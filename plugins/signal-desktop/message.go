package main

import (
	"fmt"
	"strconv"
	"strings"

	"github.com/skillhost/skillhost/sdk"
	"github.com/skillhost/skillhost/sdk/cdp"
)

const messageClass = ".module-message"

// messageMarkup is what the skill reads from a timeline item besides what the host does.
type messageMarkup struct {
	Text         string           `json:"text"`
	Notice       string           `json:"notice"`
	Author       string           `json:"author"`
	Mentions     []mention        `json:"mentions"`
	Spoilers     []string         `json:"spoilers"`
	Quote        *quote           `json:"quote"`
	LinkTitle    string           `json:"linkTitle"`
	Images       []string         `json:"images"`
	Image        bool             `json:"image"`
	File         *attachment      `json:"file"`
	Voice        bool             `json:"voice"`
	Sticker      bool             `json:"sticker"`
	ViewOnce     bool             `json:"viewOnce"`
	Reactions    []reactionMarkup `json:"reactions"`
	Poll         *pollMarkup      `json:"poll"`
	Edited       bool             `json:"edited"`
	Deleted      bool             `json:"deleted"`
	Disappearing bool             `json:"disappearing"`
}

type reactionMarkup struct {
	Emoji string `json:"emoji"`
	Count string `json:"count"`
	Mine  bool   `json:"mine"`
}

type pollMarkup struct {
	Question string `json:"question"`
	Options  []struct {
		Text string `json:"text"`
		// Votes is a test id that ends in the count.
		Votes string `json:"votes"`
	} `json:"options"`
}

func messageFields() cdp.Fields {
	const (
		text     = messageClass + "__text"
		file     = messageClass + "__simple-attachment"
		reaction = messageClass + "__reactions__reaction"
		// A poll has no class of its own, so it is found by its shape.
		poll = "div:has(> .space-y-3 [role=checkbox]), div:has(> .space-y-3 [data-testid^=poll-option])"
	)
	return cdp.Fields{
		"text":     {Select: text, Skip: ".MessageBody__read-more"},
		"notice":   {Select: ".SystemMessage__contents"},
		"author":   {Select: messageClass + "__author"},
		"mentions": {Select: text + " .MessageBody__at-mention", All: true, Fields: cdp.Fields{"id": {Attr: "data-id"}, "name": {Attr: "data-title"}}},
		"spoilers": {Select: text + " .MessageTextRenderer__formatting--spoiler", All: true},
		"quote": {Select: ".module-quote", Fields: cdp.Fields{
			"author": {Select: ".module-quote__primary__author"},
			"text":   {Select: ".module-quote__primary__text"},
		}},
		"linkTitle": {Select: messageClass + "__link-preview__title"},
		"image":     exists(messageClass + "__attachment-container"),
		"images":    {Select: messageClass + "__attachment-container .module-image", All: true},
		"file": {Select: file, Fields: cdp.Fields{
			"name": {Select: file + "__file-name"},
			"size": {Select: file + "__file-size"},
		}},
		"voice":    exists(messageClass + "__audio-attachment"),
		"sticker":  exists(messageClass + "__sticker-container"),
		"viewOnce": exists("[class*=module-message__tap-to-view]"),
		"reactions": {Select: reaction, All: true, Fields: cdp.Fields{
			"emoji": {Select: "[data-emoji-value], [data-emoji]"},
			"count": {Select: reaction + "__count"},
			"mine":  exists(reaction + "--is-me"),
		}},
		"poll": {Select: poll, Fields: cdp.Fields{
			"question": {Select: ".font-semibold"},
			"options": {Select: ".space-y-3 > div", All: true, Fields: cdp.Fields{
				"text":  {Select: ".break-words"},
				"votes": {Select: "[data-testid^=poll-option]", Attr: "data-testid"},
			}},
		}},
		"edited":       exists(messageClass + "__metadata__edited"),
		"deleted":      exists(messageClass + "__container--deleted-for-everyone"),
		"disappearing": exists(".module-expire-timer"),
	}
}

type message struct {
	ID           string       `json:"id" help:"the sent time in milliseconds; for a notice, its messageId"`
	Direction    string       `json:"direction" enum:"in,out"`
	Author       string       `json:"author"`
	Text         string       `json:"text"`
	Time         string       `json:"time" help:"empty for a notice"`
	Attachment   bool         `json:"attachment"`
	MessageID    string       `json:"messageId" help:"Signal Desktop's own id"`
	Kind         string       `json:"kind" enum:"message,poll,deleted,notice,other"`
	Status       string       `json:"status,omitempty"`
	Quote        *quote       `json:"quote,omitempty"`
	Mentions     []mention    `json:"mentions,omitempty"`
	Spoilers     []string     `json:"spoilers,omitempty" help:"the parts of the text that Signal hides"`
	Attachments  []attachment `json:"attachments,omitempty"`
	LinkTitle    string       `json:"linkTitle,omitempty"`
	Reactions    []reaction   `json:"reactions,omitempty"`
	Poll         *poll        `json:"poll,omitempty"`
	Edited       bool         `json:"edited,omitempty"`
	Disappearing bool         `json:"disappearing,omitempty"`
	Truncated    bool         `json:"truncated,omitempty" help:"Signal showed only the start of the text"`

	localTime string
}

type quote struct {
	Author string `json:"author"`
	Text   string `json:"text"`
}

type mention struct {
	ID   string `json:"id"`
	Name string `json:"name"`
}

type attachment struct {
	Kind string `json:"kind" enum:"image,file,voice,sticker,view-once" help:"a video is an image"`
	Name string `json:"name,omitempty"`
	Size string `json:"size,omitempty" help:"as Signal words it"`
}

type reaction struct {
	Emoji string `json:"emoji"`
	Count int    `json:"count"`
	Mine  bool   `json:"mine,omitempty"`
}

type poll struct {
	Question string       `json:"question"`
	Options  []pollOption `json:"options"`
}

type pollOption struct {
	Text  string `json:"text"`
	Votes int    `json:"votes"`
}

// messagesOf gives each item its author. Only the first of a run in a group
// names one, and in a chat with one person none does.
func messagesOf(c *sdk.Call, timeline cdp.Timeline[messageMarkup]) []message {
	messages := make([]message, 0, len(timeline.Items))
	previous := ""
	for _, item := range timeline.Items {
		m := messageOf(item)
		switch {
		case item.SentAt == 0:
		case item.Outgoing:
			m.Author = "You"
		case item.Fields.Author != "":
			m.Author = item.Fields.Author
		case item.Continues && previous != "":
			m.Author = previous
		default:
			m.Author = timeline.Title
		}
		previous, m.localTime = m.Author, localTime(c, item.SentAt)
		messages = append(messages, m)
	}
	return messages[timeline.Lead:]
}

func messageOf(item cdp.Item[messageMarkup]) message {
	markup := item.Fields
	m := message{
		ID: strconv.FormatInt(item.SentAt, 10), MessageID: item.ID, Kind: "message", Direction: "in",
		Time: exactTime(item.SentAt), Text: markup.Text, Truncated: item.Truncated, Status: item.Status,
		Quote: markup.Quote, Mentions: markup.Mentions, Spoilers: markup.Spoilers, LinkTitle: markup.LinkTitle,
		Attachments: markup.attachments(), Edited: markup.Edited, Disappearing: markup.Disappearing,
	}
	m.Attachment = len(m.Attachments) > 0
	if item.Outgoing {
		m.Direction = "out"
	}
	for _, r := range markup.Reactions {
		m.Reactions = append(m.Reactions, reaction{Emoji: r.Emoji, Count: max(1, lastNumber(r.Count)), Mine: r.Mine})
	}
	switch {
	case item.SentAt == 0 && markup.Notice != "":
		m.Kind, m.ID, m.Text = "notice", item.ID, markup.Notice
	case item.SentAt == 0:
		m.Kind, m.ID = "other", item.ID
	case markup.Deleted:
		m.Kind, m.Text = "deleted", ""
	case markup.Poll != nil:
		m.Kind, m.Poll = "poll", &poll{Question: markup.Poll.Question}
		for _, option := range markup.Poll.Options {
			m.Poll.Options = append(m.Poll.Options, pollOption{Text: option.Text, Votes: lastNumber(option.Votes)})
		}
	}
	return m
}

func (m messageMarkup) attachments() (all []attachment) {
	switch {
	case m.ViewOnce: // it borrows a file's markup
		return []attachment{{Kind: "view-once"}}
	case m.Sticker:
		return []attachment{{Kind: "sticker"}}
	case m.Voice:
		return []attachment{{Kind: "voice"}}
	case m.File != nil:
		return []attachment{{Kind: "file", Name: m.File.Name, Size: m.File.Size}}
	case m.Image:
		for range max(1, len(m.Images)) {
			all = append(all, attachment{Kind: "image"})
		}
	}
	return all
}

func lastNumber(text string) int {
	start := strings.LastIndexFunc(text, func(r rune) bool { return r < '0' || r > '9' })
	number, _ := strconv.Atoi(text[start+1:])
	return number
}

// lines describes a message for people. The first line says who and when.
func (m message) lines() []string {
	switch m.Kind {
	case "notice":
		return []string{"-- " + oneLine(m.Text)}
	case "other":
		return []string{"-- (an item that is not a message)"}
	}
	notes := flagged(flag{m.Edited, "edited"}, flag{m.Disappearing, "disappearing"}, flag{m.Truncated, "cut short"},
		flag{m.Kind == "deleted", "deleted"}, flag{m.Status == "failed", "not sent"})
	heading := m.localTime + "  " + oneLine(m.Author)
	if len(notes) > 0 {
		heading += " (" + strings.Join(notes, ", ") + ")"
	}
	lines := []string{heading}
	if m.Quote != nil {
		lines = append(lines, oneLine(fmt.Sprintf("[in reply to %s: %s]", m.Quote.Author, shortened(m.Quote.Text))))
	}
	if m.Text != "" {
		lines = append(lines, strings.Split(m.Text, "\n")...)
	}
	for _, a := range m.Attachments {
		lines = append(lines, "["+oneLine(a.Kind+" "+a.Name+" "+a.Size)+"]")
	}
	if m.Poll != nil {
		lines = append(lines, "[poll] "+oneLine(m.Poll.Question))
		for _, option := range m.Poll.Options {
			lines = append(lines, fmt.Sprintf("  %s: %d", oneLine(option.Text), option.Votes))
		}
	}
	var reactions []string
	for _, r := range m.Reactions {
		reactions = append(reactions, fmt.Sprintf("%s %d", oneLine(r.Emoji), r.Count))
	}
	if len(reactions) > 0 {
		lines = append(lines, "["+strings.Join(reactions, ", ")+"]")
	}
	return lines
}

func oneLine(text string) string { return strings.Join(strings.Fields(text), " ") }
