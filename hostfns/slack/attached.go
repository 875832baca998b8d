package slack

import (
	"cmp"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/skillhost/skillhost/hostfns/slack/layout"
	"github.com/skillhost/skillhost/sdk/slack"
)

// attached puts in words what a message shows beside its text. Apps fill these
// parts as they like, so they are read with gjson, which no odd value can fail.
func (m wireMessage) attached(channel string) string {
	var parts []string
	for _, block := range gjson.ParseBytes(m.Blocks).Array() {
		if m.Text != "" && block.Get("type").Str == "rich_text" {
			continue // the text itself, once more
		}
		if words := wordsOf(block); !strings.Contains(m.Text, words) {
			parts = append(parts, words)
		}
	}
	for _, attachment := range gjson.ParseBytes(m.Attachments).Array() {
		// A message from elsewhere may be one that only some here can read, and Slack does not say.
		source := attachment.Get("channel_id").Str
		switch {
		case source == channel, source == "" && !quotesMessage(attachment):
			parts = append(parts, attachmentWords(attachment))
		default:
			parts = append(parts, slack.ForwardLabel+"another conversation, and left out]")
		}
	}
	for _, file := range gjson.ParseBytes(m.Files).Array() {
		parts = append(parts, slack.FileLabel+layout.Escape(cmp.Or(file.Get("name").Str, file.Get("title").Str, "no name"))+"]")
	}
	all := joinWith("\n", parts...)
	if runes := []rune(all); len(runes) > slack.MaxText {
		return string(runes[:slack.MaxText]) + "… [the rest is left out]"
	}
	return all
}

func quotesMessage(attachment gjson.Result) bool {
	return attachment.Get("is_share").Bool() || attachment.Get("is_msg_unfurl").Bool()
}

func attachmentWords(attachment gjson.Result) string {
	part := func(key string) string { return attachment.Get(key).Str }
	body := []string{linked(part("title_link"), part("title")), part("text")}
	for _, field := range attachment.Get("fields").Array() {
		body = append(body, joinWith(": ", field.Get("title").Str, field.Get("value").String()))
	}
	words := cmp.Or(joinWith("\n", append(body, eachOf(attachment.Get("blocks"), "\n"))...), part("fallback"))
	author := part("author_name")
	if quotesMessage(attachment) {
		author = slack.ForwardLabel + cmp.Or(author, "someone") + "]"
	}
	return joinWith("\n", part("pretext"), author, words, part("footer"))
}

// wordsOf reads a block or a part of one. Buttons, menus and pictures have no words.
func wordsOf(node gjson.Result) string {
	switch node.Get("type").Str {
	case "mrkdwn", "plain_text":
		return node.Get("text").Str
	case "text", "raw_text", "markdown":
		return layout.Escape(node.Get("text").Str)
	case "link":
		return linked(node.Get("url").Str, layout.Escape(cmp.Or(node.Get("text").Str, node.Get("url").Str)))
	case "user":
		return "<@" + node.Get("user_id").Str + ">"
	case "channel":
		return "<#" + node.Get("channel_id").Str + ">"
	case "emoji":
		return ":" + node.Get("name").Str + ":"
	case "header", "section":
		return joinWith("\n", wordsOf(node.Get("text")), eachOf(node.Get("fields"), "\n"))
	case "context", "rich_text", "rich_text_list":
		return eachOf(node.Get("elements"), "\n")
	case "rich_text_section", "rich_text_quote", "rich_text_preformatted":
		return eachOf(node.Get("elements"), "")
	default:
		return ""
	}
}

func eachOf(nodes gjson.Result, separator string) string {
	var parts []string
	for _, node := range nodes.Array() {
		parts = append(parts, wordsOf(node))
	}
	return joinWith(separator, parts...)
}

func linked(address, label string) string {
	if address == "" || label == "" {
		return label
	}
	return "<" + address + "|" + label + ">"
}

// joinWith joins the parts that are not empty.
func joinWith(separator string, parts ...string) string {
	return strings.Join(slices.DeleteFunc(parts, func(part string) bool { return part == "" }), separator)
}
