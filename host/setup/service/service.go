// Package service is "host service": it has systemd or launchd run the daemon at every login.
package service

import (
	"cmp"
	"context"
	"errors"
	"io/fs"
	"os"
	"os/exec"
	"regexp"
	"runtime"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/skillhost/skillhost/host/cli/shell"
	"github.com/skillhost/skillhost/host/daemon"
	"github.com/skillhost/skillhost/hostfns/presence"
	"github.com/skillhost/skillhost/internal/home"
	"github.com/skillhost/skillhost/sdk/abi"
)

// session is one run of a subcommand.
type session struct {
	manager
	app  *shell.App
	dirs home.Dirs
}

// Command is "host service".
func Command(app *shell.App) *cobra.Command {
	cmd := &cobra.Command{Use: "service", Short: "Run the daemon at every login, with systemd or launchd"}
	add := func(use, short string, run func(session, context.Context) error) *cobra.Command {
		sub := &cobra.Command{Use: use, Short: short, Args: cobra.NoArgs, RunE: func(cmd *cobra.Command, _ []string) error {
			s, err := open(app, runtime.GOOS)
			if err != nil {
				return err
			}
			return run(s, cmd.Context())
		}}
		cmd.AddCommand(sub)
		return sub
	}
	var dryRun, follow *bool
	var lines *uint
	dryRun = shell.DryRunFlag(add("install", "Write the service's file, enable it and start it", func(s session, ctx context.Context) error {
		return s.install(ctx, *dryRun)
	}))
	add("uninstall", "Stop the service and remove its file; your data stays", session.uninstall)
	add("start", "Start the service", session.begin)
	add("stop", "Stop the service until the next login", session.end)
	logs := add("logs", "Show the end of the daemon's log", func(s session, ctx context.Context) error { return s.logs(ctx, *lines, *follow) })
	lines = logs.Flags().UintP("lines", "n", 100, "how many lines")
	follow = logs.Flags().BoolP("follow", "f", false, "keep showing new lines")
	return cmd
}

func open(app *shell.App, system string) (session, error) {
	dirs, dirsErr := app.Home()
	self, selfErr := os.Executable()
	user, userErr := os.UserHomeDir()
	config, configErr := os.UserConfigDir()
	if err := cmp.Or(dirsErr, selfErr, userErr, configErr); err != nil {
		return session{}, err
	}
	j := job{command: []string{self, "serve"}, env: inherited(dirs), log: daemon.LogPath(dirs)}
	if app.ConfigFile != "" {
		j.command = append(j.command, "--config", home.Resolve(app.Caller().Dir, app.ConfigFile))
	}
	switch system {
	case "linux":
		return session{systemd(j, config), app, dirs}, nil
	case "darwin":
		return session{launchd(j, user, os.Getuid()), app, dirs}, nil
	default:
		return session{}, abi.Errorf(abi.Usage, "services need systemd or launchd").WithHint(`have your system run "host start" at login`)
	}
}

// inherited lets the service find the same home and programs as this shell. It holds no secret.
func inherited(dirs home.Dirs) (env []string) {
	if os.Getenv(home.Variable) != "" {
		env = append(env, home.Variable+"="+dirs.Config)
	}
	for _, name := range []string{"PATH", "TZ", "XDG_CONFIG_HOME", "XDG_DATA_HOME", "XDG_STATE_HOME", "XDG_CACHE_HOME"} {
		if value := os.Getenv(name); value != "" {
			env = append(env, name+"="+value)
		}
	}
	return env
}

func (s session) run(ctx context.Context, commands [][]string) error {
	for _, words := range commands {
		if said, err := exec.CommandContext(ctx, words[0], words[1:]...).CombinedOutput(); err != nil {
			return abi.Errorf(abi.Failed, "%s: %s", strings.Join(words, " "), cmp.Or(strings.TrimSpace(string(said)), err.Error())).
				WithHint(`this needs a login session with %s; "host start" runs the daemon without one`, words[0])
		}
	}
	return nil
}

// installed fails for a file that the host did not write.
func (s session) installed() (bool, error) {
	text, err := os.ReadFile(s.path)
	if errors.Is(err, fs.ErrNotExist) {
		return false, nil
	}
	if err == nil && !strings.Contains(string(text), mark) {
		err = abi.Errorf(abi.Failed, "%s is your own, so it is left alone", s.path).WithHint("move it away, then run this again")
	}
	return true, err
}

