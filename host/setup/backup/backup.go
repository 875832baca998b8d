// Package backup is "host backup" and "host restore". A backup is a zip file
// with a manifest, the config folder under config/ and the data folder under data/.
package backup

import (
	"archive/zip"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"net/url"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/ncruces/go-sqlite3"
	"github.com/spf13/cobra"

	"github.com/skillhost/skillhost"
	"github.com/skillhost/skillhost/host/cli/shell"
	"github.com/skillhost/skillhost/host/skill"
	"github.com/skillhost/skillhost/internal/home"
	"github.com/skillhost/skillhost/internal/secret"
	"github.com/skillhost/skillhost/internal/sqlitedb"
	"github.com/skillhost/skillhost/sdk/abi"
)

const (
	formatVersion = 1
	manifestName  = "manifest.json"
	configEntry   = "config/skills.toml"
	backupPrefix  = "skillhost-backup-"
	stampLayout   = "2006-01-02-150405"
	// These mark what backing up and restoring leave in a home, which no backup takes in.
	archiveComment = "skillhost backup"
	asideMark      = ".before-restore-"
)

type manifest struct {
	Version int       `json:"version"`
	Host    string    `json:"host"`
	Made    time.Time `json:"made"`
}

// Command is "host backup".
func Command(app *shell.App) *cobra.Command {
	return &cobra.Command{
		Use: "backup [FILE]", Short: "Copy the config and all data into one file", Args: cobra.MaximumNArgs(1),
		Long: "Copy the config and all data into one zip file. The daemon may keep running.\nThe file is not encrypted, and holds your messages and secrets.",
		RunE: func(cmd *cobra.Command, args []string) error {
			host, err := app.Host()
			if err != nil {
				return err
			}
			typed := append(args, ".")[0]
			target := home.Resolve(app.Caller().Dir, typed)
			if info, err := os.Stat(target); err == nil && info.IsDir() || strings.HasSuffix(filepath.ToSlash(typed), "/") {
				target = filepath.Join(target, backupPrefix+time.Now().Format(stampLayout)+".zip")
			}
			w := writer{ctx: cmd.Context(), host: host}
			if err := w.create(target); err != nil {
				return err
			}
			app.Printf("Wrote %s, with %d files. It holds your messages and secrets, unencrypted.", target, w.files)
			for _, omission := range w.omitted {
				app.Printf("Not in it: %s", omission)
			}
			return nil
		},
	}
}

// writer makes one backup.
type writer struct {
	ctx  context.Context
	host *skill.Host

	archive *zip.Writer
	scratch string
	files   int
	omitted []string
}

// create leaves either a whole backup at target, or nothing.
func (w *writer) create(target string) (err error) {
	if _, err := os.Lstat(target); err == nil {
		return abi.Errorf(abi.Usage, "%s exists, and is left alone", target).WithHint("choose another name")
	}
	scratch, err := home.NewScratch(filepath.Dir(target))
	if err != nil {
		return abi.Errorf(abi.Failed, "cannot write in %s: %v", filepath.Dir(target), errors.Unwrap(err)).WithHint("choose a folder that exists and is yours")
	}
	defer scratch.Close()
	w.scratch = scratch.Dir
	file, err := os.CreateTemp(w.scratch, "zip")
	if err != nil {
		return err
	}
	w.archive = zip.NewWriter(file)
	if err := errors.Join(w.archive.SetComment(archiveComment), w.fill(), w.archive.Close(), file.Sync(), file.Close()); err != nil {
		return fmt.Errorf("no backup was written: %w", err)
	}
	return os.Rename(file.Name(), target)
}

func (w *writer) fill() error {
	entry, err := w.archive.Create(manifestName)
	if err != nil {
		return err
	}
	if err := json.NewEncoder(entry).Encode(manifest{formatVersion, skillhost.Version, time.Now()}); err != nil {
		return err
	}
	w.noteModulesElsewhere()
	// The audit log comes last, so that it covers all that the stores hold.
	for _, part := range []func() error{w.addConfig, w.addData, w.addAudit} {
		if err := part(); err != nil {
			return err
		}
	}
	return nil
}

