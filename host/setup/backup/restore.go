package backup

import (
	"archive/zip"
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/skillhost/skillhost/host/cli/shell"
	"github.com/skillhost/skillhost/hostfns/presence"
	"github.com/skillhost/skillhost/internal/home"
	"github.com/skillhost/skillhost/sdk/abi"
)

// RestoreCommand is "host restore".
func RestoreCommand(app *shell.App) *cobra.Command {
	cmd := &cobra.Command{
		Use: "restore FILE", Short: "Put a backup's config and data in place; nothing is sent again", Args: cobra.ExactArgs(1),
		Long: "Put a backup's config and data in place, while the daemon is stopped. Nothing is sent again:\n" +
			"what waited in the backup needs your approval anew.",
	}
	replace := cmd.Flags().Bool("replace", false, "set the present config and data aside, under new names")
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		dirs, err := app.Home() // the config may be what is broken
		if err != nil {
			return err
		}
		r := restorer{app: app, dirs: dirs, now: time.Now(), configFile: cmp.Or(home.Resolve("", app.ConfigFile), dirs.ConfigFile())}
		return r.restore(cmd.Context(), home.Resolve("", args[0]), *replace)
	}
	return cmd
}

// restorer unpacks and prepares a backup beside the data folder, and only then changes the home.
type restorer struct {
	app        *shell.App
	dirs       home.Dirs
	configFile string
	now        time.Time
	// data is where the data folder really is. If it is a link to a larger or an encrypted disk, the data stays there.
	data    string
	scratch string
}

func (r *restorer) restore(ctx context.Context, file string, replace bool) error {
	archive, err := zip.OpenReader(file)
	if err != nil {
		return notABackup(file, err)
	}
	defer archive.Close()
	made, err := readManifest(archive)
	if err != nil {
		return notABackup(file, err)
	}
	lock, err := presence.Claim(r.dirs)
	if err != nil {
		return fmt.Errorf("nothing was restored: %w", err)
	}
	defer lock.Close()
	clients, err := presence.KeepClientsOut(r.dirs)
	if err != nil {
		return fmt.Errorf("nothing was restored: %w", err)
	}
	defer clients.Close()
	if r.data, err = filepath.EvalSymlinks(r.dirs.Data); err != nil {
		r.data = r.dirs.Data
	}
	if err := home.Make(filepath.Dir(r.data)); err != nil {
		return err
	}
	scratch, err := home.NewScratch(filepath.Dir(r.data))
	if err != nil {
		return fmt.Errorf("nothing was restored: %w", err)
	}
	defer scratch.Close()
	r.scratch = scratch.Dir
	for _, entry := range archive.File {
		if err := cmp.Or(context.Cause(ctx), r.unpack(entry)); err != nil {
			return fmt.Errorf("nothing was restored: %s in %s: %w", entry.Name, file, err)
		}
	}
	if err := r.repointModules(); err != nil {
		return fmt.Errorf("nothing was restored: %s in %s: %w", configEntry, file, err)
	}
	changes, err := r.configChanges()
	if err != nil {
		return err
	}
	if occupied := r.occupied(changes); occupied != "" && !replace {
		return abi.Errorf(abi.Usage, "nothing was restored: %s is in the way", occupied).
			WithHint("add --replace to set the present config and data aside; nothing is deleted")
	}
	held, err := disarm(ctx, home.Under(r.scratch), r.dirs, r.now)
	if err != nil {
		return fmt.Errorf("nothing was restored: %w", err)
	}
	if err := r.install(changes); err != nil {
		return err
	}
	r.app.Printf("Restored the backup of %s.\n%s", made.Local().Format(time.DateTime), held)
	return nil
}

func notABackup(file string, cause error) error {
	return abi.Errorf(abi.Usage, "%s cannot be restored: %v", file, cause).WithHint(`name a whole file that "host backup" wrote`)
}

func readManifest(archive fs.FS) (made time.Time, err error) {
	file, err := archive.Open(manifestName)
	if err != nil {
		return made, errors.New("it has no " + manifestName)
	}
	defer file.Close()
	var m manifest
	if err := json.NewDecoder(io.LimitReader(file, 1<<16)).Decode(&m); err != nil {
		return made, err
	}
	if m.Version != formatVersion {
		return made, fmt.Errorf("it has format %d, and this host knows only %d; upgrade skillhost", m.Version, formatVersion)
	}
	return m.Made, nil
}

