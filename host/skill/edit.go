package skill

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/gofrs/flock"

	"github.com/skillhost/skillhost/internal/home"
	"github.com/skillhost/skillhost/internal/tomledit"
)

// EditConfig changes the owner's skills.toml and keeps its comments and order.
// Nothing is written unless the result is valid. It is for the owner's own commands only.
func (h *Host) EditConfig(edit func(*tomledit.Document) error) error {
	path := h.ConfigFile()
	if target, err := filepath.EvalSymlinks(path); err == nil {
		path = target // a link into a dotfiles folder stays a link
	}
	if err := home.Make(h.Home.Run); err != nil {
		return err
	}
	turn := flock.New(filepath.Join(h.Home.Run, "config.lock"))
	if err := turn.Lock(); err != nil {
		return err
	}
	defer turn.Close()
	text, err := os.ReadFile(path)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	document, err := tomledit.Parse(string(text))
	if err != nil {
		return usage(fmt.Errorf("%s: %w", path, err))
	}
	if err := edit(document); err != nil {
		return err
	}
	if document.String() == string(text) {
		return nil
	}
	if _, err := ParseConfig(path, document.String()); err != nil {
		return fmt.Errorf("the config is unchanged, because the change would break it: %w", err)
	}
	if err := home.WriteFile(path, []byte(document.String())); err != nil {
		return err
	}
	h.config.forget()
	return nil
}
