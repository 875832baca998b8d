package settings

import (
	"os"
	"path/filepath"
	"strings"

	"github.com/spf13/cobra"

	"github.com/skillhost/skillhost/host/cli/shell"
	"github.com/skillhost/skillhost/internal/oldenv"
	"github.com/skillhost/skillhost/policy"
	"github.com/skillhost/skillhost/sdk/abi"
)

// DryRunFlag gives a command the --dry-run flag.
func DryRunFlag(cmd *cobra.Command) *bool {
	return cmd.Flags().Bool("dry-run", false, "say what would be done, and change nothing")
}

// UseFile makes the file that a config command names, if any, the app's config.
func UseFile(app *shell.App, args []string) error {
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

// MigrateCommand is "host config migrate".
func MigrateCommand(app *shell.App) *cobra.Command {
	cmd := &cobra.Command{
		Use: "migrate [FILE]", Short: "Bring skills.toml to the current format", Args: cobra.MaximumNArgs(1),
		Long: "Bring skills.toml to the current format: it gets its version, and the settings that now come\n" +
			"from signal-mcp-remote's environment variables. Your values and comments stay.",
	}
	dryRun := DryRunFlag(cmd)
	cmd.RunE = func(_ *cobra.Command, args []string) error {
		if err := UseFile(app, args); err != nil {
			return err
		}
		return migrate(app, *dryRun)
	}
	return cmd
}

func migrate(app *shell.App, dryRun bool) error {
	host, err := app.Host()
	if err != nil {
		return err
	}
	inherited, err := oldenv.Layer(os.Getenv)
	if err != nil {
		return err
	}
	var wanted List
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

// String lists the settings, indented, one a line.
func (l List) String() string {
	var out strings.Builder
	for _, setting := range l {
		out.WriteString("  " + setting.String() + "\n")
	}
	return out.String()
}
