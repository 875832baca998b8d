package audit

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"iter"
	"slices"
	"time"
)

const followInterval = 200 * time.Millisecond

// Filter selects records. An empty field selects all.
type Filter struct {
	Caller, Skill, Service, Effect, Decision string

	Since time.Time // inclusive
	Until time.Time // exclusive
}

func (f Filter) matchesGroup(g Group) bool {
	wanted := Group{
		cmp.Or(f.Caller, g.Caller), cmp.Or(f.Skill, g.Skill), cmp.Or(f.Service, g.Service),
		cmp.Or(f.Effect, g.Effect), cmp.Or(f.Decision, g.Decision),
	}
	return g == wanted
}

// overlaps reports whether any time from oldest to newest is selected.
func (f Filter) overlaps(oldest, newest time.Time) bool {
	return !newest.Before(f.Since) && (f.Until.IsZero() || oldest.Before(f.Until))
}

func (f Filter) matches(r Record) bool {
	return f.overlaps(r.Time, r.Time) && f.matchesGroup(r.group())
}

func (f Filter) mayMatch(s *summary) bool {
	return f.overlaps(s.Oldest, s.Newest) &&
		slices.ContainsFunc(s.Groups, func(g groupSummary) bool { return f.matchesGroup(g.Group) })
}

// matcher returns a function that decodes the lines that f selects. It looks
// at the bytes first, which is far cheaper than decoding every line.
func (f Filter) matcher() func(line []byte) (Record, bool) {
	var needles [][]byte
	for _, value := range []string{f.Decision, f.Effect, f.Service, f.Skill, f.Caller} {
		if quoted, _ := json.Marshal(value); value != "" {
			needles = append(needles, quoted[1:])
		}
	}
	return func(line []byte) (Record, bool) {
		for _, needle := range needles {
			if !bytes.Contains(line, needle) {
				return Record{}, false
			}
		}
		r, err := decodeLine(line)
		return r, err == nil && f.matches(r)
	}
}

// candidate reads a segment, unless its summary rules it out. The newest
// segment is always read: summarising it would cost more.
func (l *Log) candidate(f Filter, number uint64, newest bool) ([]byte, error) {
	if !newest {
		if s, err := l.summary(number, true); err != nil || !f.mayMatch(s) {
			return nil, err
		}
	}
	return l.readSegment(number)
}

// Page is a run of records, newest first.
type Page struct {
	Records []Record
	Next    uint64 // pass as before for the next page; 0 on the last
}

// Query returns up to limit records numbered below before, or the newest if
// before is 0. Like every query it leaves the checking of MACs to Verify.
func (l *Log) Query(f Filter, before uint64, limit int) (Page, error) {
	var page Page
	segments, err := l.segments()
	if err != nil || limit <= 0 {
		return page, err
	}
	match := f.matcher()
	for i, number := range slices.Backward(segments) {
		if before != 0 && number >= before {
			continue
		}
		data, err := l.candidate(f, number, i == len(segments)-1)
		if err != nil {
			return Page{}, err
		}
		for _, line := range slices.Backward(slices.Collect(bytes.Lines(data))) {
			r, ok := match(line)
			if !ok || (before != 0 && r.Seq >= before) {
				continue
			}
			if len(page.Records) == limit {
				page.Next = page.Records[limit-1].Seq
				return page, nil
			}
			page.Records = append(page.Records, r)
		}
	}
	return page, nil
}

// Records yields the records numbered above after, oldest first.
func (l *Log) Records(f Filter, after uint64) iter.Seq2[Record, error] {
	return func(yield func(Record, error) bool) {
		segments, err := l.segments()
		if err != nil {
			yield(Record{}, err)
			return
		}
		match := f.matcher()
		for i, number := range segments {
			newest := i == len(segments)-1
			if !newest && segments[i+1] <= after+1 {
				continue
			}
			data, err := l.candidate(f, number, newest)
			if err != nil {
				yield(Record{}, err)
				return
			}
			for line := range bytes.Lines(data) {
				if r, ok := match(line); ok && r.Seq > after && !yield(r, nil) {
					return
				}
			}
		}
	}
}

// Last returns the number of the newest record.
func (l *Log) Last() (last uint64, err error) {
	err = l.Hold(func() error {
		t, err := l.tail()
		last = t.head.End.Link.Seq
		return err
	})
	return last, err
}

// Follow calls fn for each record numbered above after, and then for each new
// one that any process appends, until ctx ends or fn fails.
func (l *Log) Follow(ctx context.Context, f Filter, after uint64, fn func(Record) error) error {
	ticker := time.NewTicker(followInterval)
	defer ticker.Stop()
	for {
		last, err := l.Last()
		if err != nil {
			return err
		}
		if last > after {
			for r, err := range l.Records(f, after) {
				if err == nil {
					err = fn(r)
				}
				if err != nil {
					return err
				}
				last = max(last, r.Seq)
			}
			after = last
		}
		select {
		case <-ctx.Done():
			return ctx.Err()
		case <-ticker.C:
		}
	}
}
