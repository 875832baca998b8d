package hostfns

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/skillhost/skillhost/policy"
	"github.com/skillhost/skillhost/policy/audit"
	"github.com/skillhost/skillhost/sdk/abi"
)

// Request checks, performs and records one request of a skill. Nothing that a
// skill does reaches a service in any other way.
func (g *Gateway) Request(ctx context.Context, call *Call, request abi.Request, body []byte) ([]byte, error) {
	started := time.Now()
	record := call.record()
	record.Service, record.Operation = auditName(request.Service), auditName(request.Op)
	reply, err := g.perform(ctx, call, request, body, &record)
	if errors.Is(err, ErrDecideAgain) {
		return g.Request(ctx, call, request, body)
	}
	if record.Decision == "" {
		return reply, err // the call's own record, or the outbox's, covers it
	}
	record.Outcome, record.Duration = outcome(err), time.Since(started)
	if auditErr := g.record(record); auditErr != nil {
		return nil, auditErr
	}
	return reply, err
}

// perform fills in the record's Decision if the request needs a record of its own.
func (g *Gateway) perform(ctx context.Context, call *Call, request abi.Request, body []byte, record *audit.Record) ([]byte, error) {
	refuse := func(rule string, err error) ([]byte, error) {
		record.Decision, record.Reason = audit.Refused, rule
		return nil, err
	}
	config := g.opts.Config()
	grant, enabled := config.Skills[call.Skill]
	if call.Trial {
		grant = call.Grant
	} else if !enabled {
		return refuse("grant", abi.Errorf(abi.Refused, "%s is no longer enabled in skills.toml", call.Skill))
	}
	call.Grant = grant

	if request.Service == abi.HostService || request.Service == abi.StoreService {
		reply, err := g.performOwn(ctx, call, request, body)
		if abi.Is(err, abi.Refused) {
			return refuse("service", err)
		}
		return reply, err
	}
	configured, ok := config.Services[request.Service]
	if !ok {
		if !slices.ContainsFunc(call.Manifest.Services, func(want abi.Want) bool { return want.Service == request.Service }) {
			record.Service, record.Operation = "(unknown)", "" // any word at all, perhaps from a message
		}
		return refuse("no-service", notConfigured(request.Service))
	}
	question := policy.Question{
		Skill: grant, Service: configured, Wanted: policy.Wanted(call.Manifest, configured),
		Declared: call.Effect, Caller: call.Caller, Effect: abi.Read,
	}
	// Classifying may look things up, which is itself a read.
	if decision := policy.Decide(question); decision.Verdict != policy.Allow {
		return refuse(decision.Rule, decision.Err())
	}
	service, err := g.Service(request.Service)
	var action Action
	if err == nil {
		action, err = prepare(ctx, service, call, request.Op, body)
	}
	if abi.Is(err, abi.Refused) {
		record.Effect = string(abi.Never)
		return refuse("service", err)
	} else if err != nil {
		record.Decision, record.Effect = audit.Allowed, string(abi.Read)
		return nil, err
	}
	record.Operation, record.Effect = cmp.Or(action.Op, record.Operation), string(action.Effect)
	question.Effect = action.Effect
	if action.Effect == abi.Send || request.NotBefore != 0 && action.Intent != nil {
		return g.send(ctx, call, request, service, action, question, record)
	}
	if decision := policy.Decide(question); decision.Verdict != policy.Allow {
		return refuse(decision.Rule, decision.Err())
	}
	if call.LimitedToChats() && !action.ChatsChecked {
		return refuse("chats", outsideChats(call))
	}
	if request.NotBefore != 0 {
		return refuse("not-before", abi.Errorf(abi.Usage, "only a send can be scheduled"))
	}
	// What cannot be recorded must not happen.
	if _, err := g.Audit(); err != nil {
		return nil, err
	}
	record.Decision = audit.Allowed
	reply, err := action.Run(ctx)
	if abi.Is(err, abi.Refused) {
		return refuse("service", err)
	}
	return reply, err
}

func prepare(ctx context.Context, service Service, call *Call, op string, body []byte) (Action, error) {
	resolver, resolves := service.(Resolver)
	if op != abi.OpResolve || !resolves {
		return service.Prepare(ctx, call, op, body)
	}
	typed, err := Decode[string](body)
	return Action{Effect: abi.Read, ChatsChecked: true, Run: func(ctx context.Context) ([]byte, error) {
		recipient, err := resolver.Resolve(ctx, call, typed)
		if err == nil && !call.MayRead(recipient.IDs()...) && !call.Grant.Names(recipient.IDs()...) {
			return nil, outsideChats(call)
		}
		return Reply(recipient, err)
	}}, err
}

func outsideChats(call *Call) error {
	return abi.Errorf(abi.Refused, "this request reaches beyond the chats that %s may read", call.Skill).
		WithHint("the list is chats under [skills.%s] in skills.toml", call.Skill)
}

// Finish ends a call: it releases what the call held and writes the call's record.
func (g *Gateway) Finish(call *Call, started time.Time, result string) error {
	call.Release()
	record := call.record()
	record.Effect, record.Decision, record.Outcome = string(call.Effect), audit.Allowed, result
	record.Count, record.Duration = call.storeUses, time.Since(started)
	return g.record(record)
}

// RecordRefusal notes something that was stopped before it became a request:
// a call that may not run, or a try at a way out of the sandbox.
func (g *Gateway) RecordRefusal(call *Call, service, operation, rule string) error {
	record := call.record()
	record.Service, record.Operation = service, operation
	record.Effect, record.Decision, record.Reason, record.Outcome = string(abi.Never), audit.Refused, rule, string(abi.Refused)
	return g.record(record)
}

// RecordEvents notes that a call is handed events of a service, which uses its grant as a read does.
func (g *Gateway) RecordEvents(call *Call, service string, events int) error {
	record := call.record()
	record.Service, record.Operation, record.Count = service, "events", events
	record.Effect, record.Decision, record.Outcome = string(abi.Read), audit.Allowed, outcome(nil)
	return g.record(record)
}

func (g *Gateway) record(record audit.Record) error {
	log, err := g.Audit()
	if err == nil {
		err = log.Append(record)
	}
	return auditFailure(err)
}

func auditFailure(err error) error {
	if err != nil {
		return fmt.Errorf("the audit log cannot be written: %w", err)
	}
	return nil
}

func (c *Call) record() audit.Record {
	return audit.Record{Caller: c.Caller.Name, Skill: c.Skill, Digest: c.Digest, Command: c.Command}
}

func outcome(err error) string {
	if err == nil {
		return "ok"
	}
	return string(abi.AsError(err).Code)
}

// auditName keeps a skill from putting message text into the log under the guise of a name.
func auditName(name string) string {
	if len(name) > 64 || strings.Trim(name, "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789._-") != "" || name == "" {
		return "(malformed)"
	}
	return name
}
