package skill

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"time"

	"github.com/skillhost/skillhost/host/worker"
	"github.com/skillhost/skillhost/hostfns"
	"github.com/skillhost/skillhost/policy"
	"github.com/skillhost/skillhost/sdk/abi"
)

// Limits of one call, which keep a skill from flooding the audit log.
const (
	MaxRefusals = 100
	MaxRequests = 100_000
	MaxSends    = 1000
)

// Request asks for one command to be run.
type Request struct {
	Skill   string          `json:"skill"`
	Command string          `json:"command"`
	Args    json.RawMessage `json:"args,omitempty"`
	Caller  policy.Caller   `json:"caller"`
	// Yes is the command line's --yes. It means nothing for any other caller.
	Yes bool `json:"yes,omitempty"`
	// Text asks for a result that people read. If the skill has one, Output is then a JSON string.
	Text bool `json:"text,omitempty"`

	// Progress gets lines of the skill's text while it runs. It may be nil.
	Progress func(line string) `json:"-"`
	// Output, if set, lets the skill stream a large result in place of Outcome.Output.
	Output io.Writer `json:"-"`
}

// Outcome is how a command ended.
type Outcome struct {
	// Output is the skill's JSON, which has not been checked. It may come with an error.
	Output []byte `json:"-"`
	// Sends are the sends that the skill attempted, as the host saw them.
	Sends []hostfns.Send `json:"sends,omitempty"`
	// Error is nil on success. A send that did not simply go out sets it, whatever the skill says.
	Error *abi.Error `json:"error,omitempty"`
}

// Err returns Error as an error.
func (o Outcome) Err() error {
	if o.Error == nil {
		return nil
	}
	return o.Error
}

func failure(err error) Outcome { return Outcome{Error: abi.AsError(err)} }

// Invoke runs one command, through policy and audit.
func (h *Host) Invoke(ctx context.Context, request Request) Outcome {
	skill, err := h.Skill(request.Skill)
	if abi.Is(err, abi.Refused) {
		// Only a configured skill is refused here, for bytes that are not the pinned ones.
		call := &hostfns.Call{Skill: strings.ToLower(request.Skill), Caller: request.Caller}
		err = cmp.Or(h.Gateway.RecordRefusal(call, "", "", "digest"), err)
	}
	if err != nil {
		return failure(err)
	}
	if IsTrial(skill.Name) {
		return trialHint(h.invoke(ctx, skill, request, false))
	}
	return h.invoke(ctx, skill, request, false)
}

func (h *Host) invoke(ctx context.Context, skill *Skill, request Request, approved bool) Outcome {
	cmd, err := skill.Command(request.Command)
	if err != nil {
		return failure(err)
	}
	args, err := skill.arguments(cmd, request.Args)
	if err != nil {
		return failure(abi.Errorf(abi.Usage, "%v", err).WithHint(`"host run %s %s --help" lists the arguments`, skill.Name, cmd.Name))
	}
	call := skill.newCall(cmd.Name, args.effect, request.Caller)
	call.Arguments, call.Progress, call.Output = args.encoded, request.Progress, request.Output
	if request.Yes && request.Caller.CommandLine {
		call.Typed = &args.typed
	}
	needed := args.effect
	if cmd.Confirm {
		needed = abi.Send // it cannot be undone
	}
	if !request.Caller.Ceiling.Covers(needed) {
		refusal := abi.Errorf(abi.Refused, "%s may only %s, and %s is a %s", request.Caller.Name, request.Caller.Ceiling, cmd.Name, needed)
		return failure(cmp.Or(h.Gateway.RecordRefusal(call, "", "", "caller"), error(refusal)))
	}
	if cmd.Confirm && !approved {
		if err := h.Gateway.Confirm(ctx, call, commandIntent(cmd, args)); err != nil {
			return Outcome{Sends: call.Sends, Error: abi.AsError(err)}
		}
	}
	invocation := abi.Invocation{Command: cmd.Name, Text: request.Text, Stream: request.Output != nil, Receiving: h.receivingFor(skill)}
	defer h.sharePolled(ctx, call)
	return h.run(ctx, skill, call, abi.Join(invocation, args.encoded), cmd.Long)
}

func (s *Skill) newCall(name string, effect abi.Effect, caller policy.Caller) *hostfns.Call {
	return &hostfns.Call{
		Skill: s.Name, Digest: s.Digest, Manifest: s.Manifest, Grant: s.Grant, Trial: IsTrial(s.Name),
		Command: name, Effect: effect, Caller: caller,
	}
}

