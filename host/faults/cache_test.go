package faults

import (
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/skillhost/skillhost/internal/testhost"
)

func TestADamagedCompileCache(t *testing.T) {
	w := newWorld(t)
	w.ColdCache()
	w.open()
	random := seeded(100)
	damage := map[string]func([]byte) []byte{
		"a flipped bit": func(data []byte) []byte { data[random.IntN(len(data))] ^= 1 << random.IntN(8); return data },
		"a cut":         func(data []byte) []byte { return data[:len(data)/2] },
		"zeros":         func(data []byte) []byte { return make([]byte, len(data)) },
	}
	w.underLoad(func() {
		for _, name := range slices.Sorted(maps.Keys(damage)) {
			w.killDaemon()
			for _, path := range cachedFiles(w.Dirs().Cache, "replier") {
				// Only a cut reaches the index. Otherwise the checksums alone can tell.
				if name == "a cut" || filepath.Base(path) != "index.json" {
					check(os.WriteFile(path, damage[name](must(os.ReadFile(path))), 0o600))
				}
			}
			w.serve()
			if code, said := w.try("run", "replier", "do", "say", "healed"); code != exitDone || !strings.Contains(said, "healed") {
				t.Errorf("after %s: exit status %d, %q", name, code, said)
			}
		}
		// A command of the load may write to the cache meanwhile, which fails the removal.
		testhost.Eventually(t, "the cache is gone", func() bool { return os.RemoveAll(w.Dirs().Cache) == nil })
		w.killDaemon()
		w.serve()
	})
	w.expectPromisesKept()
}

// cachedFiles lists the files of a skill's entry in the compile cache.
func cachedFiles(cache, skill string) (paths []string) {
	for _, index := range must(filepath.Glob(filepath.Join(cache, "compiled", "*", "index.json"))) {
		if !strings.Contains(string(must(os.ReadFile(index))), `"`+skill+`"`) {
			continue
		}
		check(filepath.WalkDir(filepath.Dir(index), func(path string, entry fs.DirEntry, err error) error {
			if err == nil && !entry.IsDir() {
				paths = append(paths, path)
			}
			return err
		}))
	}
	if len(paths) == 0 {
		panic("the cache has no entry for " + skill)
	}
	return paths
}
