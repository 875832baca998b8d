package cli

import (
	"context"
	"log/slog"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/skillhost/skillhost/host/cli/shell"
	"github.com/skillhost/skillhost/host/mcp"
	"github.com/skillhost/skillhost/host/mcp/token"
	"github.com/skillhost/skillhost/sdk/abi"
)

func mcpCommand(app *shell.App) *cobra.Command {
	cmd := &cobra.Command{
		Use: "mcp", Short: "Serve skills to one MCP client on standard input and output", Args: cobra.NoArgs,
		Example: "  claude mcp add skillhost -- host mcp --skills signal-cli --ceiling read",
	}
	flags := addAccessFlags(cmd, abi.Send, "all")
	name := cmd.Flags().String("name", "", "call this client mcp:`NAME` in the audit log")
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		app.Log = slog.New(slog.NewTextHandler(app.Stderr, nil))
		host, err := app.Host()
		if err != nil {
			return err
		}
		limits, err := flags.token(host.Config(), []string{token.AllSkills})
		if err != nil {
			return err
		}
		ctx, cancel := context.WithCancel(cmd.Context())
		defer cancel()
		if !limits.Expires.IsZero() {
			time.AfterFunc(time.Until(limits.Expires), cancel)
		}
		caller := strings.TrimSuffix("mcp:"+strings.ToLower(*name), ":")
		return mcp.New(ctx, host).ServeStdio(ctx, caller, limits.Access, app.Stdin, app.Stdout)
	}
	return cmd
}
