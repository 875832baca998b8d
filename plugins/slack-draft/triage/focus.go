package triage

import (
	"strconv"
	"strings"
	"time"
)

// Budget limits how often cards interrupt the owner.
type Budget struct {
	MaxInterruptionsPerHour int        `json:"max_interruptions_per_hour" default:"3" min:"0" help:"Cards in any hour, beside critical ones and those you ask for"`
	DigestMinutes           int        `json:"batch_low_priority_every_minutes" default:"60" min:"1" max:"1440" help:"Time between digests"`
	CriticalInterrupts      bool       `json:"critical_interrupts" default:"true" help:"Critical messages ignore this budget and quiet hours"`
	QuietHours              QuietHours `json:"quiet_hours"`
}

// QuietHours is the part of each day without cards and digests.
type QuietHours struct {
	Enabled bool   `json:"enabled"`
	Start   string `json:"start" default:"18:00" pattern:"^([01]?[0-9]|2[0-3]):[0-5][0-9]$" help:"24-hour time, such as 18:00"`
	End     string `json:"end" default:"09:00" pattern:"^([01]?[0-9]|2[0-3]):[0-5][0-9]$" help:"24-hour time, such as 09:00"`
}

// minuteOfDay reads a time that the config's schema has checked.
func minuteOfDay(clock string) int {
	hour, minute, _ := strings.Cut(clock, ":")
	h, _ := strconv.Atoi(hour)
	m, _ := strconv.Atoi(minute)
	return h*60 + m
}

// Cover reports whether a time on the owner's clock is quiet.
func (q QuietHours) Cover(local time.Time) bool {
	const day = 24 * 60
	start, now := minuteOfDay(q.Start), local.Hour()*60+local.Minute()
	return q.Enabled && (now-start+day)%day < (minuteOfDay(q.End)-start+day)%day
}

// Over returns the first moment from t on that is not quiet. It walks the
// owner's clock, so a change to or from summer time needs no care.
func (q QuietHours) Over(t time.Time, local func(time.Time) time.Time) time.Time {
	for q.Cover(local(t)) {
		t = t.Truncate(time.Minute).Add(time.Minute)
	}
	return t
}

// Hold says why a message got no card.
type Hold string

// The reasons. A message that may have a card has none.
const (
	HoldBacklog       Hold = "backlog"
	HoldLowPriority   Hold = "low_priority"
	HoldQuietHours    Hold = "quiet_hours"
	HoldInterruptions Hold = "interruption_budget"
	HoldDrafts        Hold = "draft_budget"
)

// Spent counts what the past hour has used.
type Spent struct {
	Drafts        int `json:"drafts"`
	Interruptions int `json:"interruptions"`
}

// Rules are all that limits cards.
type Rules struct {
	Budget
	MaxDraftsPerHour int
	BatchLow         bool
}

// Interrupts reports whether a card of this priority counts against the budget.
func (r Rules) Interrupts(p Priority) bool { return p != Critical || !r.CriticalInterrupts }

// Hold decides for one message. Anyone can write "incident", so even a critical
// one stays within the draft budget, which bounds what the agent costs.
func (r Rules) Hold(p Priority, spent Spent, local time.Time) Hold {
	switch {
	case p == Low && r.BatchLow:
		return HoldLowPriority
	case r.Interrupts(p) && r.QuietHours.Cover(local):
		return HoldQuietHours
	case spent.Drafts >= r.MaxDraftsPerHour:
		return HoldDrafts
	case r.Interrupts(p) && spent.Interruptions >= r.MaxInterruptionsPerHour:
		return HoldInterruptions
	default:
		return ""
	}
}