// run hands a message to the guest, serves its requests and records the call.
func (h *Host) run(ctx context.Context, skill *Skill, call *hostfns.Call, message []byte, long bool) Outcome {
	started := time.Now()
	if _, err := h.Gateway.Audit(); err != nil {
		return failure(err)
	}
	ctx, stop := context.WithCancelCause(ctx)
	defer stop(nil)
	timeout := skill.Grant.Timeout
	if long {
		timeout = skill.Grant.LongTimeout
	}
	output, err := h.exchange(ctx, skill, call, worker.Call{
		Export: abi.Export, Input: message, Timeout: timeout.Duration, MemoryBytes: skill.Grant.MemoryMiB << 20,
		Request: h.server(call, stop),
		Compiling: func() {
			if call.Progress != nil {
				call.Progress("compiling " + skill.Name + "; later runs start at once")
			}
		},
		Attempt: func(what string) {
			if err := h.Gateway.RecordRefusal(call, "sandbox", what, "sandbox"); err != nil {
				stop(err)
			}
		},
	})
	outcome := Outcome{Output: output, Sends: call.Sends, Error: verdict(err, call.Sends)}

	result := "ok"
	if stopped, ok := errors.AsType[*worker.Stopped](err); ok {
		result = string(stopped.Cause)
	} else if outcome.Error != nil {
		result = string(outcome.Error.Code)
	}
	if err := h.Gateway.Finish(call, started, result); err != nil && len(call.Sends) == 0 {
		// A send has its own durable record, and its outcome must reach the caller.
		return failure(err)
	}
	return outcome
}

// server returns the function that answers a guest's requests.
func (h *Host) server(call *hostfns.Call, stop context.CancelCauseFunc) func(context.Context, []byte) []byte {
	var refusals, requests int
	return func(ctx context.Context, message []byte) []byte {
		request, body, err := abi.Split[abi.Request](message)
		var reply []byte
		if err == nil {
			reply, err = h.Gateway.Request(ctx, call, request, body)
		} else {
			refusal := abi.Errorf(abi.Refused, "the host does not know this request: %v", err)
			err = cmp.Or(h.Gateway.RecordRefusal(call, "", "", "malformed"), error(refusal))
		}
		if request.Service != abi.StoreService {
			requests++
		}
		if abi.Is(err, abi.Refused) {
			refusals++
		}
		if refusals > MaxRefusals || requests > MaxRequests || len(call.Sends) > MaxSends {
			stop(abi.Errorf(abi.Refused, "skill %s was stopped: one call may make %d requests and %d sends, and be refused %d times",
				call.Skill, MaxRequests, MaxSends, MaxRefusals))
		}
		return abi.JoinReply(reply, err)
	}
}

// verdict weighs what the skill says against what the host saw of its sends.
func verdict(said error, sends []hostfns.Send) *abi.Error {
	gravity := []abi.Code{abi.Parked, abi.Usage, abi.Failed, abi.Unreachable, abi.Refused, abi.Unknown}
	var seen *abi.Error
	for _, send := range sends {
		// An intent that its service shows to the owner is the command's normal result.
		if send.Error == nil || send.Error.Code == abi.Parked && send.Intent.Announced && said == nil {
			continue
		}
		if seen == nil || slices.Index(gravity, send.Error.Code) > slices.Index(gravity, seen.Code) {
			seen = send.Error
		}
	}
	if said == nil {
		return seen
	}
	err := abi.AsError(said)
	if !slices.Contains(gravity, err.Code) || seen == nil && err.Code == abi.Parked {
		err.Code = abi.Failed
	}
	// Whoever saw only the failure would run the command again.
	if done := slices.IndexFunc(sends, func(s hostfns.Send) bool { return s.Error == nil }); seen == nil && done >= 0 {
		err.Intent = sends[done].Intent.ID
		err.Message = fmt.Sprintf("%s is %s, so do not repeat it; after that: %s", err.Intent, sends[done].Intent.State, err.Message)
	}
	if seen == nil || seen.Code == err.Code && seen.Code != abi.Parked && seen.Code != abi.Refused {
		return err
	}
	if seen.Code == abi.Parked && err.Code != abi.Parked {
		both := *seen
		both.Message = fmt.Sprintf("%s; after that: %s", seen.Message, err.Message)
		return &both
	}
	return seen
}
