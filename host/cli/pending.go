package cli

import (
	"fmt"
	"time"

	"github.com/spf13/cobra"

	"github.com/skillhost/skillhost/host/cli/shell"
	"github.com/skillhost/skillhost/policy/gate"
	"github.com/skillhost/skillhost/sdk/abi"
)

func pendingCommand(app *shell.App) *cobra.Command {
	cmd := &cobra.Command{
		Use: "pending", Short: "Show the sends that wait for you or for their time, and those with an unknown outcome", Args: cobra.NoArgs,
	}
	asJSON := shell.JSONFlag(cmd)
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		host, err := app.Host()
		if err != nil {
			return err
		}
		pending, err := host.Gateway.Pending(cmd.Context())
		if err != nil {
			return err
		}
		if *asJSON {
			return app.PrintJSON(append([]*gate.Intent{}, pending...))
		}
		if len(pending) == 0 {
			app.Printf("Nothing is pending.")
		}
		for _, intent := range pending {
			app.Printf("%s\n", showIntent(intent))
		}
		return nil
	}
	return cmd
}

func showIntent(intent *gate.Intent) string {
	standing := string(intent.State)
	switch intent.State {
	case abi.StateParked:
		standing = "waits for your approval until " + intent.Expires.Local().Format(time.DateTime)
	case abi.StateUnknown:
		standing = fmt.Sprintf(`outcome unknown; look at the chat, then clear this with "host deny %s"`, intent.ID)
	}
	return fmt.Sprintf("%s  %s\n%s", intent.ID, standing, intent.Show())
}

func completeIntent(app *shell.App) cobra.CompletionFunc {
	return func(cmd *cobra.Command, _ []string, _ string) (ids []string, _ cobra.ShellCompDirective) {
		if host, err := app.Host(); err == nil {
			pending, _ := host.Gateway.Pending(cmd.Context()) // completion has nowhere to say why not
			for _, intent := range pending {
				ids = append(ids, intent.ID)
			}
		}
		return ids, cobra.ShellCompDirectiveNoFileComp
	}
}
