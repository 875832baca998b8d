package signalcli

import (
	"fmt"
	"strings"

	api "github.com/skillhost/skillhost/sdk/signalcli"
)

var packIDPattern = pattern(`^([0-9a-f]{2}){1,32}$`)

func planMessage(p *plan, m api.Message) {
	p.Routine = true
	p.need(strings.TrimSpace(m.Text) != "" || len(m.Files) > 0 || m.Sticker != nil, "the message is empty")
	p.need(len(m.Files) <= maxFiles, "a message can carry at most %d files, not %d", maxFiles, len(m.Files))
	p.need(len(m.Files) > 0 || !m.ViewOnce, "only a picture or video can be view-once")
	p.free(m.Text)
	p.chat(m.To)
	if p.err != nil {
		return
	}
	p.body(m)
	if m.Quote != nil {
		p.message("quoteAuthor", "quoteTimestamp", "In reply to", *m.Quote)
		if m.QuoteText != "" {
			p.text("quoteMessage", "Quoting", m.QuoteText)
		}
	}
	for _, handle := range m.Files {
		p.file(handle)
	}
	p.flag("viewOnce", "View once", m.ViewOnce)
	if m.Sticker != nil {
		p.fail(checkSticker(m.Sticker))
		p.free(m.Sticker.PackID)
		sticker := fmt.Sprintf("%s:%d", packID(m.Sticker), m.Sticker.ID)
		p.params.with("sticker", sticker)
		p.show("Sticker", sticker)
	}
	if m.Edit != 0 {
		p.Action = "edit a message"
		p.ownMessage("editTimestamp", "Replaces", m.Edit)
	}
}

// body sets the text, with its styles and mentions.
func (p *plan) body(m api.Message) {
	styled := styledText{text: m.Text}
	if m.Markup {
		styled = parseMarkup(m.Text)
	}
	if p.Text = styled.text; p.Text != "" {
		p.params.with("message", p.Text)
	}
	p.need(len(styled.spans)+len(m.Mentions) <= maxListed, "a message can have at most %d styles and mentions", maxListed)
	if p.err != nil {
		return
	}
	var styles, mentions []string
	for _, span := range styled.spans {
		styles = append(styles, fmt.Sprintf("%d:%d:%s", span.start, span.length, span.style))
		p.show("Style", fmt.Sprintf("%s from character %d for %d", strings.ToLower(span.style), span.start, span.length))
	}
	size := units(m.Text)
	for _, mention := range m.Mentions {
		inside := mention.Start >= 0 && mention.Length >= 0 && mention.Length <= size-mention.Start
		p.need(inside, "the mention at %d, of length %d, lies outside the text, which has %d UTF-16 units", mention.Start, mention.Length, size)
		// A mention hides the text that it covers, so --yes must find it among the arguments.
		who := p.resolve(p.free(mention.Who))
		start := styled.shift(mention.Start)
		length := styled.shift(mention.Start+mention.Length) - start
		mentions = append(mentions, fmt.Sprintf("%d:%d:%s", start, length, p.personID(who)))
		p.show("Mention", fmt.Sprintf("%s, in place of %d characters from %d", personLabel(who), length, start))
	}
	if styles != nil {
		p.params.with("textStyle", styles)
	}
	if mentions != nil {
		p.params.with("mention", mentions)
	}
}
