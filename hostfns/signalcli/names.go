package signalcli

import (
	"slices"
	"strings"
	"unicode"

	"golang.org/x/text/unicode/norm"

	"github.com/skillhost/skillhost/policy"
	"github.com/skillhost/skillhost/sdk/abi"
)

func (b *addressBook) indexNames() {
	b.named = make(map[string][]int, len(b.People))
	for i, person := range b.People {
		for _, name := range slices.Concat(person.Saved, person.FirstNames, []string{person.Profile}) {
			folded := fold(name)
			b.named[folded] = append(b.named[folded], i)
		}
	}
}

// byName matches whole names and first names. Only a name that the owner saved
// outranks a first name: profile and group names are other people's choice.
func (b *addressBook) byName(typed string) []abi.Recipient {
	wanted := fold(typed)
	is := func(name string) bool { return name != "" && fold(name) == wanted }
	var whole, first []abi.Recipient
	saved := false
	for _, i := range slices.Compact(slices.Clone(b.named[wanted])) {
		switch person := b.People[i]; {
		case slices.ContainsFunc(person.Saved, is):
			whole, saved = append(whole, recipientOf(person)), true
		case is(person.Profile):
			whole = append(whole, recipientOf(person))
		case slices.ContainsFunc(person.FirstNames, is):
			first = append(first, recipientOf(person))
		}
	}
	for _, g := range b.Groups {
		if g.IsMember && is(g.Name) {
			whole = append(whole, abi.Recipient{ID: g.ID, Name: g.Name, Group: true})
		}
	}
	if saved {
		return whole
	}
	return append(whole, first...)
}

// nationalDigits returns the digits of a number without a country code, less its trunk prefix.
func nationalDigits(typed string) (string, bool) {
	number := string(policy.NormalID("+" + typed))
	return strings.TrimLeft(number, "+0"), nationalPattern(number)
}

// byNationalNumber finds contacts whose number this is in the owner's own country, or with the plus left off.
func (b *addressBook) byNationalNumber(typed, ownNumber string) []abi.Recipient {
	digits, ok := nationalDigits(typed)
	var matches []abi.Recipient
	for _, person := range b.People {
		country, ends := strings.CutSuffix(person.Number, digits)
		if ok && ends && len(country) <= len("+123") && strings.HasPrefix(ownNumber, country) {
			matches = append(matches, recipientOf(person))
		}
	}
	return matches
}

// fold ignores letter case, accents, spacing and direction marks.
func fold(name string) string {
	bare := strings.Map(func(r rune) rune {
		if r >= 0x300 && r <= 0x36F || unicode.Is(unicode.Cf, r) {
			return -1
		}
		return unicode.ToLower(r)
	}, norm.NFD.String(name))
	return strings.Join(strings.Fields(bare), " ")
}
