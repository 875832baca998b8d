package tomledit_test

import (
	"fmt"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/BurntSushi/toml"

	"github.com/skillhost/skillhost/internal/tomledit"
)

func TestEditsKeepTheRest(t *testing.T) {
	set := func(value any, path ...string) func(*tomledit.Document) error {
		return func(d *tomledit.Document) error { return d.Set(value, path...) }
	}
	remove := func(path ...string) func(*tomledit.Document) error {
		return func(d *tomledit.Document) error { d.Delete(path...); return nil }
	}
	for _, c := range []struct {
		name, before string
		edit         func(*tomledit.Document) error
		after        string
	}{
		{"value", "# top\n[a]\nx   = \"#1\"  # why\ny = 2", set("z", "a", "x"), "# top\n[a]\nx   = \"z\"  # why\ny = 2\n"},
		{"new key", "[a]\nx = 1\n\n# next\n[b]\n", set([]string{"p"}, "a", "y"), "[a]\nx = 1\ny = [\"p\"]\n\n# next\n[b]\n"},
		{"new table", "x = 1\n", set(map[string]string{"k:*": "v"}, "s", "n", "g"), "x = 1\n\n[s.n]\ng = { \"k:*\" = \"v\" }\n"},
		{"top key", "[a]\nx = 1\n", set(1, "version"), "version = 1\n[a]\nx = 1\n"},
		{"inline", "[a]\ng = { p = 1 } # c\n", set(2, "a", "g", "q"), "[a]\ng = { p = 1, q = 2 } # c\n"},
		{"dotted", "[a]\nb.x = 1\n[c]\n", set(2, "a", "b", "y"), "[a]\nb.x = 1\nb.y = 2\n[c]\n"},
		{"many lines", "[a]\nx = [\n [1],\n]\ns = '''\n[b]\n'''\n", set(0, "a", "x"), "[a]\nx = 0\ns = '''\n[b]\n'''\n"},
		{"windows", "\uFEFF[a]\r\nx = 1\r\n", set(2, "a", "y"), "\uFEFF[a]\r\nx = 1\r\ny = 2\r\n"},
		{"text stays text", "", set("\"\n[b]", "x"), "x = \"\\\"\\n[b]\"\n"},
		{"delete table", "[a]\nx = 1\n\n[b]\ny = 1\n[b.c]\nz = 1\n\n# mine\n[d]\n", remove("b"), "[a]\nx = 1\n\n# mine\n[d]\n"},
		{"delete inline", "g = { p = 1, q = 2 }\n", remove("g", "p"), "g = { q = 2 }\n"},
		{"struct", "", func(d *tomledit.Document) error {
			return d.SetTable(struct {
				Z string `toml:"z"`
				A int    `toml:"a"`
				E string `toml:"e,omitempty"`
			}{Z: "last", A: 1}, "t")
		}, "[t]\nz = \"last\"\na = 1\n"},
	} {
		t.Run(c.name, func(t *testing.T) {
			d, err := tomledit.Parse(c.before)
			if err == nil {
				err = c.edit(d)
			}
			if err != nil {
				t.Fatal(err)
			}
			if d.String() != c.after {
				t.Errorf("got %q, want %q", d, c.after)
			}
			if _, err := toml.NewDecoder(strings.NewReader(d.String())).Decode(new(struct{})); err != nil {
				t.Error(err)
			}
		})
	}
}

// An edit either fails, or gives a file that holds the new value and all else as before.
func FuzzSet(f *testing.F) {
	f.Add("# top\n[a]\nx = \"#1\" # why\nb.x = 1\n[c]\ng = { p = 1 }\n", "a", "y", "text")
	f.Add("\uFEFF[a]\r\nx = [\r\n [1],\r\n]\r\ns = '''\r\n[b]\r\n'''\r\n[[l]]\r\nk = 1", "a", "x", "\"\n[b]")
	f.Add("a = { x = 1, 'q r' = 2 }\n\"b\".x = 2027-01-01\n", "a", "q r", "")
	f.Fuzz(func(t *testing.T, text, table, key, value string) {
		var want, got map[string]any
		if _, err := toml.Decode(text, &want); err != nil || !utf8.ValidString(table+" "+key+" "+value) {
			return
		}
		d, err := tomledit.Parse(text)
		if err != nil {
			return
		}
		values, isTable := want[table].(map[string]any)
		if _, holdsTable := values[key].(map[string]any); !isTable || holdsTable || d.Set(value, table, key) != nil {
			return
		}
		values[key] = value
		if _, err := toml.Decode(d.String(), &got); err != nil || fmt.Sprint(got) != fmt.Sprint(want) {
			t.Fatalf("it became %q (%v)", d, err)
		}
	})
}
