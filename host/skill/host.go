// Package skill finds skills and runs them. Every door (command line, MCP,
// dashboard, daemon) opens one [Host] and calls [Host.Invoke].
package skill

import (
	"cmp"
	"context"
	"errors"
	"log/slog"
	"path/filepath"
	"sync"

	"github.com/skillhost/skillhost/host/worker"
	"github.com/skillhost/skillhost/hostfns"
	"github.com/skillhost/skillhost/hostfns/store"
	"github.com/skillhost/skillhost/internal/home"
	"github.com/skillhost/skillhost/policy"
	"github.com/skillhost/skillhost/sdk/abi"
)

// Options say which installation to open.
type Options struct {
	Home home.Dirs
	// ConfigFile replaces the home's skills.toml, and must then exist.
	ConfigFile string
	// Log takes metadata only. Nil discards it.
	Log *slog.Logger
}

// ConfigPath is the absolute path of the config, which need not exist.
func (o Options) ConfigPath() (string, error) {
	return filepath.Abs(home.Resolve("", cmp.Or(o.ConfigFile, o.Home.ConfigFile())))
}

// Host is one installation, open. Opening reads only the config; all else
// starts when it is first needed. It is safe for concurrent use.
type Host struct {
	Home    home.Dirs
	Log     *slog.Logger
	Gateway *hostfns.Gateway

	config *configFile
	store  *store.Service
	pool   *worker.Pool
	closed sync.Once

	mu     sync.Mutex
	loaded map[string]*Skill
	// undescribed maps a grant to why its plugin listed no tools, so that it is not run at every listing.
	undescribed sync.Map
	// receiving maps a service to whether this process holds its connection.
	receiving sync.Map
}

// Open reads the config and returns the host.
func Open(opts Options) (*Host, error) {
	path, err := opts.ConfigPath()
	if err != nil {
		return nil, err
	}
	h := &Host{
		Home: opts.Home, Log: cmp.Or(opts.Log, slog.New(slog.DiscardHandler)), loaded: map[string]*Skill{},
		config: &configFile{path: path, required: opts.ConfigFile != ""},
	}
	if _, err := h.config.current(); err != nil {
		return nil, err
	}
	h.store = store.New(opts.Home)
	h.pool = worker.NewPool(worker.Options{CacheDir: filepath.Join(opts.Home.Cache, "compiled")})
	h.Gateway = hostfns.NewGateway(hostfns.Options{
		Home: opts.Home, ConfigDir: h.ConfigDir(), Log: h.Log, Config: h.Config,
		Manifest: h.manifest, NewService: newService, Publish: h.Publish, Store: h.store, Commands: approvedCommands{h},
	})
	return h, nil
}

// Config returns the newest valid config. The pointer changes when the file does.
func (h *Host) Config() *policy.Config {
	config, _ := h.config.current()
	return config
}

// ConfigProblem says why the file as it is now is not in use, or is nil.
func (h *Host) ConfigProblem() error {
	_, problem := h.config.current()
	return problem
}

// ConfigFile is the path of the owner's skills.toml, which need not exist.
func (h *Host) ConfigFile() string { return h.config.path }

// ConfigDir is the folder at which the relative paths in skills.toml start.
func (h *Host) ConfigDir() string { return filepath.Dir(h.config.path) }

func (h *Host) manifest(name string) (*abi.Manifest, error) {
	skill, err := h.Skill(name)
	if err != nil {
		return nil, err
	}
	return skill.Manifest, nil
}

// Scrub removes deleted text from the disk.
func (h *Host) Scrub(ctx context.Context) error {
	return errors.Join(h.store.Scrub(ctx), h.Gateway.Scrub(ctx))
}

// Close ends the workers, and scrubs and closes the stores. A second call does nothing.
func (h *Host) Close() error { return h.close(true) }

// CloseBesideDaemon leaves the stores for the running daemon to scrub.
// That spares a command opening them, and the daemon starting their logs anew.
func (h *Host) CloseBesideDaemon() error { return h.close(false) }

func (h *Host) close(scrub bool) (err error) {
	h.closed.Do(func() {
		h.pool.Close()
		if err = h.Gateway.CloseServices(); scrub {
			err = errors.Join(err, h.Scrub(context.Background()))
		}
		err = errors.Join(err, h.Gateway.Close(), h.store.Close())
	})
	return err
}
