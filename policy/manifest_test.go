package policy_test

import (
	"bytes"
	"encoding/binary"
	"errors"
	"strings"
	"testing"

	"github.com/skillhost/skillhost/internal/limittest"
	"github.com/skillhost/skillhost/policy"
	"github.com/skillhost/skillhost/sdk/abi"
)

const emptyModule = "\x00asm\x01\x00\x00\x00"

func withSection(module, name, content string) string {
	body := string(byte(len(name))) + name + content
	return module + "\x00" + string(binary.AppendUvarint(nil, uint64(len(body)))) + body
}

func section(module string) ([]byte, error) {
	return policy.ManifestSection(strings.NewReader(module), int64(len(module)))
}

func TestManifestSection(t *testing.T) {
	limittest.Cap(t, "A manifest: 4 MiB")
	largest := strings.Repeat("x", 4<<20)
	module := withSection(withSection(emptyModule, "name", "other"), abi.ManifestSection, largest)
	if found, err := section(module); err != nil || string(found) != largest {
		t.Errorf("found %d bytes, %v", len(found), err)
	}
	if _, err := section(withSection(emptyModule, "name", "other")); !errors.Is(err, policy.ErrNoManifest) {
		t.Errorf("without a manifest: %v", err)
	}
	for bad, want := range map[string]string{
		"<html>": "not a WebAssembly module", module[:len(module)-1]: "cut short",
		withSection(emptyModule, abi.ManifestSection, largest+"x"): "the limit is",
	} {
		if _, err := section(bad); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %s", err, want)
		}
	}
}

func TestBadManifestsAreRefused(t *testing.T) {
	for fields, want := range map[string]string{
		`"abi":2,"commands":7`: "needs a newer host",
		`"abi":0`:              `"abi" is missing`,
		`"name":"../x"`:        "may hold only",
		`"services":[{"service":"x","level":"read"}]`:                                "a reason",
		`"commands":[{"name":"a-b","effect":"read"},{"name":"A_b","effect":"read"}]`: "used twice",
		`"commands":[{"name":"a\u001bb","effect":"read"}]`:                           "malformed",
		`"commands":[{"name":"a"}]`:                                                  "needs an effect",
		`"handlers":[{"event":"a","effect":"send","batch":2}]`:                       "cannot send",
		`"handlers":[{"event":"a","effect":"read","parallel":9}]`:                    "at once",
		`"handlers":[{"event":"cron.a","effect":"read","schedule":"@every 1s"}]`:     "five cron fields",
		`"handlers":[{"event":"cron.a","effect":"read","schedule":"0 0 30 2 *"}]`:    "not a schedule",
	} {
		if _, err := policy.ParseManifest([]byte(`{"abi":1,"name":"x",` + fields + `}`)); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s gives %v, want %s", fields, err, want)
		}
	}
}

func FuzzManifest(f *testing.F) {
	f.Add([]byte(withSection(emptyModule, abi.ManifestSection,
		`{"abi":1,"name":"x","commands":[{"name":"a","effect":"read"}],"handlers":[{"event":"cron.a","effect":"read","schedule":"0 8 * * *"}]}`)))
	f.Add([]byte(withSection(emptyModule, abi.ManifestSection, `{"abi":1,"name":"x","handlers":[{"event":"cron.a","effect":"read","schedule":"TZ=a\t*\t*\t*\t*"}]}`)))
	f.Fuzz(func(t *testing.T, module []byte) {
		found, err := section(string(module))
		if err != nil {
			return
		}
		if !bytes.Contains(module, found) {
			t.Fatalf("%q is not in the module", found)
		}
		if m, err := policy.ParseManifest(found); err == nil && !policy.ValidName(m.Name) {
			t.Fatalf("accepted the name %q", m.Name)
		}
	})
}
