package home

import (
	"encoding/json"
	"os"
	"path/filepath"
	"time"
)

type restoredFile struct {
	Version int       `json:"version"`
	At      time.Time `json:"at"`
}

func (d Dirs) restoredPath() string { return filepath.Join(d.Data, "restored.json") }

// MarkRestored notes when the data came from a backup.
func (d Dirs) MarkRestored(at time.Time) error {
	data, err := json.Marshal(restoredFile{1, at})
	if err != nil {
		return err
	}
	return WriteFile(d.restoredPath(), data)
}

// Restored returns when the data last came from a backup, or the zero time.
// What happened before then may have been answered already, so it starts no automation.
func (d Dirs) Restored() time.Time {
	var file restoredFile
	if data, err := os.ReadFile(d.restoredPath()); err == nil {
		_ = json.Unmarshal(data, &file) // it is written whole or not at all
	}
	return file.At
}
