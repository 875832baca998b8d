package main

import (
	"testing"

	"github.com/skillhost/skillhost/sdk/slack"
)

// FuzzSlackLinks checks that whatever passes for a link names one message, in
// a form that survives the trip through a card's key and a new link.
func FuzzSlackLinks(f *testing.F) {
	for _, seed := range []string{
		"https://team.slack.com/archives/C123/p1700000000000100",
		"watch this thread <https://team.slack.com/archives/C123/p1700000009000200?thread_ts=1700000000.000100&amp;cid=C123|here>.",
		"https://team.slack.com/archives/c1:2/p1700000000000100",
		"https://team.slack.com/archives/C1/p1700000000000100?thread_ts=1.000100",
		"/archives//p17000000000001", "",
	} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, typed string) {
		m, err := slack.ParseLink(typed)
		if err != nil {
			return
		}
		if ref := refOf((&item{Message: m}).key()); ref.Channel != m.Channel || ref.TS != m.TS {
			t.Errorf("the key of %+v reads as %+v", m, ref)
		}
		if again, err := slack.ParseLink(m.Link("https://team.slack.com/")); err != nil || again.Channel != m.Channel || again.TS != m.TS || again.Thread() != m.Thread() {
			t.Errorf("%+v became %+v, %v", m, again, err)
		}
	})
}
