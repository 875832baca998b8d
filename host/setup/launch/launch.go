// Package launch is "host launch signal-desktop": it starts Signal Desktop
// with its debugging port, and never ends a Signal that runs.
package launch

import (
	"context"
	"net"
	"net/url"
	"os/exec"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/skillhost/skillhost/host/cli/shell"
	"github.com/skillhost/skillhost/host/daemon"
	"github.com/skillhost/skillhost/hostfns/cdp"
	"github.com/skillhost/skillhost/internal/home"
	"github.com/skillhost/skillhost/policy/kinds"
	"github.com/skillhost/skillhost/sdk/abi"
)

const (
	service = "signal-desktop"
	// portTimeout bounds the wait for the port, and loadTimeout the wait for the chat list after it.
	portTimeout = time.Minute
	loadTimeout = 20 * time.Second
)

// Command is "host launch".
func Command(app *shell.App) *cobra.Command {
	desktop := &cobra.Command{
		Use: service, Short: "Start Signal Desktop with its debugging port", Args: cobra.NoArgs,
		Long: "Start Signal Desktop with its debugging port, at the address in skills.toml. While that port is\n" +
			"open, any program on this machine can use your Signal through it.",
	}
	program := desktop.Flags().String("program", "", "Signal's program `file`, if it is not in a usual place")
	dryRun := shell.DryRunFlag(desktop)
	desktop.RunE = func(cmd *cobra.Command, _ []string) error { return run(cmd.Context(), app, *program, *dryRun) }
	cmd := &cobra.Command{Use: "launch", Short: "Start Signal Desktop with its debugging port"}
	cmd.AddCommand(desktop)
	return cmd
}

// Listening reports whether anything answers at the service's address.
func Listening(ctx context.Context, block *kinds.CDP) bool {
	address, _ := url.Parse(block.URL) // the config has checked it
	conn, err := (&net.Dialer{Timeout: 2 * time.Second}).DialContext(ctx, "tcp", address.Host)
	return err == nil && conn.Close() == nil
}

// debugFlags refuses any address but loopback, since the port has no password.
func debugFlags(configured string) ([]string, error) {
	address, _ := url.Parse(configured)
	if host := address.Hostname(); host != "localhost" && host != "127.0.0.1" || address.Port() == "" || address.Port() == "0" {
		return nil, abi.Errorf(abi.Usage, "Signal Desktop is started only with a port on 127.0.0.1, and the config has %s", configured).
			WithHint(`set url = "http://127.0.0.1:9222" under [services.%s] in skills.toml`, service)
	}
	return []string{"--remote-debugging-port=" + address.Port(), "--remote-debugging-address=127.0.0.1"}, nil
}

func run(ctx context.Context, app *shell.App, program string, dryRun bool) error {
	host, err := app.Host()
	if err != nil {
		return err
	}
	block, enabled := host.Config().SettingsOf[*kinds.CDP](service)
	if !enabled {
		return abi.Errorf(abi.Usage, "the service %s is turned off", service).WithHint("remove enabled = false under [services.%s] in skills.toml", service)
	}
	flags, err := debugFlags(block.URL)
	if err != nil {
		return err
	}
	if Listening(ctx, block) {
		finding, err := host.Gateway.Check(ctx, service)
		if err == nil {
			app.Printf("Nothing to start: %s.", finding)
		}
		return err
	}
	if cdp.Running(ctx, block) {
		return abi.Errorf(abi.Failed, "Signal Desktop already runs, without its debugging port, and was left alone").
			WithHint("quit it fully, from its tray or menu bar icon too, then run this again")
	}
	signal, installed := Find()
	if program != "" {
		signal.Command = []string{home.Resolve(app.Caller().Dir, program)}
	} else if !installed {
		return abi.Errorf(abi.Failed, "Signal Desktop is not in any of its usual places").
			WithHint("install it from https://signal.org/download, or name its program with --program")
	}
	words := slices.Concat(signal.Command, flags)
	if dryRun {
		app.Printf("Would run: %s", strings.Join(words, " "))
		return nil
	}
	if err := start(ctx, words, block); err != nil {
		return err
	}
	var finding string
	if poll(ctx, loadTimeout, func() bool { finding, err = host.Gateway.Check(ctx, service); return err == nil }) {
		app.Printf("Started: %s.", finding)
	} else {
		app.Printf("Started, with the port open at %s. It is not ready yet: %v", block.URL, err)
	}
	app.Notef("Until you quit Signal, any program on this machine can use it through that port.")
	return nil
}

// start waits for the port. A launcher such as open exits at once, so only a failure ends the wait early.
func start(ctx context.Context, words []string, block *kinds.CDP) error {
	hint := "run this yourself to see what it says: " + strings.Join(words, " ")
	command := exec.Command(words[0], words[1:]...)
	command.SysProcAttr = daemon.Detached()
	if err := command.Start(); err != nil {
		return abi.Errorf(abi.Failed, "Signal Desktop cannot be started: %v", err).WithHint("name its program with --program")
	}
	ctx, stop := context.WithCancelCause(ctx)
	defer stop(nil)
	go func() {
		if err := command.Wait(); err != nil {
			stop(err)
		}
	}()
	switch {
	case poll(ctx, portTimeout, func() bool { return Listening(ctx, block) }):
		return nil
	case ctx.Err() != nil:
		return abi.Errorf(abi.Failed, "Signal Desktop did not open its port: %v", context.Cause(ctx)).WithHint("%s", hint)
	default:
		return abi.Errorf(abi.Unreachable, "Signal Desktop was started, but nothing answers at %s", block.URL).WithHint("%s", hint)
	}
}

func poll(ctx context.Context, timeout time.Duration, done func() bool) bool {
	ctx, cancel := context.WithTimeout(ctx, timeout)
	defer cancel()
	for !done() {
		select {
		case <-ctx.Done():
			return false
		case <-time.After(200 * time.Millisecond):
		}
	}
	return true
}
