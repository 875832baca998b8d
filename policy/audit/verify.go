package audit

import (
	"bytes"
	"fmt"
)

// maxFindings bounds a Verification of a log that is damaged throughout.
const maxFindings = 1000

// The kinds of Finding, beside the notices.
const (
	Edited     = "edited"     // records that the key did not sign as they are
	Missing    = "missing"    // a gap
	Cut        = "cut"        // the log ends before its head
	Misplaced  = "misplaced"  // records that are repeated or out of order
	Unreadable = "unreadable" // lines that are no records
)

// Finding is something that Verify has to say about records From to To.
type Finding struct {
	Kind    string `json:"kind"`
	From    uint64 `json:"from"`
	To      uint64 `json:"to"`
	File    string `json:"file,omitempty"`
	Line    int    `json:"line,omitempty"`
	Message string `json:"message"`
}

// Verification is the state of the chain.
type Verification struct {
	Records  int       `json:"records"`  // how many are genuine
	First    uint64    `json:"first"`    // above 1 after pruning
	Last     uint64    `json:"last"`     // according to the head
	Problems []Finding `json:"problems"` // tampering, or damage that looks like it
	Notes    []Finding `json:"notes"`    // crashes, power cuts and pruning
	Omitted  int       `json:"omitted"`  // findings past the first thousand of either list
}

// OK reports whether the chain is whole.
func (v Verification) OK() bool { return len(v.Problems) == 0 }

// Verify checks every record, while others go on appending. It goes on past
// damage, so that it can say which records are still good.
func (l *Log) Verify() (Verification, error) {
	for {
		t, segments, err := l.snapshot()
		if err != nil {
			return Verification{}, err
		}
		v, err := l.verify(t, segments)
		if err != nil || v.OK() {
			return v, err
		}
		// Pruning meanwhile would look like a gap.
		if now, _, err := l.snapshot(); err != nil || now.head.Pruned == t.head.Pruned {
			return v, err
		}
	}
}

// snapshot returns the end of the chain and the segments of the same moment.
func (l *Log) snapshot() (t tail, segments []uint64, err error) {
	err = l.Hold(func() error {
		if segments, err = l.segments(); err == nil {
			t, err = l.tail()
		}
		return err
	})
	return t, segments, err
}

func (l *Log) verify(t tail, segments []uint64) (Verification, error) {
	h := t.head
	c := checker{key: l.key, last: h.Pruned}
	c.result = Verification{First: h.Pruned.Seq + 1, Last: h.End.Link.Seq, Problems: []Finding{}, Notes: []Finding{}}
	for _, number := range segments {
		if number <= h.Pruned.Seq {
			continue
		}
		data, err := l.readSegment(number)
		if err != nil {
			return Verification{}, err
		}
		if number == h.Segment && t.notice != NoticeChanged {
			data = data[:min(int64(len(data)), h.End.Offset)]
		}
		c.file, c.line = l.path(number, recordsExt), 0
		for line := range bytes.Lines(data) {
			c.line++
			c.check(line)
		}
	}
	switch end := h.End.Link; {
	case c.last.Seq < end.Seq:
		c.problem(Cut, c.last.Seq+1, end.Seq)
	case c.last != end && c.result.OK():
		c.problem(Edited, end.Seq, c.last.Seq)
	}
	if t.notice != "" {
		c.notice(Record{Seq: h.End.Link.Seq + 1, Notice: t.notice, Reason: t.reason})
	}
	return c.result, nil
}

// checker walks the chain line by line.
type checker struct {
	key    secretKey
	last   link
	file   string
	line   int
	result Verification
}

func (c *checker) check(line []byte) {
	body, sum, ok := splitLine(line)
	next := c.last.Seq + 1
	if ok && c.key.link(c.last.MAC, body) == sum {
		c.last = link{next, sum}
		c.result.Records++
		if bytes.Contains(body, []byte(`"notice":"`)) {
			if r, err := decodeLine(line); err == nil {
				c.notice(r)
			}
		}
		return
	}
	r, err := decodeLine(line)
	switch {
	case !ok || err != nil:
		c.problem(Unreadable, next, next)
		return
	case r.Seq < next:
		c.problem(Misplaced, r.Seq, r.Seq)
		return
	case r.Seq > next && r.Seq <= c.result.Last:
		c.problem(Missing, next, r.Seq-1)
		next = r.Seq
	default:
		c.problem(Edited, next, next)
	}
	c.last = link{next, sum}
}

func (c *checker) notice(r Record) {
	f := Finding{Kind: r.Notice, From: r.Seq, To: r.Seq, File: c.file, Line: c.line, Message: r.Reason}
	if r.Notice == NoticeHeadLost { // the one kind of damage that leaves no other trace
		c.report(&c.result.Problems, f)
	} else {
		c.report(&c.result.Notes, f)
	}
}

// problem joins a run of like problems into one.
func (c *checker) problem(kind string, from, to uint64) {
	if n := len(c.result.Problems); n > 0 {
		if f := &c.result.Problems[n-1]; f.Kind == kind && f.From <= from && from <= f.To+1 {
			f.To = max(f.To, to)
			f.Message = describe(kind, f.From, f.To)
			return
		}
	}
	c.report(&c.result.Problems, Finding{kind, from, to, c.file, c.line, describe(kind, from, to)})
}

func (c *checker) report(list *[]Finding, f Finding) {
	if len(*list) == maxFindings {
		c.result.Omitted++
		return
	}
	*list = append(*list, f)
}

func describe(kind string, from, to uint64) string {
	records := fmt.Sprintf("records %d to %d are", from, to)
	if from == to {
		records = fmt.Sprintf("record %d is", from)
	}
	switch kind {
	case Cut:
		return fmt.Sprintf("the log ends at record %d, but its head is at record %d", from-1, to)
	case Missing:
		return fmt.Sprintf("%s missing after record %d", records, from-1)
	case Misplaced:
		return records + " repeated or out of order"
	case Unreadable:
		return fmt.Sprintf("a line after record %d is not a record", from-1)
	default:
		return records + " not as written: edited, or signed with another key"
	}
}
