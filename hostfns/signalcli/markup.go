package signalcli

import (
	"cmp"
	"slices"
	"strings"
	"unicode"
	"unicode/utf16"
	"unicode/utf8"
)

// styledText is a message without its markup. Positions are in UTF-16 units, as Signal counts.
type styledText struct {
	text  string
	spans []span
	// dropped lists where the typed text had a character of markup, in order.
	dropped []int
}

type span struct {
	start, length int
	style         string
}

func units(text string) int {
	count := 0
	for _, r := range text {
		count += utf16.RuneLen(r)
	}
	return count
}

// shift turns a position in the typed text into one in the plain text.
func (t styledText) shift(position int) int {
	before, _ := slices.BinarySearch(t.dropped, position)
	return position - before
}

// marker is a run of markup characters in the typed text.
type marker struct {
	text         string
	offset, unit int
}

// parseMarkup reads **bold**, ~~strike~~ and `monospace`. Nothing inside
// backticks is markup, and a marker without a partner stays as it was typed.
func parseMarkup(typed string) styledText {
	var result styledText
	var paired []marker
	open := map[string]marker{}
	for offset, unit := 0, 0; offset < len(typed); {
		here := marker{markerAt(typed[offset:]), offset, unit}
		opener, isOpen := open[here.text]
		step := here.text
		switch {
		case here.text == "":
			_, size := utf8.DecodeRuneInString(typed[offset:])
			step = typed[offset : offset+size]
		case here.text[0] == '`':
			if code, _, closed := strings.Cut(typed[offset+len(here.text):], here.text); closed {
				step = here.text + code + here.text
				paired = append(paired, here, marker{here.text, offset + len(here.text+code), unit + units(here.text+code)})
			}
		case isOpen && offset > opener.offset+len(here.text) && strings.TrimRightFunc(typed[:offset], unicode.IsSpace) == typed[:offset]:
			paired = append(paired, opener, here)
			delete(open, here.text)
		case !startsWithSpace(typed[offset+len(here.text):]):
			open[here.text] = here
		}
		offset, unit = offset+len(step), unit+units(step)
	}

	var plain strings.Builder
	next := 0
	for _, m := range slices.SortedFunc(slices.Values(paired), func(a, b marker) int { return cmp.Compare(a.offset, b.offset) }) {
		plain.WriteString(typed[next:m.offset])
		next = m.offset + len(m.text)
		for i := range len(m.text) {
			result.dropped = append(result.dropped, m.unit+i)
		}
	}
	result.text = plain.String() + typed[next:]
	for pair := range slices.Chunk(paired, 2) {
		start, end := result.shift(pair[0].unit), result.shift(pair[1].unit)
		style := map[byte]string{'*': "BOLD", '~': "STRIKETHROUGH", '`': "MONOSPACE"}[pair[0].text[0]]
		if end > start { // pairs that cross can enclose nothing but markup
			result.spans = append(result.spans, span{start, end - start, style})
		}
	}
	return result
}

func markerAt(text string) string {
	if strings.HasPrefix(text, "**") || strings.HasPrefix(text, "~~") {
		return text[:2]
	}
	return text[:len(text)-len(strings.TrimLeft(text, "`"))]
}

func startsWithSpace(text string) bool {
	first, _ := utf8.DecodeRuneInString(text)
	return unicode.IsSpace(first)
}
