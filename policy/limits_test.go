package policy_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/skillhost/skillhost"
	"github.com/skillhost/skillhost/internal/limittest"
	"github.com/skillhost/skillhost/policy"

	"github.com/skillhost/skillhost/sdk/abi"
)

func TestManifestLimits(t *testing.T) {
	parse := func(format string, args ...any) error {
		_, err := policy.ParseManifest(fmt.Appendf(nil, `{"abi":1,"name":"x",`+format+"}", args...))
		return err
	}
	list := func(item string, n int) string {
		items := make([]string, n)
		for i := range items {
			items[i] = fmt.Sprintf(item, i)
		}
		return strings.Join(items, ",")
	}
	limittest.Check(t, "Sections of a module, up to its manifest: 1,000", "1000 sections", 1000, func(n int) error {
		_, err := section(withSection(emptyModule+strings.Repeat(withSection("", "other", ""), n-1), abi.ManifestSection, "{}"))
		return err
	})
	limittest.Check(t, "A manifest: 1,000 commands", "1000 commands", 1000, func(n int) error { return parse(`"commands":[%s]`, list(`{"name":"c%d","effect":"read"}`, n)) })
	limittest.Check(t, "A manifest: 100 handlers", "100 handlers", 100, func(n int) error { return parse(`"handlers":[%s]`, list(`{"event":"e%d","effect":"read"}`, n)) })
	limittest.Check(t, "A handler: Batches of 1,000", "up to 1000", 1000, func(n int) error { return parse(`"handlers":[{"event":"e","effect":"read","batch":%d}]`, n) })
	limittest.Check(t, "A handler: 8 calls at once", "8 at once", 8, func(n int) error { return parse(`"handlers":[{"event":"e","effect":"read","parallel":%d}]`, n) })
}

func TestConfigLimits(t *testing.T) {
	parse := func(text string) error {
		_, err := policy.ParseConfig(text, skillhost.Defaults)
		return err
	}
	limittest.Check(t, "`skills.toml`: 1 MiB", "1024 KiB", 1<<20, func(n int) error { return parse(strings.Repeat("#", n)) })
	limittest.Check(t, "A skill's or service's name: 64 characters", "up to 64", 64, func(n int) error {
		return parse("[services." + strings.Repeat("a", n) + "]\nkind = \"files\"\npath = \"x\"")
	})
	limittest.Check(t, "The span of a `send_limit` or `loop_limit`: one week", "1/169h", 7*24, func(n int) error { return parse(fmt.Sprintf("[skills.signal-cli]\nsend_limit = \"1/%dh\"", n)) })
}

func TestSettingsAreBounded(t *testing.T) {
	setting := func(key string, value int) error {
		_, err := policy.ParseConfig(fmt.Sprintf("[skills.signal-cli]\n%s = %d", key, value), skillhost.Defaults)
		return err
	}
	limittest.Check(t, "Linear memory, the guest's and Extism's together: up to 4 GiB", "to 4096", 4<<10, func(n int) error { return setting("memory_mib", n) })
	limittest.Check(t, "The database: up to 128 GiB", "to 131072", 128<<10, func(n int) error { return setting("store_mib", n) })
	limittest.Check(t, "A command's name: 64 characters", "name", 64, func(n int) error {
		_, err := policy.ParseManifest(fmt.Appendf(nil, `{"abi":1,"name":"x","commands":[{"name":%q,"effect":"read"}]}`, strings.Repeat("c", n)))
		return err
	})
}

// The store's own tests try both sides of a small store_mib, and the worker's those of 256 MiB.
func TestTheDefaultSizes(t *testing.T) {
	limittest.Cap(t, "The database: 1 GiB", "The store: 32 GiB by default")
	config, err := policy.ParseConfig("", skillhost.Defaults)
	if err != nil {
		t.Fatal(err)
	}
	if usual, signal := policy.NewSkill("x"), config.Skills["signal-cli"]; usual.StoreMiB != 1<<10 || usual.MemoryMiB != 256 || signal.StoreMiB != 32<<10 {
		t.Errorf("the defaults are %+v, and for signal-cli %+v", usual, signal)
	}
}
