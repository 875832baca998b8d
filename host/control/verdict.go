package control

import (
	"context"

	"github.com/skillhost/skillhost/host/skill"
	"github.com/skillhost/skillhost/policy/gate"
	"github.com/skillhost/skillhost/sdk/abi"
)

// approver names the command line in the audit log.
const approver = "cli"

// Verdict is the owner's answer to one intent, given at the command line.
type Verdict struct {
	Intent  string `json:"intent"`
	Approve bool   `json:"approve,omitempty"`
}

func (v Verdict) apply(ctx context.Context, host *skill.Host) (*gate.Intent, error) {
	if v.Approve {
		return host.Gateway.Approve(ctx, v.Intent, approver)
	}
	return host.Gateway.Deny(ctx, v.Intent, approver)
}

// Decide carries out a verdict: in the daemon, whose connections are open, or
// else here. Beside an error it may return the intent as it then stands.
func Decide(ctx context.Context, host *skill.Host, verdict Verdict) (*gate.Intent, error) {
	daemon, err := dial(host.Home)
	if err != nil {
		return verdict.apply(ctx, host)
	}
	defer daemon.Close()
	if daemon.send(message{Verdict: &verdict, Setup: setup(host.ConfigFile())}, nil) != nil {
		return verdict.apply(ctx, host)
	}
	m, result, err := daemon.receive()
	switch {
	case err != nil && verdict.Approve:
		return nil, abi.Errorf(abi.Unknown, "the daemon ended before it answered, so %s may have gone out", verdict.Intent).
			WithHint(`approve it again to see how it stands; it is never sent twice`)
	case err != nil, m.Declined:
		return verdict.apply(ctx, host)
	case m.Intent != nil:
		m.Intent.Result = result
	}
	return m.Intent, m.Outcome.Err()
}

func (v Verdict) serve(ctx context.Context, client link, host *skill.Host) {
	intent, err := v.apply(ctx, host)
	reply := message{Intent: intent, Outcome: new(skill.Outcome)}
	if err != nil {
		reply.Outcome.Error = abi.AsError(err)
	}
	var result []byte
	if intent != nil {
		result, intent.Result = intent.Result, nil // a skill's result may not be JSON
	}
	_ = client.send(reply, result) // the outbox holds the outcome
}
