package signalcli

import (
	"slices"
	"strings"
	"testing"
	"unicode/utf16"
	"unicode/utf8"
)

func FuzzTypedMarkup(f *testing.F) {
	for _, seed := range []string{"👦🏿 **go**", "**a ~~b** c~~ `**d**`", "``a`b`` ```", "** a ** ~~~~ ***b***", "~~**~~**"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, typed string) {
		if !utf8.ValidString(typed) { // it comes out of JSON
			return
		}
		styled := parseMarkup(typed)
		var kept []uint16
		for at, unit := range utf16.Encode([]rune(typed)) {
			if _, dropped := slices.BinarySearch(styled.dropped, at); !dropped {
				kept = append(kept, unit)
			} else if !strings.ContainsRune("*~`", rune(unit)) {
				t.Fatalf("%q lost %q", typed, rune(unit))
			}
		}
		if string(utf16.Decode(kept)) != styled.text {
			t.Fatalf("%q became %q, without %v", typed, styled.text, styled.dropped)
		}
		for _, s := range styled.spans {
			if s.start < 0 || s.length < 1 || s.start+s.length > len(kept) {
				t.Fatalf("%q gives %+v, which styles no part of %q", typed, s, styled.text)
			}
		}
	})
}
