package hostfns

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"time"

	"github.com/skillhost/skillhost/policy"
	"github.com/skillhost/skillhost/policy/audit"
	"github.com/skillhost/skillhost/policy/gate"
	"github.com/skillhost/skillhost/sdk/abi"
)

const (
	// deliveryTimeout bounds a delivery that no call's deadline covers.
	deliveryTimeout = 2 * time.Minute
	// maxResultBytes bounds the reply that is kept for a skill's result event.
	maxResultBytes = 1 << 20
)

// deliver sends an intent that this process has claimed, and stores the
// outcome. If the request never left, the intent goes to the state unsent.
// It always returns the intent.
func (g *Gateway) deliver(ctx context.Context, call *Call, intent *gate.Intent, unsent abi.State) (*gate.Intent, error) {
	started := time.Now()
	reply, state, err := g.attempt(ctx, call, intent)
	var failure *abi.Error
	if err != nil {
		failure = abi.AsError(err)
		failure.Intent = intent.ID
		if err = failure; state == abi.StateUnknown {
			failure.Code = abi.Unknown
			failure.Hint = cmp.Or(failure.Hint, "it may have been sent; look at the chat before you send it again")
		}
	}
	if state == abi.StateCancelled {
		state = unsent
	}
	settle := func(i *gate.Intent) error {
		i.State, i.Problem, i.Result = state, "", nil
		if len(reply) <= maxResultBytes && json.Valid(reply) {
			i.Result = reply
		}
		if failure != nil {
			i.Problem = failure.Message
		}
		switch state {
		case abi.StateParked:
			i.Approver = ""
		case abi.StateScheduled:
			i.Retry = time.Now().Add(min(max(time.Since(i.NotBefore)/4, time.Second), time.Minute))
		}
		return nil
	}
	record := g.intentRecord(intent)
	record.Outcome, record.Duration = string(state), time.Since(started)
	settled, storeErr := g.change(context.WithoutCancel(ctx), intent.ID, nil, settle, &record)
	if storeErr != nil {
		// The claim stands, so the intent is never sent again. The caller still learns the truth.
		g.opts.Log.Error("the outcome of a send could not be stored", "intent", intent.ID, "error", storeErr)
		settled = intent
		_ = settle(settled)
		g.unstored.Store(intent.ID, lateOutcome{state, settled.Problem, settled.Result, record})
		g.Signal()
	}
	settled.Result = reply
	return settled, err
}

// lateOutcome is how a send ended while the outbox could not be written, as on a full disk.
type lateOutcome struct {
	state   abi.State
	problem string
	result  json.RawMessage
	record  audit.Record
}

// storeLateOutcomes ends the intents that would else be "sending" for as long
// as this process lives. None is put back to wait, so none can leave twice.
func (g *Gateway) storeLateOutcomes(ctx context.Context) error {
	for id, value := range g.unstored.Range {
		late := value.(lateOutcome)
		if late.state.Open() || late.state == abi.StateCancelled {
			late.state = abi.StateUnknown // which keeps its text before the owner
		}
		late.record.Outcome = string(late.state)
		_, err := g.change(ctx, id.(string), nil, func(i *gate.Intent) error {
			if i.State != abi.StateSending {
				return errMoved
			}
			i.State, i.Problem, i.Result = late.state, late.problem, late.result
			return nil
		}, &late.record)
		if err != nil && !errors.Is(err, errMoved) {
			return err
		}
		g.unstored.Delete(id)
	}
	return nil
}

// attempt makes the one try, and says which state it leads to.
func (g *Gateway) attempt(ctx context.Context, call *Call, intent *gate.Intent) ([]byte, abi.State, error) {
	sender, err := g.sender(intent)
	if err != nil {
		return nil, abi.StateCancelled, err
	}
	if err := intent.CheckFiles(); err != nil {
		return nil, abi.StateFailed, err
	}
	record := g.intentRecord(intent)
	record.Decision, record.Outcome = audit.Allowed, string(abi.StateSending)
	log, err := g.Audit()
	if err == nil {
		err = log.AppendDurable(record)
	}
	if err := cmp.Or(auditFailure(err), context.Cause(ctx)); err != nil {
		return nil, abi.StateCancelled, fmt.Errorf("not sent: %w", err)
	}
	reply, err := sender.Deliver(ctx, call, intent)
	known := new(abi.Error)
	switch {
	case err == nil:
		return reply, abi.StateSent, nil
	case !errors.As(err, &known) || known.Code == abi.Unknown:
		return reply, abi.StateUnknown, err
	case known.Code == abi.Unreachable:
		return reply, abi.StateCancelled, err
	default:
		return reply, abi.StateFailed, err
	}
}

