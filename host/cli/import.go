package cli

import (
	"github.com/spf13/cobra"

	"github.com/skillhost/skillhost/host/cli/shell"
	"github.com/skillhost/skillhost/host/cli/words"
	"github.com/skillhost/skillhost/host/setup/movein/signaldesk"
	"github.com/skillhost/skillhost/host/setup/movein/signalmcp"
)

func importCommand(app *shell.App) *cobra.Command {
	cmd := &cobra.Command{Use: "import", Short: "Bring in history and settings from other programs"}
	cmd.AddCommand(
		importDesktopCommand(app),
		signaldesk.Command(app),
		signalmcp.Command(app),
	)
	return cmd
}

func importDesktopCommand(app *shell.App) *cobra.Command {
	var flags words.HostFlags
	cmd := &cobra.Command{
		Use:   "desktop",
		Short: "Copy Signal Desktop's messages into the signal-cli skill's store",
		Long: `Copy Signal Desktop's messages into the signal-cli skill's store. Signal's
files are only read, and it may keep running. A second run adds nothing.

For a folder that is not in the usual place, set path under
[services.signal-desktop-db] in skills.toml.`,
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			return run(cmd.Context(), app, flags, "signal-cli", []string{"import_desktop"})
		},
	}
	cmd.Flags().BoolVar(&flags.JSON, "json", false, "print the result as JSON")
	return cmd
}
