package plugin

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"

	"github.com/skillhost/skillhost/internal/limittest"
)

// listing exports "describe" and "call", which are never run.
const listing = "\x00asm\x01\x00\x00\x00\x01\x05\x01\x60\x00\x01\x7f\x03\x02\x01\x00" +
	"\x07\x13\x02\x08describe\x00\x00\x04call\x00\x00\x0a\x06\x01\x04\x00\x41\x00\x0b"

func TestAListOfToolsIsBounded(t *testing.T) {
	describe := func(tools ...string) (*Plugin, error) {
		return Describe([]byte(listing), func(string, []byte) ([]byte, error) {
			return []byte(`{"tools":[` + strings.Join(tools, ",") + `]}`), nil
		})
	}
	limittest.Check(t, "A plugin's commands; its tool list: 1,000", "more than 1000 commands", 1000, func(n int) error {
		tools := make([]string, n)
		for i := range tools {
			tools[i] = fmt.Sprintf(`{"name":"t%d"}`, i)
		}
		_, err := describe(tools...)
		return err
	})
	limittest.Check(t, "A plugin's commands; its tool list: 4 MiB", "over the limit of 4 MiB", 4<<20, func(n int) error {
		const tool = `{"name":"t","description":"%s"}`
		small, err := describe(fmt.Sprintf(tool, "x"))
		if err != nil {
			return err
		}
		stored, _ := json.Marshal(small.Manifest)
		_, err = describe(fmt.Sprintf(tool, strings.Repeat("x", n-len(stored)+1)))
		return err
	})
}
