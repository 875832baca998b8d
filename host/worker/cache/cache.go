// Package cache keeps compiled modules on disk, one owner-only folder each. A
// folder is filled under another name and renamed into place, and lists a
// checksum for each of its files, so that damage is found and never run.
package cache

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"time"

	"github.com/gofrs/flock"
)

const (
	// format changes with anything that changes what an entry must hold.
	format = 2

	entrySuffix   = ".compiled"
	lockSuffix    = ".lock"
	stagingSuffix = ".partial"

	lockRetry = 20 * time.Millisecond
)

// Slot is the place of one compiled module, whether or not it is there yet.
type Slot struct {
	skill string
	dir   string
}

// NewSlot returns a module's place under root. The key must name the module's
// bytes and the compiler, and be safe as a file name.
func NewSlot(root, skill, key string) Slot {
	return Slot{skill: skill, dir: filepath.Join(root, fmt.Sprintf("%s-%d%s", key, format, entrySuffix))}
}

// Fill returns the slot's entry, after calling compile to write it into an
// empty folder if it is missing or is still the one given as damaged. Of
// several processes that come at once, one compiles and the others wait.
func (s Slot) Fill(ctx context.Context, damaged *Entry, compile func(dir string) error) (*Entry, error) {
	root := filepath.Dir(s.dir)
	if err := os.MkdirAll(root, 0o700); err != nil {
		return nil, unusable(err)
	}
	if err := os.Chmod(root, 0o700); err != nil {
		return nil, unusable(err)
	}
	lock := flock.New(s.dir + lockSuffix)
	if _, err := lock.TryLockContext(ctx, lockRetry); ctx.Err() != nil {
		_ = lock.Close()
		return nil, context.Cause(ctx)
	} else if err != nil {
		return nil, unusable(err)
	}
	defer func() { _ = lock.Close() }()

	if entry := s.Find(); entry != nil && (damaged == nil || entry.index.Build != damaged.index.Build) {
		return entry, nil
	}
	staging, err := os.MkdirTemp(root, "*"+stagingSuffix)
	if err != nil {
		return nil, unusable(err)
	}
	defer func() { _ = os.RemoveAll(staging) }()
	if err := compile(staging); err != nil {
		return nil, err
	}
	entry, err := s.publish(staging)
	if err != nil {
		return nil, unusable(err)
	}
	prune(root, s.skill)
	return entry, nil
}

// publish needs no sync: after a power cut, the checksums find what was lost.
func (s Slot) publish(staging string) (*Entry, error) {
	index, err := writeIndex(staging, s.skill)
	if err != nil {
		return nil, err
	}
	if err := os.RemoveAll(s.dir); err != nil {
		return nil, err
	}
	return &Entry{Dir: s.dir, index: index}, os.Rename(staging, s.dir)
}

// Find returns the slot's entry, or nil if there is none that only the owner
// could have written. The entry still has to be verified.
func (s Slot) Find() *Entry {
	info, err := os.Lstat(s.dir)
	if err != nil || !info.IsDir() || !ownerOnly(info) {
		return nil
	}
	index, err := readIndex(s.dir)
	if err != nil {
		return nil
	}
	// If the time of use cannot be noted, the entry is only pruned sooner.
	_ = os.Chtimes(s.dir, time.Time{}, time.Now())
	return &Entry{Dir: s.dir, index: index}
}

func unusable(err error) error {
	return fmt.Errorf("cannot write the compile cache: %w; make that folder yours and writable, with space free", err)
}
