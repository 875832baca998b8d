package audit

import (
	"bytes"
	"errors"
	"fmt"
	"os"
	"slices"
)

// tail is the end of the log as a writer or Verify finds it.
type tail struct {
	head   head   // where the chain really ends
	notice string // what is wrong there, if anything
	reason string
	torn   []byte // bytes past the end that are no record
}

// tail inspects the end of the log for a reader, which holds the lock.
func (l *Log) tail() (t tail, err error) {
	err = l.withHead(func(file *os.File) error {
		t, err = l.inspect(file)
		return err
	})
	if err != nil {
		err = fmt.Errorf("read the audit log in %s: %w", l.dir, err)
	}
	return t, err
}

// inspect compares the head with the files, changing nothing. The caller holds the lock.
func (l *Log) inspect(headFile *os.File) (tail, error) {
	h, err := l.readHead(headFile)
	if errors.Is(err, errHeadLost) {
		return l.tailWithoutHead()
	}
	if err != nil {
		return tail{}, err
	}
	length, err := l.segmentLength(h.Segment)
	if err != nil || (length == h.End.Offset && h.Boot == l.boot) {
		return tail{head: h}, err
	}
	return l.replay(h)
}

// replay follows the chain from the last place that must be intact. Only a
// restart can have lost records that were written but not synced.
func (l *Log) replay(h head) (tail, error) {
	changed := tail{
		head:   h,
		notice: NoticeChanged,
		reason: fmt.Sprintf("the newest file was changed after record %d was written", h.End.Link.Seq),
	}
	expected := h.End.Link.Seq
	if h.Boot != l.boot {
		h.End = h.Synced
	}
	rest, intact, err := l.adopt(&h)
	switch {
	case err != nil:
		return tail{}, err
	case !intact || (len(rest) > 0 && !looksTorn(rest)):
		return changed, nil
	case h.End.Link.Seq < expected:
		reason := fmt.Sprintf("the machine went down before %d unsynced records after record %d reached the disk; no send depended on them",
			expected-h.End.Link.Seq, h.End.Link.Seq)
		return tail{h, NoticePowerCut, reason, rest}, nil
	case len(rest) > 0:
		reason := fmt.Sprintf("a writer crashed %d bytes into the record after record %d; all earlier records are kept",
			len(rest), h.End.Link.Seq)
		return tail{h, NoticeCrash, reason, rest}, nil
	}
	return tail{head: h}, nil
}

// adopt moves h over the genuine records that follow it, which a writer left
// when it died before updating the head, and returns the bytes after them.
func (l *Log) adopt(h *head) (rest []byte, intact bool, err error) {
	for {
		data, err := l.readSegment(h.Segment)
		if err != nil || int64(len(data)) < h.End.Offset {
			return nil, false, err
		}
		for line := range bytes.Lines(data[h.End.Offset:]) {
			body, sum, ok := splitLine(line)
			if !ok || l.key.link(h.End.Link.MAC, body) != sum {
				return data[h.End.Offset:], true, nil
			}
			h.End = position{link{h.End.Link.Seq + 1, sum}, h.End.Offset + int64(len(line))}
		}
		next := h.End.Link.Seq + 1
		if length, err := l.segmentLength(next); err != nil || length < 0 || next == h.Segment {
			return nil, true, err
		}
		h.moveTo(next)
	}
}

// looksTorn tells an accident from an edit: a crash leaves a line unfinished,
// and a power cut may also leave zeros in it.
func looksTorn(rest []byte) bool {
	line, _, finished := bytes.Cut(rest, []byte("\n"))
	return !finished || bytes.IndexByte(line, 0) >= 0
}

// tailWithoutHead takes the last readable record as the end, for want of better.
func (l *Log) tailWithoutHead() (tail, error) {
	t := tail{notice: NoticeHeadLost}
	segments, err := l.segments()
	if err != nil {
		return t, err
	}
	for _, number := range slices.Backward(segments) {
		data, err := l.readSegment(number)
		if err != nil {
			return t, err
		}
		for line := range bytes.Lines(data) {
			_, sum, ok := splitLine(line)
			if r, err := decodeLine(line); ok && err == nil {
				t.head.Segment = number
				t.head.End = position{link{r.Seq, sum}, int64(len(data))}
			}
		}
		if t.head.Segment != 0 {
			break
		}
	}
	t.reason = fmt.Sprintf("%v, so records after record %d may have been removed", errHeadLost, t.head.End.Link.Seq)
	return t, nil
}
