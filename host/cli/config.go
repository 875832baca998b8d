package cli

import (
	"os"

	"github.com/spf13/cobra"

	"github.com/skillhost/skillhost/host/cli/shell"
	"github.com/skillhost/skillhost/host/setup/settings"
)

func configCommand(app *shell.App) *cobra.Command {
	cmd := &cobra.Command{Use: "config", Short: "Check or migrate skills.toml"}
	cmd.AddCommand(&cobra.Command{
		Use: "validate [FILE]", Short: "Check skills.toml, and that each skill in it loads", Args: cobra.MaximumNArgs(1),
		RunE: func(_ *cobra.Command, args []string) error {
			if err := settings.UseFile(app, args); err != nil {
				return err
			}
			return validateConfig(app)
		},
	}, settings.MigrateCommand(app))
	return cmd
}

func validateConfig(app *shell.App) error {
	host, err := app.Host()
	if err != nil {
		return err
	}
	skills, broken := host.Skills()
	for _, b := range broken {
		app.Report(b.Err)
	}
	if len(broken) > 0 {
		return shell.Exit(2)
	}
	verdict := "is valid"
	if _, err := os.Stat(host.ConfigFile()); err != nil {
		verdict = "does not exist, so the defaults apply"
	}
	app.Printf("%s %s: %d skills, %d services", host.ConfigFile(), verdict, len(skills), len(host.Config().Services))
	return nil
}
