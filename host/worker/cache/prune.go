package cache

import (
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"
)

const (
	versionsKept = 3 // of one skill
	unusedFor    = 30 * 24 * time.Hour
	abandonedFor = time.Hour // far longer than any compile may take
)

// prune drops a skill's older versions, entries long unused, and what killed
// compiles left behind. What it cannot remove stays for the next time.
func prune(root, skill string) {
	versions := 0
	for _, file := range newestFirst(root) {
		path, age := filepath.Join(root, file.Name()), time.Since(file.ModTime())
		stale := false
		switch {
		case strings.HasSuffix(path, entrySuffix):
			if index, err := readIndex(path); err == nil && index.Skill == skill {
				versions++
				stale = versions > versionsKept
			}
			stale = stale || age > unusedFor
		case strings.HasSuffix(path, stagingSuffix), strings.HasSuffix(path, entrySuffix+lockSuffix):
			stale = age > abandonedFor
		}
		if stale {
			_ = os.RemoveAll(path)
		}
	}
}

func newestFirst(root string) []fs.FileInfo {
	var files []fs.FileInfo
	listing, _ := os.ReadDir(root)
	for _, file := range listing {
		if info, err := file.Info(); err == nil {
			files = append(files, info)
		}
	}
	slices.SortFunc(files, func(a, b fs.FileInfo) int { return b.ModTime().Compare(a.ModTime()) })
	return files
}