func (w *writer) addConfig() error {
	dirs := w.host.Home
	names, err := list(dirs.Config, dirs.Data, dirs.Cache, dirs.Run, dirs.ConfigFile())
	if err != nil {
		return err
	}
	for _, name := range names {
		folder, file := path.Split(name)
		service := strings.TrimSuffix(file, ".json")
		switch {
		case strings.HasSuffix(name, ".lock"):
		case isBackup(filepath.Join(dirs.Config, name)): // or each would be twice as large as the last
			w.omitted = append(w.omitted, name+", which is an earlier backup")
		case folder == "secrets/" && secret.Named(dirs, service).InKeyring():
			w.omitted = append(w.omitted, fmt.Sprintf("the login of %s, which is in the OS keyring; on another machine, log in again", service))
		default:
			err = cmp.Or(err, w.add("config/"+name, filepath.Join(dirs.Config, name)))
		}
	}
	return cmp.Or(err, w.add(configEntry, w.host.ConfigFile()))
}

func isBackup(file string) bool {
	if info, err := os.Stat(file); err != nil || !info.Mode().IsRegular() {
		return false // opening a FIFO would block
	}
	archive, err := zip.OpenReader(file)
	if err != nil {
		return false
	}
	defer archive.Close()
	return archive.Comment == archiveComment
}

// addData copies each database as of one moment. It follows the way of a
// result, from the outbox through the spool to a store, so that what moves on
// meanwhile is copied twice, which is harmless, and never missed.
func (w *writer) addData() error {
	data := w.host.Home.Data
	first := []string{"outbox/outbox.db", "spool.db"}
	for _, name := range first {
		if err := w.addDatabase("data/"+name, filepath.Join(data, name)); err != nil {
			return err
		}
	}
	names, err := list(data, w.host.Home.Audit(), filepath.Join(data, "outbox", "claims"))
	for _, name := range names {
		source := filepath.Join(data, name)
		database, _, _ := strings.Cut(path.Base(name), ".db")
		switch {
		case err != nil || slices.Contains(first, name):
		case sqlitedb.IsDatabase(source):
			err = w.addDatabase("data/"+name, source)
		case !sqlitedb.IsDatabase(filepath.Join(filepath.Dir(source), database+".db")): // or else its log or lock
			err = w.add("data/"+name, source)
		}
	}
	return err
}

func (w *writer) addDatabase(name, source string) error {
	if _, err := os.Stat(source); errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	snapshot := filepath.Join(w.scratch, "snapshot")
	defer os.Remove(snapshot)
	err := sqlitedb.Inspect(w.ctx, source, func(conn *sqlite3.Conn) error {
		return conn.Backup("main", "file:"+(&url.URL{Path: filepath.ToSlash(snapshot)}).EscapedPath())
	})
	if err != nil {
		return fmt.Errorf("%s: %w", source, err)
	}
	return w.add(name, snapshot)
}

// addAudit holds up writers only for a plain copy, and compresses afterwards.
func (w *writer) addAudit() error {
	log, err := w.host.Gateway.Audit()
	if err != nil {
		return err
	}
	snapshot := filepath.Join(w.scratch, "audit")
	if err := log.Hold(func() error { return os.CopyFS(snapshot, os.DirFS(w.host.Home.Audit())) }); err != nil {
		return err
	}
	names, err := list(snapshot)
	for _, name := range names {
		err = cmp.Or(err, w.add("data/audit/"+name, filepath.Join(snapshot, name)))
	}
	return err
}

// add passes over a file that has gone since it was listed.
func (w *writer) add(name, source string) error {
	info, err := os.Stat(source)
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	} else if err := cmp.Or(err, context.Cause(w.ctx)); err != nil {
		return err
	}
	if !info.Mode().IsRegular() {
		w.omitted = append(w.omitted, source+", which is not a regular file")
		return nil
	}
	file, err := os.Open(source)
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	} else if err != nil {
		return err
	}
	defer file.Close()
	header := &zip.FileHeader{Name: name, Method: zip.Deflate, Modified: info.ModTime()}
	header.SetMode(0o600 | info.Mode()&0o100)
	entry, err := w.archive.CreateHeader(header)
	if err == nil {
		_, err = io.Copy(entry, file)
	}
	w.files++
	return err
}

// list names the files under root, with slashes, apart from those at the paths in except.
func list(root string, except ...string) (names []string, err error) {
	err = fs.WalkDir(os.DirFS(root), ".", func(name string, entry fs.DirEntry, err error) error {
		if errors.Is(err, fs.ErrNotExist) || name == "." && err == nil {
			return nil
		} else if err != nil {
			return fmt.Errorf("in %s: %w", root, err)
		}
		base := entry.Name()
		ours := strings.HasPrefix(base, home.ScratchPrefix) || !strings.Contains(name, "/") && strings.Contains(base, asideMark)
		skip := ours || slices.Contains(except, filepath.Join(root, name))
		if skip && entry.IsDir() {
			return fs.SkipDir
		} else if !skip && !entry.IsDir() {
			names = append(names, name)
		}
		return nil
	})
	return names, err
}
