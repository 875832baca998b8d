// Package layout turns plain text into Slack's markup and blocks, within
// Slack's limits. Nothing that it writes can ping a channel or a group, or
// hide where a link leads. It does no I/O.
package layout

import (
	"regexp"
	"slices"
	"strings"
	"sync"
	"unicode"
	"unicode/utf16"
	"unicode/utf8"

	"github.com/skillhost/skillhost/internal/display"
	"github.com/skillhost/skillhost/sdk/abi"
	"github.com/skillhost/skillhost/sdk/slack"
)

const (
	sectionLimit = 3000
	headerLimit  = 150
	// Slack cuts a message at 40,000 characters and reports success.
	escapedLimit = 39_000
)

var (
	escaper = sync.OnceValue(func() *strings.Replacer {
		return strings.NewReplacer("&", "&amp;", "<", "&lt;", ">", "&gt;")
	})
	// reference matches an escaped <@U123> or <#C123>, without a label.
	reference = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`&lt;(@[UW][A-Z0-9]{1,31}|#[CG][A-Z0-9]{1,31})&gt;`)
	})
)

// Escape makes all of text literal.
func Escape(text string) string { return escaper().Replace(text) }

// Encode is Escape, except that references to a person or a channel keep their meaning.
func Encode(text string) string { return reference().ReplaceAllString(Escape(text), "<$1>") }

// Mentions lists the people whom Encode(text) notifies.
func Mentions(text string) []string {
	var users []string
	for _, match := range reference().FindAllStringSubmatch(Escape(text), -1) {
		if user, ok := strings.CutPrefix(match[1], "@"); ok {
			users = append(users, user)
		}
	}
	slices.Sort(users)
	return slices.Compact(users)
}

// Fits refuses text that could not be posted, or shown on a card, whole.
func Fits(what, text string) error {
	if count := utf8.RuneCountInString(text); count > slack.MaxText {
		return abi.Errorf(abi.Usage, "%s has %d characters, and the limit is %d", what, count, slack.MaxText).WithHint("shorten it")
	}
	if width := escapedWidth(display.Text(text)); width > escapedLimit {
		return abi.Errorf(abi.Usage, "%s takes %d characters once it is escaped for Slack, and the limit is %d", what, width, escapedLimit).WithHint("shorten it")
	}
	return nil
}

// escapedWidth counts in UTF-16, the strictest way that Slack might.
func escapedWidth(text string) int {
	width := 0
	for _, r := range text {
		width += runeWidth(r)
	}
	return width
}

func runeWidth(r rune) int {
	switch r {
	case '&':
		return len("&amp;")
	case '<', '>':
		return len("&lt;")
	}
	return utf16.RuneLen(r)
}

// split cuts text into parts that are within limit once escaped, after a space
// if one is near. It cuts before escaping, so no entity is torn.
func split(text string, limit int) []string {
	var parts []string
	for text != "" {
		end, afterSpace, width := len(text), 0, 0
		for at, r := range text {
			if width += runeWidth(r); width > limit {
				end = at
				if afterSpace > 0 {
					end = afterSpace
				}
				break
			}
			if unicode.IsSpace(r) && width > limit*4/5 {
				afterSpace = at + utf8.RuneLen(r)
			}
		}
		parts, text = append(parts, text[:end]), text[end:]
	}
	return parts
}
