package shell

import (
	"fmt"
	"strings"
	"testing"

	"github.com/skillhost/skillhost/internal/limittest"
)

func TestLayout(t *testing.T) {
	for value, want := range map[string]string{
		`"as it is"`: "as it is",
		`[]`:         "(none)",
		`[{"b":1,"a":"x\ny"},{"a":"z","c":true}]`:             "B  A    C\n1  x y\n   z    true\n",
		`{"ok":true,"tags":["a","b"],"rows":[{"id":1}]}`:      "ok:    true\ntags:  a, b\n\nrows:\nID\n1\n",
		`{"text":"one\ntwo","inner":{"id":9007199254740993}}`: "inner:  {\"id\":9007199254740993}\n\ntext:\n  one\n  two\n",
	} {
		if got := Layout([]byte(value)); got != want {
			t.Errorf("%s gives %q, want %q", value, got, want)
		}
	}
}

func TestAStreamIsEscapedOnlyForATerminal(t *testing.T) {
	const text = "é\u202E\x1b😀"
	for terminal, want := range map[bool]string{false: text, true: "é<U+202E><U+001B>😀"} {
		var out strings.Builder
		stream := &streamed{to: &out, terminal: terminal}
		for _, b := range []byte(text) {
			if _, err := stream.Write([]byte{b}); err != nil {
				t.Fatal(err)
			}
		}
		if out.String() != want {
			t.Errorf("terminal %v: %q", terminal, out.String())
		}
	}
}

func TestATableHasOnlySoManyColumns(t *testing.T) {
	limittest.Holds(t, "A result shown as a table: 40 columns", 40, func(n int) bool {
		var members []string
		for i := range n {
			members = append(members, fmt.Sprintf(`"key%d":0`, i))
		}
		return strings.HasPrefix(Layout([]byte("[{"+strings.Join(members, ",")+"}]")), "KEY0")
	})
}
