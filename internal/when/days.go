package when

import (
	"errors"
	"fmt"
	"strings"
	"time"
)

// withDate puts a date in place of the day that text starts with, or before a bare time of day.
func withDate(text string, now time.Time, ahead bool) (string, error) {
	dated := func(days int, clock string) string {
		return strings.TrimSpace(now.AddDate(0, 0, days).Format(time.DateOnly) + " " + clock)
	}
	word, rest, _ := strings.Cut(text, " ")
	if days, ok := map[string]int{"YESTERDAY": -1, "TODAY": 0, "TOMORROW": 1}[word]; ok {
		return dated(days, rest), nil
	}
	if weekday, ok := weekdayOf(word); ok {
		days := int(weekday-now.Weekday()+7) % 7
		switch wall, hasDate := wallTime(rest); {
		case hasDate && wall.Weekday() != weekday:
			return "", fmt.Errorf("is a %s; correct the weekday or the date", wall.Weekday())
		case hasDate:
			return rest, nil
		case days == 0:
			return "", errors.New(`could be today or a week away; write "today", or the date`)
		case ahead:
			return dated(days, rest), nil
		default:
			return dated(days-7, rest), nil
		}
	}
	switch wall, isClock := wallTime(dated(0, text)); {
	case !isClock || text == "":
		return text, nil
	case ahead && wall.Format(time.TimeOnly) <= now.Format(time.TimeOnly):
		return dated(1, text), nil
	default:
		return dated(0, text), nil
	}
}

func weekdayOf(word string) (time.Weekday, bool) {
	for day := range time.Weekday(7) {
		if name := strings.ToUpper(day.String()); word == name || word == name[:3] {
			return day, true
		}
	}
	return 0, false
}
