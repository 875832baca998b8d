// Package movein is what the importers share: reading another program's files
// without touching them, and the report of what came over and what did not.
package movein

import (
	"context"
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"github.com/skillhost/skillhost/host/cli/shell"
	"github.com/skillhost/skillhost/host/setup/settings"
	"github.com/skillhost/skillhost/host/skill"
	"github.com/skillhost/skillhost/internal/display"
	"github.com/skillhost/skillhost/policy"
)

// Import is one run of an importer. Its exported lists are the report.
type Import struct {
	App    *shell.App  `json:"-"`
	Host   *skill.Host `json:"-"`
	DryRun bool        `json:"dryRun"`

	Carried []string `json:"carried"`
	// Left says what was not carried over, and why.
	Left []string `json:"notCarried"`
	Next []string `json:"next"`
}

// Carry notes something that came over.
func (i *Import) Carry(format string, args ...any) {
	i.Carried = append(i.Carried, fmt.Sprintf(format, args...))
}

// Leave notes something that did not come over.
func (i *Import) Leave(format string, args ...any) {
	i.Left = append(i.Left, fmt.Sprintf(format, args...))
}

// Apply adds settings to skills.toml, and returns the config with them, in a dry run too.
func (i *Import) Apply(list settings.List) (*policy.Config, error) {
	result, err := list.Apply(i.Host, i.DryRun)
	if err != nil {
		return nil, err
	}
	for _, setting := range result.Added {
		i.Carry("%s", setting)
	}
	for _, setting := range result.Differing {
		i.Leave("%s: skills.toml has a value of its own, which stays", setting)
	}
	return result.Config, nil
}

// Command gives an importer its flags and prints its report, also after a failure part of the way.
func Command(app *shell.App, cmd *cobra.Command, run func(ctx context.Context, i *Import, args []string) error) *cobra.Command {
	dryRun, asJSON := shell.DryRunFlag(cmd), shell.JSONFlag(cmd)
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		host, err := app.Host()
		if err != nil {
			return err
		}
		i := &Import{App: app, Host: host, DryRun: *dryRun, Carried: []string{}, Left: []string{}, Next: []string{}}
		err = run(cmd.Context(), i, args)
		switch {
		case err != nil && len(i.Carried) == 0:
		case !*asJSON:
			app.Printf("%s", i.text())
		case err == nil:
			return app.PrintJSON(i)
		}
		return err
	}
	return cmd
}

func (i *Import) text() string {
	var sections []string
	section := func(title string, lines []string) {
		for _, line := range lines {
			title += "\n  " + display.Line(line)
		}
		if len(lines) > 0 {
			sections = append(sections, title)
		}
	}
	switch {
	case len(i.Carried) == 0:
		sections = append(sections, "There is nothing new to carry over.")
	case i.DryRun:
		section("Would carry over (a dry run; nothing was changed):", i.Carried)
	default:
		section("Carried over:", i.Carried)
	}
	section("Not carried over:", i.Left)
	section("Next:", i.Next)
	return strings.Join(sections, "\n\n")
}
