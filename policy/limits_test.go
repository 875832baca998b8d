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
	limittest.Check(t, "1000 sections", 1000, func(n int) error {
		_, err := section(withSection(emptyModule+strings.Repeat(withSection("", "other", ""), n-1), abi.ManifestSection, "{}"))
		return err
	})
	limittest.Check(t, "1000 commands", 1000, func(n int) error { return parse(`"commands":[%s]`, list(`{"name":"c%d","effect":"read"}`, n)) })
	limittest.Check(t, "100 handlers", 100, func(n int) error { return parse(`"handlers":[%s]`, list(`{"event":"e%d","effect":"read"}`, n)) })
	limittest.Check(t, "up to 1000", 1000, func(n int) error { return parse(`"handlers":[{"event":"e","effect":"read","batch":%d}]`, n) })
	limittest.Check(t, "8 at once", 8, func(n int) error { return parse(`"handlers":[{"event":"e","effect":"read","parallel":%d}]`, n) })
}

func TestConfigLimits(t *testing.T) {
	parse := func(text string) error {
		_, err := policy.ParseConfig(text, skillhost.Defaults)
		return err
	}
	limittest.Check(t, "1024 KiB", 1<<20, func(n int) error { return parse(strings.Repeat("#", n)) })
	limittest.Check(t, "up to 64", 64, func(n int) error {
		return parse("[services." + strings.Repeat("a", n) + "]\nkind = \"files\"\npath = \"x\"")
	})
	limittest.Check(t, "1/169h", 7*24, func(n int) error { return parse(fmt.Sprintf("[skills.signal-cli]\nsend_limit = \"1/%dh\"", n)) })
}
