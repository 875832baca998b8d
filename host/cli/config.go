package cli

import (
	"os"
	"path/filepath"
	"strings"

	"github.com/spf13/cobra"

	"github.com/skillhost/skillhost/host/cli/shell"
	"github.com/skillhost/skillhost/host/setup/settings"
	"github.com/skillhost/skillhost/internal/oldenv"
	"github.com/skillhost/skillhost/policy"
	"github.com/skillhost/skillhost/sdk/abi"
)

func configCommand(app *shell.App) *cobra.Command {
	cmd := &cobra.Command{Use: "config", Short: "Check or migrate skills.toml"}
	cmd.AddCommand(&cobra.Command{
		Use: "validate [FILE]", Short: "Check skills.toml, and that each skill in it loads", Args: cobra.MaximumNArgs(1),
		RunE: func(_ *cobra.Command, args []string) error {
			if err := useConfigFile(app, args); err != nil {
				return err
			}
			return validateConfig(app)
		},
	}, migrateCommand(app))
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

// useConfigFile makes the file that a config command names, if any, the app's config.
func useConfigFile(app *shell.App, args []string) error {
	if len(args) == 0 {
		return nil
	}
	if extension := strings.ToLower(filepath.Ext(args[0])); extension == ".yaml" || extension == ".yml" {
		return abi.Errorf(abi.Usage, "%s is YAML, and the host's config is TOML", args[0]).
			WithHint(`if it is SignalDesk's, run "host import signaldesk %s"`, args[0])
	}
	app.ConfigFile = args[0]
	return nil
}

func migrateCommand(app *shell.App) *cobra.Command {
	cmd := &cobra.Command{
		Use: "migrate [FILE]", Short: "Bring skills.toml to the current format", Args: cobra.MaximumNArgs(1),
		Long: "Bring skills.toml to the current format: it gets its version, and the settings that now come\n" +
			"from signal-mcp-remote's environment variables. Your values and comments stay.",
	}
	dryRun := shell.DryRunFlag(cmd)
	cmd.RunE = func(_ *cobra.Command, args []string) error {
		if err := useConfigFile(app, args); err != nil {
			return err
		}
		return migrateConfig(app, *dryRun)
	}
	return cmd
}

func migrateConfig(app *shell.App, dryRun bool) error {
	host, err := app.Host()
	if err != nil {
		return err
	}
	inherited, err := oldenv.Layer(os.Getenv)
	if err != nil {
		return err
	}
	var wanted settings.List
	wanted.Add(policy.ConfigVersion, "version")
	if err := wanted.AddText(inherited); err != nil {
		return err
	}
	result, err := wanted.Apply(host, dryRun)
	switch {
	case err != nil:
		return err
	case len(result.Added) == 0:
		app.Printf("%s has the current format, %d.", host.ConfigFile(), policy.ConfigVersion)
	case dryRun:
		app.Printf("Would add to %s:\n%s", host.ConfigFile(), result.Added)
	default:
		app.Printf("Added to %s:\n%s", host.ConfigFile(), result.Added)
	}
	return nil
}
