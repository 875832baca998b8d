package repos

import (
	"context"
	"encoding/json"
	"errors"
	"os/exec"
	"slices"
	"strconv"
	"strings"
	"unicode"

	"github.com/skillhost/skillhost/sdk/abi"
)

// Remote is a repository on GitHub.
type Remote struct {
	Name        string `json:"nameWithOwner"`
	Private     bool   `json:"isPrivate"`
	Description string `json:"description"`
}

// gh runs the GitHub CLI as the owner's shell would.
func gh(ctx context.Context, args ...string) ([]byte, error) {
	output, err := exec.CommandContext(ctx, "gh", args...).Output()
	var exit *exec.ExitError
	switch {
	case errors.As(err, &exit):
		return nil, abi.Errorf(abi.Failed, "gh %s %s: %s", args[0], args[1], strings.TrimSpace(string(exit.Stderr))).
			WithHint(`if you are not logged in, run "gh auth login"`)
	case err != nil:
		return nil, abi.Errorf(abi.Unreachable, "cannot run gh: %v", err).WithHint(`install the GitHub CLI, then run "gh auth login"`)
	}
	return output, nil
}

// ListRemotes lists the repositories of a user or organisation, or the owner's own for "".
func ListRemotes(ctx context.Context, owner string, limit int) ([]Remote, error) {
	args := []string{"repo", "list", "--limit", strconv.Itoa(limit), "--json", "nameWithOwner,isPrivate,description"}
	if owner != "" {
		args = append(args, "--", owner)
	}
	output, err := gh(ctx, args...)
	if err != nil {
		return nil, err
	}
	var remotes []Remote
	if err := json.Unmarshal(output, &remotes); err != nil {
		return nil, abi.Errorf(abi.Failed, "gh's list of repositories is not JSON: %v", err)
	}
	return remotes, nil
}

// Clone clones a repository into an absolute path.
func Clone(ctx context.Context, name, path string) error {
	_, err := gh(ctx, "repo", "clone", name, path)
	return err
}

// Choose reads a choice such as "1, 3-5 acme/billing" or "all" into repository
// names. another is true if it holds "a": one that is not on the list.
func Choose(choice string, listed []Remote) (names []string, another bool, err error) {
	add := func(name string) {
		if !slices.ContainsFunc(names, func(n string) bool { return strings.EqualFold(n, name) }) {
			names = append(names, name)
		}
	}
	for word := range strings.FieldsFuncSeq(choice, func(r rune) bool { return r == ',' || r == '\uFEFF' || unicode.IsSpace(r) }) {
		switch lower := strings.ToLower(word); {
		case lower == "q":
			return nil, false, nil
		case lower == "a":
			another = true
		case strings.Contains(word, "/"):
			name, err := GitHubName(word)
			if err != nil {
				return nil, false, err
			}
			add(name)
		default:
			chosen, err := span(lower, listed)
			if err != nil {
				return nil, false, err
			}
			for _, remote := range chosen {
				add(remote.Name)
			}
		}
	}
	return names, another, nil
}

func span(word string, listed []Remote) ([]Remote, error) {
	if word == "all" {
		return listed, nil
	}
	from, to, isRange := strings.Cut(word, "-")
	if !isRange {
		to = from
	}
	first, firstErr := strconv.Atoi(from)
	last, lastErr := strconv.Atoi(to)
	if firstErr != nil || lastErr != nil || first < 1 || first > last || last > len(listed) {
		return nil, abi.Errorf(abi.Usage, "%q is not on the list", word).WithHint(`choose from 1 to %d, as in "1,3-5", or write OWNER/NAME`, len(listed))
	}
	return listed[first-1 : last], nil
}
