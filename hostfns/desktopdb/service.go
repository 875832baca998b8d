// Package desktopdb is the service of kind "signal-desktop-db": the messages
// in Signal Desktop's own database. Skills get fixed rows, never SQL, since the
// same file holds the account's keys.
package desktopdb

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"strings"

	"github.com/ncruces/go-sqlite3"

	"github.com/skillhost/skillhost/hostfns"
	"github.com/skillhost/skillhost/hostfns/desktopdb/safestorage"
	"github.com/skillhost/skillhost/hostfns/desktopdb/sqlcipher"
	"github.com/skillhost/skillhost/internal/home"
	"github.com/skillhost/skillhost/policy/kinds"
	"github.com/skillhost/skillhost/sdk/abi"
	api "github.com/skillhost/skillhost/sdk/desktopdb"
)

// Service is one installation of Signal Desktop.
type Service struct {
	name string
	// folder is empty when it is to be looked for.
	folder string
}

// New makes the service. It touches neither Signal's files nor the keyring yet.
func New(env hostfns.Env, settings *kinds.DesktopDB) (*Service, error) {
	s := &Service{name: env.Name}
	if settings.Path != "" {
		s.folder = home.Resolve(env.ConfigDir, settings.Path)
	}
	return s, nil
}

// Prepare knows two reads. Both tell of every chat.
func (s *Service) Prepare(_ context.Context, call *hostfns.Call, op string, body []byte) (hostfns.Action, error) {
	if op != api.OpSummary && op != api.OpMessages {
		return hostfns.Action{}, hostfns.UnknownOp(op)
	}
	query, err := hostfns.Decode[api.Query](body)
	if err != nil {
		return hostfns.Action{}, err
	}
	return hostfns.Action{Effect: abi.Read, Run: func(ctx context.Context) ([]byte, error) {
		session, err := call.Hold(s, func() (*session, error) { return s.open(ctx) })
		if err != nil {
			return nil, err
		}
		if op == api.OpSummary {
			return hostfns.Reply(session.summary(ctx))
		}
		return session.page(ctx, query)
	}}, nil
}

// Check only looks for the database, since asking for its key can raise a prompt.
func (s *Service) Check(context.Context) (string, error) {
	folder, err := s.locate()
	if err != nil && s.folder == "" {
		return "", fmt.Errorf("%w: %w", hostfns.ErrNotSetUp, err)
	}
	return "history found in " + folder, err
}

func databasePath(folder string) string { return filepath.Join(folder, "sql", "db.sqlite") }

// locate prefers the installation in use, since a move to or from Flatpak leaves the old folder behind.
func (s *Service) locate() (string, error) {
	folders := []string{s.folder}
	if s.folder == "" {
		folders = usualFolders()
	}
	var newest os.FileInfo
	var chosen string
	for _, folder := range folders {
		if info, err := os.Stat(databasePath(folder)); err == nil && (newest == nil || info.ModTime().After(newest.ModTime())) {
			newest, chosen = info, folder
		}
	}
	if newest == nil {
		return "", abi.Errorf(abi.Unreachable, "there is no Signal Desktop database in %s", strings.Join(folders, " or ")).
			WithHint("set path under [services.%s] in skills.toml to the folder that holds Signal's config.json and sql", s.name)
	}
	return chosen, nil
}

func usualFolders() []string {
	var folders []string
	if config, err := os.UserConfigDir(); err == nil {
		folders = append(folders, filepath.Join(config, "Signal"))
	}
	if runtime.GOOS == "linux" {
		folders = append(folders,
			home.Resolve("", "~/.var/app/org.signal.Signal/config/Signal"),
			home.Resolve("", "~/snap/signal-desktop/current/.config/Signal"))
	}
	return folders
}

// session is the open database for the length of one call, after which the key is forgotten.
type session struct {
	path     string
	key      []byte
	database *sqlcipher.Database
}

func (s *Service) open(ctx context.Context) (*session, error) {
	folder, err := s.locate()
	if err != nil {
		return nil, err
	}
	key, err := safestorage.DatabaseKey(ctx, folder)
	if err != nil {
		return nil, err
	}
	path := databasePath(folder)
	return &session{path, key, sqlcipher.New(path, key)}, nil
}

func (s *session) Close() error {
	clear(s.key)
	return nil
}

func (s *session) read(ctx context.Context, query func(*sqlite3.Conn, *directory) error) error {
	err := s.database.Read(ctx, func(conn *sqlite3.Conn) error {
		people, err := readDirectory(conn)
		if err != nil {
			return err
		}
		return query(conn, people)
	})
	switch {
	case errors.Is(err, sqlcipher.ErrBusy):
		return abi.AsError(err).WithHint("wait until Signal Desktop has caught up, or quit it, and run this again")
	case err != nil:
		return fmt.Errorf("read %s: %w", s.path, err)
	}
	return nil
}

func (s *session) summary(ctx context.Context) (api.Summary, error) {
	summary := api.Summary{Source: s.path, Platform: runtime.GOOS}
	err := s.read(ctx, func(conn *sqlite3.Conn, people *directory) error {
		summary.Owner, summary.Chats = people.owner, people.chats
		return eachRow(conn, "SELECT count(*) FROM messages", func(row *sqlite3.Stmt) error {
			summary.Rows = row.ColumnInt64(0)
			return nil
		})
	})
	return summary, err
}

func (s *session) page(ctx context.Context, query api.Query) ([]byte, error) {
	var page api.Page
	err := s.read(ctx, func(conn *sqlite3.Conn, people *directory) (err error) {
		page, err = readPage(conn, people, query)
		return err
	})
	if err != nil {
		return nil, err
	}
	header, err := json.Marshal(page)
	return append(append(header, '\n'), page.Messages...), err
}
