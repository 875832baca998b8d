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

// Limits of one send.
const (
	// MaxDepth is how many results in a row may each lead to another send.
	MaxDepth = 8
	// MaxIntentBytes bounds an intent apart from its files.
	MaxIntentBytes = 4 << 20
	// MaxScheduleAhead bounds a not-before time.
	MaxScheduleAhead = 10 * 365 * 24 * time.Hour
)

// send takes a request that others would notice through the gate.
func (g *Gateway) send(ctx context.Context, call *Call, request abi.Request, service Service, action Action,
	question policy.Question, record *audit.Record,
) ([]byte, error) {
	intent := call.newIntent(action.Intent.Content)
	intent.Service, intent.Op, intent.Tag, intent.Expires = request.Service, record.Operation, request.Tag, action.Intent.Expires
	if intent.Effect = action.Effect; request.NotBefore != 0 {
		intent.NotBefore = time.UnixMilli(request.NotBefore)
	}
	if call.sendSteps++; call.Once != "" {
		intent.Once = fmt.Sprintf("%s/%d", call.Once, call.sendSteps)
	}
	question.Recipients = intent.Recipients
	question.Routine, question.Fleeting, question.AlwaysAsk = intent.Routine, intent.Fleeting, intent.AlwaysAsk

	decision := policy.Decide(question)
	if decision.Rule == policy.RuleNeedsYes && call.Typed != nil {
		if err := checkYes(ctx, call, service, intent); err != nil {
			decision = policy.Decision{Rule: "not-as-typed", Message: "not sent: --yes does not cover this send, because " + err.Error(),
				Hint: fmt.Sprintf(`to approve such sends one by one, set send = "ask" under [skills.%s] in skills.toml`, call.Skill)}
		} else {
			question.Yes, call.yesUsed = true, true
			decision = policy.Decide(question)
		}
	}
	if decision.Rule == policy.RuleStanding {
		var err error
		if decision, err = g.checkLoop(ctx, call, intent, decision); err != nil {
			return nil, err
		}
	}
	if decision.Verdict != policy.Refuse {
		decision = checkBounds(intent, decision)
	} else if action.Hint != "" && (decision.Hint == "" || decision.Rule == "manifest") {
		decision.Hint = action.Hint
	} else if action.Hint != "" {
		decision.Hint = action.Hint + "; or, " + decision.Hint
	}
	return g.admit(ctx, call, intent, decision, action.Parked, record)
}

// Confirm gets the owner's approval for a command that destroys local data.
// It returns nil if the command may run now. Otherwise the command is refused,
// or parked to be run through Options.Commands.
func (g *Gateway) Confirm(ctx context.Context, call *Call, content gate.Content) error {
	decision := policy.Confirm(call.Caller, call.Typed != nil)
	if call.Grant.Send == policy.ModeAsk {
		decision = policy.Decision{Verdict: policy.Park, Rule: "ask"}
	}
	record := call.record()
	record.Service, record.Operation, record.Effect = abi.HostService, "confirm", string(call.Effect)
	var err error
	if decision.Verdict == policy.Allow {
		record.Decision, record.Approver = audit.Approved, decision.Rule
	} else {
		content.Local = true
		intent := call.newIntent(content)
		intent.Service, intent.Op, intent.Effect = record.Service, record.Operation, abi.Send
		_, err = g.admit(ctx, call, intent, decision, nil, &record)
	}
	if record.Decision == "" {
		return err
	}
	record.Outcome = outcome(err)
	return cmp.Or(g.record(record), err)
}

func (c *Call) newIntent(content gate.Content) *gate.Intent {
	return &gate.Intent{
		Skill: c.Skill, Digest: c.Digest, Command: c.Command, Caller: c.Caller.Name,
		Content: content, Created: time.Now(), Depth: c.Depth,
	}
}

// checkYes says why --yes does not approve an intent, if it does not.
func checkYes(ctx context.Context, call *Call, service Service, intent *gate.Intent) error {
	if call.yesUsed {
		return errors.New("it approves one send, and this is a second")
	}
	resolver, resolves := service.(Resolver)
	var resolved []abi.Recipient
	for _, typed := range call.Typed.Recipients {
		if !resolves {
			return errors.New("it does not go to the recipient that you named")
		}
		recipient, err := resolver.Resolve(ctx, call, typed)
		if err != nil {
			return fmt.Errorf("the name that you typed was not found: %w", err)
		}
		resolved = append(resolved, recipient)
	}
	// A service that is its own recipient may need no name.
	if resolves && resolved == nil && len(intent.Recipients) == 1 && intent.Recipients[0].ID == intent.Service {
		if recipient, err := resolver.Resolve(ctx, call, ""); err == nil {
			resolved = append(resolved, recipient)
		}
	}
	// Text is listed again in case a service leaves it out of FreeText.
	outgoing := policy.Outgoing{Recipients: intent.Recipients, FreeText: intent.FreeText, NotBefore: intent.NotBefore}
	if len(outgoing.FreeText) == 0 {
		outgoing.FreeText = []string{intent.Text}
	}
	for _, file := range intent.Files {
		outgoing.Files = append(outgoing.Files, file.Source)
	}
	return call.Typed.Covers(outgoing, resolved)
}

