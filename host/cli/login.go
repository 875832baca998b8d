package cli

import (
	"bufio"
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"os"

	"github.com/spf13/cobra"
	"golang.org/x/term"

	"github.com/skillhost/skillhost/host/cli/shell"
	"github.com/skillhost/skillhost/host/setup/slacklogin"
	"github.com/skillhost/skillhost/internal/home"
	"github.com/skillhost/skillhost/policy/kinds"
	"github.com/skillhost/skillhost/sdk"
	"github.com/skillhost/skillhost/sdk/abi"
)

type loginFlags struct {
	service, owner        string
	paste, file, manifest bool
}

func loginCommand(app *shell.App) *cobra.Command {
	var flags loginFlags
	withSession := func(run func(context.Context, slacklogin.Session) error) func(*cobra.Command, []string) error {
		return func(cmd *cobra.Command, _ []string) error {
			session, err := slackSession(cmd.Context(), app, flags)
			if err != nil {
				return err
			}
			return run(cmd.Context(), session)
		}
	}
	slack := &cobra.Command{
		Use: "slack", Short: "Create your Slack app and store its tokens", Args: cobra.NoArgs,
		RunE: withSession(func(ctx context.Context, s slacklogin.Session) error { return logIn(ctx, app, s, flags) }),
	}
	slack.PersistentFlags().StringVar(&flags.service, "service", "slack", "the service's `name` in skills.toml")
	slack.Flags().BoolVar(&flags.paste, "paste", false, "paste tokens in place of OAuth")
	slack.Flags().BoolVar(&flags.file, "file", false, "store the tokens in an owner-only file, not the OS keyring")
	slack.Flags().BoolVar(&flags.manifest, "manifest", false, "only print the app's manifest")
	slack.Flags().StringVar(&flags.owner, "owner", "", "your member `id`, if you give no user token")

	status := &cobra.Command{Use: "status", Short: "Ask Slack about each token", Args: cobra.NoArgs}
	asJSON := shell.JSONFlag(status)
	status.RunE = withSession(func(ctx context.Context, s slacklogin.Session) error { return showLogin(ctx, app, s, *asJSON) })
	slack.AddCommand(status, &cobra.Command{
		Use: "logout", Short: "Forget the stored tokens", Args: cobra.NoArgs,
		RunE: withSession(func(ctx context.Context, s slacklogin.Session) error { return logOut(ctx, app, s) }),
	})
	cmd := &cobra.Command{Use: "login", Short: "Log in to Slack"}
	cmd.AddCommand(slack)
	return cmd
}

func slackSession(ctx context.Context, app *shell.App, flags loginFlags) (slacklogin.Session, error) {
	host, err := app.Host()
	if err != nil {
		return slacklogin.Session{}, err
	}
	settings, ok := host.Config().SettingsOf[*kinds.Slack](flags.service)
	if !ok {
		return slacklogin.Session{}, abi.Errorf(abi.Usage, "skills.toml has no enabled Slack service named %q", flags.service)
	}
	return slacklogin.Session{
		Home: host.Home, ConfigDir: host.ConfigDir(), Service: flags.service, Settings: settings,
		Listen: host.Config().Dashboard.Listen, Owner: flags.owner, Ask: secretReader(ctx, app), Out: app.Stderr,
		// SKILLHOST_HOME promises that everything is in that folder.
		Keyring: !flags.file && os.Getenv(home.Variable) == "",
	}, nil
}

// secretReader reads lines from standard input, without echo on a terminal. There, an empty line is io.EOF.
func secretReader(ctx context.Context, app *shell.App) func(label string) (string, error) {
	lines := bufio.NewScanner(app.Input(ctx))
	return func(label string) (string, error) {
		if term.IsTerminal(int(app.Stdin.Fd())) {
			return askUnseen(ctx, app, label)
		}
		if lines.Scan() && ctx.Err() == nil { // an interrupted line may be half a token
			return lines.Text(), nil
		}
		return "", cmp.Or(context.Cause(ctx), lines.Err(), io.EOF)
	}
}

func askUnseen(ctx context.Context, app *shell.App, label string) (string, error) {
	stdin := int(app.Stdin.Fd())
	state, err := term.GetState(stdin)
	if err != nil {
		return "", err
	}
	fmt.Fprintf(app.Stderr, "%s: ", label)
	defer fmt.Fprintln(app.Stderr)
	defer func() { _ = term.Restore(stdin, state) }() // after Ctrl-C, echo would stay off
	var line []byte
	done := make(chan error, 1)
	go func() {
		var err error
		if line, err = term.ReadPassword(stdin); len(line) == 0 {
			err = cmp.Or(err, io.EOF)
		}
		done <- err
	}()
	select {
	case <-ctx.Done():
		return "", context.Cause(ctx)
	case err := <-done:
		return string(line), err
	}
}

func logIn(ctx context.Context, app *shell.App, session slacklogin.Session, flags loginFlags) error {
	if flags.manifest {
		var manifest bytes.Buffer
		err := json.Indent(&manifest, []byte(slacklogin.Manifest(session.Redirect())), "", "  ")
		app.Printf("%s", &manifest)
		return err
	}
	run := session.OAuth
	if flags.paste {
		run = session.Paste
	}
	if err := run(ctx); err != nil {
		return err
	}
	if err := showLogin(ctx, app, session, false); err != nil {
		return err
	}
	app.WarnIfNoDaemon("listens to Slack")
	return nil
}

func showLogin(ctx context.Context, app *shell.App, session slacklogin.Session, asJSON bool) error {
	tokens, err := session.Status(ctx)
	if asJSON {
		return cmp.Or(app.PrintJSON(tokens), err)
	}
	table := sdk.Table{{"TOKEN", "FROM", "STATE"}}
	for _, token := range tokens {
		table.Add(string(token.Token), cmp.Or(token.Source, "-"), token.Detail)
	}
	app.Printf("%s", table)
	return err
}

func logOut(ctx context.Context, app *shell.App, session slacklogin.Session) error {
	found, err := session.Logout(ctx)
	switch {
	case err != nil:
		return err
	case found:
		app.Printf("Logged out. The tokens stay valid until you remove the app at https://api.slack.com/apps.")
	default:
		app.Printf("No login was stored.")
	}
	if s := session.Settings; s.AppToken+s.BotToken+s.UserToken != "" {
		app.Notef("The tokens that [services.%s] names in skills.toml still apply.", session.Service)
	}
	return nil
}
