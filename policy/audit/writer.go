package audit

import (
	"errors"
	"fmt"
	"os"
	"time"
)

const (
	// syncAfter bounds the records that a power cut can excuse. By then the
	// system has written them anyway, so the sync costs next to nothing.
	syncAfter = time.Minute

	secondsPerDay = 24 * 60 * 60
)

// writer is one turn at the lock.
type writer struct {
	log      *Log
	headFile *os.File
	head     head
	sealed   []uint64 // the segments that it finished
}

func (l *Log) write(fn func(*writer) error) error {
	w := writer{log: l}
	err := l.Hold(func() error {
		return l.withHead(func(file *os.File) error {
			w.headFile = file
			if err := w.mend(); err != nil {
				return err
			}
			return fn(&w)
		})
	})
	if err != nil {
		return fmt.Errorf("write the audit log in %s: %w", l.dir, err)
	}
	for _, number := range w.sealed {
		_, _ = l.summary(number, true) // a query rebuilds it if this fails
	}
	return nil
}

// mend finds the end of the chain, and records any damage found there.
func (w *writer) mend() error {
	t, err := w.log.inspect(w.headFile)
	if err != nil {
		return err
	}
	w.head = t.head
	switch t.notice {
	case "":
		return nil
	case NoticeCrash, NoticePowerCut:
		err = w.setAside(t.torn)
	case NoticeHeadLost:
		err = errors.Join(w.headFile.Truncate(0), w.leaveDamagedSegment())
	default:
		err = w.leaveDamagedSegment()
	}
	if err != nil {
		return err
	}
	return w.put(Record{Notice: t.notice, Reason: t.reason}, true)
}

// setAside moves the bytes past the end of the chain to a file of their own.
func (w *writer) setAside(torn []byte) error {
	if len(torn) == 0 {
		return nil
	}
	if err := writeSynced(w.log.path(w.head.End.Link.Seq+1, tornExt), torn); err != nil {
		return err
	}
	return os.Truncate(w.log.path(w.head.Segment, recordsExt), w.head.End.Offset)
}

// leaveDamagedSegment keeps the evidence as it is. The chain goes on in a new
// segment from the head's record, so whatever is missing stays a gap. The head
// itself is left alone until the notice is on disk.
func (w *writer) leaveDamagedSegment() error {
	w.head.moveTo(w.head.End.Link.Seq + 1)
	if err := w.createSegment(); err != nil {
		return err
	}
	strays, err := w.log.readSegment(w.head.Segment)
	if err != nil {
		return err
	}
	return w.setAside(strays)
}

func (w *writer) createSegment() error {
	if err := os.MkdirAll(w.log.recordsDir(), 0o700); err != nil {
		return err
	}
	if err := syncFile(w.log.path(w.head.Segment, recordsExt)); err != nil {
		return err
	}
	return syncDir(w.log.recordsDir())
}

func (w *writer) startSegment() error {
	w.head.moveTo(w.head.End.Link.Seq + 1)
	if err := w.createSegment(); err != nil {
		return err
	}
	return w.syncHead()
}

func (w *writer) syncHead() error {
	if err := w.log.writeHead(w.headFile, w.head); err != nil {
		return err
	}
	return w.headFile.Sync()
}

func (w *writer) syncSegment() error {
	if err := syncFile(w.log.path(w.head.Segment, recordsExt)); err != nil {
		return err
	}
	w.head.Synced = w.head.End
	return nil
}

// roll finishes the current segment.
func (w *writer) roll() error {
	if err := w.syncSegment(); err != nil {
		return err
	}
	w.sealed = append(w.sealed, w.head.Segment)
	if err := w.startSegment(); err != nil {
		return err
	}
	return w.mend() // under a head from an older backup, the new segment has records already
}

// add appends r. A segment holds at most one day, the unit of pruning.
func (w *writer) add(r Record, durable bool) error {
	now := w.log.now()
	var err error
	switch newDay := now.Unix()/secondsPerDay != w.head.Started/secondsPerDay; {
	case w.head.End.Offset >= w.log.segmentSize, w.head.End.Offset > 0 && newDay:
		err = w.roll()
	case !durable && w.head.unsyncedFor(now) > syncAfter:
		err = w.syncSegment()
	}
	if err != nil {
		return err
	}
	return w.put(r, durable)
}

// put writes the record and then the head. After a failure, such as a full
// disk, the segment is as it was.
func (w *writer) put(r Record, durable bool) error {
	h := &w.head
	r.Seq, r.Time = h.End.Link.Seq+1, w.log.now().UTC().Truncate(time.Microsecond)
	line, sum, err := w.log.key.encodeLine(r, h.End.Link.MAC)
	if err != nil {
		return err
	}
	file, err := os.OpenFile(w.log.path(h.Segment, recordsExt), os.O_WRONLY|os.O_CREATE, 0o600)
	if err != nil {
		return err
	}
	if _, err = file.WriteAt(line, h.End.Offset); err == nil && durable {
		err = file.Sync()
	}
	if err != nil {
		return errors.Join(err, file.Truncate(h.End.Offset), file.Close())
	}
	if h.End.Offset == 0 {
		h.Started = r.Time.Unix()
	}
	if h.Synced == h.End {
		h.UnsyncedSince = r.Time.Unix()
	}
	h.End = position{link{r.Seq, sum}, h.End.Offset + int64(len(line))}
	if durable {
		h.Synced = h.End
	}
	return errors.Join(file.Close(), w.log.writeHead(w.headFile, *h))
}
