// Package signalmcp is "host import signal-mcp": it brings over the settings
// and secret of signal-mcp-remote, and signal-mcp's messages, attachments and jobs.
package signalmcp

import (
	"cmp"
	"context"
	"errors"
	"io/fs"
	"maps"
	"os"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/skillhost/skillhost/host/cli/shell"
	"github.com/skillhost/skillhost/host/mcp"
	"github.com/skillhost/skillhost/host/setup/movein"
	"github.com/skillhost/skillhost/host/setup/settings"
	"github.com/skillhost/skillhost/internal/home"
	"github.com/skillhost/skillhost/internal/oldenv"
	"github.com/skillhost/skillhost/policy"
	"github.com/skillhost/skillhost/policy/kinds"
	"github.com/skillhost/skillhost/sdk/abi"
)

const (
	// name is both the skill's and the service's.
	name           = "signal-cli"
	secretVariable = "SIGNAL_MCP_SECRET_FILE"
)

// sources are the flags.
type sources struct{ env, db, attachments, account string }

type importer struct {
	*movein.Import
	from sources
	// db is nil if there is no database.
	db    *movein.Database
	owner string
}

// Command is "host import signal-mcp".
func Command(app *shell.App) *cobra.Command {
	cmd := &cobra.Command{
		Use: "signal-mcp", Aliases: []string{"signal-mcp-remote"}, Args: cobra.NoArgs,
		Short: "Bring over signal-mcp's settings, secret, messages, attachments and scheduled messages",
		Long: "Bring over signal-mcp's settings, secret, messages, attachments and scheduled messages. Its files\n" +
			"are only read, and a second run adds only what is new. Scheduled messages are parked for your\n" +
			"approval, since the old service may still send them.",
	}
	var from sources
	cmd.Flags().StringVar(&from.env, "env", "~/.config/signal-mcp-remote/env", "its environment `file`")
	cmd.Flags().StringVar(&from.db, "db", "~/.local/share/signal-mcp/messages.db", "its message store's `file`")
	cmd.Flags().StringVar(&from.attachments, "attachments", "~/Downloads/signal-attachments", "its attachments' `folder`")
	cmd.Flags().StringVar(&from.account, "account", "", "your `number`, if neither the messages nor skills.toml tell it")
	return movein.Command(app, cmd, func(ctx context.Context, i *movein.Import, _ []string) error {
		for flag, path := range map[string]*string{"env": &from.env, "db": &from.db, "attachments": &from.attachments} {
			*path = home.Resolve("", *path)
			if _, err := os.Stat(*path); err != nil && cmd.Flags().Changed(flag) {
				return abi.Errorf(abi.Usage, "--%s: %v", flag, err)
			}
		}
		return (&importer{Import: i, from: from}).run(ctx)
	})
}

func (m *importer) run(ctx context.Context) error {
	env, err := m.ReadEnv(m.from.env)
	if err != nil {
		return err
	}
	secretFile := home.Resolve("", cmp.Or(env[secretVariable], os.Getenv(secretVariable), oldenv.SecretFile))
	_, noSecret := os.Stat(secretFile)
	switch m.db, err = m.OpenCopy(m.from.db); {
	case err == nil:
		defer m.db.Close()
		if err := m.findOwner(); err != nil {
			return err
		}
	case !errors.Is(err, fs.ErrNotExist):
		return err
	case len(env) == 0 && noSecret != nil:
		return abi.Errorf(abi.Usage, "there is nothing to import in %s, %s or %s", m.from.env, secretFile, m.from.db).
			WithHint("say where the files are with --env and --db")
	default:
		m.Leave("messages: there is no %s; name the file with --db", m.from.db)
	}
	if err := m.importSettings(env); err != nil {
		return err
	}
	if err := m.importSecret(secretFile); err != nil {
		return err
	}
	m.Next = append(m.Next, "Stop the old service: systemctl --user disable --now signal-mcp-remote",
		`Run this import once more, for what arrived meanwhile, then "host start".`)
	if m.db == nil {
		return nil
	}
	if err := m.importMessages(ctx); err != nil {
		return err
	}
	return m.importJobs(ctx)
}

// findOwner keeps another account's history from passing for the owner's.
func (m *importer) findOwner() error {
	if has, err := m.db.Has("messages"); !has {
		return cmp.Or[error](err, abi.Errorf(abi.Usage, "%s is not signal-mcp's store: it has no table of messages", m.from.db))
	}
	var found string
	err := m.db.QueryRow(`SELECT coalesce((SELECT sender FROM messages WHERE sender LIKE '+%' AND (id GLOB 'sent_*' OR recipient IS NOT NULL)
		ORDER BY timestamp DESC LIMIT 1), '')`).Scan(&found)
	if err != nil {
		return abi.Errorf(abi.Usage, "%s is not signal-mcp's store: %v", m.from.db, err)
	}
	var configured string
	if block, ok := m.Host.Config().SettingsOf[*kinds.SignalCLI](name); ok {
		configured = string(policy.NormalID(block.Account))
	}
	typed := string(policy.NormalID(m.from.account))
	found = cmp.Or(found, typed)
	switch m.owner = cmp.Or(configured, typed, found); {
	case !strings.HasPrefix(m.owner, "+"):
		return abi.Errorf(abi.Usage, "nothing was imported: it is not clear whose messages these are").WithHint("give your number, as in --account +12025550100")
	case found != "" && found != m.owner:
		return abi.Errorf(abi.Usage, "nothing was imported: the messages are of %s, and your account is %s", found, m.owner).
			WithHint("import another account into a home of its own, with SKILLHOST_HOME")
	default:
		return nil
	}
}

func (m *importer) importSettings(env map[string]string) error {
	unread := maps.Clone(env)
	text, err := oldenv.Layer(func(variable string) string {
		delete(unread, variable)
		value := cmp.Or(env[variable], os.Getenv(variable))
		switch variable {
		case secretVariable:
			return "" // the secret is copied, so that the old folder can go
		case "SIGNAL_MCP_CHECK_UNITS":
			return strings.ReplaceAll(value, "signal-mcp-remote", "skillhost")
		}
		return value
	})
	if err != nil {
		return abi.Errorf(abi.Usage, "nothing was imported: %s: %v", m.from.env, err)
	}
	var list settings.List
	if m.owner != "" {
		list.Add(m.owner, "services", name, "account")
	}
	if err := list.AddText(text); err != nil {
		return err
	}
	for _, variable := range slices.Sorted(maps.Keys(unread)) {
		if variable == oldenv.Program || variable == oldenv.StateDir {
			m.Leave(`%s: "host check-update" reads it from its own environment`, variable)
		} else {
			m.Leave("%s: the host has no such setting", variable)
		}
	}
	_, err = m.Apply(list)
	return err
}

func (m *importer) importSecret(from string) error {
	old, err := movein.ReadText(from)
	if old = strings.TrimSpace(old); errors.Is(err, fs.ErrNotExist) || err == nil && old == "" {
		m.Leave("the secret: there is none in %s, so the host makes a new one", from)
		return nil
	} else if err != nil {
		return err
	}
	to := mcp.Tokens(m.Host).SecretFile
	switch own, err := movein.ReadText(to); {
	case err == nil && strings.TrimSpace(own) != old:
		m.Leave("the secret: the host has its own; to keep your clients' old one, delete %s and import again", to)
		return nil
	case !errors.Is(err, fs.ErrNotExist):
		return err
	}
	m.Carry("the secret, so your MCP clients need no change")
	if m.DryRun {
		return nil
	}
	return home.WriteFile(to, []byte(old+"\n"))
}
