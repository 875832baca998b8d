package docs

import (
	"bytes"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/skillhost/skillhost/sdk/abi"
	wire "github.com/skillhost/skillhost/sdk/docs"
)

const (
	maxFiles = 20_000
	maxSize  = 2 << 20
)

// tree is an open folder. Listing and reading apply the same rules, so a skill
// cannot read what it would not be shown.
type tree struct {
	root             string
	include, exclude []string
	// own lists skillhost's folders, which may lie inside the root.
	own []string
}

func (s *Service) open(folder wire.Folder) (tree, error) {
	root, err := filepath.EvalSymlinks(folder.Path)
	if info, statErr := os.Stat(root); err != nil || statErr != nil || !info.IsDir() {
		return tree{}, abi.Errorf(abi.Usage, "%s is not a folder", folder.Path).WithHint("name a folder that holds Markdown or text files")
	}
	settings := s.settings.Folders[folder.ID]
	t := tree{root: root, include: settings.Include, exclude: settings.Exclude}
	if len(t.include) == 0 {
		t.include = []string{"**/*.{md,mdx,markdown,txt}", "**/readme{,.rst,.adoc}"}
	}
	for _, dir := range []string{s.env.Home.Data, s.env.Home.Run, s.env.Home.Cache} {
		if dir, err := filepath.EvalSymlinks(dir); err == nil {
			t.own = append(t.own, dir+string(filepath.Separator))
		}
	}
	return t, nil
}

func matches(patterns []string, name string) bool {
	return slices.ContainsFunc(patterns, func(pattern string) bool {
		pattern = strings.ToLower(strings.TrimSuffix(strings.TrimPrefix(pattern, "./"), "/"))
		if !strings.Contains(pattern, "/") {
			pattern = "**/" + pattern
		}
		return doublestar.MatchUnvalidated(pattern, strings.ToLower(name))
	})
}

func (t tree) full(name string) string { return filepath.Join(t.root, filepath.FromSlash(name)) }

// skips reports whether a file or folder, or one above it, is out of bounds.
func (t tree) skips(name string) bool {
	full := t.full(name) + string(filepath.Separator)
	if slices.ContainsFunc(t.own, func(dir string) bool { return strings.HasPrefix(full, dir) }) {
		return true
	}
	for ; name != "."; name = path.Dir(name) {
		base := strings.ToLower(path.Base(name))
		if base[0] == '.' || slices.Contains([]string{"node_modules", "vendor", "dist", "build"}, base) || matches(t.exclude, name) {
			return true
		}
	}
	return false
}

func withheld(name string, info fs.FileInfo) string {
	switch {
	case secretName(name):
		return "its name suggests a secret"
	case !info.Mode().IsRegular():
		return "it is a link or a special file"
	case info.Size() > maxSize:
		return fmt.Sprintf("it is over %d MiB", maxSize>>20)
	default:
		return ""
	}
}

// linksToFolder finds the links behind which the owner may expect documents. They are listed as withheld.
func (t tree) linksToFolder(name string, entry fs.DirEntry) bool {
	if entry.Type()&fs.ModeSymlink == 0 {
		return false
	}
	target, err := os.Stat(t.full(name))
	return err == nil && target.IsDir()
}

func (t tree) files() ([]wire.File, error) {
	files := []wire.File{}
	err := fs.WalkDir(os.DirFS(t.root), ".", func(name string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil && name == ".":
			return abi.Errorf(abi.Failed, "cannot list %s: %v", t.root, err)
		case err != nil:
			files = append(files, wire.File{Path: name, Withheld: "it cannot be listed"})
			return nil
		case entry.IsDir() && t.skips(name):
			return fs.SkipDir
		case entry.IsDir() || !matches(t.include, name) && !t.linksToFolder(name, entry) || t.skips(name):
			return nil
		case len(files) >= maxFiles:
			return abi.Errorf(abi.Refused, "%s has more than %d documents", t.root, maxFiles).WithHint("add its subfolders one by one")
		}
		if info, err := entry.Info(); err == nil { // otherwise it was deleted just now
			stamp := fmt.Sprintf("%x-%x-%o", info.ModTime().UnixNano(), info.Size(), info.Mode().Perm())
			files = append(files, wire.File{Path: name, Stamp: stamp, Withheld: withheld(name, info)})
		}
		return nil
	})
	return files, err
}

func (t tree) read(name string) ([]byte, error) {
	if _, err := filepath.Localize(name); err != nil || t.skips(name) || !matches(t.include, name) {
		return nil, abi.Errorf(abi.Refused, "it is not among the folder's documents")
	}
	// Even a link that stays inside could give a hidden file a harmless name.
	if target, err := filepath.EvalSymlinks(t.full(name)); err != nil || target != t.full(name) {
		return nil, abi.Errorf(abi.Refused, "it is missing, or behind a link")
	}
	root, err := os.OpenRoot(t.root)
	if err != nil {
		return nil, err
	}
	defer root.Close()
	info, err := root.Lstat(name)
	if err != nil {
		return nil, err
	}
	if why := withheld(name, info); why != "" {
		return nil, abi.Errorf(abi.Refused, "%s", why)
	}
	data, err := root.ReadFile(name)
	if err != nil {
		return nil, abi.Errorf(abi.Failed, "it cannot be read: %v", err)
	}
	// These are failures, not refusals: no listing warned the skill, and the host stops one that is often refused.
	text, _, err := transform.Bytes(unicode.BOMOverride(unicode.UTF8.NewDecoder()), data)
	switch {
	case err != nil || bytes.ContainsRune(text, 0):
		return nil, abi.Errorf(abi.Failed, "it is not text")
	case secretText().Match(text):
		return nil, abi.Errorf(abi.Failed, "it holds what looks like a key, token or password")
	default:
		return text, nil
	}
}
