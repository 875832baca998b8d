package audit

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"slices"
	"time"
)

// Pruning says what Prune removed, or would remove.
type Pruning struct {
	Records  uint64 `json:"records"`
	Through  uint64 `json:"through"`  // the newest record removed
	Problems int    `json:"problems"` // findings of Verify among the removed records
}

// Prune removes the oldest segments, as far as all their records are older than
// before. The chain then starts at the next record, and a notice in it says what
// went and whether that part was damaged. With dryRun it changes nothing.
func (l *Log) Prune(before time.Time, dryRun bool) (Pruning, error) {
	t, segments, err := l.snapshot()
	if err != nil {
		return Pruning{}, err
	}
	last, err := l.lastBefore(before, t.head, segments)
	if err != nil || last.Seq <= t.head.Pruned.Seq {
		return Pruning{}, err
	}
	v, err := l.verify(t, segments)
	if err != nil {
		return Pruning{}, err
	}
	p := Pruning{Records: last.Seq - t.head.Pruned.Seq, Through: last.Seq}
	for _, f := range v.Problems {
		if f.From <= last.Seq {
			p.Problems++
		}
	}
	if dryRun {
		return p, nil
	}
	return p, l.write(func(w *writer) error { return w.prune(last, p) })
}

// lastBefore finds the last record of the newest segment that can go.
func (l *Log) lastBefore(before time.Time, h head, segments []uint64) (link, error) {
	var last link
	for _, number := range segments {
		s, err := l.summary(number, number != h.Segment)
		if err != nil {
			return link{}, err
		}
		if !s.Newest.Before(before) {
			break
		}
		if s.Last.Seq > last.Seq && s.Last.Seq <= h.End.Link.Seq {
			last = s.Last
		}
	}
	return last, nil
}

// prune deletes files only once the head that does without them is on disk.
func (w *writer) prune(last link, p Pruning) error {
	if w.head.Segment <= last.Seq {
		if w.head.End.Link != last {
			return errors.New("records were added while pruning; run it again")
		}
		if err := w.roll(); err != nil {
			return err
		}
	}
	reason := fmt.Sprintf("%d records up to record %d were pruned", p.Records, p.Through)
	if p.Problems > 0 {
		reason += fmt.Sprintf("; verification had found %d problems among them", p.Problems)
	}
	if last.Seq > w.head.Pruned.Seq {
		w.head.Pruned = last
	}
	if err := w.put(Record{Notice: NoticePruned, Reason: reason}, true); err != nil {
		return err
	}
	if err := w.syncHead(); err != nil {
		return err
	}
	w.sealed = slices.DeleteFunc(w.sealed, func(number uint64) bool { return number <= last.Seq })
	return w.log.removeThrough(last.Seq)
}

func (l *Log) removeThrough(seq uint64) error {
	for _, ext := range []string{recordsExt, summaryExt, tornExt} {
		numbers, err := l.numbered(ext)
		if err != nil {
			return err
		}
		for _, number := range numbers {
			if number > seq {
				break
			}
			l.summaries.Delete(number)
			if err := os.Remove(l.path(number, ext)); err != nil && !errors.Is(err, fs.ErrNotExist) {
				return err
			}
		}
	}
	return nil
}
