// Package display makes other people's text safe to show. Whatever could move
// a terminal's cursor, reorder a line or hide words becomes a visible escape.
package display

import (
	"fmt"
	"strings"
	"unicode"
	"unicode/utf8"
)

// Text escapes control and direction characters, but keeps line breaks and tabs.
func Text(s string) string { return escape(s, true) }

// Line is Text for a name or label: line breaks and tabs are escaped too.
func Line(s string) string { return escape(s, false) }

func escape(s string, keepLayout bool) string {
	escapes := func(r rune) bool { return Hidden(r) && (!keepLayout || r != '\n' && r != '\t') }
	if utf8.ValidString(s) && !strings.ContainsFunc(s, escapes) {
		return s
	}
	var out strings.Builder
	out.Grow(len(s))
	inFlag := false
	for _, r := range s {
		// Tag characters spell the flags of England, Scotland and Wales; elsewhere they hide text.
		inFlag = r == '🏴' || inFlag && r >= 0xE0061 && r <= 0xE007F && flagTail(out.String()) < 6
		if inFlag || !escapes(r) {
			out.WriteRune(r)
		} else {
			fmt.Fprintf(&out, "<U+%04X>", r)
		}
	}
	return out.String()
}

func flagTail(s string) int {
	return utf8.RuneCountInString(s[strings.LastIndex(s, "🏴")+len("🏴"):])
}

// Hidden reports whether r acts on a display, or hides in it, rather than
// showing. The joiners that emoji and Persian need do not count.
func Hidden(r rune) bool {
	if r >= ' ' && r < 0x7F {
		return false
	}
	return unicode.IsControl(r) || unicode.In(r, unicode.Bidi_Control, unicode.Zl, unicode.Zp) ||
		r == 0x200B || r == 0xFEFF || r >= 0x2060 && r <= 0x206F || r >= 0xE0000 && r <= 0xE01EF
}

// JSON keeps the meaning of encoded JSON, but spells hidden characters as \u escapes.
func JSON(data []byte) []byte {
	out := make([]byte, 0, len(data))
	for _, r := range string(data) {
		switch {
		case r < ' ' || !Hidden(r):
			out = utf8.AppendRune(out, r)
		case r > 0xFFFF:
			out = fmt.Appendf(out, `\u%04x\u%04x`, 0xD800+(r-0x10000)>>10, 0xDC00+(r-0x10000)&0x3FF)
		default:
			out = fmt.Appendf(out, `\u%04x`, r)
		}
	}
	return out
}