// checkHome keeps the commands of a second home from the one service that a user has.
func (s session) checkHome() error {
	homeLine := regexp.MustCompile(`(?m)(^Environment="|<key>)` + home.Variable + `\b.*$`)
	if text, err := os.ReadFile(s.path); err != nil || !strings.Contains(string(text), mark) || string(homeLine.Find(text)) == homeLine.FindString(s.text) {
		return nil
	}
	return abi.Errorf(abi.Failed, "%s runs the daemon of another %s, so it is left alone", s.path, home.Variable).
		WithHint(`"host start" and "host stop" work for this home; to give it the service, run "host service uninstall" first`)
}

func (s session) install(ctx context.Context, dryRun bool) error {
	host, err := s.app.Host() // with a broken config, the service would only restart
	if err != nil {
		return err
	}
	if dryRun {
		s.app.Notef("Would write %s:", s.path)
		s.app.Printf("%s", s.text)
		return nil
	}
	replacing, err := s.installed()
	if err := cmp.Or(err, s.checkHome()); err != nil {
		return err
	}
	if err := cmp.Or(home.Make(s.dirs.Run), home.WriteFile(s.path, []byte(s.text))); err != nil {
		return err
	}
	if replacing {
		_ = s.run(ctx, s.unload)
	}
	if presence.Running(s.dirs) {
		s.app.Notef("Stopping the daemon, so that the service can take over.")
		if err := daemon.Stop(ctx, s.dirs); err != nil {
			return err
		}
	}
	if err := s.run(ctx, s.load); err != nil {
		return err
	}
	s.app.Printf("Wrote %s. The daemon starts now and at every login; \"host status\" shows it.", s.path)
	s.warnOfVariables(host.ConfigFile())
	return nil
}

// warnOfVariables names what this shell gives the host, and the service will lack.
func (s session) warnOfVariables(configFile string) {
	config, _ := os.ReadFile(configFile) // the defaults name no variable
	for _, match := range regexp.MustCompile(`(?m)^[^#\n]*["']env:(\w+)`).FindAllSubmatch(config, -1) {
		s.app.Notef(`warning: the service does not get %s from your shell; write that secret as "file:PATH" in skills.toml`, match[1])
	}
	if slices.ContainsFunc(os.Environ(), func(v string) bool {
		return strings.HasPrefix(v, "SIGNAL_MCP_") || strings.HasPrefix(v, "SIGNAL_CLI_DAEMON_URL=")
	}) {
		s.app.Notef(`warning: the service does not get signal-mcp-remote's variables from your shell; "host config migrate" puts them in skills.toml`)
	}
}

func (s session) uninstall(ctx context.Context) error {
	if installed, err := s.installed(); err != nil {
		return err
	} else if !installed {
		s.app.Printf("The service is not installed.")
		return nil
	}
	if err := s.run(ctx, s.unload); err != nil && presence.Running(s.dirs) {
		return err
	}
	if err := os.Remove(s.path); err != nil {
		return err
	}
	s.app.Printf("Removed %s. Your config and data stay.", s.path)
	return s.run(ctx, s.removed)
}

func (s session) exists() bool {
	_, err := os.Stat(s.path)
	return err == nil
}

func (s session) begin(ctx context.Context) error {
	if !s.exists() {
		return abi.Errorf(abi.Usage, "the service is not installed").WithHint(`run "host service install", or "host start" to start the daemon this once`)
	}
	if err := s.checkHome(); err != nil {
		return err
	}
	if report := presence.Read(s.dirs); report.Running {
		s.app.Printf("The daemon already runs, as process %d.", report.PID)
		return nil
	}
	err := s.run(ctx, s.start)
	if err == nil {
		s.app.Printf(`The service is starting; "host status" shows it.`)
	}
	return err
}

// end also stops a daemon that "host start" began.
func (s session) end(ctx context.Context) error {
	if s.exists() && s.checkHome() == nil {
		// launchd objects if nothing runs.
		if err := s.run(ctx, s.stop); err != nil && presence.Running(s.dirs) {
			s.app.Report(err)
		}
	}
	if err := daemon.Stop(ctx, s.dirs); err != nil {
		return err
	}
	s.app.Printf("The daemon is stopped.")
	return nil
}
