package cdp

import (
	"strings"
	"testing"
	"time"
)

func TestMarkAdvance(t *testing.T) {
	// Each row follows Row{Time: 10, Unread: 1}. In want, "!" is activity.
	for name, c := range map[string]struct {
		rows []Row
		want string
	}{
		"two messages":             {[]Row{{Time: 11, Unread: 2}, {Time: 12, Unread: 3}}, "!!"},
		"read as it arrives":       {[]Row{{Time: 11}}, "!"},
		"read, then marked unread": {[]Row{{Time: 10}, {Time: 10, MarkedUnread: true}}, ".."},
		"own message":              {[]Row{{Time: 11, Outgoing: true}, {Time: 11}}, ".."},
		"answered before the look": {[]Row{{Time: 12, Unread: 2, Outgoing: true}}, "!"},
		"time drawn before count":  {[]Row{{Time: 11, Unread: 1}, {Time: 11, Unread: 2}}, "!."},
		"count drawn before time":  {[]Row{{Time: 10, Unread: 2}, {Time: 11, Unread: 2}}, ".!"},
		"sender's clock is behind": {[]Row{{Time: 9, Unread: 2}}, "!"},
		"last message disappears":  {[]Row{{Time: 5}}, "."},
		"own message under typing": {[]Row{{Time: 11, Typing: true}, {Time: 11, Outgoing: true}}, ".."},
		"message under typing":     {[]Row{{Time: 11, Unread: 2, Typing: true}, {Time: 11, Unread: 2}}, "!."},
		"draft":                    {[]Row{{Time: 50, Unread: 1, Draft: true}, {Time: 10, Unread: 1}}, ".."},
		"message under a draft":    {[]Row{{Time: 50, Unread: 2, Draft: true}, {Time: 60, Unread: 2}}, "!."},
	} {
		mark := MarkOf(Row{Time: 10, Unread: 1})
		var got strings.Builder
		for _, row := range c.rows {
			got.WriteString(map[bool]string{true: "!", false: "."}[mark.Advance(row, time.UnixMilli(100))])
		}
		if got.String() != c.want {
			t.Errorf("%s: got %s, want %s", name, &got, c.want)
		}
	}
}
