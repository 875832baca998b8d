package skill

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/skillhost/skillhost/hostfns"
	"github.com/skillhost/skillhost/hostfns/presence"
	"github.com/skillhost/skillhost/hostfns/spool"
	"github.com/skillhost/skillhost/policy"
	"github.com/skillhost/skillhost/sdk/abi"
)

// Hears reports whether the skill handles a type of event and may read its service.
func (s *Skill) Hears(service *policy.Service, eventType string) bool {
	_, handled := policy.Handler(s.Manifest, eventType)
	return handled && service != nil && policy.CanRead(s.Manifest, s.Grant, service)
}

// Listeners returns the skills to spool events for. A skill that has stopped
// loading is among them as it last was, so that a typo in its settings does not
// cost it the events that arrive meanwhile.
func (h *Host) Listeners() []*Skill {
	skills, broken := h.Skills()
	grants := h.Config().Skills
	h.mu.Lock()
	defer h.mu.Unlock()
	for _, b := range broken {
		if last, grant := h.loaded[b.Name], grants[b.Name]; last != nil && grant != nil {
			skills = append(skills, &Skill{Name: b.Name, Manifest: last.Manifest, Grant: grant})
		}
	}
	return skills
}

// SetReceiving notes whether this process, the daemon, is receiving a service's events.
func (h *Host) SetReceiving(service string, connected bool) { h.receiving.Store(service, connected) }

func (h *Host) receivingFor(skill *Skill) (names []string) {
	for _, want := range skill.Manifest.Services {
		if connected, _ := h.receiving.Load(want.Service); connected != true {
			continue
		}
		if service := h.Config().Services[want.Service]; service != nil && policy.CanRead(skill.Manifest, skill.Grant, service) {
			names = append(names, want.Service)
		}
	}
	return names
}

// Publish spools a service's events for every skill that may hear them.
func (h *Host) Publish(ctx context.Context, service, position string, events []hostfns.Event) error {
	skills, configured, now := h.Listeners(), h.Config().Services[service], time.Now()
	var entries []spool.Entry
	for _, event := range events {
		ceiling := abi.Send
		if event.Passive {
			ceiling = abi.Read
		}
		for _, skill := range skills {
			if cmp.Or(event.Skill, skill.Name) == skill.Name && event.Except != skill.Name && skill.Hears(configured, event.Type) && skill.Grant.MayRead(event.Chat...) {
				entries = append(entries, spool.Entry{
					Time: now, Service: service, Data: event.Data,
					Skill: skill.Name, Type: event.Type, Once: event.Key, Chat: event.Chat, Ceiling: ceiling, Until: event.Until,
				})
			}
		}
	}
	if len(entries) == 0 && position == "" {
		return nil
	}
	queue, err := h.Gateway.Spool()
	if err != nil {
		return err
	}
	return queue.Add(ctx, service, position, entries)
}

// ErrStalled says that a handler found a service unreachable. Its events are
// still first in their queue, so that an outage does not change their order.
var ErrStalled = errors.New("the events wait for a service")

// Handle gives a batch from the spool to its skill, and then erases it or puts it back.
func (h *Host) Handle(ctx context.Context, skill *Skill, handler abi.Handler, batch []spool.Entry) error {
	queue, err := h.Gateway.Spool()
	if err != nil {
		return err
	}
	failure := h.deliver(ctx, skill, handler, batch)
	if failure == nil {
		return queue.Done(context.WithoutCancel(ctx), batch)
	}
	if ctx.Err() != nil {
		return context.Cause(ctx) // the daemon is stopping, which is no fault of the event's
	}
	passing := failure.Code == abi.Unreachable
	// Timers have no order to keep, so each waits by itself.
	if passing && !strings.HasPrefix(handler.Event, abi.TimerPrefix) && !strings.HasPrefix(handler.Event, abi.CronPrefix) {
		return cmp.Or(queue.Stalled(ctx, batch, failure.Message), ErrStalled)
	}
	aside, err := queue.Failed(ctx, batch, failure.Message, passing)
	if aside {
		h.Log.Error(`an event kept failing and is set aside; see "host status"`, "skill", skill.Name, "event", handler.Event, "outcome", failure.Code)
	}
	return err
}

func (h *Host) deliver(ctx context.Context, skill *Skill, handler abi.Handler, batch []spool.Entry) *abi.Error {
	// The grant may have been narrowed since the events arrived.
	services := h.Config().Services
	batch = slices.DeleteFunc(slices.Clone(batch), func(e spool.Entry) bool {
		return e.Lapsed() || e.Service != abi.HostService && (!skill.Hears(services[e.Service], e.Type) || !skill.Grant.MayRead(e.Chat...))
	})
	if len(batch) == 0 {
		return nil
	}
	first := batch[0]
	call := skill.newCall(handler.Event, handler.Effect, policy.Caller{Name: "event", Ceiling: first.Ceiling})
	call.Once = fmt.Sprintf("%s/%s/%s/%s", skill.Name, first.Service, first.Type, cmp.Or(first.Once, "#"+strconv.FormatInt(first.ID, 10)))
	var lines []byte
	heard := map[string]int{}
	for _, entry := range batch {
		lines, call.Depth = abi.AppendEvent(lines, entry.Event), max(call.Depth, entry.Depth)
		heard[entry.Service]++
	}
	delete(heard, abi.HostService) // timers and results need no grant
	for service, events := range heard {
		if err := h.Gateway.RecordEvents(call, service, events); err != nil {
			return abi.AsError(err)
		}
	}
	outcome := h.run(ctx, skill, call, abi.Join(abi.Invocation{Event: handler.Event}, lines), handler.Long)
	if outcome.Error != nil && slices.ContainsFunc(outcome.Sends, func(s hostfns.Send) bool { return answered(s, outcome.Error.Code) }) {
		return nil
	}
	return outcome.Error
}

// answered reports whether a handler's failure is that of a send which was
// refused, parked or tried, so that handling the event again would not change it.
// One that the host could not store, or gave up before it left, has had no answer.
func answered(send hostfns.Send, failure abi.Code) bool {
	if send.Error == nil || send.Error.Code != failure {
		return false
	}
	return failure == abi.Refused || send.Intent.ID != "" && send.Intent.State != abi.StateCancelled
}

// Drain handles the waiting events of one type for one skill, as the daemon
// would. It is for commands that run when no daemon does.
func (h *Host) Drain(ctx context.Context, name, eventType string) error {
	skill, err := h.Skill(name)
	if err != nil {
		return err
	}
	handler, handled := policy.Handler(skill.Manifest, eventType)
	if !handled {
		return nil
	}
	queue, err := h.Gateway.Spool()
	for err == nil {
		var batch []spool.Entry
		if batch, _, err = queue.Take(ctx, skill.Name, eventType, max(handler.Batch, 1), nil); len(batch) == 0 {
			break
		}
		if err = h.Handle(ctx, skill, handler, batch); errors.Is(err, ErrStalled) {
			return nil
		}
	}
	return err
}

// sharePolled lets the other skills store what a call fetched, when no daemon is there to hand it out.
func (h *Host) sharePolled(ctx context.Context, call *hostfns.Call) {
	if call.Polled == "" || presence.Running(h.Home) {
		return
	}
	skills, _ := h.Skills()
	for _, skill := range skills {
		if err := h.Drain(ctx, skill.Name, call.Polled); err != nil {
			h.Log.Warn("fetched events wait for the daemon", "skill", skill.Name, "outcome", abi.AsError(err).Code)
		}
	}
}
