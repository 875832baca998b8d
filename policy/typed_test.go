package policy_test

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/skillhost/skillhost/policy"
	"github.com/skillhost/skillhost/sdk/abi"
)

func TestYesCoversAllThatWasTypedAndNoMore(t *testing.T) {
	noon := time.Date(2027, 1, 4, 12, 0, 0, 0, time.UTC)
	typed := policy.Typed{Texts: []string{"see\r\nyou "}, Others: []string{"a caption"}, Files: []string{"a", "b"}, Times: []time.Time{noon}}
	const covered = "<nil>"
	for name, c := range map[string]struct {
		change func(*policy.Outgoing)
		want   string
	}{
		"as typed":               {func(*policy.Outgoing) {}, covered},
		"with another argument":  {func(o *policy.Outgoing) { o.FreeText = append(o.FreeText, "a caption") }, covered},
		"one recipient more":     {func(o *policy.Outgoing) { o.Recipients = append(o.Recipients, bob) }, "its recipient"},
		"no recipient":           {func(o *policy.Outgoing) { o.Recipients = nil }, "its recipient"},
		"one text more":          {func(o *policy.Outgoing) { o.FreeText = append(o.FreeText, "private") }, "its text"},
		"only the other text":    {func(o *policy.Outgoing) { o.FreeText = []string{"a caption"} }, "its text"},
		"a file twice":           {func(o *policy.Outgoing) { o.Files = append(o.Files, "a") }, "its files"},
		"a file less":            {func(o *policy.Outgoing) { o.Files = o.Files[1:] }, "its files"},
		"later":                  {func(o *policy.Outgoing) { o.NotBefore = noon.Add(time.Second) }, "its time"},
		"at once, and not later": {func(o *policy.Outgoing) { o.NotBefore = time.Time{} }, "its time"},
	} {
		send := policy.Outgoing{Recipients: []abi.Recipient{alice}, FreeText: []string{"see\nyou"}, Files: []string{"b", "a"}, NotBefore: noon}
		c.change(&send)
		if got := fmt.Sprint(typed.Covers(send, []abi.Recipient{alice})); !strings.HasPrefix(got, c.want) {
			t.Errorf("%s: got %s, want %s", name, got, c.want)
		}
	}
	if got := fmt.Sprint(new(policy.Typed).Covers(policy.Outgoing{Recipients: []abi.Recipient{alice}}, nil)); got != "no argument names its recipient" {
		t.Errorf("with no recipient typed: %s", got)
	}
}
