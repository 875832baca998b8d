package daemon

import (
	"context"
	"errors"
	"time"

	"github.com/skillhost/skillhost/policy/gate"
)

// runOutbox expires what is overdue and sends what is scheduled. Each service
// sends in order, and none waits for another.
func (d *daemon) runOutbox(ctx context.Context) {
	busy := map[string]bool{}
	finished := make(chan string)
	var fault complaint
	var clock clockWatch
	for ctx.Err() == nil {
		changed, now := d.host.Gateway.Changed(), time.Now()
		rewindErr := clock.onSet(d, func() error { return d.outbox.Rewind(ctx) })
		due, err := d.host.Gateway.Due(ctx)
		err = errors.Join(err, rewindErr)
		queues := map[string][]*gate.Intent{}
		for _, intent := range due {
			queues[intent.Service] = append(queues[intent.Service], intent)
		}
		for service, intents := range queues {
			if !busy[service] {
				busy[service] = true
				go func() {
					d.release(ctx, intents)
					finished <- service
				}()
			}
		}
		next, wakeErr := d.outbox.NextWake(ctx, now)
		if fault.note(ctx, d, "the outbox cannot be worked", err); err != nil || wakeErr != nil {
			next = time.Now().Add(afterFault)
		}
		select {
		case <-ctx.Done():
		case <-changed:
		case <-until(next):
		case service := <-finished:
			delete(busy, service)
		}
	}
	for range len(busy) {
		<-finished
	}
}

func (d *daemon) release(ctx context.Context, intents []*gate.Intent) {
	for _, intent := range intents {
		if ctx.Err() != nil {
			return
		}
		after, err := d.host.Gateway.Release(ctx, intent)
		if after == nil && err != nil {
			time.Sleep(afterFault) // the outbox was not changed, so the intent may come straight back
		} else if after.State != intent.State {
			d.host.Log.Info("a scheduled send fell due", "intent", intent.ID, "state", after.State)
		}
	}
}
