package cache

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/skillhost/skillhost/internal/limittest"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func writeCode(dir string) error {
	return os.WriteFile(filepath.Join(dir, "code"), []byte("native"), 0o600)
}

func fill(t *testing.T, slot Slot, damaged *Entry) *Entry {
	t.Helper()
	entry, err := slot.Fill(t.Context(), damaged, writeCode)
	must(t, err)
	return entry
}

func backdate(t *testing.T, path string, age time.Duration) {
	t.Helper()
	must(t, os.Chtimes(path, time.Time{}, time.Now().Add(-age)))
}

func TestStaleEntriesAreDropped(t *testing.T) {
	limittest.Cap(t, "Compiled modules in the cache: 3 of one skill", "Compiled modules in the cache: 30 days")
	root := t.TempDir()
	kept := map[string]bool{}
	for _, e := range []struct {
		skill, key string
		age        time.Duration
		kept       bool
	}{
		{"a", "first", 3 * time.Minute, false},
		{"a", "second", 2 * time.Minute, true},
		{"a", "third", time.Minute, true},
		{"b", "resting", 30*24*time.Hour - time.Hour, true},
		{"c", "unused", 30*24*time.Hour + time.Hour, false},
	} {
		dir := fill(t, NewSlot(root, e.skill, e.key), nil).Dir
		backdate(t, dir, e.age)
		kept[dir] = e.kept
	}
	for name, age := range map[string]time.Duration{"busy.partial": 0, "killed.partial": 2 * abandonedFor, "not-ours": 2 * unusedFor} {
		path := filepath.Join(root, name)
		must(t, os.Mkdir(path, 0o700))
		backdate(t, path, age)
		kept[path] = name != "killed.partial"
	}
	kept[fill(t, NewSlot(root, "a", "fourth"), nil).Dir] = true
	for path, want := range kept {
		if _, err := os.Stat(path); (err == nil) != want {
			t.Errorf("%s: kept is %v, want %v", filepath.Base(path), !want, want)
		}
	}
}

func TestDamageIsRepairedOnce(t *testing.T) {
	slot := NewSlot(t.TempDir(), "a", "key")
	damaged := fill(t, slot, nil)
	repaired, again := fill(t, slot, damaged), fill(t, slot, damaged)
	if repaired.index.Build == damaged.index.Build || again.index.Build != repaired.index.Build {
		t.Errorf("the builds are %s, %s and %s", damaged.index.Build, repaired.index.Build, again.index.Build)
	}
}

func TestAnAddedFileIsDamage(t *testing.T) {
	entry := fill(t, NewSlot(t.TempDir(), "a", "key"), nil)
	must(t, errors.Join(entry.Verify(), entry.VerifyNames()))
	must(t, os.WriteFile(filepath.Join(entry.Dir, "added"), nil, 0o600))
	if entry.Verify() == nil || entry.VerifyNames() == nil {
		t.Error("the entry still verifies")
	}
}

func TestWaitingForAnotherCompileEndsWithTheContext(t *testing.T) {
	slot := NewSlot(t.TempDir(), "a", "key")
	_, err := slot.Fill(t.Context(), nil, func(dir string) error {
		ctx, cancel := context.WithTimeout(t.Context(), 50*time.Millisecond)
		defer cancel()
		if _, err := slot.Fill(ctx, nil, writeCode); !errors.Is(err, context.DeadlineExceeded) {
			t.Errorf("the second compile gave %v", err)
		}
		return writeCode(dir)
	})
	must(t, err)
}
