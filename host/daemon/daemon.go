// Package daemon is "host serve": it holds the services' connections, hands
// events to skills, sends what is scheduled and keeps the doors open.
package daemon

import (
	"context"
	"sync"
	"sync/atomic"
	"time"

	"github.com/skillhost/skillhost/host/control"
	"github.com/skillhost/skillhost/host/skill"
	"github.com/skillhost/skillhost/hostfns/presence"
	"github.com/skillhost/skillhost/hostfns/spool"
	"github.com/skillhost/skillhost/internal/beacon"
	"github.com/skillhost/skillhost/policy/gate"
)

// grace is how long work under way may take to finish once the daemon is told to stop.
const grace = 5 * time.Second

type daemon struct {
	host   *skill.Host
	spool  *spool.Spool
	outbox *gate.Outbox
	report *reporter
	// reloaded signals a change of the config or of a skill.
	reloaded beacon.Beacon
	// clockSets counts how often the clock has jumped.
	clockSets atomic.Int64
}

// Run serves until ctx ends or "host stop" is run. It closes the host before
// it gives up the home, so a clean stop has scrubbed the disk by the time it shows.
func Run(ctx context.Context, host *skill.Host, doors ...Door) error {
	lock, err := presence.Claim(host.Home)
	if err != nil {
		return err
	}
	defer lock.Close()
	d := &daemon{host: host, report: newReporter(host)}
	if d.spool, err = host.Gateway.Spool(); err != nil {
		return err
	}
	if d.outbox, err = host.Gateway.Outbox(); err != nil {
		return err
	}
	if _, err := host.Gateway.Audit(); err != nil {
		return err
	}
	ctx, stop := context.WithCancel(ctx)
	defer stop()
	var parts sync.WaitGroup
	for _, door := range doors {
		open := &doorway{Door: door, daemon: d}
		open.adjust(ctx)
		parts.Go(func() { open.keep(ctx) })
	}
	d.report.update(func(*presence.Report) bool { return true })
	listener, err := control.Listen(host.Home)
	if err != nil {
		stop()
		parts.Wait()
		return err
	}
	host.Log.Info("the daemon is running", "config", host.ConfigFile())
	for _, part := range []func(context.Context){d.watch, d.connect, d.pump, d.runOutbox, d.tidy} {
		parts.Go(func() { part(ctx) })
	}
	control.Serve(ctx, listener, host, stop)
	parts.Wait()
	host.Log.Info("the daemon has stopped")
	return host.Close()
}

// lingering returns a context that ends a grace period after ctx.
func lingering(ctx context.Context) (context.Context, context.CancelFunc) {
	later, cancel := context.WithCancel(context.WithoutCancel(ctx))
	context.AfterFunc(ctx, func() { time.AfterFunc(grace, cancel) })
	return later, cancel
}

// until returns a channel that fires at a time, or within a minute in case the clock is reset or the machine sleeps.
func until(next time.Time) <-chan time.Time {
	if next.IsZero() {
		return time.After(time.Minute)
	}
	return time.After(min(time.Until(next), time.Minute))
}

func earlier(a, b time.Time) time.Time {
	if a.IsZero() || !b.IsZero() && b.Before(a) {
		return b
	}
	return a
}

// clockWatch tells a part of the daemon when the times that it stored may be wrong.
type clockWatch struct{ seen int64 }

// onSet runs mend at the start, and after each jump of the clock, until it succeeds.
func (c *clockWatch) onSet(d *daemon, mend func() error) (err error) {
	if sets := d.clockSets.Load() + 1; sets != c.seen {
		if err = mend(); err == nil {
			c.seen = sets
		}
	}
	return err
}

// complaint logs a lasting fault once, not at every try.
type complaint struct{ last string }

func (c *complaint) note(ctx context.Context, d *daemon, what string, err error) {
	text := ""
	if err != nil {
		text = err.Error()
	}
	if text != c.last && text != "" && ctx.Err() == nil {
		d.host.Log.Error(what, "error", text)
	}
	c.last = text
}
