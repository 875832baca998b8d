package store

import (
	"bytes"
	"errors"
	"strings"
	"time"
	"unicode"
	"unicode/utf8"

	"github.com/ncruces/go-sqlite3"
	"github.com/ncruces/go-sqlite3/ext/fts5"
	"golang.org/x/text/cases"
	"golang.org/x/text/unicode/norm"
	"golang.org/x/text/unicode/rangetable"
)

func addFunctions(db *sqlite3.Conn) error {
	const pure = sqlite3.DETERMINISTIC | sqlite3.INNOCUOUS
	return errors.Join(
		fts5.RegisterCustom(db, func(api *fts5.API) error {
			return api.CreateTokenizer("words", func([]string) (fts5.Tokenizer, error) { return words{}, nil })
		}),
		db.CreateFunction("fold", 1, pure, textFunction(func(v sqlite3.Value) (string, bool) { return fold(v.Text()), true })),
		db.CreateFunction("match_words", 1, pure, textFunction(func(v sqlite3.Value) (string, bool) { return matchWords(v.Text()) })),
		db.CreateFunction("local_time", 1, sqlite3.INNOCUOUS, textFunction(localTime)),
	)
}

// textFunction gives NULL for NULL, and where compute has no answer.
func textFunction(compute func(sqlite3.Value) (string, bool)) sqlite3.ScalarFunction {
	return func(ctx sqlite3.Context, args ...sqlite3.Value) {
		if args[0].Type() == sqlite3.NULL {
			return
		}
		if text, ok := compute(args[0]); ok {
			ctx.ResultText(text)
		}
	}
}

func localTime(ms sqlite3.Value) (string, bool) {
	t := time.UnixMilli(ms.Int64())
	// RFC 3339 is the one layout that Format need not parse.
	text := t.AppendFormat(make([]byte, 0, 40), time.RFC3339)
	text = text[:bytes.IndexByte(text, 'T')+len("T15:04:05")]
	if ms := t.Nanosecond() / 1e6; ms != 0 {
		text = append(text, '.', byte('0'+ms/100), byte('0'+ms/10%10), byte('0'+ms%10))
	}
	return string(text), true
}

// known has the characters that fold and the tokenizer interpret. An index finds a
// deleted row's words by splitting its text again, so this cannot follow Go's Unicode version.
var known = rangetable.Assigned("15.0.0")

func isUnknown(r rune) bool { return r >= utf8.RuneSelf && !unicode.Is(known, r) }

// fold removes case, accents and variant forms. Marks that make another
// letter, as in Japanese and the scripts of India, stay.
func fold(text string) string {
	if strings.IndexFunc(text, func(r rune) bool { return r >= utf8.RuneSelf }) < 0 {
		return strings.ToLower(text)
	}
	var folded strings.Builder
	for {
		i := strings.IndexFunc(text, isUnknown)
		if i < 0 {
			return folded.String() + foldKnown(text)
		}
		_, size := utf8.DecodeRuneInString(text[i:])
		folded.WriteString(foldKnown(text[:i]) + text[i:i+size])
		text = text[i+size:]
	}
}

func foldKnown(text string) string {
	return norm.NFC.String(strings.Map(plain, cases.Fold().String(norm.NFKD.String(text))))
}

func plain(r rune) rune {
	const barred, unbarred = "øłđħŧıς", "oldhtiσ"
	switch {
	case r >= 0x300 && r <= 0x36F, r == '\u00AD', unicode.Is(unicode.Variation_Selector, r):
		return -1
	case r >= 0x591 && r <= 0x6FF && unicode.Is(unicode.Mn, r): // Hebrew and Arabic vowels
		return -1
	}
	if i := strings.IndexRune(barred, r); i >= 0 {
		return []rune(unbarred)[utf8.RuneCountInString(barred[:i])]
	}
	return r
}

// matchWords quotes each word of a query, so that none is read as an operator.
func matchWords(query string) (string, bool) {
	var phrases []string
	for word := range strings.FieldsSeq(strings.ReplaceAll(query, "\x00", " ")) {
		if strings.ContainsFunc(fold(word), func(r rune) bool { return classOf(r) != separator }) {
			phrases = append(phrases, `"`+strings.ReplaceAll(word, `"`, `""`)+`"`)
		}
	}
	return strings.Join(phrases, " "), len(phrases) > 0
}

type class int

const (
	separator class = iota
	letter          // part of a word that spaces or punctuation end
	unspaced        // of a script that has no spaces between words
	symbol          // a word by itself, as an emoji is
)

func classOf(r rune) class {
	switch {
	case isUnknown(r):
		return separator
	case r >= 0xE00 && (r == 'ー' || unicode.In(r, unicode.Han, unicode.Hiragana, unicode.Katakana, unicode.Hangul, unicode.Thai, unicode.Lao, unicode.Khmer, unicode.Myanmar)):
		return unspaced
	case unicode.IsLetter(r) || unicode.IsDigit(r) || r >= utf8.RuneSelf && unicode.IsMark(r):
		return letter
	case r >= utf8.RuneSelf && unicode.Is(unicode.So, r):
		return symbol
	default:
		return separator
	}
}

// words is the FTS5 tokenizer. Text without spaces is indexed by each character
// and each pair, so a query finds any run of it. Tokens come from the folded
// text and carry no offsets, so highlight() and snippet() mark nothing.
type words struct{}

func (words) Tokenize(flags fts5.TokenizeFlag, text, _ string, emit fts5.TokenCallback) error {
	for rest := fold(text); rest != ""; {
		r, size := utf8.DecodeRuneInString(rest)
		var err error
		switch classOf(r) {
		case letter:
			if size = strings.IndexFunc(rest, func(r rune) bool { return classOf(r) != letter }); size < 0 {
				size = len(rest)
			}
			err = emit(0, rest[:size], 0, 0)
		case symbol:
			err = emit(0, rest[:size], 0, 0)
		case unspaced:
			err = emitUnspaced(rest, size, flags&fts5.TOKENIZE_QUERY != 0, emit)
		case separator:
		}
		if err != nil {
			return err
		}
		rest = rest[size:]
	}
	return nil
}

// emitUnspaced emits the first character of text and the pair that it starts. A query needs only the rarer.
func emitUnspaced(text string, size int, query bool, emit fts5.TokenCallback) error {
	next, nextSize := utf8.DecodeRuneInString(text[size:])
	if classOf(next) != unspaced {
		return emit(0, text[:size], 0, 0)
	}
	if err := emit(0, text[:size+nextSize], 0, 0); err != nil || query {
		return err
	}
	return emit(fts5.TOKEN_COLOCATED, text[:size], 0, 0)
}
