package cli

import (
	"os"

	"github.com/spf13/cobra"

	"github.com/skillhost/skillhost/host/cli/shell"
)

func configCommand(app *shell.App) *cobra.Command {
	cmd := &cobra.Command{Use: "config", Short: "Check skills.toml"}
	cmd.AddCommand(&cobra.Command{
		Use: "validate", Short: "Check skills.toml, and that each skill in it loads", Args: cobra.NoArgs,
		RunE: func(*cobra.Command, []string) error { return validateConfig(app) },
	})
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
