package hostfns

import (
	"cmp"
	"context"
	"io"
	"maps"
	"math"
	"slices"
	"strings"
	"time"

	"github.com/skillhost/skillhost/hostfns/presence"
	"github.com/skillhost/skillhost/hostfns/spool"
	"github.com/skillhost/skillhost/policy"
	"github.com/skillhost/skillhost/policy/gate"
	"github.com/skillhost/skillhost/sdk/abi"
)

// performOwn serves the two services that need no grant, since they reach only what is the skill's own.
func (g *Gateway) performOwn(ctx context.Context, call *Call, request abi.Request, body []byte) ([]byte, error) {
	if request.Service == abi.StoreService {
		call.storeUses++
		action, err := g.opts.Store.Prepare(ctx, call, request.Op, body)
		if err != nil {
			return nil, err
		}
		return action.Run(ctx)
	}
	switch request.Op {
	case abi.OpConfig:
		return call.Grant.Config, nil
	case abi.OpZone:
		return serve(body, zoneAt)
	case abi.OpProgress:
		return serve(body, func(line string) (struct{}, error) {
			if call.Progress != nil {
				call.Progress(line)
			}
			return struct{}{}, nil
		})
	case abi.OpWrite:
		return serve(body, call.write)
	case abi.OpIntents:
		return Reply(g.ownIntents(ctx, call))
	case abi.OpIntent:
		return serve(body, func(id string) (abi.Intent, error) { return g.ownIntent(ctx, call, id) })
	case abi.OpWithdraw:
		return serve(body, func(id string) (abi.Intent, error) { return g.withdrawOwn(ctx, call, id) })
	case abi.OpFlush:
		return Reply(g.flush(ctx, call))
	case abi.OpTimer:
		return serve(body, func(timers []abi.Timer) (struct{}, error) { return struct{}{}, g.setTimers(ctx, call, timers) })
	case abi.OpStatus:
		return serve(body, func(name string) (abi.Status, error) { return g.status(call, name) })
	case abi.OpServices:
		return serve(body, func(kind string) ([]string, error) { return g.granted(call, kind), nil })
	default:
		return nil, UnknownOp(request.Op)
	}
}

func serve[In, Out any](body []byte, answer func(In) (Out, error)) ([]byte, error) {
	in, err := Decode[In](body)
	if err != nil {
		return nil, err
	}
	return Reply(answer(in))
}

func zoneAt(unix int64) (abi.Zone, error) {
	t := time.Unix(unix, 0)
	start, end := t.ZoneBounds()
	zone := abi.Zone{Start: start.Unix(), End: end.Unix()}
	if zone.Name, zone.Offset = t.Zone(); end.IsZero() {
		zone.End = math.MaxInt64
	}
	return zone, nil
}

func (c *Call) write(handle abi.Handle) (written int64, err error) {
	file, err := c.File(handle)
	if err != nil {
		return 0, err
	}
	if c.Output == nil {
		return 0, abi.Errorf(abi.Usage, "this caller takes no streamed output")
	}
	reader, err := file.Open()
	if err != nil {
		return 0, err
	}
	defer reader.Close()
	return io.Copy(c.Output, reader)
}

func (g *Gateway) ownIntents(ctx context.Context, call *Call) ([]abi.Intent, error) {
	pending, err := g.Pending(ctx)
	views := []abi.Intent{}
	for _, intent := range pending {
		if intent.Skill == call.Skill && !intent.Local {
			views = append(views, intent.View())
		}
	}
	return views, err
}

func (g *Gateway) ownIntent(ctx context.Context, call *Call, id string) (abi.Intent, error) {
	intent, err := g.Intent(ctx, id)
	if err != nil {
		return abi.Intent{}, err
	}
	if intent.Skill != call.Skill {
		return abi.Intent{}, gate.NoSuchIntent(id)
	}
	return intent.View(), nil
}

func (g *Gateway) withdrawOwn(ctx context.Context, call *Call, id string) (abi.Intent, error) {
	if !call.Caller.Ceiling.Covers(abi.Draft) {
		return abi.Intent{}, abi.Errorf(abi.Refused, "%s may only read, so it cannot withdraw a send", call.Caller.Name)
	}
	if _, err := g.ownIntent(ctx, call, id); err != nil {
		return abi.Intent{}, err
	}
	intent, err := g.Withdraw(ctx, id, call.Caller.Name)
	if err != nil {
		return abi.Intent{}, err
	}
	return intent.View(), nil
}

// flush needs no authority of its own: it sends only what is approved and due, as the daemon would.
func (g *Gateway) flush(ctx context.Context, call *Call) ([]abi.Intent, error) {
	pending, err := g.Pending(ctx, abi.StateScheduled)
	views := []abi.Intent{}
	for _, intent := range pending {
		if intent.Skill == call.Skill && !intent.NotBefore.After(time.Now()) {
			after, _ := g.Release(ctx, intent) // the view holds the outcome
			views = append(views, cmp.Or(after, intent).View())
		}
	}
	return views, err
}

func (g *Gateway) setTimers(ctx context.Context, call *Call, asked []abi.Timer) error {
	var timers []spool.Timer
	for _, timer := range asked {
		if _, handled := policy.Handler(call.Manifest, timer.Event); !handled || !strings.HasPrefix(timer.Event, abi.TimerPrefix) || call.Trial {
			return abi.Errorf(abi.Refused, "%s has no timer %q that it could handle", call.Skill, timer.Event)
		}
		if now := time.Now(); timer.At.Before(now) {
			timer.At = now
		}
		timers = append(timers, spool.Timer{
			Key: timer.Key, Time: timer.At, Service: abi.HostService, Data: timer.Data,
			Skill: call.Skill, Type: timer.Event, Depth: call.Depth,
			// A timer must not lend a caller more authority than it has.
			Ceiling: call.Caller.Ceiling,
		})
	}
	events, err := g.Spool()
	if err != nil {
		return err
	}
	return events.SetTimers(ctx, timers...)
}

func (g *Gateway) status(call *Call, name string) (abi.Status, error) {
	// What a skill has stored stays readable after its service is turned off.
	service := cmp.Or(g.opts.Config().Services[name], &policy.Service{Name: name})
	if !policy.CanRead(call.Manifest, call.Grant, service) {
		return abi.Status{}, abi.Errorf(abi.Refused, "%s has no access to a service named %q", call.Skill, name)
	}
	report := presence.Read(g.opts.Home)
	status := report.Services[name]
	status.Daemon = report.Running
	return status, nil
}

func (g *Gateway) granted(call *Call, kind string) []string {
	services := g.opts.Config().Services
	return slices.DeleteFunc(slices.Sorted(maps.Keys(services)), func(name string) bool {
		return services[name].Kind != kind || !policy.CanRead(call.Manifest, call.Grant, services[name])
	})
}
