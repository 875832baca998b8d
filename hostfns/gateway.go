package hostfns

import (
	"context"
	"errors"
	"io"
	"log/slog"
	"path/filepath"
	"reflect"
	"sync"
	"time"

	"github.com/skillhost/skillhost/hostfns/spool"
	"github.com/skillhost/skillhost/internal/beacon"
	"github.com/skillhost/skillhost/internal/home"
	"github.com/skillhost/skillhost/policy"
	"github.com/skillhost/skillhost/policy/audit"
	"github.com/skillhost/skillhost/policy/gate"
	"github.com/skillhost/skillhost/policy/kinds"
	"github.com/skillhost/skillhost/sdk/abi"
)

// checkTimeout bounds the wait for one service in Check.
const checkTimeout = 20 * time.Second

// Options are what a Gateway needs from the rest of the host. All are required.
type Options struct {
	Home      home.Dirs
	ConfigDir string
	Log       *slog.Logger
	// Config returns the config as it is now. It is asked at every request, so
	// that a withdrawn grant takes effect at once.
	Config func() *policy.Config
	// Manifest returns the manifest of a configured skill.
	Manifest func(skill string) (*abi.Manifest, error)
	// NewService makes a service from its settings.
	NewService func(Env, kinds.Settings) (Service, error)
	// Publish spools a service's events for the skills that may hear them.
	Publish func(ctx context.Context, service, position string, events []Event) error
	// Store serves every skill's own database.
	Store Service
	// Commands runs the commands that waited for approval; see gate.Content.Local.
	Commands Sender
}

// Gateway decides and records everything that leaves the sandbox. It opens
// each store and service when first needed, so a short run pays only for what it uses.
type Gateway struct {
	opts Options
	// Beacon signals each change to the outbox.
	beacon.Beacon

	audit  lazy[*audit.Log]
	outbox lazy[*gate.Outbox]
	spool  lazy[*spool.Spool]

	mu       sync.Mutex
	services map[string]madeService
	// unstored holds, by intent id, an outcome that could not be stored when its send ended.
	unstored sync.Map
}

type madeService struct {
	Service
	settings kinds.Settings
}

// NewGateway returns a gateway that has opened nothing yet.
func NewGateway(opts Options) *Gateway {
	return &Gateway{opts: opts, services: map[string]madeService{}}
}

// Audit returns the audit log.
func (g *Gateway) Audit() (*audit.Log, error) { return g.audit.get(audit.Open, g.opts.Home.Audit()) }

// Outbox returns the store of intents.
func (g *Gateway) Outbox() (*gate.Outbox, error) {
	return g.outbox.get(gate.Open, filepath.Join(g.opts.Home.Data, "outbox"))
}

// Spool returns the store of waiting events.
func (g *Gateway) Spool() (*spool.Spool, error) { return g.spool.get(spool.Open, g.opts.Home.Data) }

// Service returns a configured service, made anew if its settings have changed.
// It is for the daemon and the owner's own commands; skills go through Request.
func (g *Gateway) Service(name string) (Service, error) {
	configured, ok := g.opts.Config().Services[name]
	if !ok {
		return nil, notConfigured(name)
	}
	g.mu.Lock()
	defer g.mu.Unlock()
	old, made := g.services[name]
	if made && (old.settings == configured.Settings || reflect.DeepEqual(old.settings, configured.Settings)) {
		g.services[name] = madeService{old.Service, configured.Settings}
		return old.Service, nil
	}
	service, err := g.opts.NewService(Env{
		Name: name, Home: g.opts.Home, ConfigDir: g.opts.ConfigDir, Log: g.opts.Log.With("service", name),
		Outbox: g, Config: g.opts.Config,
		Publish: func(ctx context.Context, events []Event) error { return g.opts.Publish(ctx, name, "", events) },
	}, configured.Settings)
	if err != nil {
		return nil, err
	}
	if closer, ok := old.Service.(io.Closer); ok {
		// Closing may wait for a call that still uses the service, and that must hold up no other.
		go closer.Close()
	}
	g.services[name] = madeService{service, configured.Settings}
	return service, nil
}

// Check tries a service for the owner, without sending anything. See [Checker].
func (g *Gateway) Check(ctx context.Context, name string) (finding string, err error) {
	service, err := g.Service(name)
	if err != nil {
		return "", err
	}
	checker, ok := service.(Checker)
	if !ok {
		return "its settings are valid", nil
	}
	ctx, cancel := context.WithTimeout(ctx, checkTimeout)
	defer cancel()
	return checker.Check(ctx)
}

func notConfigured(name string) *abi.Error {
	return abi.Errorf(abi.Refused, "there is no service named %q", name).WithHint("add [services.%s] to skills.toml, or enable it there", name)
}

// Close closes the services and the host's own stores.
func (g *Gateway) Close() error {
	return errors.Join(g.CloseServices(), g.spool.close(), g.outbox.close(), g.audit.close())
}

// CloseServices ends the services, so that nothing writes after a last [Gateway.Scrub].
func (g *Gateway) CloseServices() error {
	g.mu.Lock()
	services := g.services
	g.services = map[string]madeService{}
	g.mu.Unlock()
	var errs []error
	for _, made := range services {
		if closer, ok := made.Service.(io.Closer); ok {
			errs = append(errs, closer.Close())
		}
	}
	return errors.Join(errs...)
}

// lazy opens a store on first use. A failure, such as a full disk, is tried again next time.
type lazy[T interface {
	comparable
	io.Closer
}] struct {
	mu    sync.Mutex
	value T
}

func (l *lazy[T]) get(open func(dir string) (T, error), dir string) (value T, err error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.value != value {
		return l.value, nil
	}
	if err := home.Make(dir); err != nil {
		return value, err
	}
	if value, err = open(dir); err == nil {
		l.value = value
	}
	return value, err
}

func (l *lazy[T]) opened() (value T, ok bool) {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.value, l.value != value
}

func (l *lazy[T]) close() error {
	if value, ok := l.opened(); ok {
		return value.Close()
	}
	return nil
}
