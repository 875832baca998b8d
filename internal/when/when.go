// Package when reads times as people type them, and refuses to guess.
package when

import (
	"fmt"
	"regexp"
	"strconv"
	"strings"
	"sync"
	"time"
)

const examples = `write it like 2027-03-14 09:30, with Z, +01:00 or Europe/Oslo after it if it is not local, or like "in 2h" or "3d ago"`

var (
	dates  = []string{"2006-1-2", "2006/1/2", "2006.1.2", "2 Jan 2006", "2 January 2006", "Jan 2 2006", "January 2 2006"}
	clocks = []string{"", " 15:04", " 15:04:05", " 3:04PM", " 3:04 PM", " 3PM", " 3 PM"}

	plainClock = strings.NewReplacer(" AT ", " ", "A.M.", "AM", "P.M.", "PM")

	spanPattern     = lazy(`^(IN )?((?:\d+ ?[A-Z]+ ?)+?)( AGO)?$`)
	spanPart        = lazy(`(\d+) ?([A-Z]+)`)
	offsetPattern   = lazy(`^(.*:\d\d(?:\.\d+)?|.*[AP]M) ?(?:Z|UTC|GMT|(?:UTC|GMT)?([+-])(0?\d|1[0-4])(?::?([0-5]\d))?)$`)
	isoSeparator    = lazy(`(\d)T(\d)`)
	ordinalPattern  = lazy(`(\d)(?:ST|ND|RD|TH)\b`)
	dayMonthPattern = lazy(`^\d\d?[/.-]\d\d?[/.-]\d{2,4}\b`)
)

func lazy(pattern string) func() *regexp.Regexp {
	return sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(pattern) })
}

// Parse reads a date, a date and time, "today", "yesterday", "tomorrow" or a weekday in
// place of the date, or a span such as "in 2h". A bare span or weekday lies in the past, and a bare time of day is today's.
// Without a zone the time is in now's.
func Parse(typed string, now time.Time) (time.Time, error) { return parse(typed, now, false) }

// ParseAhead is Parse for a time to come: a bare span, weekday or time of day lies in the future.
func ParseAhead(typed string, now time.Time) (time.Time, error) { return parse(typed, now, true) }

func parse(typed string, now time.Time, ahead bool) (time.Time, error) {
	words := strings.Fields(strings.ReplaceAll(typed, ",", " "))
	zone := now.Location()
	if n := len(words); n > 1 && strings.Contains(words[n-1], "/") {
		var err error
		if zone, err = time.LoadLocation(words[n-1]); err != nil {
			return time.Time{}, fmt.Errorf("%q is not a known time zone; write it like Europe/Oslo or +01:00", words[n-1])
		}
		words = words[:n-1]
	}
	text := isoSeparator().ReplaceAllString(strings.ToUpper(strings.Join(words, " ")), "$1 $2")
	text = ordinalPattern().ReplaceAllString(plainClock.Replace(text), "$1")
	if m := spanPattern().FindStringSubmatch(text); m != nil {
		if span, err := Span(m[2]); err == nil && m[3] == "" && (ahead || m[1] != "") {
			return now.Add(span), nil
		} else if err == nil {
			return now.Add(-span), nil
		}
	}
	if m := offsetPattern().FindStringSubmatch(text); m != nil {
		hours, _ := strconv.Atoi(m[2] + m[3])
		minutes, _ := strconv.Atoi(m[2] + m[4])
		text, zone = m[1], time.FixedZone("", hours*3600+minutes*60)
	}
	text, err := withDate(text, now.In(zone), ahead)
	if err != nil {
		return time.Time{}, fmt.Errorf("%q %w", typed, err)
	}
	if wall, ok := wallTime(text); ok {
		return inZone(typed, wall, zone)
	}
	if dayMonthPattern().MatchString(text) {
		return time.Time{}, fmt.Errorf("%q could put the day or the month first; %s", typed, examples)
	}
	return time.Time{}, fmt.Errorf("%q is not a time; %s", typed, examples)
}

// wallTime reads a date, with or without a time of day.
func wallTime(text string) (time.Time, bool) {
	for _, date := range dates {
		for _, clock := range clocks {
			if wall, err := time.Parse(date+clock, text); err == nil {
				return wall, true
			}
		}
	}
	return time.Time{}, false
}

// inZone finds the one instant at which zone's clocks show wall.
func inZone(typed string, wall time.Time, zone *time.Location) (time.Time, error) {
	var found []time.Time
	for _, near := range []time.Time{wall.AddDate(0, 0, -1), wall.AddDate(0, 0, 1)} {
		_, offset := near.In(zone).Zone()
		t := wall.Add(-time.Duration(offset) * time.Second).In(zone)
		if _, actual := t.Zone(); actual == offset && (len(found) == 0 || !found[0].Equal(t)) {
			found = append(found, t)
		}
	}
	switch len(found) {
	case 0:
		return time.Time{}, fmt.Errorf("%q is skipped when the clocks go forward; pick a time before or after the change", typed)
	case 1:
		return found[0], nil
	default:
		return time.Time{}, fmt.Errorf("%q is ambiguous: it happens twice when the clocks go back; write %s or %s",
			typed, found[0].Format(time.RFC3339), found[1].Format(time.RFC3339))
	}
}

// Span reads a length of time such as "90s", "1h30m", "2 days" or "1w".
func Span(typed string) (time.Duration, error) {
	bad := fmt.Errorf(`%q is not a length of time; write it like "90s", "2h" or "7d"`, typed)
	text := strings.ToUpper(typed)
	parts := spanPart().FindAllStringSubmatch(text, -1)
	if len(parts) == 0 || strings.TrimSpace(spanPart().ReplaceAllString(text, "")) != "" {
		return 0, bad
	}
	const longest = 100 * 365 * 24 * time.Hour
	var total time.Duration
	for _, part := range parts {
		count, err := strconv.ParseInt(part[1], 10, 64)
		size := unit(part[2])
		if err != nil || size == 0 || count > int64((longest-total)/size) {
			return 0, bad
		}
		total += time.Duration(count) * size
	}
	return total, nil
}

func unit(name string) time.Duration {
	switch name {
	case "MS":
		return time.Millisecond
	case "S", "SEC", "SECS", "SECOND", "SECONDS":
		return time.Second
	case "M", "MIN", "MINS", "MINUTE", "MINUTES":
		return time.Minute
	case "H", "HR", "HRS", "HOUR", "HOURS":
		return time.Hour
	case "D", "DAY", "DAYS":
		return 24 * time.Hour
	case "W", "WEEK", "WEEKS":
		return 7 * 24 * time.Hour
	default:
		return 0
	}
}
