package triage

import (
	"testing"
	"time"
)

func TestPriorityOfAMention(t *testing.T) {
	model := Model{DirectMention: High, WaitingOnUser: High, FYIOnly: Low}
	for message, want := range map[string]Priority{
		"prod down, still not fixed":                Critical,
		"thanks, the OUTAGE is fixed":               Critical,
		"*Sev-1* on checkout":                       Critical,
		"data\nloss":                                Critical,
		"where is the runbook? thanks":              High,
		"fixed it, can you review":                  High,
		"is this resolved?":                         High,
		"login still isn’t fixed":                   High,
		"this needs to be fixed":                    High,
		"this has not yet been fully fixed":         High,
		"I thought it was fixed but it is broken":   High,
		"the fixed rate is wrong, please look":      High,
		"fixed, they said. It isn't":                High,
		"please ignore this":                        Ignore,
		"a prefixed, incidental name":               High,
		"fyi <https://x.example/incident?id=1>":     Low,
		"Thank you!":                                Low,
		"fixed, thanks":                             Ignore,
		"nvm":                                       Ignore,
		"see <https://x.example/1|the outage page>": Critical,
	} {
		signs := Read(message)
		signs.Mention = true
		if got := model.Score(signs); got.Priority != want {
			t.Errorf("%q is %v, want %s", message, got, want)
		}
	}
	if got := model.Score(Read("a remark")); got.Priority != Medium {
		t.Errorf("a plain reply is %v", got)
	}
}

func TestQuietHoursEndOnTheOwnersClock(t *testing.T) {
	oslo, err := time.LoadLocation("Europe/Oslo")
	if err != nil {
		t.Fatal(err)
	}
	night := QuietHours{Enabled: true, Start: "18:00", End: "9:00"}
	for from, want := range map[string]string{
		"2026-03-28 17:59": "2026-03-28 17:59",
		"2026-03-28 18:00": "2026-03-29 09:00", // the clocks go forward that night
		"2026-03-29 08:59": "2026-03-29 09:00",
	} {
		const layout = "2006-01-02 15:04"
		start, _ := time.ParseInLocation(layout, from, oslo)
		if got := night.Over(start, func(t time.Time) time.Time { return t.In(oslo) }).Format(layout); got != want {
			t.Errorf("from %s: %s", from, got)
		}
	}
}

func TestHolds(t *testing.T) {
	rules := Rules{Budget{3, 60, true, QuietHours{true, "12:00", "13:00"}}, 20, true}
	for _, c := range []struct {
		priority Priority
		spent    Spent
		hour     int
		want     Hold
	}{
		{High, Spent{19, 2}, 10, ""},
		{High, Spent{3, 3}, 10, HoldInterruptions},
		{High, Spent{}, 12, HoldQuietHours},
		{Low, Spent{}, 10, HoldLowPriority},
		{Critical, Spent{19, 3}, 12, ""},
		{Critical, Spent{20, 0}, 10, HoldDrafts},
	} {
		if got := rules.Hold(c.priority, c.spent, time.Date(2026, 1, 1, c.hour, 0, 0, 0, time.UTC)); got != c.want {
			t.Errorf("%+v: got %q", c, got)
		}
	}
}
