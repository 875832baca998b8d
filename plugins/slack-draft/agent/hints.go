package agent

import (
	"slices"
	"strings"

	"github.com/skillhost/skillhost/plugins/slack-draft/text"
)

// Hints describes an edit of the owner's in fixed sentences. They hold none of
// its words, so they can inform a draft in any channel.
func Hints(before, after string) []string {
	hints := []string{}
	switch was, is := text.Length(before), text.Length(after); {
	case is*5 < was*4:
		hints = append(hints, "The user shortened a draft.")
	case is*4 > was*5:
		hints = append(hints, "The user added detail to a draft.")
	}
	for _, trait := range []struct {
		name string
		in   func(string) bool
	}{
		{"bullet points", containing("\n- ", "\n* ", "\n• ")},
		{"exclamation marks", containing("! ", "!\n")},
		{"a question", containing("? ", "?\n")},
		{"a greeting", saying("hi", "hey", "hello")},
		{"an apology", saying("sorry", "apologies")},
		{"thanks", saying("thanks", "thank you")},
		{"words of doubt", saying("not sure", "unclear", "might", "maybe", "i think", "missing")},
		{"the first person", saying("i")},
	} {
		switch was, is := trait.in(before), trait.in(after); {
		case is && !was:
			hints = append(hints, "The user added "+trait.name+" to a draft.")
		case was && !is:
			hints = append(hints, "The user removed "+trait.name+" from a draft.")
		}
	}
	return hints
}

func saying(phrases ...string) func(string) bool {
	return func(draft string) bool { return text.WordsOf(draft).Has(phrases...) }
}

func containing(marks ...string) func(string) bool {
	return func(draft string) bool {
		draft = "\n" + draft + "\n"
		return slices.ContainsFunc(marks, func(mark string) bool { return strings.Contains(draft, mark) })
	}
}
