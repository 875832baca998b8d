package hostfns

import (
	"cmp"
	"context"
	"time"

	"github.com/skillhost/skillhost/policy"
	"github.com/skillhost/skillhost/policy/audit"
	"github.com/skillhost/skillhost/policy/gate"
	"github.com/skillhost/skillhost/sdk/abi"
)

// Park puts a scheduled request in the outbox for the owner's approval, even
// under a standing rule. It is for the owner's own commands. A request is parked
// once for each call.Once; after that, Park returns the earlier intent and false.
func (g *Gateway) Park(ctx context.Context, call *Call, request abi.Request, body []byte, note string) (*gate.Intent, bool, error) {
	service, err := g.Service(request.Service)
	if err != nil {
		return nil, false, err
	}
	action, err := service.Prepare(ctx, call, request.Op, body)
	if err != nil {
		return nil, false, err
	}
	if action.Intent == nil {
		return nil, false, abi.Errorf(abi.Usage, "only a send can be parked")
	}
	intent := call.newIntent(action.Intent.Content)
	intent.Service, intent.Op, intent.Effect, intent.Tag = request.Service, cmp.Or(action.Op, request.Op), action.Effect, request.Tag
	intent.NotBefore, intent.Once, intent.Problem = time.UnixMilli(request.NotBefore), call.Once, note
	intent.Expires = time.Now().Add(max(0, time.Until(intent.NotBefore)) + g.opts.Config().Outbox.Expiry.Duration)
	decision := checkBounds(intent, policy.Decision{Verdict: policy.Park, Rule: "ask"})
	if decision.Verdict != policy.Park {
		return nil, false, decision.Err()
	}
	stored, added, err := g.store(ctx, call, intent, decision)
	if !added {
		return stored, false, err
	}
	record := g.intentRecord(stored)
	record.Decision, record.Reason = audit.Parked, decision.Rule
	return stored, true, g.record(record)
}
