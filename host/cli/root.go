// Package cli is the command line. Each file holds one command or family of
// commands; package shell has what they share.
package cli

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/signal"
	"path/filepath"
	"strings"
	"syscall"

	"github.com/spf13/cobra"

	"github.com/skillhost/skillhost"
	"github.com/skillhost/skillhost/host/cli/shell"
	"github.com/skillhost/skillhost/host/install"
	"github.com/skillhost/skillhost/host/scaffold"
	"github.com/skillhost/skillhost/host/setup/backup"
	"github.com/skillhost/skillhost/host/setup/doctor"
	"github.com/skillhost/skillhost/host/setup/firstrun"
	"github.com/skillhost/skillhost/host/setup/launch"
	"github.com/skillhost/skillhost/host/setup/repos"
	"github.com/skillhost/skillhost/host/setup/service"
	"github.com/skillhost/skillhost/host/setup/toolservers"
	"github.com/skillhost/skillhost/sdk/abi"
)

// PackagedName is the command's other name, which no other program has.
const PackagedName = "skillhost"

// olderNames are the commands of SignalDesk and signal-mcp-remote that one of ours has taken in.
var olderNames = map[string][]string{
	"run": {"inbox", "watch", "profile", "docs"}, "login": {"slack"}, "token": {"show-header"}, "import": {"import-desktop"},
}

// Main runs the command line and returns the exit status.
func Main(args []string) int {
	ctx, interrupt := context.WithCancelCause(context.Background())
	defer interrupt(nil)
	signals := make(chan os.Signal, 1)
	signal.Notify(signals, os.Interrupt, syscall.SIGTERM)
	if !signal.Ignored(syscall.SIGHUP) { // as under nohup
		signal.Notify(signals, syscall.SIGHUP)
	}
	go func() {
		<-signals
		signal.Stop(signals) // a second signal ends the process at once
		interrupt(errors.New("interrupted"))
	}()

	app := &shell.App{Stdin: os.Stdin, Stdout: os.Stdout, Stderr: os.Stderr}
	root := Root(app)
	// Usage lines and completion scripts must not name "host" where that is BIND's.
	if strings.TrimSuffix(filepath.Base(os.Args[0]), ".exe") == PackagedName {
		root.Use = PackagedName
	}
	root.SetArgs(args)
	started := false
	root.PersistentPreRun = func(*cobra.Command, []string) { started = true }
	cmd, err := root.ExecuteContextC(ctx)
	if err != nil && !started {
		err = abi.Errorf(abi.Usage, "%v", err).WithHint("%s", usageHint(cmd))
	}
	status := app.Finish(err)
	if err := app.Close(); err != nil {
		app.Notef("host: while closing: %v", err)
	}
	return status
}

// usageHint names the arguments, which cobra's own errors only count.
func usageHint(cmd *cobra.Command) string {
	if cmd.HasSubCommands() {
		return fmt.Sprintf(`see "%s --help"`, cmd.CommandPath())
	}
	return fmt.Sprintf("usage: %s; --help says more", cmd.UseLine())
}

// Root returns the whole tree of commands.
func Root(app *shell.App) *cobra.Command {
	root := &cobra.Command{
		Use:   "host",
		Short: "Run sandboxed skills for Signal and Slack",
		Long: `host runs sandboxed WebAssembly skills for Signal and Slack. Nothing reaches
another person unless you allowed that very message, or set a standing rule.

Exit status: 0 done, 1 failed, 2 usage or config, 3 refused by policy,
4 parked for approval, 5 service unreachable, 6 send outcome unknown.`,
		Example: `  host run signal-desktop chats --unread
  host run signal-desktop send "Book Club" "On my way" --yes
  host pending`,
		Version: skillhost.Version, SilenceErrors: true, SilenceUsage: true,
	}
	root.PersistentFlags().StringVar(&app.ConfigFile, "config", "", "use this `file` in place of the home's skills.toml")
	for _, group := range []struct {
		title    string
		commands []*cobra.Command
	}{
		{"Skills:", []*cobra.Command{
			runCommand(app),
			listCommand(app),
			inspectCommand(app),
			install.AddCommand(app),
			install.UpdateCommand(app),
			install.RemoveCommand(app),
			scaffold.Command(app),
		}},
		{"Approving and checking:", []*cobra.Command{
			dashboardCommand(app, "dashboard"),
			pendingCommand(app),
			approveCommand(app),
			denyCommand(app),
			auditCommand(app),
		}},
		{"Serving:", []*cobra.Command{
			serveCommand(app),
			startCommand(app),
			stopCommand(app),
			statusCommand(app),
			service.Command(app),
			eventsCommand(app),
			mcpCommand(app),
			tokenCommand(app),
			checkCommand(app),
			checkUpdateCommand(app),
		}},
		{"Setting up:", []*cobra.Command{
			firstrun.Command(app),
			doctor.Command(app),
			launch.Command(app),
			importCommand(app),
			backup.Command(app),
			backup.RestoreCommand(app),
			demoCommand(app),
			setupCommand(app),
			configCommand(app),
			loginCommand(app),
			repos.Command(app),
			repos.IndexCommand(app),
			repos.GitHubCommand(app),
			repos.AnchorCommand(app),
			toolservers.Command(app),
		}},
	} {
		root.AddGroup(&cobra.Group{ID: group.title, Title: group.title})
		for _, cmd := range group.commands {
			cmd.GroupID, cmd.SuggestFor = group.title, olderNames[cmd.Name()]
			root.AddCommand(requireSubcommand(cmd))
		}
	}
	root.AddCommand(&cobra.Command{
		Use: "version", Short: "Print the version", Args: cobra.NoArgs,
		Run: func(*cobra.Command, []string) { app.Printf("skillhost %s", skillhost.Version) },
	})
	return root
}

// requireSubcommand makes a mistyped subcommand an error, where cobra would print help and succeed.
func requireSubcommand(cmd *cobra.Command) *cobra.Command {
	if !cmd.Runnable() {
		cmd.Args = cobra.NoArgs
		cmd.RunE = func(cmd *cobra.Command, _ []string) error { return cmd.Help() }
	}
	for _, sub := range cmd.Commands() {
		requireSubcommand(sub)
	}
	return cmd
}
