// Package signaldesk is "host import signaldesk": it brings over SignalDesk's
// config, profile, Slack login and watched threads.
package signaldesk

import (
	"cmp"
	"context"
	"errors"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/spf13/cobra"

	"github.com/skillhost/skillhost/host/cli/shell"
	"github.com/skillhost/skillhost/host/setup/movein"
	"github.com/skillhost/skillhost/internal/home"
	"github.com/skillhost/skillhost/sdk/abi"
)

const skillName = "slack-draft"

type importer struct {
	*movein.Import
	// dir is where SignalDesk ran, and so where its relative paths start.
	dir string
	env map[string]string
}

// Command is "host import signaldesk".
func Command(app *shell.App) *cobra.Command {
	cmd := &cobra.Command{
		Use: "signaldesk [FOLDER | CONFIG]", Short: "Bring over SignalDesk's settings, profile, login and watches", Args: cobra.MaximumNArgs(1),
		Long: "Bring over SignalDesk's settings, profile, Slack login and watched threads, from the folder in\n" +
			"which it ran (by default this one). Its files are only read, what you have set here stays, and a\n" +
			"second run adds only what is new.",
	}
	return movein.Command(app, cmd, func(ctx context.Context, i *movein.Import, args []string) error {
		return (&importer{Import: i}).run(ctx, home.Resolve(app.Caller().Dir, append(args, ".")[0]))
	})
}

// variable takes a variable as SignalDesk did: from the environment, or else from .env.
func (m *importer) variable(name string) string {
	value := cmp.Or(os.Getenv(name), m.env[name])
	delete(m.env, name)
	return value
}

// run reads every source before it writes anything.
func (m *importer) run(ctx context.Context, source string) (err error) {
	var configFile string
	if info, err := os.Stat(source); err != nil {
		return abi.Errorf(abi.Usage, "%v", err).WithHint("name the folder in which SignalDesk ran")
	} else if m.dir = source; !info.IsDir() {
		m.dir, configFile = filepath.Dir(source), source
	}
	if m.env, err = m.ReadEnv(filepath.Join(m.dir, ".env")); err != nil {
		return err
	}
	configFile = home.Resolve(m.dir, cmp.Or(configFile, m.variable("SIGNALD_CONFIG"), "assistant.config.yaml"))
	old, err := readConfig(configFile)
	if err != nil {
		return err
	}
	databaseFile := home.Resolve(m.dir, cmp.Or(m.variable("SIGNALD_DB_PATH"), ".signald.sqlite"))
	db, err := m.OpenCopy(databaseFile)
	if err == nil {
		defer db.Close()
	} else if !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	login, err := m.readLogin(old)
	if err != nil {
		return err
	}
	list, err := m.settings(old, login.Owner)
	if err != nil {
		return err
	}
	config, err := m.Apply(list)
	if err != nil {
		return err
	}
	if err := m.saveLogin(ctx, config, login); err != nil {
		return err
	}
	m.Next = append(m.Next, `Stop SignalDesk with "sig stop": two programs on one Slack app each get only part of its events.`,
		`Give your Slack app the scopes, events and shortcuts that it lacks: paste what "host login slack --manifest" prints`+
			` under App Manifest in its settings, then run "host login slack".`,
		`Run "host start", then "host doctor".`)
	if db == nil {
		m.Leave("watches: there is no %s", databaseFile)
		return nil
	}
	return m.importWatches(ctx, db)
}
