package layout

import (
	"encoding/json"
	"regexp"
	"slices"
	"strings"
	"testing"
	"unicode/utf16"

	"pgregory.net/rapid"

	"github.com/skillhost/skillhost/internal/limittest"
	"github.com/skillhost/skillhost/sdk/abi"
	"github.com/skillhost/skillhost/sdk/slack"
)

func TestEncodeKeepsOnlyPlainReferences(t *testing.T) {
	for text, want := range map[string]string{
		"<@UALEX> see <#C1>":            "<@UALEX> see <#C1>",
		"<!channel> <!subteam^S1>":      "&lt;!channel&gt; &lt;!subteam^S1&gt;",
		"<https://a.example|your bank>": "&lt;https://a.example|your bank&gt;",
		"<@UALEX|someone else> <@S123>": "&lt;@UALEX|someone else&gt; &lt;@S123&gt;",
		"&lt;@UALEX&gt;":                "&amp;lt;@UALEX&amp;gt;",
	} {
		if got := Encode(text); got != want {
			t.Errorf("Encode(%q) = %q, want %q", text, got, want)
		}
	}
}

func longText() *rapid.Generator[string] {
	piece := rapid.Custom(func(t *rapid.T) string {
		unit := rapid.SampledFrom([]string{"a", "word ", "<", "&", "\n", "😀", "é\n\n", "<!here>"}).Draw(t, "unit")
		return strings.Repeat(unit, rapid.IntRange(1, 1500).Draw(t, "times"))
	})
	return rapid.Map(rapid.SliceOfN(piece, 1, 6), func(pieces []string) string { return strings.TrimSpace(strings.Join(pieces, "")) })
}

func TestSectionsShowEverythingWithinTheLimit(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		text := longText().Draw(t, "text")
		var shown string
		for _, block := range Literal(text) {
			if width := len(utf16.Encode([]rune(block.Text.Text))); width > sectionLimit {
				t.Fatalf("a section has %d characters", width)
			}
			shown += slack.Unescape(block.Text.Text)
		}
		if got, want := strings.Join(strings.Fields(shown), ""), strings.Join(strings.Fields(text), ""); got != want {
			t.Fatalf("%d bytes are shown of %d", len(got), len(want))
		}
	})
}

func TestAnUntouchedEditorKeepsTheText(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		text := longText().Draw(t, "text")
		var view struct {
			Blocks []struct {
				ID      string `json:"block_id"`
				Element textInput
			}
		}
		if err := json.Unmarshal([]byte(Editor(text, "")), &view); err != nil {
			t.Fatal(err)
		}
		values := EditorValues{}
		for _, b := range view.Blocks {
			values[b.ID] = map[string]struct {
				Value string `json:"value"`
			}{inputID: {b.Element.InitialValue}}
		}
		if got := Edited(text, values); got != text {
			t.Fatalf("%d bytes came back as %d", len(text), len(got))
		}
	})
}

func TestTheLargestCardFitsAndALargerOneIsRefused(t *testing.T) {
	limittest.Cap(t)
	// Words of this length make the splitter leave every section a fifth empty.
	widest := strings.Repeat(strings.Repeat("&", 480)+" ", 16)
	draft := slack.Card{Text: widest, Title: strings.Repeat("&", maxLabel), Fields: []slack.Field{{Label: "x", Value: widest}}}
	if err := CardFits(draft); err != nil {
		t.Fatal(err)
	}
	if blocks := (Card{Phase: Ready, Notice: "x", Body: Body{Draft: draft, Link: "x"}}).Blocks(); len(blocks) > maxBlocks-3 {
		t.Errorf("%d blocks leave no room for the facts", len(blocks))
	}
	if err := Fits("text", strings.Repeat("é", slack.MaxText)); err != nil {
		t.Error(err)
	}
	for _, text := range []string{strings.Repeat("é", slack.MaxText+1), strings.Repeat("&", 7801), strings.Repeat("\u202e", 3000)} {
		if err := CardFits(slack.Card{Text: text}); !abi.Is(err, abi.Usage) {
			t.Errorf("%d bytes: %v", len(text), err)
		}
	}
}

func FuzzEncode(f *testing.F) {
	f.Add("<@U123> <#C1|label> <!channel> &lt;@U9&gt; <<@W1>> <https://example.com|x>")
	live := regexp.MustCompile(`<[@#][A-Z0-9]+>`)
	f.Fuzz(func(t *testing.T, text string) {
		encoded := Encode(text)
		if strings.ContainsAny(live.ReplaceAllString(encoded, ""), "<>") || slack.Unescape(encoded) != text {
			t.Fatalf("%q became %q", text, encoded)
		}
		for _, reference := range live.FindAllString(encoded, -1) {
			if reference[1] == '@' && !slices.Contains(Mentions(text), strings.Trim(reference, "<@>")) {
				t.Fatalf("%q notifies %s, whom it does not list", text, reference)
			}
		}
	})
}
