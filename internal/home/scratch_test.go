package home

import (
	"errors"
	"os"
	"path/filepath"
	"testing"
)

func TestOnlyAnAbandonedScratchFolderIsRemoved(t *testing.T) {
	parent := t.TempDir()
	made := func() *Scratch {
		s, err := NewScratch(parent)
		if err != nil {
			t.Fatal(err)
		}
		t.Cleanup(func() { _ = s.Close() })
		return s
	}
	inUse, killed, theirs := made(), made(), filepath.Join(parent, ScratchPrefix+"notes")
	if err := errors.Join(killed.lock.Close(), os.Mkdir(theirs, 0o700)); err != nil {
		t.Fatal(err)
	}
	made()
	for dir, want := range map[string]bool{inUse.Dir: true, theirs: true, killed.Dir: false} {
		if _, err := os.Stat(dir); (err == nil) != want {
			t.Errorf("that %s is there should be %v", dir, want)
		}
	}
}
