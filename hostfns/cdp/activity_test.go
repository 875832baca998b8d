package cdp

import (
	"testing"
	"time"

	wire "github.com/skillhost/skillhost/sdk/cdp"
)

func TestBacklogIsNoActivity(t *testing.T) {
	now := time.Now()
	ago := func(d time.Duration) int64 { return now.Add(-d).UnixMilli() }
	seen := newTracker(ago(48 * time.Hour))
	for row, want := range map[wire.Row]bool{
		{ID: "before the first look", Time: ago(49 * time.Hour), Unread: 3}: false,
		{ID: "missed long ago", Time: ago(25 * time.Hour), Unread: 1}:       false,
		{ID: "missed today", Time: ago(23 * time.Hour), Unread: 1}:          true,
		{ID: "own", Time: ago(0), Outgoing: true}:                           false,
		{ID: "draft", Time: ago(0), Draft: true, Unread: 1}:                 false,
	} {
		if got := seen.observe(row, now); got != want {
			t.Errorf("%s: got %v", row.ID, got)
		}
	}
}

func TestActivityIsTimedByAClockThatWasSetBack(t *testing.T) {
	now := time.UnixMilli(time.Now().UnixMilli())
	seen := newTracker(0)
	seen.news([]wire.Row{{ID: "a", Time: now.UnixMilli() - 2}}, now.Add(time.Hour))
	if news := seen.news([]wire.Row{{ID: "a", Time: now.UnixMilli() - 1}}, now); len(news) != 1 || !news[0].At.Equal(now) {
		t.Errorf("the activity is %+v", news)
	}
}

func TestTwoMessagesInOneReportDifferInTime(t *testing.T) {
	now := time.Now()
	sent := now.UnixMilli()
	// The chat is open and in use, so its count of unread messages stays at zero.
	news := newTracker(sent-10).news([]wire.Row{{ID: "a", Time: sent - 2}, {ID: "a", Time: sent - 1}}, now)
	if len(news) != 2 || news[0].At.UnixMilli() >= news[1].At.UnixMilli() {
		t.Errorf("the activity is %+v", news)
	}
}
