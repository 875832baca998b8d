package slack_test

import (
	"strings"
	"testing"

	"github.com/skillhost/skillhost/sdk/slack"
)

func TestParseLink(t *testing.T) {
	const link = "https://example.slack.com/archives/C1/p1700000000000100"
	top := slack.Message{Channel: "C1", TS: "1700000000.000100"}
	reply := slack.Message{Channel: "C1", TS: "1700000000.000100", ThreadTS: "1690000000.000001"}
	for text, want := range map[string]slack.Message{
		link:                         top,
		" " + link + "\r\n":          top,
		"see (" + link + ").":        top,
		"watch <" + link + "|this>!": top,
		link + "?thread_ts=1690000000.000001&cid=C1":                reply,
		"<" + link + "?cid=C1&amp;thread_ts=1690000000.000001>":     reply,
		"https://example.slack.com/archives/C1":                     {},
		"https://example.slack.com/archives/c1:2/p1700000000000100": {},
		link + "?thread_ts=1.000001":                                {},
		"in <https://example.slack.com/archives/C1>, see " + link:   top,
		"https://blog.example/archives/2020 and *" + link + "*":     top,
		"`" + link + "`": top,
		"“" + link + "”": top,
		"https://example.slack.com/archives/c1/p1700000000000100":                               top,
		"https://example.slack.com/archives/123/p1700000000000100":                              {},
		"https://example.slack.com/archives/U1/p1700000000000100":                               {},
		"https://example.slack.com/archives/C/p1700000000000100":                                {},
		"https://example.slack.com/archives/general/p1700000000000100":                          {},
		"https://example.slack.com/archives/dev2/p1700000000000100":                             {},
		"https://example.slack.com/archives/C" + strings.Repeat("0", 32) + "/p1700000000000100": {},
		link + "0":               {},
		link + "?thread_ts=soon": {},
	} {
		got, err := slack.ParseLink(text)
		if got != want || (err != nil) != (want == slack.Message{}) {
			t.Errorf("ParseLink(%q) = %+v, %v", text, got, err)
		}
	}
}

func TestTimestampsRoundTrip(t *testing.T) {
	for _, ts := range []string{"1700000000.000100", "1700000000.999999", "1700000000.000000"} {
		if got := slack.TS(slack.Time(ts)); got != ts {
			t.Errorf("%s came back as %s", ts, got)
		}
	}
}
