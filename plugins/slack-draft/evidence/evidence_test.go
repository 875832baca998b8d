package evidence

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/skillhost/skillhost/sdk/slack"
)

func TestFitKeepsTheQuestionTheParentAndTheNewest(t *testing.T) {
	var thread []slack.Message
	for i := range 100 {
		thread = append(thread, slack.Message{TS: fmt.Sprintf("%03d", i), ThreadTS: "000", Text: strings.Repeat("é", 100)})
	}
	thread[0].Text = strings.Repeat("log ", 5000)
	kept, truncated := Fit(thread[50], thread, 1000)
	var order []string
	size := 0
	for _, m := range kept {
		order, size = append(order, m.TS), size+utf8.RuneCountInString(m.Text)
	}
	if want := []string{"000", "050", "095", "096", "097", "098", "099"}; !truncated || size > 1000 || !slices.Equal(order, want) {
		t.Errorf("kept %v, %d characters, truncated %v", order, size, truncated)
	}
	if kept, truncated := Fit(thread[2], thread[1:4], 1000); truncated || len(kept) != 3 {
		t.Errorf("a short thread: %d messages, truncated %v", len(kept), truncated)
	}
}

func TestRank(t *testing.T) {
	items := []Item{
		{ID: "chat", SourceType: Slack, Text: "lunch"},
		{ID: "hit", SourceType: Slack, Text: "Retry"},
		{ID: "long", SourceType: Docs, Text: strings.Repeat("x", 96)},
		{ID: "repo", SourceType: Anchor, RepoID: "pay", Text: "retry"},
	}
	kept := Rank(items, Query{Keywords: []string{"retry"}, Repos: []string{"pay"}, MaxItems: 2, MaxChars: 100})
	if len(kept) != 2 || kept[0].ID != "repo" || kept[1].ID != "hit" || kept[1].Trust != "untrusted" {
		t.Errorf("kept %+v", kept)
	}
}

func TestMayQuote(t *testing.T) {
	public, private, shared := slack.Channel{ID: "C1"}, slack.Channel{ID: "C2", Private: true}, slack.Channel{ID: "C3", External: true}
	if !MayQuote(public, private) || !MayQuote(private, private) {
		t.Error("public text, or a channel's own, was kept out")
	}
	if MayQuote(private, public) || MayQuote(public, shared) || MayQuote(slack.Channel{}, public) {
		t.Error("text would reach people who cannot read it")
	}
}

func TestPassagesLoseNothing(t *testing.T) {
	document := "intro\r\n# Retries\r\n```\r\n# comment\r\n```\r\n" + strings.Repeat("word ", 700) + strings.Repeat("語", 1200)
	var joined string
	for i, p := range Passages("file.md", document) {
		if want := map[bool]string{true: "file.md", false: "Retries"}[i == 0]; p.Title != want || len(p.Text) > passageBytes || !utf8.ValidString(p.Text) {
			t.Errorf("passage %d: %q, %d bytes", i, p.Title, len(p.Text))
		}
		joined += p.Text
	}
	if strings.Join(strings.Fields(joined), "") != strings.Join(strings.Fields(document), "") {
		t.Error("text was lost")
	}
}
