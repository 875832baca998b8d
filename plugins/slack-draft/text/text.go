// Package text reads Slack text: its words, its markup and the addresses in it.
// It avoids regexp, which would slow every start of the skill.
package text

import (
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"
)

// Markup replaces each <target|label> in a message as Slack writes it.
func Markup(wire string, replace func(target, label string) string) string {
	var out strings.Builder
	for {
		before, rest, _ := strings.Cut(wire, "<")
		inside, after, closed := strings.Cut(rest, ">")
		if !closed {
			return out.String() + wire
		}
		target, label, _ := strings.Cut(inside, "|")
		out.WriteString(before)
		out.WriteString(replace(target, label))
		wire = after
	}
}

// Prose keeps what a person wrote, without mentions and the addresses of links.
func Prose(wire string) string {
	return Markup(wire, func(target, label string) string {
		if !strings.HasPrefix(target, "http") || strings.Contains(target, label) {
			return " "
		}
		return label
	})
}

// Words is text as lower-case words, each between single spaces.
type Words string

// WordsOf splits text at everything but letters and digits.
func WordsOf(text string) Words {
	parts := strings.FieldsFunc(strings.ToLower(text), func(r rune) bool {
		return !unicode.IsLetter(r) && !unicode.IsDigit(r) && !unicode.IsMark(r)
	})
	return Words(" " + strings.Join(parts, " ") + " ")
}

// Has reports whether any of the phrases, in lower case, stands there as whole words.
func (w Words) Has(phrases ...string) bool {
	return slices.ContainsFunc(phrases, func(phrase string) bool { return strings.Contains(string(w), " "+phrase+" ") })
}

// Before returns the words ahead of the first of the phrases.
func (w Words) Before(phrases ...string) Words {
	for _, phrase := range phrases {
		if i := strings.Index(string(w), " "+phrase+" "); i >= 0 {
			w = w[:i+1]
		}
	}
	return w
}

// List returns the words in order.
func (w Words) List() []string { return strings.Fields(string(w)) }

const common Words = " about after again all also and any anyone are amp back been before being but can check could did does doing don " +
	"for from fyi get going had has have hello help here hey how into its just know let like look may more need not now our out " +
	"please see should some someone still sure take than thank thanks that the their them then there these they think this those " +
	"today was were what when where which who why will with would yet you your "

// Keywords returns up to limit distinct words worth a search, longest first.
func Keywords(prose string, limit int) []string {
	keywords := slices.DeleteFunc(WordsOf(prose).List(), func(word string) bool {
		return len(word) < 3 || len(word) > 100 || common.Has(word)
	})
	slices.Sort(keywords)
	keywords = slices.Compact(keywords)
	slices.SortStableFunc(keywords, func(a, b string) int { return len(b) - len(a) })
	return keywords[:min(limit, len(keywords))]
}

// Length counts characters.
func Length(text string) int { return utf8.RuneCountInString(text) }

// Clip keeps at most limit characters, and ends in "…" if it cut any.
func Clip(text string, limit int) string {
	if len(text) <= limit || Length(text) <= limit {
		return text
	}
	return string([]rune(text)[:max(limit-1, 0)]) + "…"
}

// Line puts text on one line of at most limit characters.
func Line(text string, limit int) string { return Clip(strings.Join(strings.Fields(text), " "), limit) }

// Redacted stands in for an e-mail address.
const Redacted = "[redacted-email]"

// RedactEmails replaces each e-mail address, also one that is encoded in a link.
func RedactEmails(text string) string { return redactAround("%40", redactAround("@", text)) }

func redactAround(at, text string) string {
	var out strings.Builder
	for {
		before, after, found := strings.Cut(text, at)
		if !found {
			return out.String() + text
		}
		kept := strings.TrimRightFunc(before, func(r rune) bool { return inAddress(r) || strings.ContainsRune("_%+'", r) })
		rest := strings.TrimLeftFunc(after, inAddress)
		domain := strings.TrimRight(after[:len(after)-len(rest)], ".-")
		host, topLevel, _ := strings.CutLast(domain, ".")
		ending, _ := utf8.DecodeRuneInString(topLevel)
		if kept == before || host == "" || !unicode.IsLetter(ending) {
			out.WriteString(before + at)
			text = after
			continue
		}
		out.WriteString(kept + Redacted)
		text = after[len(domain):]
	}
}

// inAddress leaves out scripts without spaces, whose sentences run right up to an address.
func inAddress(r rune) bool {
	const firstUnspaced = 0x2E80
	return r == '.' || r == '-' || r < firstUnspaced && (unicode.IsLetter(r) || unicode.IsDigit(r))
}
