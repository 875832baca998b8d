// Package manual describes every command of the host and of its built-in
// skills, as Markdown and as manual pages. It is no part of the host.
package manual

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/spf13/cobra"

	"github.com/skillhost/skillhost/host/cli"
	"github.com/skillhost/skillhost/host/cli/shell"
	"github.com/skillhost/skillhost/host/cli/words"
	"github.com/skillhost/skillhost/host/skill"
	"github.com/skillhost/skillhost/internal/home"
	"github.com/skillhost/skillhost/policy"
)

// Page covers the host's own commands, or one skill's.
type Page struct {
	// Skill is empty for the host.
	Skill   string
	Summary string
	Entries []Entry
}

// Entry is one command.
type Entry struct {
	Name, Usage, Text, Example, Flags string
}

// Pages reads the command tree, and the skills that scripts/build left in the checkout at root.
func Pages(ctx context.Context, root string) (pages []Page, err error) {
	scratch, err := os.MkdirTemp("", "manual")
	if err != nil {
		return nil, err
	}
	host, err := skill.Open(skill.Options{Home: home.Under(scratch)})
	if err != nil {
		return nil, err
	}
	defer func() { err = errors.Join(err, host.Close(), os.RemoveAll(scratch)) }()

	tree := cli.Root(new(shell.App))
	tree.InitDefaultCompletionCmd()
	pages = []Page{{Summary: tree.Short, Entries: hostEntries(tree)}}
	modules, _ := filepath.Glob(filepath.Join(root, "host", "builtin", "wasm", "*.wasm")) // the pattern is valid
	if len(modules) == 0 {
		return nil, errors.New("the skills are not built; run scripts/build")
	}
	for _, module := range modules {
		page, err := skillPage(ctx, host, module)
		if err != nil {
			return nil, fmt.Errorf("%s: %w", module, err)
		}
		pages = append(pages, page)
	}
	return pages, nil
}

func hostEntries(cmd *cobra.Command) []Entry {
	if cmd.Hidden {
		return nil
	}
	entry := Entry{
		Name: cmd.CommandPath(), Usage: cmd.UseLine(), Text: cmp.Or(cmd.Long, cmd.Short),
		Example: cmd.Example, Flags: cmd.LocalFlags().FlagUsages(),
	}
	if cmd.Name() == "completion" {
		entry.Usage, entry.Text = entry.Name+" bash|zsh|fish|powershell", "Print the completion script for a shell."
		return []Entry{entry}
	}
	entries := []Entry{entry}
	for _, sub := range cmd.Commands() {
		entries = append(entries, hostEntries(sub)...)
	}
	return entries
}

func skillPage(ctx context.Context, host *skill.Host, module string) (Page, error) {
	data, err := os.ReadFile(module)
	if err != nil {
		return Page{}, err
	}
	s, err := host.Candidate(ctx, policy.NewSkill(skill.NameFor(module)), data)
	if err != nil {
		return Page{}, err
	}
	page := Page{Skill: s.Name, Summary: s.Manifest.Summary}
	for _, cmd := range s.Manifest.Commands {
		schema, err := s.Input(&cmd)
		if err != nil {
			return Page{}, err
		}
		facts := fmt.Sprintf("Effect: %s.", cmd.Effect)
		if cmd.Confirm {
			facts += " Needs your approval."
		}
		if len(cmd.Aliases) > 0 {
			facts += " Also called " + strings.Join(cmd.Aliases, ", ") + "."
		}
		page.Entries = append(page.Entries, Entry{
			Name: s.Name + " " + cmd.Name, Usage: "host run " + s.Name + " " + words.Usage(&cmd, schema),
			Text:  strings.TrimSpace(cmd.Summary+"\n\n"+cmd.Description) + "\n\n" + facts,
			Flags: words.Indent(words.FlagTable(&cmd, schema)),
		})
	}
	return page, nil
}
