package secret

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"time"

	"github.com/gofrs/flock"
	"github.com/zalando/go-keyring"

	"github.com/skillhost/skillhost/internal/home"
)

const (
	keyringService = "skillhost"
	storedVersion  = 1
)

// Stored is a secret that "host login" keeps. Its owner-only file holds the
// value, or says that the OS keyring does.
type Stored struct{ path string }

type storedFile struct {
	Version int             `json:"version"`
	Keyring bool            `json:"keyring,omitempty"`
	Value   json.RawMessage `json:"value,omitempty"`
	// Saved makes each save a different file, so that other processes notice it.
	Saved time.Time `json:"saved"`
}

// Named returns the stored secret of one service.
func Named(dirs home.Dirs, name string) Stored {
	return Stored{filepath.Join(dirs.Config, "secrets", name+".json")}
}

// Revision changes at every Save and is zero while nothing is stored. It does
// not touch the keyring.
func (s Stored) Revision() int64 {
	file, err := s.read()
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return 0
	case err != nil:
		return -1 // Load explains
	}
	return file.Saved.UnixNano()
}

// InKeyring reports whether the value is in the OS keyring.
func (s Stored) InKeyring() bool {
	file, _ := s.read()
	return file.Keyring
}

// Place says for people where the value is.
func (s Stored) Place() string {
	if s.InKeyring() {
		return "the OS keyring"
	}
	return s.path
}

// Load decodes the value. Its error wraps fs.ErrNotExist if there is none.
func (s Stored) Load(value any) error {
	file, err := s.read()
	if err != nil {
		return err
	}
	if file.Keyring {
		text, err := keyring.Get(keyringService, s.path)
		if err != nil {
			return fmt.Errorf("read the OS keyring: %v; unlock it, or log in again with --file", err) //nolint:errorlint // a missing bus must not pass for a missing secret
		}
		file.Value = []byte(text)
	}
	return json.Unmarshal(file.Value, value)
}

// Save stores value as JSON: in the OS keyring if asked for and there is one, else in the file.
func (s Stored) Save(value any, tryKeyring bool) error {
	data, err := json.Marshal(value)
	if err != nil {
		return err
	}
	wasInKeyring := s.InKeyring()
	file := storedFile{Version: storedVersion, Saved: time.Now(), Value: data}
	if tryKeyring && keyring.Set(keyringService, s.path, string(data)) == nil {
		file.Keyring, file.Value = true, nil
	}
	if data, err = json.Marshal(file); err != nil {
		return err
	}
	if err := home.WriteFile(s.path, data); err != nil {
		return err
	}
	if wasInKeyring && !file.Keyring {
		_ = keyring.Delete(keyringService, s.path) // it may be locked; the file now decides
	}
	return nil
}

// Delete removes the value, wherever it is.
func (s Stored) Delete() error {
	if s.InKeyring() {
		if err := keyring.Delete(keyringService, s.path); err != nil && !errors.Is(err, keyring.ErrNotFound) {
			return fmt.Errorf("remove the secret from the OS keyring: %w", err)
		}
	}
	return os.RemoveAll(s.path)
}

// Lock keeps other processes from changing the value until unlock is called.
func (s Stored) Lock(ctx context.Context) (unlock func(), err error) {
	if err := home.Make(filepath.Dir(s.path)); err != nil {
		return nil, err
	}
	lock := flock.New(s.path + ".lock")
	if _, err := lock.TryLockContext(ctx, 10*time.Millisecond); err != nil {
		return nil, err
	}
	return func() { _ = lock.Unlock() }, nil
}

func (s Stored) read() (storedFile, error) {
	var file storedFile
	data, err := os.ReadFile(s.path)
	if err != nil {
		return file, err
	}
	if json.Unmarshal(data, &file) != nil || file.Version != storedVersion {
		return storedFile{}, fmt.Errorf("%s is damaged, or from a newer skillhost; log in again", s.path)
	}
	return file, nil
}
