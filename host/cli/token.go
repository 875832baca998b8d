package cli

import (
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/skillhost/skillhost/host/cli/shell"
	"github.com/skillhost/skillhost/host/mcp"
	"github.com/skillhost/skillhost/host/mcp/token"
	"github.com/skillhost/skillhost/sdk"
	"github.com/skillhost/skillhost/sdk/abi"
)

func tokenCommand(app *shell.App) *cobra.Command {
	cmd := &cobra.Command{Use: "token", Short: "Manage the tokens of MCP clients"}
	cmd.AddCommand(tokenCreateCommand(app), tokenListCommand(app), &cobra.Command{
		Use: "revoke NAME", Short: `End a token at once; "default" replaces the shared secret`, Args: cobra.ExactArgs(1),
		RunE: func(_ *cobra.Command, args []string) error { return revokeToken(app, args[0]) },
	}, &cobra.Command{
		Use: "show-header [NAME]", Short: "Print a token's Authorization header, on a terminal only", Args: cobra.MaximumNArgs(1),
		RunE: func(_ *cobra.Command, args []string) error { return showHeader(app, append(args, token.Default)[0]) },
	})
	return cmd
}

func tokenCreateCommand(app *shell.App) *cobra.Command {
	cmd := &cobra.Command{
		Use: "create NAME", Short: "Make a token and print its secret", Args: cobra.ExactArgs(1),
		Example: "  host token create phone --skills signal-cli --ceiling read --expires 90d",
	}
	flags := addAccessFlags(cmd, abi.Read, "those under [mcp]")
	asJSON := shell.JSONFlag(cmd)
	cmd.RunE = func(_ *cobra.Command, args []string) error {
		host, err := app.Host()
		if err != nil {
			return err
		}
		t, err := flags.token(host.Config(), host.Config().MCP.Skills)
		if err != nil {
			return err
		}
		t.Name = args[0]
		if t, err = mcp.Tokens(host).Create(t); err != nil {
			return err
		}
		if *asJSON {
			return app.PrintJSON(t)
		}
		until := ""
		if !t.Expires.IsZero() {
			until = " until " + t.Expires.Local().Format(time.DateTime)
		}
		app.Notef("%s may %s through %s%s. Clients send its secret as \"Authorization: Bearer SECRET\".", t.Name, t.Ceiling, strings.Join(t.Skills, ", "), until)
		app.Printf("%s", t.Secret)
		return nil
	}
	return cmd
}

func tokenListCommand(app *shell.App) *cobra.Command {
	cmd := &cobra.Command{Use: "list", Short: "List the tokens, without their secrets", Args: cobra.NoArgs}
	asJSON := shell.JSONFlag(cmd)
	cmd.RunE = func(*cobra.Command, []string) error {
		store, err := preparedTokens(app)
		if err != nil {
			return err
		}
		tokens, err := store.List()
		if err != nil {
			return err
		}
		table := sdk.Table{{"NAME", "SKILLS", "CEILING", "CAN APPROVE", "EXPIRES"}}
		for i, t := range tokens {
			tokens[i].Secret = ""
			approves, expires := "no", "never"
			if t.CanApprove {
				approves = "yes"
			}
			if t.Expired(time.Now()) {
				expires = "expired"
			} else if !t.Expires.IsZero() {
				expires = t.Expires.Local().Format(time.DateTime)
			}
			table.Add(t.Name, strings.Join(t.Skills, ","), string(t.Ceiling), approves, expires)
		}
		if *asJSON {
			return app.PrintJSON(tokens)
		}
		app.Printf("%s", table)
		return nil
	}
	return cmd
}

func preparedTokens(app *shell.App) (token.Store, error) {
	host, err := app.Host()
	if err != nil {
		return token.Store{}, err
	}
	store := mcp.Tokens(host)
	return store, store.Prepare()
}

func revokeToken(app *shell.App, name string) error {
	host, err := app.Host()
	if err != nil {
		return err
	}
	if err := mcp.Tokens(host).Revoke(name); err != nil {
		return err
	}
	app.Printf("%s is revoked.", name)
	if strings.EqualFold(name, token.Default) {
		app.Notef(`A new shared secret is in its place; "host token show-header" prints it.`)
	}
	return nil
}

func showHeader(app *shell.App, name string) error {
	if !app.OnTerminal() {
		return abi.Errorf(abi.Refused, "the secret is printed only to a terminal, so that it stays out of logs and agents' transcripts").
			WithHint("run this in a terminal, with no pipe or redirection")
	}
	store, err := preparedTokens(app)
	if err != nil {
		return err
	}
	t, err := store.Find(name)
	if err == nil {
		app.Printf("Bearer %s", t.Secret)
	}
	return err
}
