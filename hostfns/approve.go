package hostfns

import (
	"cmp"
	"context"
	"errors"
	"time"

	"github.com/skillhost/skillhost/policy"
	"github.com/skillhost/skillhost/policy/audit"
	"github.com/skillhost/skillhost/policy/gate"
	"github.com/skillhost/skillhost/sdk/abi"
)

// Pending lists the open intents and those with an unknown outcome, oldest first: all, or those in the given states.
func (g *Gateway) Pending(ctx context.Context, states ...abi.State) ([]*gate.Intent, error) {
	outbox, err := g.sweptOutbox(ctx)
	if err != nil {
		return nil, err
	}
	return outbox.Pending(ctx, states...)
}

// CountPending counts what [Gateway.Pending] lists, by state, without reading it.
func (g *Gateway) CountPending(ctx context.Context) (map[abi.State]int, error) {
	outbox, err := g.sweptOutbox(ctx)
	if err != nil {
		return nil, err
	}
	return outbox.CountPending(ctx)
}

// Intent returns one intent. Once it has ended, only its state is left.
func (g *Gateway) Intent(ctx context.Context, id string) (*gate.Intent, error) {
	outbox, err := g.sweptOutbox(ctx)
	if err != nil {
		return nil, err
	}
	return outbox.Get(ctx, id)
}

// Approve sends a parked intent, or schedules it if its time lies ahead. If it
// cannot leave now, it stays parked. Beside an error, it returns the intent as
// it then stands, if there is one.
func (g *Gateway) Approve(ctx context.Context, id, approver string) (*gate.Intent, error) {
	intent, err := g.Intent(ctx, id)
	if err != nil {
		return nil, err
	}
	if intent.State != abi.StateParked {
		return intent, notWaiting(intent)
	}
	record := g.intentRecord(intent)
	record.Approver = approver
	grant, decision := g.recheck(intent, true)
	if decision.Verdict != policy.Allow {
		record.Decision, record.Reason = audit.Refused, decision.Rule
		return intent, cmp.Or(g.record(record), error(decision.Err()))
	}
	record.Decision = audit.Approved
	approved, err := g.change(ctx, intent.ID, grant.SendLimit, func(i *gate.Intent) error {
		if i.State != abi.StateParked {
			return notWaiting(i)
		}
		if i.State, i.Approver, i.Problem = abi.StateSending, approver, ""; i.NotBefore.After(time.Now()) {
			i.State = abi.StateScheduled
		}
		return nil
	}, &record)
	if errors.As(err, new(*gate.OverLimit)) {
		record.Decision, record.Reason = audit.Refused, "send-limit"
		err = cmp.Or(g.record(record), err)
	}
	if err != nil {
		current, _ := g.Intent(ctx, id) // the error to report is the first
		return current, err
	}
	if approved.State == abi.StateScheduled {
		return approved, nil
	}
	return g.deliverLater(ctx, approved, grant, abi.StateParked)
}

// Deny ends a parked or scheduled intent for the owner, or takes one with an unknown outcome off the list.
func (g *Gateway) Deny(ctx context.Context, id, approver string) (*gate.Intent, error) {
	intent, err := g.Intent(ctx, id)
	if err != nil {
		return nil, err
	}
	if intent.State == abi.StateUnknown {
		return g.change(ctx, intent.ID, nil, func(i *gate.Intent) error { i.Seen = true; return nil }, nil)
	}
	return g.void(ctx, intent, abi.StateDenied, approver)
}

// Withdraw ends a parked or scheduled intent for whoever made it.
func (g *Gateway) Withdraw(ctx context.Context, id, caller string) (*gate.Intent, error) {
	intent, err := g.Intent(ctx, id)
	if err != nil {
		return nil, err
	}
	return g.void(ctx, intent, abi.StateWithdrawn, caller)
}

// void ends a waiting intent as denied or withdrawn, which is also the decision on record.
func (g *Gateway) void(ctx context.Context, intent *gate.Intent, state abi.State, by string) (*gate.Intent, error) {
	record := g.intentRecord(intent)
	record.Decision, record.Approver = string(state), by
	voided, err := g.change(ctx, intent.ID, nil, func(i *gate.Intent) error {
		if intent = i; i.State != abi.StateParked && i.State != abi.StateScheduled {
			return notWaiting(i)
		}
		i.State, i.Problem = state, ""
		return nil
	}, &record)
	return cmp.Or(voided, intent), err
}

func notWaiting(intent *gate.Intent) error {
	err := abi.Errorf(abi.Failed, "%s is not waiting for approval: its state is %s", intent.ID, intent.State)
	if intent.State == abi.StateUnknown {
		err = err.WithHint(`it may have gone out, so it is never sent again; look at the chat, then clear it with "host deny %s"`, intent.ID)
	}
	err.Intent = intent.ID
	return err
}