// checkLoop parks a send that an event caused once its recipient has had too
// many such. The other end of a loop then has nothing to answer.
func (g *Gateway) checkLoop(ctx context.Context, call *Call, intent *gate.Intent, decision policy.Decision) (policy.Decision, error) {
	outbox, err := g.Outbox()
	if err != nil {
		return decision, err
	}
	limit, err := outbox.Looping(ctx, intent, call.Grant.LoopLimit)
	if limit == nil {
		return decision, err
	}
	intent.Problem = fmt.Sprintf("this may be a loop: the skill's automatic sends to this recipient have reached %s; "+
		"if that is as it should be, raise loop_limit under [skills.%s] in skills.toml", limit.Text, call.Skill)
	return policy.Decision{Verdict: policy.Park, Rule: "loop"}, nil
}

func checkBounds(intent *gate.Intent, decision policy.Decision) policy.Decision {
	switch {
	case intent.Depth >= MaxDepth:
		return policy.Decision{Rule: "loop", Message: fmt.Sprintf("not sent: %d sends in a row each led to another, which looks like a loop", MaxDepth)}
	case len(intent.Text)+len(intent.Payload)+len(intent.Tag) > MaxIntentBytes:
		return policy.Decision{Rule: "size", Message: fmt.Sprintf("not sent: a send can hold at most %d MiB besides its files", MaxIntentBytes>>20)}
	case time.Until(intent.NotBefore) > MaxScheduleAhead:
		return policy.Decision{Rule: "not-before", Message: "not scheduled: the time is more than ten years away"}
	default:
		return decision
	}
}

// admit acts on a decision, and notes in the call how the send ended.
func (g *Gateway) admit(ctx context.Context, call *Call, intent *gate.Intent, decision policy.Decision,
	parked func(context.Context, *gate.Intent) ([]byte, error), record *audit.Record,
) (reply []byte, err error) {
	defer func() {
		send := Send{Intent: intent}
		if err != nil {
			send.Error = abi.AsError(err)
			send.Error.Intent, err = intent.ID, send.Error
			send.ClientMayApprove = send.Error.Code == abi.Parked && decision.Rule == policy.RuleConfirm && call.Caller.CanApprove
		}
		call.Sends = append(call.Sends, send)
	}()
	record.Recipients = g.hashed(intent)
	if decision.Verdict == policy.Refuse {
		record.Decision, record.Reason = audit.Refused, decision.Rule
		return nil, decision.Err()
	}
	stored, added, err := g.store(ctx, call, intent, decision)
	if err != nil {
		record.Decision, record.Reason = audit.Refused, "outbox"
		if errors.As(err, new(*gate.OverLimit)) {
			record.Reason = "send-limit"
		}
		return nil, err
	}
	intent, record.Intent = stored, stored.ID
	switch {
	case added && intent.State == abi.StateSending:
		intent, err = g.deliver(ctx, call, intent, abi.StateCancelled)
		return intent.Result, err
	case intent.State == abi.StateParked:
		record.Decision, record.Reason = audit.Parked, decision.Rule
		if parked != nil {
			if reply, err = parked(ctx, intent); err != nil {
				withdrawn, _ := g.Withdraw(context.WithoutCancel(ctx), intent.ID, "host") // if not, it expires
				intent = cmp.Or(withdrawn, intent)
				return nil, err
			}
		}
		return reply, standing(intent)
	case added:
		record.Decision, record.Approver = audit.Allowed, intent.Approver
	default:
		record.Decision, record.Reason = audit.Refused, "repeat"
	}
	if intent.State == abi.StateScheduled {
		return json.Marshal(intent.View())
	}
	return intent.Result, standing(intent)
}

func (g *Gateway) store(ctx context.Context, call *Call, intent *gate.Intent, decision policy.Decision) (*gate.Intent, bool, error) {
	outbox, err := g.Outbox()
	if err != nil {
		return nil, false, err
	}
	switch {
	case decision.Verdict == policy.Park:
		intent.State, intent.Deferred = abi.StateParked, true
		intent.Expires = cmp.Or(intent.Expires, time.Now().Add(g.opts.Config().Outbox.Expiry.Duration))
	case intent.NotBefore.IsZero():
		intent.State, intent.Approver = abi.StateSending, decision.Rule
	default:
		intent.State, intent.Approver, intent.Deferred = abi.StateScheduled, decision.Rule, true
	}
	defer g.Signal()
	return outbox.Add(ctx, intent, call.Grant.SendLimit)
}

// standing words an intent's state as the error that its sender gets, if any.
func standing(intent *gate.Intent) error {
	var err *abi.Error
	switch intent.State {
	case abi.StateSent, abi.StateScheduled:
		return nil
	case abi.StateParked:
		err = abi.Errorf(abi.Parked, "not sent yet: it waits for the owner's approval as %s", intent.ID).
			WithHint(`the owner can run "host approve %s" or "host deny %[1]s"`, intent.ID)
	case abi.StateSending, abi.StateUnknown:
		err = abi.Errorf(abi.Unknown, "it may have been sent, and will not be sent again")
	default:
		err = abi.Errorf(abi.Failed, "not sent: it was already tried, and is now %s", intent.State)
	}
	err.Intent = intent.ID
	return err
}
