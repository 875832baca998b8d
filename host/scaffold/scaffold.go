// Package scaffold is "host new". It writes a skill together with a copy of the
// kit, so that the skill builds with nothing but Go.
package scaffold

import (
	"cmp"
	"embed"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/skillhost/skillhost"
	"github.com/skillhost/skillhost/host/builtin"
	"github.com/skillhost/skillhost/host/cli/shell"
	"github.com/skillhost/skillhost/internal/home"
	"github.com/skillhost/skillhost/policy"
	"github.com/skillhost/skillhost/sdk/abi"
)

// The files end in .txt so that Go does not take them for a module of their own.
//
//go:embed template
var template embed.FS

// Command returns "host new".
func Command(app *shell.App) *cobra.Command {
	return &cobra.Command{
		Use: "new NAME", Short: "Start a skill of your own", Args: cobra.ExactArgs(1),
		Long: `Write a small skill in Go, with a test, into a new folder. The folder holds its
own copy of the kit, so it builds offline with nothing but Go. NAME may be a path.`,
		Example: "  host new standup",
		RunE: func(_ *cobra.Command, args []string) error {
			dir := home.Resolve("", args[0])
			name, err := nameOf(dir)
			if err != nil {
				return err
			}
			if err := create(dir, name); err != nil {
				return err
			}
			app.Printf("Wrote the skill %s. In %s, try:\n\n  go test\n  go run .\n  host run ./%[1]s.wasm greet Ada", name, dir)
			return nil
		},
	}
}

func nameOf(dir string) (string, error) {
	full, err := filepath.Abs(dir)
	name := strings.ToLower(filepath.Base(full))
	switch {
	case err != nil:
		return "", err
	case !policy.ValidName(name):
		return "", abi.Errorf(abi.Usage, "%q cannot be a skill's name", name).WithHint(`use up to 64 letters, digits, "-" and "_"`)
	case slices.Contains(builtin.Names(), name):
		return "", abi.Errorf(abi.Usage, "%s is the name of a built-in skill", name).WithHint("choose another name")
	}
	return name, nil
}

func create(dir, name string) error {
	if entries, err := os.ReadDir(dir); len(entries) > 0 || err != nil && !errors.Is(err, fs.ErrNotExist) {
		return abi.Errorf(abi.Usage, "%s exists and is not an empty folder", dir).WithHint("choose another name; nothing was changed")
	}
	fill := strings.NewReplacer("{{name}}", name, "{{version}}", skillhost.Version)
	err := eachFile(template, func(path, text string) error {
		path = strings.TrimSuffix(strings.TrimPrefix(path, "template/"), ".txt")
		return write(filepath.Join(dir, path), fill.Replace(text))
	})
	if err != nil {
		return err
	}
	return eachFile(skillhost.Kit, func(path, text string) error {
		if strings.HasSuffix(path, "_test.go") {
			return nil
		}
		return write(filepath.Join(dir, "kit", path), text)
	})
}

// write does not wait for the disk: these are dozens of files, and all can be made again.
func write(path, text string) error {
	return cmp.Or(home.Make(filepath.Dir(path)), os.WriteFile(path, []byte(text), 0o600))
}

func eachFile(files embed.FS, use func(path, text string) error) error {
	return fs.WalkDir(files, ".", func(path string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			return err
		}
		text, _ := files.ReadFile(path) // it was just listed
		if err := use(path, string(text)); err != nil {
			return fmt.Errorf("writing the skill: %w", err)
		}
		return nil
	})
}
