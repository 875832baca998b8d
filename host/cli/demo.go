package cli

import (
	"github.com/spf13/cobra"

	"github.com/skillhost/skillhost/host/cli/shell"
	"github.com/skillhost/skillhost/host/demo"
)

func demoCommand(app *shell.App) *cobra.Command {
	options := demo.Options{Out: app.Stdout}
	cmd := &cobra.Command{
		Use:   "demo",
		Short: "Try the skills on stand-ins for Signal and Slack",
		Long: `Starts stand-ins for Signal Desktop, signal-cli and Slack with a scratch home,
runs a few commands of each skill, and stays up for you to try more. It uses none
of your accounts or settings. It needs Chrome, Chromium or Edge; SKILLHOST_BROWSER
names one that is not found.`,
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error { return demo.Run(cmd.Context(), options) },
	}
	cmd.Flags().BoolVar(&options.Window, "window", false, "show the Signal Desktop stand-in in a window")
	cmd.Flags().BoolVar(&options.Exit, "exit", false, "end after the tour")
	cmd.AddCommand(&cobra.Command{
		Use: "agent", Hidden: true, Args: cobra.NoArgs,
		RunE: func(*cobra.Command, []string) error { return demo.Agent(app.Stdin, app.Stdout) },
	})
	return cmd
}
