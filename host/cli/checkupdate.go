package cli

import (
	"cmp"
	"context"
	"encoding/json"
	"os"
	"path/filepath"

	"github.com/spf13/cobra"

	"github.com/skillhost/skillhost/host/cli/shell"
	"github.com/skillhost/skillhost/host/setup/checkupdate"
	"github.com/skillhost/skillhost/host/skill"
	"github.com/skillhost/skillhost/internal/home"
	"github.com/skillhost/skillhost/internal/oldenv"
)

func checkUpdateCommand(app *shell.App) *cobra.Command {
	cmd := &cobra.Command{Use: "check-update", Short: "Send a Note to Self when a newer signal-cli is out", Args: cobra.NoArgs}
	dryRun := cmd.Flags().Bool("dry-run", false, "print the note, and send nothing")
	url := cmd.Flags().String("releases-url", checkupdate.LatestURL, "where the newest release is described")
	cmd.RunE = func(cmd *cobra.Command, _ []string) error { return checkUpdate(cmd.Context(), app, *url, *dryRun) }
	return cmd
}

func checkUpdate(ctx context.Context, app *shell.App, url string, dryRun bool) error {
	dirs, err := app.Home()
	if err != nil {
		return err
	}
	installed, err := checkupdate.Installed(ctx, home.Resolve("", cmp.Or(os.Getenv(oldenv.Program), "signal-cli")))
	if err != nil {
		return err
	}
	latest, err := checkupdate.Latest(ctx, url)
	if err != nil {
		return err
	}
	if !latest.After(installed) {
		app.Printf("signal-cli %s is up to date.", installed)
		return nil
	}
	stateDir := home.Resolve("", cmp.Or(os.Getenv(oldenv.StateDir), dirs.Data))
	memory, note := checkupdate.Memory(filepath.Join(stateDir, "signal-cli-release.json")), checkupdate.Note(installed, latest)
	app.Printf("%s", note)
	reported, err := memory.Reported(latest)
	switch {
	case err != nil:
		return err
	case reported:
		app.Printf("You have had a Note to Self about it.")
		return nil
	case dryRun:
		app.Printf("Without --dry-run, that would go to Note to Self.")
		return nil
	}
	args, _ := json.Marshal(map[string]string{"message": note})
	sent, err := memory.ReportOnce(latest, func() error {
		return app.Invoke(ctx, skill.Request{Skill: "signal-cli", Command: "send_note_to_self", Args: args}).Err()
	})
	if sent && err == nil {
		app.Printf("Sent that to Note to Self.")
	}
	return err
}
