package hostfns

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"time"

	"github.com/skillhost/skillhost/hostfns/spool"
	"github.com/skillhost/skillhost/internal/sqlitedb"
	"github.com/skillhost/skillhost/policy"
	"github.com/skillhost/skillhost/policy/audit"
	"github.com/skillhost/skillhost/policy/gate"
	"github.com/skillhost/skillhost/sdk/abi"
)

const (
	// MaxLate is how long after its time a scheduled intent may still leave unasked.
	MaxLate = 24 * time.Hour
	// settleTimeout bounds a Settler.
	settleTimeout = 10 * time.Second
)

// errMoved says that another process changed an intent first, which is no failure.
var errMoved = errors.New("the intent has moved on")

// move changes an intent only if it is still in the state in which it was read.
func (g *Gateway) move(ctx context.Context, intent *gate.Intent, limits policy.Limits, record *audit.Record, change func(*gate.Intent)) (*gate.Intent, error) {
	return g.change(ctx, intent.ID, limits, func(i *gate.Intent) error {
		if i.State != intent.State || !i.Expires.Equal(intent.Expires) {
			return errMoved
		}
		change(i)
		return nil
	}, record)
}

// sweptOutbox returns the outbox with time and crashes taken into account:
// overdue intents have expired, and those whose sender died are unknown.
func (g *Gateway) sweptOutbox(ctx context.Context) (*gate.Outbox, error) {
	outbox, err := g.Outbox()
	if err != nil {
		return nil, err
	}
	overdue, overdueErr := outbox.Due(ctx, abi.StateParked)
	abandoned, abandonedErr := outbox.Abandoned(ctx)
	errs := []error{overdueErr, abandonedErr, g.storeLateOutcomes(ctx)}
	for _, intent := range append(overdue, abandoned...) {
		record, state, problem := g.intentRecord(intent), abi.StateExpired, ""
		if record.Decision = audit.Expired; intent.State == abi.StateSending {
			record.Decision, state, problem = "", abi.StateUnknown, "the host stopped while sending it, so it may have gone out"
		}
		record.Outcome = string(state)
		if _, err := g.move(ctx, intent, nil, &record, func(i *gate.Intent) { i.State, i.Problem = state, problem }); !errors.Is(err, errMoved) {
			errs = append(errs, err)
		}
	}
	return outbox, errors.Join(errs...)
}

// Due brings the outbox up to date, passes on results that a crash held back,
// and lists the scheduled intents whose time has come.
func (g *Gateway) Due(ctx context.Context) ([]*gate.Intent, error) {
	outbox, err := g.sweptOutbox(ctx)
	if err != nil {
		return nil, err
	}
	// Whoever ended an intent may still be telling of it.
	untold, err := outbox.Untold(ctx, 2*settleTimeout)
	for _, intent := range untold {
		err = errors.Join(err, g.tell(ctx, intent))
	}
	due, dueErr := outbox.Due(ctx, abi.StateScheduled)
	return due, errors.Join(err, dueErr)
}

// Release sends a scheduled intent that is due. If it is very late, or its
// approval no longer holds, it is parked for the owner again.
func (g *Gateway) Release(ctx context.Context, intent *gate.Intent) (*gate.Intent, error) {
	grant, decision := g.recheck(intent, intent.Approver != policy.RuleStanding)
	var problem string
	switch {
	case decision.Verdict == policy.Refuse:
		problem = decision.Message
	case decision.Verdict == policy.Park:
		problem = "the standing rule that allowed it is gone"
	case time.Since(intent.NotBefore) > MaxLate:
		decision.Rule, problem = "late", "it is more than a day late"
	}
	if problem != "" {
		record := g.intentRecord(intent)
		record.Decision, record.Reason = audit.Parked, decision.Rule
		return g.move(ctx, intent, nil, &record, func(i *gate.Intent) {
			i.State, i.Approver, i.Problem = abi.StateParked, "", "scheduled, but not sent: "+problem
			i.Expires = time.Now().Add(g.opts.Config().Outbox.Expiry.Duration)
		})
	}
	claimed, err := g.move(ctx, intent, grant.SendLimit, nil, func(i *gate.Intent) { i.State = abi.StateSending })
	if over, ok := errors.AsType[*gate.OverLimit](err); ok {
		return g.move(ctx, intent, nil, nil, func(i *gate.Intent) { i.Retry, i.Problem = over.Until, over.Error() })
	} else if err != nil {
		return nil, err
	}
	return g.deliverLater(ctx, claimed, grant, abi.StateScheduled)
}

// tell passes on how a deferred intent ended, and then lets the outbox erase it.
func (g *Gateway) tell(ctx context.Context, intent *gate.Intent) error {
	if service, err := g.Service(intent.Service); err == nil {
		if settler, ok := service.(Settler); ok {
			ctx, cancel := context.WithTimeout(ctx, settleTimeout)
			defer cancel()
			if err := settler.Settled(ctx, intent); err != nil {
				g.opts.Log.Warn("a service could not show a result", "service", intent.Service, "intent", intent.ID, "outcome", outcome(err))
			}
		}
	}
	if err := g.spoolResult(ctx, intent); err != nil {
		return fmt.Errorf("result of %s: %w", intent.ID, err)
	}
	outbox, err := g.Outbox()
	if err == nil {
		_, err = outbox.Change(ctx, intent.ID, nil, func(i *gate.Intent) error { i.Deferred = false; return nil })
	}
	return err
}

func (g *Gateway) spoolResult(ctx context.Context, intent *gate.Intent) error {
	if _, enabled := g.opts.Config().Skills[intent.Skill]; !enabled || intent.Local {
		return nil
	}
	// A skill that does not load now may load later, and then wants its event.
	if manifest, err := g.opts.Manifest(intent.Skill); err == nil {
		if _, handled := policy.Handler(manifest, abi.EventResult); !handled {
			return nil
		}
	}
	data, err := json.Marshal(intent.View())
	if err != nil {
		return err
	}
	events, err := g.Spool()
	if err != nil {
		return err
	}
	// The skill may have answered this result already, after the backup was made.
	ceiling := abi.Send
	if intent.Created.Before(g.opts.Home.Restored()) {
		ceiling = abi.Draft
	}
	return events.Add(ctx, abi.HostService, "", []spool.Entry{{
		Time: time.Now(), Service: abi.HostService, Data: data,
		Skill: intent.Skill, Type: abi.EventResult, Once: intent.ID, Ceiling: ceiling, Depth: intent.Depth + 1,
	}})
}

// Scrub removes erased text from the write-ahead logs of the stores that are open.
func (g *Gateway) Scrub(ctx context.Context) error {
	var errs []error
	if outbox, ok := g.outbox.opened(); ok {
		errs = append(errs, sqlitedb.Scrub(ctx, outbox.DB()))
	}
	if events, ok := g.spool.opened(); ok {
		errs = append(errs, sqlitedb.Scrub(ctx, events.DB()))
	}
	return errors.Join(errs...)
}
