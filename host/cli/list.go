package cli

import (
	"strconv"

	"github.com/spf13/cobra"

	"github.com/skillhost/skillhost/host/cli/shell"
	"github.com/skillhost/skillhost/policy"
	"github.com/skillhost/skillhost/sdk"
)

type listedSkill struct {
	Name     string      `json:"name"`
	Version  string      `json:"version,omitempty"`
	Summary  string      `json:"summary,omitempty"`
	Commands int         `json:"commands"`
	Send     policy.Mode `json:"send,omitempty"`
	// Problem says why the skill does not load.
	Problem string `json:"problem,omitempty"`
}

func listCommand(app *shell.App) *cobra.Command {
	cmd := &cobra.Command{Use: "list", Short: "List the skills", Args: cobra.NoArgs}
	asJSON := shell.JSONFlag(cmd)
	cmd.RunE = func(*cobra.Command, []string) error {
		host, err := app.Host()
		if err != nil {
			return err
		}
		skills, broken := host.Skills()
		listed := []listedSkill{}
		table := sdk.Table{{"SKILL", "COMMANDS", "SEND", "SUMMARY"}}
		for _, s := range skills {
			m := s.Manifest
			listed = append(listed, listedSkill{Name: s.Name, Version: m.Version, Summary: m.Summary, Commands: len(m.Commands), Send: s.Grant.Send})
			table.Add(s.Name, strconv.Itoa(len(m.Commands)), string(s.Grant.Send), m.Summary)
		}
		for _, b := range broken {
			listed = append(listed, listedSkill{Name: b.Name, Problem: b.Err.Error()})
			table.Add(b.Name, "-", "-", "does not load")
			app.Report(b.Err)
		}
		if *asJSON {
			return app.PrintJSON(listed)
		}
		app.Printf("%s", table)
		return nil
	}
	return cmd
}
