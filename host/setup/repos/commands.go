package repos

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"github.com/skillhost/skillhost/host/cli/shell"
	"github.com/skillhost/skillhost/host/setup/toolservers"
	"github.com/skillhost/skillhost/host/skill"
	"github.com/skillhost/skillhost/internal/home"
	"github.com/skillhost/skillhost/sdk"
	"github.com/skillhost/skillhost/sdk/abi"
)

const defaultDepth = 3

// session is one run of a command, with the host open.
type session struct {
	*shell.App
	ctx  context.Context
	host *skill.Host
}

func withHost(app *shell.App, cmd *cobra.Command, run func(s session, args []string) error) *cobra.Command {
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		host, err := app.Host()
		if err != nil {
			return err
		}
		return run(session{app, cmd.Context(), host}, args)
	}
	return cmd
}

// folder reads an optional path as it was typed in the shell.
func (s session) folder(args []string) string {
	return home.Resolve(s.Caller().Dir, append(args, ".")[0])
}

// Command returns "host repos".
func Command(app *shell.App) *cobra.Command {
	cmd := &cobra.Command{Use: "repos", Short: "Choose the repositories that drafts draw on"}
	cmd.AddCommand(discoverCommand(app), addCommand(app), listCommand(app), IndexCommand(app),
		withHost(app, &cobra.Command{Use: "sync [ID...]", Short: "Add new pull requests to Anchor's indexes"},
			func(s session, ids []string) error { return s.index(ids, true) }),
		withHost(app, &cobra.Command{Use: "map-channel ID CHANNEL", Short: "Use a repository for mentions in a Slack channel", Args: cobra.ExactArgs(2)},
			func(s session, args []string) error {
				repo, err := MapChannel(s.ctx, s.host, args[0], args[1])
				if err == nil {
					s.Printf("%s is used in %s.", repo.ID, strings.Join(repo.Channels, ", "))
				}
				return err
			}))
	return cmd
}

// IndexCommand returns "host index", which is also "host repos index".
func IndexCommand(app *shell.App) *cobra.Command {
	return withHost(app, &cobra.Command{Use: "index [ID...]", Short: "Index the repositories' pull requests with Anchor"},
		func(s session, ids []string) error { return s.index(ids, false) })
}

// AnchorCommand returns "host anchor".
func AnchorCommand(app *shell.App) *cobra.Command {
	cmd := &cobra.Command{Use: "anchor", Short: "Check Anchor's indexes"}
	cmd.AddCommand(withHost(app, &cobra.Command{Use: "status [ID...]", Short: "Ask Anchor about each repository's index"},
		func(s session, ids []string) error {
			return s.eachAnchor(ids, func(repo Repo) (string, error) {
				server, err := toolservers.Open(app, repo.Anchor)
				if err != nil {
					return "", err
				}
				result, err := server.Call(s.ctx, statusTool, json.RawMessage("{}"))
				return result.Text, err
			})
		}))
	return cmd
}

func discoverCommand(app *shell.App) *cobra.Command {
	cmd := &cobra.Command{Use: "discover [FOLDER]", Short: "List the git repositories under a folder", Args: cobra.MaximumNArgs(1)}
	asJSON, depth := shell.JSONFlag(cmd), cmd.Flags().Uint8("depth", defaultDepth, "how many folders down to look")
	return withHost(app, cmd, func(s session, args []string) error {
		found, err := Discover(s.ctx, s.folder(args), int(*depth))
		if err != nil {
			return err
		}
		return s.show(found, *asJSON, fmt.Sprintf("There is no git repository within %d folders of %s.", *depth, s.folder(args)))
	})
}

func listCommand(app *shell.App) *cobra.Command {
	cmd := &cobra.Command{Use: "list", Short: "List the repositories in skills.toml", Args: cobra.NoArgs}
	asJSON := shell.JSONFlag(cmd)
	return withHost(app, cmd, func(s session, _ []string) error {
		configured, err := Configured(s.host.Config())
		if err != nil {
			return err
		}
		return s.show(configured, *asJSON, noRepositories)
	})
}

const noRepositories = `There are no repositories. "host repos add PATH" or "host github setup" adds them.`

func (s session) show(repos []Repo, asJSON bool, ifNone string) error {
	if asJSON {
		return s.PrintJSON(repos)
	}
	if len(repos) == 0 {
		s.Printf("%s", ifNone)
		return nil
	}
	table := sdk.Table{{"ID", "PATH", "GITHUB", "CHANNELS"}}
	for _, repo := range repos {
		table.Add(repo.ID, repo.Path, cmp.Or(repo.GitHub, "-"), cmp.Or(strings.Join(repo.Channels, ", "), "-"))
	}
	s.Printf("%s", table)
	return nil
}

func addCommand(app *shell.App) *cobra.Command {
	cmd := &cobra.Command{Use: "add PATH", Short: "Add a repository", Args: cobra.ExactArgs(1)}
	id := cmd.Flags().String("id", "", "its `name` in skills.toml; by default, the folder's")
	github := cmd.Flags().String("github", "", "its `OWNER/NAME` on GitHub; by default, that of its origin")
	noAnchor := cmd.Flags().Bool("no-anchor", false, "do not use Anchor for it")
	return withHost(app, cmd, func(s session, args []string) error {
		repo, err := Describe(s.ctx, s.folder(args))
		if err == nil && *github != "" {
			repo.GitHub, err = GitHubName(*github)
		}
		if err != nil {
			return err
		}
		if repo.ID = cmp.Or(*id, repo.ID); repo.ID != idFor(repo.ID) {
			return abi.Errorf(abi.Usage, "%q cannot be an id", repo.ID).WithHint("try --id %s", idFor(repo.ID))
		}
		if repo, err = s.add(repo, !*noAnchor); err == nil && repo.Anchor != "" {
			s.Notef(`To index it, run "host repos index %s".`, repo.ID)
		}
		return err
	})
}

func (s session) add(repo Repo, withAnchor bool) (Repo, error) {
	repo, added, err := Add(s.host, repo, withAnchor)
	if added {
		s.Printf("Added %s: %s", repo.ID, repo.Path)
	} else if err == nil {
		s.Printf("%s is already there as %s, and stays as it is.", repo.Path, repo.ID)
	}
	return repo, err
}

func (s session) index(ids []string, sync bool) error {
	indexer := NewIndexer(s.ctx, s.host.Config(), s.host.ConfigDir())
	return s.eachAnchor(ids, func(repo Repo) (string, error) {
		s.Notef("Indexing %s ...", repo.ID)
		return indexer.Index(s.ctx, repo, sync)
	})
}

// eachAnchor goes on after a failure, and fails at the end.
func (s session) eachAnchor(ids []string, run func(Repo) (string, error)) error {
	repos, err := Configured(s.host.Config(), ids...)
	if err == nil && len(repos) == 0 {
		s.Printf(noRepositories)
	}
	for _, repo := range repos {
		if s.ctx.Err() != nil {
			return context.Cause(s.ctx)
		}
		if repo.Anchor == "" {
			s.Printf("%s: does not use Anchor", repo.ID)
		} else if said, failure := run(repo); failure != nil {
			s.Report(fmt.Errorf("%s: %w", repo.ID, failure))
			err = shell.Exit(1)
		} else {
			s.Printf("%s: %s", repo.ID, cmp.Or(said, "done"))
		}
	}
	return err
}
