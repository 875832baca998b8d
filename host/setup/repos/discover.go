package repos

import (
	"context"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"sync"

	"github.com/skillhost/skillhost/sdk/abi"
)

// maxID leaves room for "anchor-" in a service's name.
const maxID = 56

var githubName = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`(?i)^(?:(?:[a-z+]+://)?(?:[^@/]+@)?(?:www\.|ssh\.)?github\.com(?::\d+/|[:/]))?(\w[\w-]*/[\w.-]+?)(?:\.git)?/?$`)
})

// GitHubName reads "owner/name" from that form, or from a GitHub URL. It drops any credentials.
func GitHubName(text string) (string, error) {
	match := githubName().FindStringSubmatch(strings.TrimSpace(text))
	if match == nil || strings.HasSuffix(match[1], "/..") || strings.HasSuffix(match[1], "/.") {
		return "", abi.Errorf(abi.Usage, "that is not a GitHub repository").WithHint("write it as OWNER/NAME, or give its URL")
	}
	return match[1], nil
}

// Describe returns the repository in an absolute path, with an id made from its folder's name.
func Describe(ctx context.Context, path string) (Repo, error) {
	if !isRepository(path) {
		return Repo{}, abi.Errorf(abi.Usage, "%s is not the top folder of a git repository", path).
			WithHint(`"host repos discover FOLDER" lists the repositories under a folder`)
	}
	repo := Repo{ID: idFor(filepath.Base(path)), Path: path}
	// Without git or an origin on GitHub, the repository just has no GitHub name.
	origin, _ := exec.CommandContext(ctx, "git", "-C", path, "config", "--get", "remote.origin.url").Output()
	if strings.Contains(strings.ToLower(string(origin)), "github.com") {
		repo.GitHub, _ = GitHubName(string(origin))
	}
	return repo, nil
}

func isRepository(path string) bool {
	_, err := os.Stat(filepath.Join(path, ".git")) // a file in a worktree or submodule
	return err == nil
}

func idFor(name string) string {
	id := strings.Join(strings.FieldsFunc(strings.ToLower(name), func(r rune) bool {
		return (r < 'a' || r > 'z') && (r < '0' || r > '9') && r != '_'
	}), "-")
	if id == "" {
		return "repo"
	}
	return id[:min(len(id), maxID)]
}

// Discover lists the repositories at most depth folders below an absolute root.
// It enters no repository, hidden folder or node_modules.
func Discover(ctx context.Context, root string, depth int) ([]Repo, error) {
	found := []Repo{}
	err := fs.WalkDir(os.DirFS(root), ".", func(name string, entry fs.DirEntry, err error) error {
		path := filepath.Join(root, name)
		switch {
		case err != nil && name == ".":
			return abi.Errorf(abi.Usage, "cannot read the folder %s", root)
		case err != nil, entry.Type().IsRegular():
			return ctx.Err() // a folder that we may not read holds nothing for us
		case name != "." && (strings.HasPrefix(entry.Name(), ".") || entry.Name() == "node_modules"):
		case isRepository(path):
			repo, err := Describe(ctx, path)
			if err != nil {
				return err
			}
			found = append(found, repo)
		case name == "." && depth > 0, strings.Count(name, "/")+1 < depth:
			return nil
		}
		if entry.IsDir() {
			return fs.SkipDir
		}
		return nil
	})
	return found, err
}
