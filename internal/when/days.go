package when

import (
	"errors"
	"strings"
	"time"
)

// withDate puts a date in place of the day that text starts with, or before a bare time of day.
func withDate(text string, now time.Time, ahead bool) (string, error) {
	dated := func(days int, clock string) string {
		return strings.TrimSpace(now.AddDate(0, 0, days).Format(time.DateOnly) + " " + clock)
	}
	word, clock, _ := strings.Cut(text, " ")
	if days, ok := map[string]int{"YESTERDAY": -1, "TODAY": 0, "TOMORROW": 1}[word]; ok {
		return dated(days, clock), nil
	}
	step := -1
	if ahead {
		step = 1
	}
	for distance := range 7 {
		name := strings.ToUpper(now.AddDate(0, 0, distance*step).Weekday().String())
		switch {
		case word != name && word != name[:3]:
		case distance == 0:
			return "", errors.New(`could be today or a week away; write "today", or the date`)
		default:
			return dated(distance*step, clock), nil
		}
	}
	for _, layout := range clocks {
		if wall, err := time.Parse(layout, " "+text); err == nil {
			if later := wall.Format(time.TimeOnly) > now.Format(time.TimeOnly); later == ahead {
				step = 0
			}
			return dated(step, text), nil
		}
	}
	return text, nil
}
