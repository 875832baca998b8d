package audit

import (
	"bytes"
	"time"
)

// slot is the finest unit of a chart. Every time zone is a whole number of them from UTC.
const slot = 15 * time.Minute

// Group is what the records of one count have in common.
type Group struct {
	Caller   string `json:"caller,omitempty"`
	Skill    string `json:"skill,omitempty"`
	Service  string `json:"service,omitempty"`
	Effect   string `json:"effect,omitempty"`
	Decision string `json:"decision,omitempty"`
}

func (r Record) group() Group {
	return Group{r.Caller, r.Skill, r.Service, r.Effect, r.Decision}
}

// summary lets a query count or skip a segment without reading it. It is
// derived data, but signed, so that a forged one cannot hide records.
type summary struct {
	Segment        uint64
	Length         int64
	Oldest, Newest time.Time
	Last           link
	Groups         []groupSummary `json:"-"`
}

type groupSummary struct {
	Group
	Newest time.Time
	Slots  []int64 // in slots since 1970
	Counts []int64 // the records in each
}

// summary returns the summary of a segment, and stores it if the segment is finished.
func (l *Log) summary(number uint64, finished bool) (*summary, error) {
	length, err := l.segmentLength(number)
	if err != nil {
		return nil, err
	}
	if cached, ok := l.summaries.Load(number); ok && cached.(*summary).Length == length {
		return cached.(*summary), nil
	}
	s := l.storedSummary(number)
	if s == nil || s.Length != length {
		data, err := l.readSegment(number)
		if err != nil {
			return nil, err
		}
		s = summarise(data, Filter{})
		s.Segment = number
		if finished && length > 0 {
			l.storeSummary(s)
		}
	}
	l.summaries.Store(number, s)
	return s, nil
}

func summarise(data []byte, f Filter) *summary {
	s := &summary{Length: int64(len(data))}
	index := map[Group]int{}
	for line := range bytes.Lines(data) {
		_, sum, ok := splitLine(line)
		r, err := decodeLine(line)
		if !ok || err != nil || !f.matches(r) {
			continue
		}
		s.Last = link{r.Seq, sum}
		if s.Oldest.IsZero() || r.Time.Before(s.Oldest) {
			s.Oldest = r.Time
		}
		s.Newest = later(s.Newest, r.Time)
		i, known := index[r.group()]
		if !known {
			i, index[r.group()] = len(s.Groups), len(s.Groups)
			s.Groups = append(s.Groups, groupSummary{Group: r.group()})
		}
		s.Groups[i].add(r.Time)
	}
	return s
}

func (g *groupSummary) add(t time.Time) {
	g.Newest = later(g.Newest, t)
	number := t.Unix() / int64(slot/time.Second)
	if n := len(g.Slots); n == 0 || g.Slots[n-1] != number {
		g.Slots, g.Counts = append(g.Slots, number), append(g.Counts, 0)
	}
	g.Counts[len(g.Counts)-1]++
}

func later(a, b time.Time) time.Time {
	if b.After(a) {
		return b
	}
	return a
}
