package daemon

import (
	"context"
	"errors"
	"slices"
	"sync/atomic"
	"time"

	"github.com/cenkalti/backoff/v7"

	"github.com/skillhost/skillhost/host/skill"
	"github.com/skillhost/skillhost/hostfns"
	"github.com/skillhost/skillhost/sdk/abi"
)

// The pauses between tries of a service.
const (
	firstPause    = 250 * time.Millisecond
	longestPause  = 10 * time.Second
	notSetUpPause = 5 * time.Second
	// steady is how long a connection must last before its loss counts as a fresh one.
	steady = 5 * time.Second
)

// connection is one background service at work.
type connection struct {
	service hostfns.Background
	stop    context.CancelFunc
	done    chan struct{}
}

// connect keeps every background service running, and follows the config.
func (d *daemon) connect(ctx context.Context) {
	running := map[string]connection{}
	for {
		reloaded := d.reloaded.Changed()
		wanted := d.backgroundServices()
		for name, c := range running {
			if wanted[name] != c.service || ctx.Err() != nil {
				c.stop()
				<-c.done
				delete(running, name)
			}
		}
		if ctx.Err() != nil {
			return
		}
		for name, service := range wanted {
			if _, ok := running[name]; !ok {
				own, stop := context.WithCancel(ctx)
				c := connection{service, stop, make(chan struct{})}
				running[name] = c
				go func() {
					defer close(c.done)
					d.hold(own, name, service)
				}()
			}
		}
		select {
		case <-ctx.Done():
		case <-reloaded:
		}
	}
}

func (d *daemon) backgroundServices() map[string]hostfns.Background {
	services := map[string]hostfns.Background{}
	for name := range d.host.Config().Services {
		service, err := d.host.Gateway.Service(name)
		if err != nil {
			d.report.service(name, false, err.Error())
		} else if background, ok := service.(hostfns.Background); ok {
			services[name] = background
		}
	}
	return services
}

// hold calls Serve again and again. An outage is logged once, however long it lasts.
func (d *daemon) hold(ctx context.Context, name string, service hostfns.Background) {
	defer d.report.service(name, false, "")
	pauses := &backoff.ExponentialBackOff{InitialInterval: firstPause, MaxInterval: longestPause, Multiplier: 2, RandomizationFactor: 0.2}
	sink := &sink{daemon: d, service: name}
	for {
		reloaded, started := d.reloaded.Changed(), time.Now()
		err := service.Serve(ctx, sink)
		if ctx.Err() != nil {
			return
		}
		detail := "the connection ended"
		if err != nil {
			detail = err.Error()
		}
		if d.report.service(name, false, detail) && time.Since(started) > steady {
			pauses.Reset()
		}
		pause := pauses.NextBackOff()
		if errors.Is(err, hostfns.ErrNotSetUp) {
			pause = notSetUpPause
			pauses.Reset()
		} else if err != nil && !sink.down.Swap(true) {
			// A service's own words can hold names and numbers, so they stay out of the log.
			d.host.Log.Warn(`a service is down and is retried; "host status" says why`, "service", name, "outcome", abi.AsError(err).Code)
		}
		select {
		case <-ctx.Done():
			return
		case <-reloaded:
		case <-time.After(pause):
		}
	}
}

// sink takes one service's events.
type sink struct {
	*daemon
	service string
	down    atomic.Bool
}

func (s *sink) Emit(ctx context.Context, position string, events ...hostfns.Event) error {
	return s.host.Publish(ctx, s.service, position, events)
}

func (s *sink) Position(ctx context.Context) (string, error) { return s.spool.Position(ctx, s.service) }

func (s *sink) Wanted(eventType string) bool {
	service := s.host.Config().Services[s.service]
	return slices.ContainsFunc(s.host.Listeners(), func(k *skill.Skill) bool { return k.Hears(service, eventType) })
}

func (s *sink) Connected(detail string) {
	if s.report.service(s.service, true, detail) && s.down.Swap(false) {
		s.host.Log.Info("a service is back", "service", s.service)
	}
}
