package sdk

import (
	"encoding/json"
	"fmt"
	"time"

	"github.com/skillhost/skillhost/sdk/abi"
)

// EventType names a type of event whose data is a T.
type EventType[T any] string

// OutboxResult tells a skill how a parked or scheduled send ended.
const OutboxResult EventType[abi.Intent] = abi.EventResult

// Handling says how events are delivered. The kit fills in Event.
type Handling = abi.Handler

// Event is one delivery. It comes at least once: after a crash or a returned
// error it comes again, and the host keeps its sends from repeating.
type Event[T any] struct {
	ID      int64
	Time    time.Time
	Service string
	Data    T
}

type handler struct {
	spec Handling
	run  func(*Call, []abi.Event) error
}

// On declares a handler for one type of event.
func On[T any](event EventType[T], how Handling, run func(*Call, Event[T]) error) Feature {
	return OnBatch(event, how, func(c *Call, batch []abi.Event) error {
		for _, raw := range batch {
			typed := Event[T]{ID: raw.ID, Time: raw.Time, Service: raw.Service}
			if err := c.decode(raw.Data, &typed.Data); err != nil {
				return fmt.Errorf("event %s: %w", event, err)
			}
			if err := run(c, typed); err != nil {
				return err
			}
		}
		return nil
	})
}

// OnBatch declares a handler that gets up to how.Batch events at once, unparsed.
func OnBatch[T any](event EventType[T], how Handling, run func(*Call, []abi.Event) error) Feature {
	how.Event = string(event)
	return func(s *Skill) { s.handlers = append(s.handlers, handler{how, run}) }
}

// Cron declares a handler that runs on how.Schedule.
func Cron(name string, how Handling, run func(*Call, time.Time) error) Feature {
	return On(EventType[struct{}](abi.CronPrefix+name), how, func(c *Call, e Event[struct{}]) error {
		return run(c, e.Time)
	})
}

// Timer names a type of event that the skill sends to itself with [SetTimer].
func Timer[T any](name string) EventType[T] { return EventType[T](abi.TimerPrefix + name) }

// SetTimer durably asks for an event at a time; a zero time means now. A
// non-empty key replaces a waiting timer with the same type and key. Each type
// has its own queue, so slow work in one never delays another.
func SetTimer[T any](c *Call, event EventType[T], at time.Time, key string, data T) error {
	timer, err := NewTimer(event, at, key, data)
	if err != nil {
		return err
	}
	return c.SetTimers(timer)
}

// NewTimer makes what [SetTimer] would set, for [Call.SetTimers].
func NewTimer[T any](event EventType[T], at time.Time, key string, data T) (abi.Timer, error) {
	encoded, err := json.Marshal(data)
	return abi.Timer{Event: string(event), At: at, Key: key, Data: encoded}, err
}

// SetTimers sets all the timers or none, with one sync.
func (c *Call) SetTimers(timers ...abi.Timer) error {
	if len(timers) == 0 {
		return nil
	}
	return c.Request(abi.HostService, abi.OpTimer, timers, nil)
}

func (s *Skill) handle(c *Call, body []byte) error {
	events, err := abi.ParseEvents(body)
	if err != nil {
		return err
	}
	for _, h := range s.handlers {
		if h.spec.Event == c.invocation.Event {
			return h.run(c, events)
		}
	}
	return fmt.Errorf("this module has no handler for %q", c.invocation.Event)
}
