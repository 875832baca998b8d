// Package audit keeps the tamper-evident record of what skills did.
//
// Records are JSON lines in segment files, each signed together with the one
// before it. A separate head file names the newest record, so an edit, a gap
// and a cut tail all fail [Log.Verify]. Any number of goroutines and processes
// may append at once. Damage never stops the log: the next writer records what
// it found and carries on, and Verify keeps reporting it.
package audit

import (
	"crypto/rand"
	"encoding/hex"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"sync"
	"time"

	"github.com/gofrs/flock"
)

const keyBytes = 32

// Log is an open audit log. It is safe for concurrent use.
type Log struct {
	dir         string
	key         secretKey
	boot        mac
	now         func() time.Time
	segmentSize int64

	mu   sync.Mutex // the file lock does not keep goroutines apart
	lock *flock.Flock

	summaries sync.Map // segment number to *summary
}

// Open opens the log in dir, creating it if need be.
func Open(dir string) (*Log, error) {
	l := &Log{
		dir:         dir,
		now:         time.Now,
		segmentSize: segmentBytes,
		lock:        flock.New(filepath.Join(dir, "lock"), flock.SetPermissions(0o600)),
	}
	err := os.MkdirAll(l.recordsDir(), 0o700)
	if err == nil {
		err = l.Hold(l.loadKey)
	}
	if err != nil {
		return nil, fmt.Errorf("open the audit log: %w", err)
	}
	return l, nil
}

// Close releases the log. No record is buffered, so none is written here.
func (l *Log) Close() error {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.lock.Close()
}

// Hold runs fn while no process can write, as a backup of the folder needs.
// fn must not call the log's methods.
func (l *Log) Hold(fn func() error) error {
	l.mu.Lock()
	defer l.mu.Unlock()
	if err := l.lock.Lock(); err != nil {
		return err
	}
	return errors.Join(fn(), l.lock.Unlock())
}

// Append adds a record without waiting for the disk.
func (l *Log) Append(r Record) error {
	r.Notice = ""
	return l.write(func(w *writer) error { return w.add(r, false) })
}

// AppendDurable adds a record and returns once it and all before it are on disk.
func (l *Log) AppendDurable(r Record) error {
	r.Notice = ""
	return l.write(func(w *writer) error { return w.add(r, true) })
}

// Recipient returns the form in which a recipient's id may be recorded: a keyed
// hash, and the last four characters so that the owner can recognise it.
func (l *Log) Recipient(id string) string {
	sum := l.key.sign("recipient", []byte(id))
	runes := []rune(id)
	return hex.EncodeToString(sum[:6]) + "…" + string(runes[max(0, len(runes)-4):])
}

func (l *Log) setKey(key []byte) {
	l.key = key
	l.boot = l.key.sign("boot", bootID())
}

func (l *Log) loadKey() error {
	path := filepath.Join(l.dir, "key")
	key, err := os.ReadFile(path)
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return l.create(path)
	case err != nil:
		return err
	case len(key) != keyBytes:
		return fmt.Errorf("%s is damaged; restore it from a backup, or move %s aside to start a new log", path, l.dir)
	}
	l.setKey(key)
	return nil
}

// create writes the key last, so a key without a head always means damage.
// Records that outlived their key get no head, and fail verification.
func (l *Log) create(keyPath string) error {
	key := make([]byte, keyBytes)
	_, _ = rand.Read(key) // never fails
	l.setKey(key)
	segments, err := l.segments()
	if err != nil {
		return err
	}
	if len(segments) == 0 {
		err := l.withHead(func(file *os.File) error {
			return (&writer{log: l, headFile: file}).startSegment()
		})
		if err != nil {
			return err
		}
	}
	if err := writeSynced(keyPath+".new", key); err != nil {
		return err
	}
	if err := os.Rename(keyPath+".new", keyPath); err != nil {
		return err
	}
	return syncDir(l.dir)
}

// withHead opens the head anew each time, as the writer does its segment: a
// descriptor kept open would go on writing to a file that was replaced.
func (l *Log) withHead(fn func(*os.File) error) error {
	file, err := os.OpenFile(filepath.Join(l.dir, "head"), os.O_RDWR|os.O_CREATE, 0o600)
	if err != nil {
		return err
	}
	return errors.Join(fn(file), file.Close())
}
