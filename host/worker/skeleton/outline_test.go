package skeleton

import (
	"math/rand/v2"
	"reflect"
	"testing"
)

func outlined() []byte {
	module := []byte(magic)
	for _, section := range []string{
		"\x01" + "\x03" + "\x60\x00\x01\x7f" + "\x60\x01\x7e\x00" + "\x60\x00\x00",
		// A memory, a table and a global come before the one imported function.
		"\x02" + "\x04" + "\x01a\x01m\x02\x01\x01\x02" + "\x01a\x01t\x01\x70\x00\x01" + "\x01a\x01g\x03\x7f\x00" + "\x03env\x01f\x00\x01",
		"\x03" + "\x03\x00\x01\x02",
		"\x07" + "\x04" + "\x03run\x00\x01" + "\x04take\x00\x02" + "\x04void\x00\x03" + "\x03mem\x02\x00",
	} {
		module = appendVector(append(module, section[0]), []byte(section[1:]))
	}
	return module
}

func TestDescribeListsImportsAndEntries(t *testing.T) {
	got, err := Describe(outlined())
	if want := (Outline{Imports: []string{"env.f"}, Entries: []string{"run", "void"}}); err != nil || !reflect.DeepEqual(got, want) {
		t.Errorf("got %v, %v", got, err)
	}
}

func TestDescribeSurvivesDamage(t *testing.T) {
	if _, err := Describe(outlined()[:len(outlined())-1]); err == nil {
		t.Error("a cut module was described")
	}
	random := rand.New(rand.NewPCG(1, 2))
	for range 10_000 {
		module := outlined()
		for range 3 {
			module[random.IntN(len(module))] = byte(random.Uint32())
		}
		if got, _ := Describe(module); len(got.Imports)+len(got.Entries) > len(module) {
			t.Fatalf("%x gave %v", module, got)
		}
	}
}
