package display_test

import (
	"encoding/json"
	"testing"

	"pgregory.net/rapid"

	"github.com/skillhost/skillhost/internal/display"
)

func TestWhatActsOrHidesIsShown(t *testing.T) {
	const scotland = "🏴\U000E0067\U000E0062\U000E0073\U000E0063\U000E0074\U000E007F"
	for text, want := range map[string]string{
		"a\x1b[2K\r\u202Eb": "a<U+001B>[2K<U+000D><U+202E>b", "a\U000E0041": "a<U+E0041>", scotland + "\U000E0061": scotland + "<U+E0061>",
		"a\x9b2K": "a\uFFFD2K", "a\n\tb": "a\n\tb", "می\u200Cخواهم 李 👩‍👧 ❤️": "می\u200Cخواهم 李 👩‍👧 ❤️",
	} {
		if got := display.Text(text); got != want {
			t.Errorf("%q gives %q", text, got)
		}
	}
	if got := display.Line("a\nb"); got != "a<U+000A>b" {
		t.Errorf("a name with a line break gives %q", got)
	}
}

func TestJSONKeepsItsMeaning(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		text := rapid.String().Draw(t, "text") + "\U000E0041\u009B"
		encoded, _ := json.Marshal(text)
		var back string
		if err := json.Unmarshal(display.JSON(encoded), &back); err != nil || back != text {
			t.Fatalf("%q came back as %q, %v", text, back, err)
		}
	})
}
