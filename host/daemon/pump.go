package daemon

import (
	"context"
	"errors"
	"slices"
	"time"

	"github.com/skillhost/skillhost/host/skill"
	"github.com/skillhost/skillhost/hostfns/spool"
	"github.com/skillhost/skillhost/policy"
	"github.com/skillhost/skillhost/sdk/abi"
)

// afterFault is the pause before a store that failed, perhaps on a full disk, is tried again.
const afterFault = time.Second

// smallClockStep is how far the clock may be set back without a cron event being planned a second time.
const smallClockStep = 3 * time.Hour

// job is a batch that a skill is handling.
type job struct {
	lane spool.Lane
	ids  []int64
	err  error
	// stalled says that the batch waits for a service.
	stalled bool
}

// stall is the pause of a lane whose handler found a service unreachable.
type stall struct {
	tries int
	until time.Time
}

type pump struct {
	*daemon
	running  map[spool.Lane][]*job
	stalls   map[spool.Lane]stall
	finished chan *job
	// planned holds the cron schedule for which each lane's next event is in the spool.
	planned map[spool.Lane]string
	count   int
	clock   clockWatch
}

// pump hands spooled events to skills. Each handler has its own lane, and none waits for another.
func (d *daemon) pump(ctx context.Context) {
	p := &pump{
		daemon: d, running: map[spool.Lane][]*job{}, stalls: map[spool.Lane]stall{}, finished: make(chan *job), planned: map[spool.Lane]string{},
	}
	work, cancel := lingering(ctx)
	defer cancel()
	var takeFault, handleFault complaint
	for ctx.Err() == nil {
		added, reloaded := d.spool.Changed(), d.reloaded.Changed()
		next, err := p.dispatch(work)
		if takeFault.note(ctx, d, "events cannot be handed out", err); err != nil {
			next = earlier(next, time.Now().Add(afterFault))
		}
		select {
		case <-ctx.Done():
		case <-added:
		case <-reloaded:
		case <-until(next):
		case j := <-p.finished:
			p.forget(j)
			handleFault.note(ctx, d, "the spool cannot be updated", j.err)
		}
	}
	for p.count > 0 {
		p.forget(<-p.finished)
	}
}

func (p *pump) forget(j *job) {
	p.running[j.lane] = slices.DeleteFunc(p.running[j.lane], func(other *job) bool { return other == j })
	delete(p.planned, j.lane)
	p.count--
	if tries := min(p.stalls[j.lane].tries+1, spool.MaxAttempts-1); j.stalled {
		p.stalls[j.lane] = stall{tries, time.Now().Add(spool.PauseAfter(tries))}
	} else {
		delete(p.stalls, j.lane)
	}
}

// dispatch starts every batch that is due and has room, and returns when the next one is due.
func (p *pump) dispatch(ctx context.Context) (next time.Time, err error) {
	err = p.clock.onSet(p.daemon, func() error {
		clear(p.planned)
		clear(p.stalls)
		return p.spool.Rewind(ctx)
	})
	skills, _ := p.host.Skills()
	for _, s := range skills {
		for _, handler := range s.Manifest.Handlers {
			l := spool.Lane{Skill: s.Name, Type: handler.Event}
			if schedule := s.Grant.ScheduleOf(handler); schedule != p.planned[l] && len(p.running[l]) == 0 {
				err = errors.Join(err, p.plan(ctx, l, schedule))
			}
		}
	}
	earliest, readErr := p.spool.Earliest(ctx)
	for _, s := range skills {
		for _, handler := range s.Manifest.Handlers {
			l := spool.Lane{Skill: s.Name, Type: handler.Event}
			due, waiting := earliest[l]
			if waiting && !due.After(time.Now()) {
				var fillErr error
				due, fillErr = p.fill(ctx, l, s, handler)
				err = errors.Join(err, fillErr)
			}
			next = earlier(next, due)
		}
	}
	return next, errors.Join(err, readErr)
}

func (p *pump) fill(ctx context.Context, l spool.Lane, s *skill.Skill, handler abi.Handler) (time.Time, error) {
	if resume := p.stalls[l].until; resume.After(time.Now()) {
		return resume, nil
	}
	for len(p.running[l]) < max(handler.Parallel, 1) {
		var busy []int64
		for _, j := range p.running[l] {
			busy = append(busy, j.ids...)
		}
		batch, next, err := p.spool.Take(ctx, l.Skill, l.Type, max(handler.Batch, 1), busy)
		if len(batch) == 0 || err != nil {
			return next, err
		}
		j := &job{lane: l}
		for _, entry := range batch {
			j.ids = append(j.ids, entry.ID)
		}
		p.running[l] = append(p.running[l], j)
		p.count++
		go func() {
			if j.err = p.host.Handle(ctx, s, handler, batch); errors.Is(j.err, skill.ErrStalled) {
				j.err, j.stalled = nil, true
			} else if j.err != nil && ctx.Err() == nil {
				time.Sleep(afterFault) // the batch is still due, and would come straight back
			}
			p.finished <- j
		}()
	}
	return time.Time{}, nil
}

// plan spools a cron handler's next event. One that fell due while no daemon ran is handled once, late.
func (p *pump) plan(ctx context.Context, l spool.Lane, schedule string) error {
	next, err := policy.NextRun(schedule, time.Now())
	if err != nil {
		return err
	}
	latest, _ := policy.NextRun(schedule, time.Now().Add(smallClockStep)) // the schedule has just been parsed
	err = p.spool.KeepSchedule(ctx, schedule, spool.Entry{
		Time: next, Service: abi.HostService, Data: []byte("{}"), Skill: l.Skill, Type: l.Type, Ceiling: abi.Send,
	}, latest)
	if err == nil {
		p.planned[l] = schedule
	}
	return err
}