// unpack checks the entry's checksum as it reads.
func (r *restorer) unpack(entry *zip.File) error {
	if entry.Name == manifestName || entry.FileInfo().IsDir() {
		return nil
	}
	top, _, _ := strings.Cut(entry.Name, "/")
	name, err := filepath.Localize(entry.Name)
	if err != nil || top != "config" && top != "data" {
		return errors.New("a backup has no such file")
	}
	source, err := entry.Open()
	if err != nil {
		return err
	}
	defer source.Close()
	path := filepath.Join(r.scratch, name)
	if err := home.Make(filepath.Dir(path)); err != nil {
		return err
	}
	target, err := os.OpenFile(path, os.O_CREATE|os.O_EXCL|os.O_WRONLY, 0o600|entry.Mode()&0o100)
	if err != nil {
		return err
	}
	_, err = io.Copy(target, source) //nolint:gosec // the reader stops at the size that the entry declares
	return errors.Join(err, target.Sync(), target.Close(), os.Chtimes(path, entry.Modified, entry.Modified))
}

// change is a config file that the home lacks, or has with other contents. Without from, it is only set aside.
type change struct {
	from, to string
	differs  bool
}

// configChanges keeps the home's own credentials: older ones would bring back what the owner has revoked.
func (r *restorer) configChanges() (changes []change, err error) {
	unpacked := filepath.Join(r.scratch, "config")
	names, err := list(unpacked)
	for _, name := range names {
		c := change{from: filepath.Join(unpacked, name), to: filepath.Join(r.dirs.Config, name)}
		if "config/"+name == configEntry {
			c.to = r.configFile
		}
		present, presentErr := os.ReadFile(c.to)
		backed, err := os.ReadFile(c.from)
		if err != nil {
			return nil, err
		}
		c.differs = !errors.Is(presentErr, fs.ErrNotExist)
		switch {
		case c.differs && bytes.Equal(present, backed):
		case c.differs && (name == "secret" || name == "tokens.json" || strings.HasPrefix(name, "secrets/")):
			r.app.Notef("%s stays as it is: credentials are restored only where there are none.", c.to)
		default:
			changes = append(changes, c)
		}
	}
	// A backup of a home that ran on the defaults has no config, and the present one's grants and modules are not its own.
	if _, absent := os.Lstat(r.configFile); absent == nil && !slices.Contains(names, filepath.Base(configEntry)) {
		changes = append(changes, change{to: r.configFile, differs: true})
	}
	return changes, err
}

// occupied names something that restoring would displace.
func (r *restorer) occupied(changes []change) string {
	if entries, _ := os.ReadDir(r.dirs.Data); len(entries) > 0 {
		return r.dirs.Data
	}
	for _, c := range changes {
		if c.differs {
			return c.to
		}
	}
	return ""
}

func (r *restorer) install(changes []change) error {
	if err := r.setAside(r.data); err != nil {
		return err
	}
	if err := os.Rename(filepath.Join(r.scratch, "data"), r.data); err != nil {
		return err
	}
	for _, c := range changes {
		if err := r.setAside(c.to); err != nil {
			return err
		} else if c.from == "" {
			continue
		}
		// The config folder may be on another disk, so these are copied.
		info, statErr := os.Stat(c.from)
		data, readErr := os.ReadFile(c.from)
		if err := cmp.Or(statErr, readErr); err != nil {
			return err
		}
		if err := cmp.Or(home.WriteFile(c.to, data), os.Chmod(c.to, info.Mode())); err != nil {
			return err
		}
	}
	return nil
}

func (r *restorer) setAside(path string) error {
	if _, err := os.Lstat(path); errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	aside := path + asideMark + r.now.Format(stampLayout+".000")
	err := os.Rename(path, aside)
	if err == nil {
		r.app.Printf("What was there is now %s; delete it when you no longer need it.", aside)
	}
	return err
}
