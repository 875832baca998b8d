package cli

import (
	"context"
	"errors"
	"strings"

	"github.com/spf13/cobra"

	"github.com/skillhost/skillhost/host/cli/shell"
	"github.com/skillhost/skillhost/host/control"
	"github.com/skillhost/skillhost/host/skill"
	"github.com/skillhost/skillhost/hostfns/presence"
	"github.com/skillhost/skillhost/policy/gate"
	"github.com/skillhost/skillhost/sdk/abi"
)

func approveCommand(app *shell.App) *cobra.Command {
	cmd := &cobra.Command{
		Use: "approve [ID...]", Short: "Approve parked sends",
		Long:              "Show each parked send whole and ask about it on the terminal. Without an id, step through all that wait.",
		ValidArgsFunction: completeIntent(app),
	}
	yes := cmd.Flags().BoolP("yes", "y", false, "approve the named ids without asking")
	cmd.RunE = func(cmd *cobra.Command, ids []string) error {
		if *yes && len(ids) == 0 {
			return abi.Errorf(abi.Usage, "--yes needs the ids to approve, so that nothing goes out unseen").WithHint(`"host pending" shows them`)
		}
		return eachIntent(cmd.Context(), app, ids, func(ctx context.Context, host *skill.Host, intent *gate.Intent) error {
			if *yes || intent.State != abi.StateParked {
				app.Printf("%s", intent.Show())
				return approve(ctx, app, host, intent)
			}
			return askAbout(ctx, app, host, intent)
		})
	}
	return cmd
}

func denyCommand(app *shell.App) *cobra.Command {
	return &cobra.Command{
		Use: "deny ID...", Short: "Deny parked or scheduled sends, or clear one with an unknown outcome",
		Args: cobra.MinimumNArgs(1), ValidArgsFunction: completeIntent(app),
		RunE: func(cmd *cobra.Command, ids []string) error {
			return eachIntent(cmd.Context(), app, ids, func(ctx context.Context, host *skill.Host, intent *gate.Intent) error {
				app.Printf("%s", intent.Show())
				return deny(ctx, app, host, intent)
			})
		},
	}
}

var errQuit = errors.New("quit")

// eachIntent acts on the named intents, or on all that are parked. One failure does not stop the rest.
func eachIntent(ctx context.Context, app *shell.App, ids []string, act func(context.Context, *skill.Host, *gate.Intent) error) error {
	host, err := app.Host()
	if err != nil {
		return err
	}
	intents, err := chooseIntents(ctx, host, ids)
	if err != nil {
		return err
	}
	if len(intents) == 0 {
		app.Printf("Nothing waits for approval.")
	}
	status := 0
	for _, intent := range intents {
		err := act(ctx, host, intent)
		if errors.Is(err, errQuit) {
			break
		} else if errors.Is(err, shell.ErrNoTerminal) {
			return shell.ErrNoTerminal.WithHint(`read it with "host pending", then run "host approve %s --yes"`, intent.ID)
		}
		// With no daemon, the skill hears the result here.
		if !presence.Running(host.Home) {
			if err := host.Drain(ctx, intent.Skill, abi.EventResult); err != nil {
				app.Notef("%s will hear the result later: %v", intent.Skill, err)
			}
		}
		if status = max(status, app.Report(err)); ctx.Err() != nil {
			break
		}
	}
	return shell.Exit(status)
}

func chooseIntents(ctx context.Context, host *skill.Host, ids []string) ([]*gate.Intent, error) {
	if len(ids) == 0 {
		return host.Gateway.Pending(ctx, abi.StateParked)
	}
	intents := make([]*gate.Intent, len(ids))
	for i, id := range ids {
		var err error
		if intents[i], err = host.Gateway.Intent(ctx, id); err != nil {
			return nil, err
		}
	}
	return intents, nil
}

func askAbout(ctx context.Context, app *shell.App, host *skill.Host, intent *gate.Intent) error {
	answer, err := app.Ask(ctx, "\n"+showIntent(intent)+"Approve? [y]es, [d]eny, [s]kip, [q]uit: ")
	if err != nil {
		return err
	}
	switch strings.ToLower(answer) {
	case "y", "yes":
		return approve(ctx, app, host, intent)
	case "d", "deny":
		return deny(ctx, app, host, intent)
	case "q", "quit":
		return errQuit
	default:
		app.Printf("%s still waits.", intent.ID)
		return nil
	}
}

func approve(ctx context.Context, app *shell.App, host *skill.Host, intent *gate.Intent) error {
	after, err := control.Decide(ctx, host, control.Verdict{Intent: intent.ID, Approve: true})
	switch {
	case err != nil && after != nil && after.State == abi.StateParked:
		app.Printf("%s was not sent, and still waits.", after.ID)
	case err != nil:
	case after.State == abi.StateScheduled:
		app.Printf("%s is approved, and goes out at its time.", after.ID)
		app.WarnIfNoDaemon("sends on schedule")
	case after.Local:
		app.Printf("%s has run.\n%s", after.ID, shell.Layout(after.Result))
	default:
		app.Printf("%s is sent.", after.ID)
	}
	return err
}

func deny(ctx context.Context, app *shell.App, host *skill.Host, intent *gate.Intent) error {
	after, err := control.Decide(ctx, host, control.Verdict{Intent: intent.ID})
	if err == nil && after.State == abi.StateUnknown {
		app.Printf("%s is cleared from the list.", after.ID)
	} else if err == nil {
		app.Printf("%s is denied.", after.ID)
	}
	return err
}
