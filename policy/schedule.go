package policy

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/robfig/cron/v3"

	"github.com/skillhost/skillhost/internal/nearest"
	"github.com/skillhost/skillhost/sdk/abi"
)

// Schedule is a five-field cron line. The owner may also write a time of day.
type Schedule string

// UnmarshalText reads "7:30", "7:30pm" or a cron line.
func (s *Schedule) UnmarshalText(text []byte) error {
	fields := strings.Fields(string(text))
	for _, layout := range []string{"15:04", "15:04:05", "3:04pm", "3pm"} {
		if t, err := time.Parse(layout, strings.ToLower(strings.Join(fields, ""))); err == nil {
			*s = Schedule(fmt.Sprintf("%d %d * * *", t.Minute(), t.Hour()))
			return nil
		}
	}
	*s = Schedule(strings.Join(fields, " "))
	if _, err := NextRun(string(*s), time.Unix(0, 0)); err != nil {
		return fmt.Errorf(`%w, or a time of day, like "7:30"`, err)
	}
	return nil
}

// ScheduleOf returns when a handler runs: the owner's choice, or else the
// manifest's. It is empty for all but cron handlers.
func (s *Skill) ScheduleOf(handler abi.Handler) string {
	name, isCron := strings.CutPrefix(handler.Event, abi.CronPrefix)
	if !isCron {
		return ""
	}
	return cmp.Or(string(s.Schedules[name]), handler.Schedule)
}

// CheckSchedules reports a schedule for a cron handler that the manifest lacks.
func (s *Skill) CheckSchedules(m *abi.Manifest) error {
	var known []string
	for _, handler := range m.Handlers {
		if name, isCron := strings.CutPrefix(handler.Event, abi.CronPrefix); isCron {
			known = append(known, name)
		}
	}
	for _, name := range slices.Sorted(maps.Keys(s.Schedules)) {
		if !slices.Contains(known, name) {
			return fmt.Errorf("the skill has no cron handler %q%s", name, nearest.Hint(name, known))
		}
	}
	return nil
}

// NextRun returns the first time after a given one at which a five-field cron line fires.
func NextRun(schedule string, after time.Time) (time.Time, error) {
	bad := fmt.Errorf(`%q is not a schedule; write five cron fields, like "0 8 * * 1-5"`, schedule)
	fields := strings.Fields(schedule)
	if len(fields) != 5 || strings.ContainsAny(schedule, "=@") {
		return time.Time{}, bad
	}
	fields[4] = sundayFirst(fields[4])
	parsed, err := cron.ParseStandard(strings.Join(fields, " "))
	if err != nil || parsed.Next(after).IsZero() {
		return time.Time{}, bad
	}
	if strings.Contains(fields[1], "*") {
		return parsed.Next(after), nil
	}
	// Named hours go by the clock's face, so that a change to or from summer time neither skips nor repeats one.
	for face := parsed.Next(clockFace(after)); !face.IsZero(); face = parsed.Next(face) {
		next := time.Date(face.Year(), face.Month(), face.Day(), face.Hour(), face.Minute(), 0, 0, after.Location())
		if next = next.Add(max(0, face.Sub(clockFace(next)))); next.After(after) { // a skipped time comes late, never early
			return next, nil
		}
	}
	return time.Time{}, bad
}

// clockFace is what the clock shows at t, in a zone without summer time.
func clockFace(t time.Time) time.Time {
	_, offset := t.Zone()
	return t.UTC().Add(time.Duration(offset) * time.Second)
}

// sundayFirst respells the weekdays of a crontab, in which Sunday can also be 7 and end a range. The library has it only as 0.
func sundayFirst(weekdays string) string {
	parts := strings.Split(strings.ToLower(weekdays), ",")
	for i, part := range parts {
		if first, last, _ := strings.Cut(part, "-"); part == "7" {
			parts[i] = "0"
		} else if last == "7" || last == "sun" && first != last {
			parts[i] = first + "-6,0"
		}
	}
	return strings.Join(parts, ",")
}
