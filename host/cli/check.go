package cli

import (
	"cmp"
	"net"
	"slices"

	"github.com/spf13/cobra"

	"github.com/skillhost/skillhost/host/cli/shell"
	"github.com/skillhost/skillhost/host/mcp"
	"github.com/skillhost/skillhost/host/mcp/check"
	"github.com/skillhost/skillhost/host/mcp/guard"
	"github.com/skillhost/skillhost/host/skill"
	"github.com/skillhost/skillhost/hostfns/presence"
	"github.com/skillhost/skillhost/internal/secret"
	"github.com/skillhost/skillhost/policy/kinds"
	"github.com/skillhost/skillhost/sdk"
	"github.com/skillhost/skillhost/sdk/abi"
)

func checkCommand(app *shell.App) *cobra.Command {
	cmd := &cobra.Command{Use: "check", Short: "Test the running MCP server's protocol, guards and permissions", Args: cobra.NoArgs}
	asJSON := shell.JSONFlag(cmd)
	public := cmd.Flags().Bool("public", false, "go through the first of public_hosts, as a remote client would")
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		host, err := app.Host()
		if err != nil {
			return err
		}
		if problem := presence.Read(host.Home).Doors["mcp"].Problem; problem != "" {
			return abi.Errorf(abi.Failed, "the daemon does not serve MCP: %s", problem)
		}
		target := checkTarget(host)
		if *public && len(target.PublicHosts) == 0 {
			return abi.Errorf(abi.Usage, "public_hosts under [mcp] is empty")
		} else if *public {
			target.URL, target.Tunnelled = "https://"+string(target.PublicHosts[0])+guard.Path, true
		}
		results := check.Run(cmd.Context(), target)
		var table sdk.Table
		for _, r := range results {
			table.Add(r.Status, r.Name, r.Detail)
		}
		if *asJSON {
			err = app.PrintJSON(results)
		} else {
			app.Printf("%s", table)
		}
		if slices.ContainsFunc(results, func(r check.Result) bool { return r.Status == check.Fail }) {
			return abi.Errorf(abi.Failed, "not every check of %s passed", target.URL)
		}
		return err
	}
	return cmd
}

func checkTarget(host *skill.Host) check.Target {
	config, tokens := host.Config(), mcp.Tokens(host)
	// A secret that is missing or unusable shows in the checks.
	shared, _ := secret.Read(kinds.Secret("file:"+tokens.SecretFile), "")
	name, port, _ := net.SplitHostPort(config.MCP.Listen)
	if name == "" || net.ParseIP(name).IsUnspecified() {
		name = "127.0.0.1"
	}
	target := check.Target{
		URL:    cmp.Or(presence.Read(host.Home).Doors["mcp"].URL, "http://"+net.JoinHostPort(name, port)+guard.Path),
		Secret: shared, Hidden: mcp.HiddenTools(),
		PublicHosts: config.MCP.PublicHosts, Listen: config.MCP.Listen, Units: config.MCP.CheckUnits,
		Secrets: []string{tokens.SecretFile, tokens.File}, Private: []string{host.Home.Data},
	}
	if daemon, ok := config.SettingsOf[*kinds.SignalCLI]("signal-cli"); ok {
		target.DaemonURL = daemon.URL
	}
	return target
}
