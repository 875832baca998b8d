package web

import (
	"net"
	"net/url"
	"testing"
	"time"

	"github.com/skillhost/skillhost/internal/limittest"
	"github.com/skillhost/skillhost/policy/audit"
)

func TestOnlyLoopbackIsServed(t *testing.T) {
	for ip, served := range map[string]bool{"127.0.0.1": true, "::1": true, "0.0.0.0": false, "::": false, "192.0.2.1": false} {
		if err := checkLoopback(&net.TCPAddr{IP: net.ParseIP(ip)}); (err == nil) != served {
			t.Errorf("%s: %v", ip, err)
		}
	}
}

func TestChartFillsGapsAndCountsWhatItLeavesOut(t *testing.T) {
	limittest.Cap(t, "The chart: the newest 90 bars")
	today := time.Date(2027, 4, 1, 0, 0, 0, 0, time.UTC)
	day := func(t time.Time, n int) time.Time { return t.AddDate(0, 0, n) }
	c := layOut([]audit.Bucket{
		{Start: day(today, -90), Records: 7, Decisions: map[string]int{audit.Allowed: 7}},
		{Start: day(today, 1-90), Records: 2, Decisions: map[string]int{audit.Parked: 2}},
		{Start: today, Records: 100_001, Decisions: map[string]int{audit.Allowed: 100_000, audit.Refused: 1}},
	}, url.Values{}, "day", "2 Jan", day)
	if len(c.Bars) != 90 || c.Bars[0].Parked != 2 || c.Bars[1].Records != 0 || c.Earlier != 7 || c.Total != 100_010 {
		t.Errorf("the chart is %+v", c)
	}
	if blocks := c.Blocks(c.Bars[90-1]); len(blocks) != 2 || blocks[1].Height < 1 || blocks[1].Top < 0 {
		t.Errorf("one refusal among many reads is drawn as %+v", blocks)
	}
}
