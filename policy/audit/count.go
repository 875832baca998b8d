package audit

import (
	"cmp"
	"maps"
	"slices"
	"time"
)

// Count is the number of records in one group.
type Count struct {
	Group
	Records int       `json:"records"`
	Newest  time.Time `json:"newest"`
}

// Counts returns the selected records' groups, the largest first.
func (l *Log) Counts(f Filter) ([]Count, error) {
	var totals []Count
	index := map[Group]int{}
	err := l.eachGroup(f, func(g *groupSummary) {
		i, known := index[g.Group]
		if !known {
			i, index[g.Group] = len(totals), len(totals)
			totals = append(totals, Count{Group: g.Group})
		}
		total := &totals[i]
		total.Newest = later(total.Newest, g.Newest)
		for _, n := range g.Counts {
			total.Records += int(n)
		}
	})
	slices.SortFunc(totals, func(a, b Count) int { return cmp.Or(b.Records-a.Records, b.Newest.Compare(a.Newest)) })
	return totals, err
}

// Period is the width of a Bucket.
type Period int

// The periods of Activity.
const (
	Hourly Period = iota
	Daily
)

func (p Period) start(t time.Time) time.Time {
	if p == Hourly {
		return t.Add(-time.Duration(t.Minute()) * time.Minute)
	}
	return time.Date(t.Year(), t.Month(), t.Day(), 0, 0, 0, 0, t.Location())
}

// Bucket counts the records of one hour or day.
type Bucket struct {
	Start     time.Time      `json:"start"`
	Records   int            `json:"records"`
	Decisions map[string]int `json:"decisions"`
}

// Activity counts the selected records by hour or day in zone, oldest first.
// It leaves out periods without records.
func (l *Log) Activity(f Filter, period Period, zone *time.Location) ([]Bucket, error) {
	byStart := map[int64]*Bucket{}
	bySlot := map[int64]*Bucket{}
	bucketOf := func(number int64) *Bucket {
		if b := bySlot[number]; b != nil {
			return b
		}
		start := period.start(time.Unix(number*int64(slot/time.Second), 0).In(zone))
		if byStart[start.Unix()] == nil {
			byStart[start.Unix()] = &Bucket{Start: start, Decisions: map[string]int{}}
		}
		bySlot[number] = byStart[start.Unix()]
		return bySlot[number]
	}
	err := l.eachGroup(f, func(g *groupSummary) {
		for i, number := range g.Slots {
			b := bucketOf(number)
			b.Records += int(g.Counts[i])
			b.Decisions[g.Decision] += int(g.Counts[i])
		}
	})
	buckets := make([]Bucket, 0, len(byStart))
	for _, start := range slices.Sorted(maps.Keys(byStart)) {
		buckets = append(buckets, *byStart[start])
	}
	return buckets, err
}

// eachGroup reads only the segments that f's time range cuts through.
func (l *Log) eachGroup(f Filter, fn func(*groupSummary)) error {
	segments, err := l.segments()
	if err != nil {
		return err
	}
	for i, number := range segments {
		s, err := l.summary(number, i < len(segments)-1)
		if err != nil {
			return err
		}
		if !f.mayMatch(s) {
			continue
		}
		if !f.overlaps(s.Oldest, s.Oldest) || !f.overlaps(s.Newest, s.Newest) {
			data, err := l.readSegment(number)
			if err != nil {
				return err
			}
			s = summarise(data, f)
		}
		for i := range s.Groups {
			if f.matchesGroup(s.Groups[i].Group) {
				fn(&s.Groups[i])
			}
		}
	}
	return nil
}
