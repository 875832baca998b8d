package web

import (
	"net/url"
	"slices"
	"time"

	"github.com/skillhost/skillhost/policy/audit"
)

const (
	fewestBars = 24
	mostBars   = 90
	// hourlyWithin is the longest stretch of days with records that is drawn by the hour.
	hourlyWithin = 48 * time.Hour
)

// chart counts the selected records by hour or day.
type chart struct {
	Unit string
	Bars []bar
	// Total counts all selected records, and Earlier those that lie before the first bar.
	Total, Earlier, Peak int
	Sums                 tally
}

type tally struct{ Allowed, Parked, Stopped, Other int }

func (t *tally) add(decisions map[string]int) {
	for decision, n := range decisions {
		switch tone(decision) {
		case "good":
			t.Allowed += n
		case "warn":
			t.Parked += n
		case "bad":
			t.Stopped += n
		default:
			t.Other += n
		}
	}
}

type bar struct {
	Label, Link string
	Records     int
	tally
	start time.Time
}

// block is one colour of a bar, in percent of the chart's height.
type block struct {
	Tone        string
	Top, Height float64
}

// Blocks stacks a bar. A single refusal stays visible beside any number of reads.
func (c chart) Blocks(b bar) (blocks []block) {
	const least, room = 1.5, 94.0
	top := 100.0
	stack := func(tone string, n int) {
		if n > 0 {
			height := max(least, room*float64(n)/float64(c.Peak))
			top -= height
			blocks = append(blocks, block{tone, top, height})
		}
	}
	stack("good", b.Allowed)
	stack("plain", b.Other)
	stack("warn", b.Parked)
	stack("bad", b.Stopped)
	return blocks
}

// Ticks labels the first, middle and last bar.
func (c chart) Ticks() []string {
	return []string{c.Bars[0].Label, c.Bars[len(c.Bars)/2].Label, c.Bars[len(c.Bars)-1].Label}
}

func drawChart(log *audit.Log, filter audit.Filter, query url.Values) (chart, error) {
	buckets, err := log.Activity(filter, audit.Daily, time.Local)
	if err != nil || len(buckets) == 0 {
		return chart{}, err
	}
	if buckets[len(buckets)-1].Start.Sub(buckets[0].Start) >= hourlyWithin {
		return layOut(buckets, query, "day", "2 Jan", func(t time.Time, n int) time.Time { return t.AddDate(0, 0, n) }), nil
	}
	if buckets, err = log.Activity(filter, audit.Hourly, time.Local); err != nil || len(buckets) == 0 {
		return chart{}, err
	}
	return layOut(buckets, query, "hour", "2 Jan 15:04", func(t time.Time, n int) time.Time { return t.Add(time.Duration(n) * time.Hour) }), nil
}

// layOut makes bars that end with the newest bucket, and fills the gaps. step moves a time by n bars.
func layOut(buckets []audit.Bucket, query url.Values, unit, layout string, step func(t time.Time, n int) time.Time) chart {
	c := chart{Unit: unit}
	oldest, newest := buckets[0].Start, buckets[len(buckets)-1].Start
	for n := 0; n < fewestBars || n < mostBars && !step(newest, -n).Before(oldest); n++ {
		start, end := step(newest, -n), step(newest, 1-n)
		link := auditLink(query, url.Values{"since": {start.Format(time.RFC3339)}, "until": {end.Format(time.RFC3339)}})
		c.Bars = append(c.Bars, bar{Label: start.Format(layout), Link: link, start: start})
	}
	for _, bucket := range buckets {
		c.Total += bucket.Records
		c.Sums.add(bucket.Decisions)
		i := slices.IndexFunc(c.Bars, func(b bar) bool { return !b.start.After(bucket.Start) })
		if i < 0 {
			c.Earlier += bucket.Records
			continue
		}
		c.Bars[i].Records += bucket.Records
		c.Bars[i].add(bucket.Decisions)
		c.Peak = max(c.Peak, c.Bars[i].Records)
	}
	slices.Reverse(c.Bars)
	return c
}
