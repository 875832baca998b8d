package when_test

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/skillhost/skillhost/internal/limittest"
	"github.com/skillhost/skillhost/internal/when"
)

func now(t *testing.T) time.Time {
	oslo, err := time.LoadLocation("Europe/Oslo")
	if err != nil {
		t.Fatal(err)
	}
	return time.Date(2027, 1, 2, 12, 0, 0, 0, oslo)
}

func TestSpellingsOfOneTime(t *testing.T) {
	want := time.Date(2027, 1, 3, 13, 30, 0, 0, time.UTC)
	for _, typed := range []string{
		"2027-01-03T14:30:00", "2027-01-03 14:30", " 2027/1/3  14:30 ", "2027-01-03t13:30:00.000z", "2027-01-03T08:30-05:00", "2027-01-03 19:00 +0530",
		"2027-01-03 13:30 UTC", "2027-01-03 22:30 Asia/Tokyo", "3 Jan 2027 2:30pm", "January 3, 2027, 2:30 PM", "tomorrow 14:30", "in 26h30m", "in 1 day 150 minutes",
		"Tomorrow at 2:30 p.m.", "January 3rd, 2027 at 2:30 PM", "2027-01-03 15:30 UTC+2", "2027-01-03 19:00 GMT+5:30", "2027-01-04 03:30 +14",
		"Sun 3 Jan 2027 13:30:00 UTC", "Sunday, January 3, 2027 2:30 PM",
	} {
		if got, err := when.Parse(typed, now(t)); err != nil || !got.Equal(want) {
			t.Errorf("%q gives %v, %v", typed, got, err)
		}
	}
}

func TestABareSpanPointsTheWayThatTheArgumentDoes(t *testing.T) {
	past, _ := when.Parse("2h", now(t))
	ahead, _ := when.ParseAhead("2h", now(t))
	ago, _ := when.ParseAhead("2h ago", now(t))
	if past.Hour() != 10 || ahead.Hour() != 14 || ago.Hour() != 10 {
		t.Error(past, ahead, ago)
	}
}

func TestAWeekdayOrATimeOfDayNeedsNoDate(t *testing.T) {
	// It is noon on Saturday the 2nd.
	for typed, want := range map[string][2]string{
		"Monday": {"Mon 28 00:00", "Mon 4 00:00"}, "fri at 9:30": {"Fri 1 09:30", "Fri 8 09:30"}, "9:00": {"Sat 2 09:00", "Sun 3 09:00"},
		"3 p.m.": {"Sat 2 15:00", "Sat 2 15:00"}, "10:30 UTC": {"Sat 2 11:30", "Sun 3 11:30"}, "sunday 9:00 Pacific/Honolulu": {"Sun 27 20:00", "Sun 3 20:00"},
	} {
		for i, parse := range []func(string, time.Time) (time.Time, error){when.Parse, when.ParseAhead} {
			if got, err := parse(typed, now(t)); err != nil || got.In(now(t).Location()).Format("Mon 2 15:04") != want[i] {
				t.Errorf("%q gives %v, %v, want %s", typed, got, err, want[i])
			}
		}
	}
}

func TestNothingIsGuessed(t *testing.T) {
	for typed, cause := range map[string]string{
		"01/02/2027": "day or the month", "2027-03-28 02:30": "skipped", "2027-10-31 02:30": "2027-10-31T02:30:00+02:00 or 2027-10-31T02:30:00+01:00",
		"2027-02-30": "not a time", "2027-01-03 10:00 EST": "not a time", "2027-01-03 10:00 Mars/Base": "time zone", "in 999999999999999w": "not a time", "": "not a time",
		"2027-01-03 10:00 +01:99": "not a time", "2027-01-03 10:00 +25:00": "not a time", "saturday 15:00": "today or a week", "next monday": "not a time",
		"Sat 3 Jan 2027": "is a Sunday",
	} {
		if got, err := when.Parse(typed, now(t)); err == nil || !strings.Contains(err.Error(), cause) {
			t.Errorf("%q gives %v, %v", typed, got, err)
		}
	}
}

func FuzzTime(f *testing.F) {
	for _, seed := range []string{"1h 30m", "in 99 weeks", "2027-03-28T02:30 Europe/Oslo", "tomorrow 3 pm +01:00", "Jan 2, 2027", "tue 9:00", "9 am"} {
		f.Add(seed)
	}
	now := time.Date(2027, 1, 4, 12, 0, 0, 0, time.UTC)
	f.Fuzz(func(t *testing.T, typed string) {
		past, err := when.Parse(typed, now)
		ahead, aheadErr := when.ParseAhead(typed, now)
		if err != nil || aheadErr != nil || past.Equal(ahead) {
			return
		}
		_, notASpan := when.Span(typed)
		if ahead.Before(now) || past.After(ahead) || notASpan == nil && now.Sub(past) != ahead.Sub(now) {
			t.Fatalf("%q gives %v and %v", typed, past, ahead)
		}
	})
}

func TestASpanIsBounded(t *testing.T) {
	limittest.Check(t, "A span of time, such as `90d`: 100 years", "36501d", 36500, func(days int) error {
		_, err := when.Span(fmt.Sprint(days, "d"))
		return err
	})
}
