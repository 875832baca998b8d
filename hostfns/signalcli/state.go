package signalcli

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/skillhost/skillhost/internal/home"
)

// The files in the service's folder.
const (
	ownerFile     = "account.json"
	bookFile      = "address-book.json"
	notesFile     = "approval-notes.json"
	receivedFile  = "received.json"
	answersFile   = "polled-answers.json"
	attachmentDir = "attachments"
	stagingDir    = "staging"
)

const stateVersion = 1

// state is the form of each JSON file in the service's folder.
type state[T any] struct {
	Version int `json:"version"`
	Data    T   `json:"data"`
}

func (s *Service) path(name string) string { return filepath.Join(s.env.Dir(), name) }

// load gives the zero value for a missing file.
func load[T any](path string) (T, error) {
	var stored state[T]
	data, err := os.ReadFile(path)
	if errors.Is(err, fs.ErrNotExist) {
		return stored.Data, nil
	}
	if err == nil {
		err = json.Unmarshal(data, &stored)
	}
	if err == nil && stored.Version != stateVersion {
		err = fmt.Errorf("it has format %d; upgrade skillhost", stored.Version)
	}
	if err != nil {
		return *new(T), fmt.Errorf("read %s: %w", path, err)
	}
	return stored.Data, nil
}

// save spares the sync when nothing has changed.
func save[T any](path string, value T) error {
	data, err := json.Marshal(state[T]{stateVersion, value})
	if err != nil {
		return err
	}
	if old, err := os.ReadFile(path); err == nil && bytes.Equal(old, data) {
		return nil
	}
	return home.WriteFile(path, data)
}

// cached is what the daemon said about one account, kept for when it is down.
type cached[T any] struct {
	// Account is the one in skills.toml at the time.
	Account string `json:"account"`
	Value   T      `json:"value"`
}

// recall gives the zero value unless the file is whole and about this account. The daemon can say it all again.
func (s *Service) recall[T any](name string) T {
	stored, err := load[cached[T]](s.path(name))
	if err != nil || stored.Account != s.configured {
		return *new(T)
	}
	return stored.Value
}

func (s *Service) remember[T any](name string, value T) {
	if err := save(s.path(name), cached[T]{s.configured, value}); err != nil {
		s.env.Log.Warn("cannot keep a copy for when signal-cli is down", "file", name, "error", err)
	}
}
