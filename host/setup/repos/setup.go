package repos

import (
	"errors"
	"fmt"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/spf13/cobra"

	"github.com/skillhost/skillhost/host/cli/shell"
	"github.com/skillhost/skillhost/internal/home"
	"github.com/skillhost/skillhost/sdk"
	"github.com/skillhost/skillhost/sdk/abi"
)

type setupFlags struct {
	owner, choice string
	limit         int
	yes, noIndex  bool
}

// GitHubCommand returns "host github".
func GitHubCommand(app *shell.App) *cobra.Command {
	var flags setupFlags
	setup := &cobra.Command{Use: "setup [FOLDER]", Short: "Choose repositories with gh, then clone, add and index them", Args: cobra.MaximumNArgs(1)}
	setup.Flags().StringVar(&flags.owner, "owner", "", "list this `user or organisation`, not your own repositories")
	setup.Flags().IntVar(&flags.limit, "limit", 50, "list at most so many")
	setup.Flags().StringVar(&flags.choice, "select", "", `the `+"`choice`"+`, as in "1,3-5", "all" or "OWNER/NAME", in place of the question`)
	setup.Flags().BoolVar(&flags.yes, "yes", false, "clone what is missing without asking")
	setup.Flags().BoolVar(&flags.noIndex, "no-index", false, "only add them")
	cmd := &cobra.Command{Use: "github", Short: "Add repositories from GitHub"}
	cmd.AddCommand(withHost(app, setup, func(s session, args []string) error { return s.setUp(s.folder(args), flags) }))
	return cmd
}

func (s session) setUp(root string, flags setupFlags) error {
	known, err := Configured(s.host.Config())
	if err != nil {
		return err
	}
	names, err := s.choose(flags)
	if err != nil {
		return err
	}
	local, _ := Discover(s.ctx, root, defaultDepth) // cloning makes a folder that is not there yet
	var ids []string
	var outcome error
	for _, name := range names {
		repo, err := s.obtain(name, root, slices.Concat(known, local), flags.yes)
		if err == nil {
			if slices.ContainsFunc(known, func(r Repo) bool { return r.ID == repo.ID }) {
				repo.ID = idFor(name)
			}
			repo, err = s.add(repo, true)
		}
		if errors.Is(err, errDeclined) {
			continue
		} else if err != nil {
			s.Report(fmt.Errorf("%s: %w", name, err))
			outcome = shell.Exit(1)
			continue
		}
		known, ids = append(known, repo), append(ids, repo.ID)
	}
	if len(ids) == 0 {
		s.Printf("Nothing was added.")
	} else if !flags.noIndex {
		if err := s.index(ids, false); err != nil {
			return err
		}
	}
	return outcome
}

func (s session) choose(flags setupFlags) ([]string, error) {
	listed, err := ListRemotes(s.ctx, flags.owner, flags.limit)
	if err != nil {
		return nil, err
	}
	table := sdk.Table{{"", "REPOSITORY", "", "DESCRIPTION"}}
	for i, remote := range listed {
		table.Add(strconv.Itoa(i+1), remote.Name, map[bool]string{true: "private"}[remote.Private], remote.Description)
	}
	if s.Notef("%s", table); len(listed) == flags.limit {
		s.Notef("There may be more; raise --limit to see them.")
	}
	choice := flags.choice
	if choice == "" {
		choice, err = s.Ask(s.ctx, `Which ones? Numbers such as "1,3-5", "all", "a" to name another, or "q": `)
		if err != nil {
			return nil, abi.AsError(err).WithHint(`give your choice with --select, as in --select "1,3-5"`)
		}
	}
	names, another, err := Choose(choice, listed)
	if !another || err != nil {
		return names, err
	}
	typed, err := s.Ask(s.ctx, "Repository (OWNER/NAME or URL): ")
	if err != nil {
		return nil, err
	}
	name, err := GitHubName(typed)
	return append(names, name), err
}

var errDeclined = errors.New("the owner does not want it cloned")

// obtain finds a copy of a repository, or clones one.
func (s session) obtain(name, root string, copies []Repo, yes bool) (Repo, error) {
	for _, repo := range copies {
		if repo.Path = home.Resolve(s.host.ConfigDir(), repo.Path); strings.EqualFold(repo.GitHub, name) && isRepository(repo.Path) {
			return repo, nil
		}
	}
	target := filepath.Join(root, path.Base(name))
	if _, err := os.Lstat(target); err == nil {
		target = filepath.Join(root, strings.ReplaceAll(name, "/", "-"))
	}
	if !yes {
		agreed, err := s.Confirm(s.ctx, fmt.Sprintf("Clone %s into %s?", name, target))
		if err != nil {
			return Repo{}, abi.AsError(err).WithHint("to clone it into %s, add --yes", target)
		}
		if !agreed {
			return Repo{}, errDeclined
		}
	}
	s.Notef("Cloning %s ...", name)
	if err := Clone(s.ctx, name, target); err != nil {
		return Repo{}, err
	}
	repo, err := Describe(s.ctx, target)
	repo.GitHub = name
	return repo, err
}
