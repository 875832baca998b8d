package home

import (
	"errors"
	"os"
	"path/filepath"
	"strings"

	"github.com/gofrs/flock"
)

// ScratchPrefix starts the name of every scratch folder.
const ScratchPrefix = ".scratch-"

// The lock shows that a folder is in use. The mark, made after it, shows that the folder is ours to remove.
const scratchLock, scratchMark = "lock", "skillhost-scratch"

// Scratch is an owner-only folder for one command's copies.
type Scratch struct {
	Dir  string
	lock *flock.Flock
}

// NewScratch makes one in parent. It first removes those that killed commands left there, since they can hold messages.
func NewScratch(parent string) (*Scratch, error) {
	entries, _ := os.ReadDir(parent) // making the folder reports the cause
	for _, entry := range entries {
		if !entry.IsDir() || !strings.HasPrefix(entry.Name(), ScratchPrefix) {
			continue
		}
		old := scratchAt(filepath.Join(parent, entry.Name()))
		if _, err := os.Stat(filepath.Join(old.Dir, scratchMark)); err != nil {
			continue
		}
		if abandoned, _ := old.lock.TryLock(); abandoned {
			_ = old.Close() // the next command tries again
		}
	}
	dir, err := os.MkdirTemp(parent, ScratchPrefix)
	if err != nil {
		return nil, err
	}
	s := scratchAt(dir)
	if err = s.lock.Lock(); err == nil {
		err = os.WriteFile(filepath.Join(dir, scratchMark), nil, 0o600)
	}
	if err != nil {
		_ = s.Close()
		return nil, err
	}
	return s, nil
}

func scratchAt(dir string) *Scratch {
	return &Scratch{dir, flock.New(filepath.Join(dir, scratchLock))}
}

// Close removes the folder.
func (s *Scratch) Close() error { return errors.Join(s.lock.Close(), os.RemoveAll(s.Dir)) }
