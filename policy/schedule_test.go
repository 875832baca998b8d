package policy_test

import (
	"strings"
	"testing"
	"time"

	"github.com/skillhost/skillhost/policy"
)

func TestWhenASchedulesNextRunsAre(t *testing.T) {
	for _, c := range []struct{ schedule, zone, from, want string }{
		{"30 2 * * *", "Europe/Oslo", "2027-03-27", "Sat 02:30 CET, Sun 03:30 CEST, Mon 02:30 CEST"},
		{"30 2 * * *", "Europe/Oslo", "2027-10-30", "Sat 02:30 CEST, Sun 02:30 CET, Mon 02:30 CET"},
		{"30 2 * * *", "America/New_York", "2027-03-13", "Sat 02:30 EST, Sun 03:30 EDT, Mon 02:30 EDT"},
		{"30 1 * * *", "America/New_York", "2027-11-06", "Sat 01:30 EDT, Sun 01:30 EDT, Mon 01:30 EST"},
		{"30 * * * *", "America/New_York", "2027-11-07", "Sun 00:30 EDT, Sun 01:30 EDT, Sun 01:30 EST"},
		{"0 8 * * 7", "UTC", "2027-01-04", "Sun 08:00 UTC, Sun 08:00 UTC, Sun 08:00 UTC"},
		{"0 8 * * 6-7", "UTC", "2027-01-04", "Sat 08:00 UTC, Sun 08:00 UTC, Sat 08:00 UTC"},
		{"0 8 * * Wed,SAT-SUN", "UTC", "2027-01-04", "Wed 08:00 UTC, Sat 08:00 UTC, Sun 08:00 UTC"},
	} {
		zone, err := time.LoadLocation(c.zone)
		if err != nil {
			t.Fatal(err)
		}
		at, err := time.ParseInLocation(time.DateOnly, c.from, zone)
		var runs []string
		for err == nil && len(runs) < 3 {
			at, err = policy.NextRun(c.schedule, at)
			runs = append(runs, at.Format("Mon 15:04 MST"))
		}
		if got := strings.Join(runs, ", "); err != nil || got != c.want {
			t.Errorf("%q from %s in %s runs at %s (%v), want %s", c.schedule, c.from, c.zone, got, err, c.want)
		}
	}
}
