// Package home says where skillhost keeps its files, and writes them so that
// only the owner can read them.
package home

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"strings"
)

// Variable names the environment variable that puts every file under one folder.
const Variable = "SKILLHOST_HOME"

// Dirs are the folders of one installation. None need exist yet.
type Dirs struct {
	// Config holds skills.toml, secrets and tokens.
	Config string
	// Data holds what must not be lost: stores, the outbox, the audit log.
	Data string
	// Cache holds what can be made again.
	Cache string
	// Run holds the control socket, locks and the daemon's log.
	Run string
}

// Under puts every folder under root.
func Under(root string) Dirs {
	return Dirs{Config: root, Data: filepath.Join(root, "data"), Cache: filepath.Join(root, "cache"), Run: filepath.Join(root, "run")}
}

// Locate follows SKILLHOST_HOME, or else the platform's conventions.
func Locate() (Dirs, error) {
	if root := os.Getenv(Variable); root != "" {
		root, err := filepath.Abs(Resolve("", root))
		return Under(root), err
	}
	user, userErr := os.UserHomeDir()
	config, configErr := os.UserConfigDir()
	cache, cacheErr := os.UserCacheDir()
	if err := cmp.Or(userErr, configErr, cacheErr); err != nil {
		return Dirs{}, fmt.Errorf("%w; set %s to a folder for skillhost's files", err, Variable)
	}
	dirs := Under(filepath.Join(config, "skillhost"))
	dirs.Cache = filepath.Join(cache, "skillhost")
	if runtime.GOOS != "darwin" && runtime.GOOS != "windows" {
		dirs.Data = filepath.Join(cmp.Or(os.Getenv("XDG_DATA_HOME"), filepath.Join(user, ".local", "share")), "skillhost")
		dirs.Run = filepath.Join(cmp.Or(os.Getenv("XDG_STATE_HOME"), filepath.Join(user, ".local", "state")), "skillhost")
	}
	return dirs, nil
}

// ConfigFile is the owner's skills.toml.
func (d Dirs) ConfigFile() string { return filepath.Join(d.Config, "skills.toml") }

// Audit is the audit log's folder.
func (d Dirs) Audit() string { return filepath.Join(d.Data, "audit") }

// Skill is the folder of one skill's own data.
func (d Dirs) Skill(name string) string { return filepath.Join(d.Data, "skills", name) }

// Service is the folder of what the host keeps for one service.
func (d Dirs) Service(name string) string { return filepath.Join(d.Data, "services", name) }

// Modules is the folder of the host's own copy of an added skill.
func (d Dirs) Modules(skill string) string { return filepath.Join(d.Data, "modules", skill) }

// Inside spells a path from base if it lies under it, so that base can be moved. Any other comes back as it is.
func Inside(base, path string) (spelled string, inside bool) {
	if relative, err := filepath.Rel(base, path); err == nil && filepath.IsLocal(relative) {
		return filepath.ToSlash(relative), true
	}
	return path, false
}

// Resolve reads a path as people type it: "~" is their home, and a relative one starts at base.
func Resolve(base, path string) string {
	if path == "~" || strings.HasPrefix(path, "~/") || strings.HasPrefix(path, "~"+string(filepath.Separator)) {
		if user, err := os.UserHomeDir(); err == nil {
			return filepath.Join(user, path[1:])
		}
	}
	if filepath.IsAbs(path) {
		return filepath.Clean(path)
	}
	return filepath.Join(base, path)
}

// Make creates an owner-only folder and its parents.
func Make(dir string) error {
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return fmt.Errorf("cannot create the folder %s: %w; make its parent a writable folder, or set %s", dir, errors.Unwrap(err), Variable)
	}
	return nil
}

// WriteFile replaces an owner-only file, so that a crash leaves the old or the new one whole.
func WriteFile(path string, data []byte) error {
	if err := Make(filepath.Dir(path)); err != nil {
		return err
	}
	temp, err := os.CreateTemp(filepath.Dir(path), "."+filepath.Base(path)+"-*")
	if err != nil {
		return err
	}
	defer func() { _ = os.Remove(temp.Name()) }()
	_, err = temp.Write(data)
	if err := errors.Join(err, temp.Sync(), temp.Close()); err != nil {
		return err
	}
	return os.Rename(temp.Name(), path)
}
