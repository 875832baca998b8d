package cli

import (
	"context"
	"log/slog"
	"net"
	"net/http"
	"strconv"

	"github.com/spf13/cobra"

	"github.com/skillhost/skillhost/host/cli/shell"
	"github.com/skillhost/skillhost/host/daemon"
	"github.com/skillhost/skillhost/host/mcp"
	"github.com/skillhost/skillhost/host/mcp/guard"
	"github.com/skillhost/skillhost/host/skill"
	"github.com/skillhost/skillhost/host/web"
	"github.com/skillhost/skillhost/hostfns/presence"
	"github.com/skillhost/skillhost/policy"
)

func serveCommand(app *shell.App) *cobra.Command {
	cmd := &cobra.Command{
		Use: "serve", Aliases: []string{"dev"}, Short: "Run the daemon in the foreground", Args: cobra.NoArgs,
		Long: "Run the daemon in the foreground. It receives events, sends what is scheduled, serves MCP and\nthe dashboard, and makes \"host run\" faster.",
	}
	port := cmd.Flags().Uint16("port", 0, "serve MCP on this `port`, whatever skills.toml says")
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		app.Log = slog.New(slog.NewTextHandler(app.Stderr, nil))
		host, err := app.Host()
		if err != nil {
			return err
		}
		if err := prepareMCP(host); err != nil {
			return err
		}
		return daemon.Run(cmd.Context(), host, mcpDoor(host, *port), web.Door(host))
	}
	return cmd
}

func startCommand(app *shell.App) *cobra.Command {
	return &cobra.Command{
		Use: "start", Short: "Start the daemon in the background", Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			host, err := app.Host()
			if err != nil {
				return err
			}
			if report := presence.Read(host.Home); report.Running {
				app.Printf("The daemon already runs, as process %d.", report.PID)
				return nil
			}
			if err := prepareMCP(host); err != nil {
				return err
			}
			args := []string{"serve"}
			if app.ConfigFile != "" {
				args = append(args, "--config", host.ConfigFile())
			}
			if err := daemon.Start(cmd.Context(), host.Home, args...); err != nil {
				return err
			}
			report := presence.Read(host.Home)
			app.Printf("The daemon runs, as process %d. It logs to %s.\n%s", report.PID, daemon.LogPath(host.Home), doorRows(report))
			return nil
		},
	}
}

func stopCommand(app *shell.App) *cobra.Command {
	return &cobra.Command{
		Use: "stop", Short: "Stop the daemon", Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			dirs, err := app.Home()
			if err != nil {
				return err
			}
			if !presence.Running(dirs) {
				app.Printf("The daemon is not running.")
			} else if err = daemon.Stop(cmd.Context(), dirs); err == nil {
				app.Printf("The daemon has stopped.")
			}
			return err
		},
	}
}

func mcpDoor(host *skill.Host, port uint16) daemon.Door {
	return daemon.Door{
		Name: "mcp", Path: guard.Path,
		Address: func(config *policy.Config) string {
			if !config.MCP.Enabled {
				return ""
			}
			if address, _, _ := net.SplitHostPort(config.MCP.Listen); port != 0 {
				return net.JoinHostPort(address, strconv.Itoa(int(port)))
			}
			return config.MCP.Listen
		},
		Server: func(ctx context.Context, _ net.Addr) (*http.Server, error) { return mcp.New(ctx, host).HTTP() },
	}
}

// prepareMCP keeps the daemon from starting with a secret that others can read.
func prepareMCP(host *skill.Host) error {
	if !host.Config().MCP.Enabled {
		return nil
	}
	return mcp.Tokens(host).Prepare()
}