func (g *Gateway) sender(intent *gate.Intent) (Sender, error) {
	if intent.Local {
		return g.opts.Commands, nil
	}
	service, err := g.Service(intent.Service)
	if err != nil {
		return nil, err
	}
	sender, ok := service.(Sender)
	if !ok {
		return nil, abi.Errorf(abi.Failed, "not sent: the service %s is now of a kind that cannot send", intent.Service)
	}
	return sender, nil
}

// deliverLater sends a claimed intent whose call has ended. Leaving ctx does
// not stop it, since that would only make the outcome unknown.
func (g *Gateway) deliverLater(ctx context.Context, intent *gate.Intent, grant *policy.Skill, unsent abi.State) (*gate.Intent, error) {
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), deliveryTimeout)
	defer cancel()
	call := &Call{Skill: intent.Skill, Digest: intent.Digest, Command: intent.Command, Effect: abi.Send, Grant: grant,
		Caller: policy.Caller{Name: intent.Caller, Ceiling: abi.Send}}
	defer call.Release()
	return g.deliver(ctx, call, intent, unsent)
}

// recheck decides a waiting intent by the config as it is now.
func (g *Gateway) recheck(intent *gate.Intent, approved bool) (*policy.Skill, policy.Decision) {
	config := g.opts.Config()
	grant, service := config.Skills[intent.Skill], config.Services[intent.Service]
	switch {
	case grant == nil || service == nil && !intent.Local:
		return nil, policy.Decision{Rule: "grant", Message: fmt.Sprintf("%s or its service %s is no longer enabled in skills.toml", intent.Skill, intent.Service)}
	case intent.Local:
		return grant, policy.Decision{Verdict: policy.Allow}
	}
	// The manifest, the command and the caller were checked when the intent was made.
	return grant, policy.Decide(policy.Question{
		Skill: grant, Service: service, Wanted: abi.Send, Declared: abi.Send, Effect: intent.Effect, Caller: policy.Caller{Ceiling: abi.Send},
		Recipients: intent.Recipients, Routine: intent.Routine, AlwaysAsk: intent.AlwaysAsk, Approved: approved,
	})
}

// change updates an intent and records that, and tells those who wait for the result if it has ended.
func (g *Gateway) change(ctx context.Context, id string, limits policy.Limits, change func(*gate.Intent) error, record *audit.Record) (*gate.Intent, error) {
	outbox, err := g.Outbox()
	if err != nil {
		return nil, err
	}
	intent, err := outbox.Change(ctx, id, limits, change)
	if err != nil {
		return nil, err
	}
	defer g.Signal()
	if record != nil {
		if err := g.record(*record); err != nil {
			g.opts.Log.Error("a change to the outbox was not recorded", "intent", id, "error", err)
		}
	}
	if !intent.State.Open() && intent.Deferred {
		if err := g.tell(ctx, intent); err != nil {
			g.opts.Log.Warn("a result is not passed on yet", "intent", id, "error", err)
		}
	}
	return intent, nil
}

func (g *Gateway) intentRecord(intent *gate.Intent) audit.Record {
	return audit.Record{
		Caller: intent.Caller, Skill: intent.Skill, Digest: intent.Digest, Command: intent.Command, Service: intent.Service,
		Operation: intent.Op, Effect: string(intent.Effect), Approver: intent.Approver, Intent: intent.ID, Recipients: g.hashed(intent),
	}
}

func (g *Gateway) hashed(intent *gate.Intent) []string {
	log, err := g.Audit()
	if err != nil {
		return nil // writing the record fails too, and says why
	}
	var hashed []string
	for _, r := range intent.Recipients {
		hashed = append(hashed, log.Recipient(r.ID))
	}
	return hashed
}
