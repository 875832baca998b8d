package sdk

import (
	"encoding/json"
	"fmt"
	"slices"
	"time"

	"github.com/skillhost/skillhost/sdk/abi"
	"github.com/skillhost/skillhost/sdk/internal/memo"
)

// Call is a skill's only way out of the sandbox, for one command or event.
// Errors from the host are *abi.Error; returning one keeps its exit status.
type Call struct {
	host       func([]byte) []byte
	decode     func(data []byte, target any) error
	invocation abi.Invocation
	header     abi.Request
	zones      *[]abi.Zone
}

// RequestRaw sends body to a service and returns the reply as it is.
func (c *Call) RequestRaw(service, op string, body []byte) ([]byte, error) {
	header := c.header
	header.Service, header.Op = service, op
	if header.Tag != "" { // a tag belongs to one send, so its header is not worth keeping
		return abi.SplitReply(c.host(abi.Join(header, body)))
	}
	line, _ := headerLines.Get(header, func(h abi.Request) ([]byte, error) { return abi.Join(h, nil), nil })
	return abi.SplitReply(c.host(slices.Concat(line, body)))
}

var headerLines memo.Table[abi.Request, []byte]

// Request sends in as JSON and decodes the reply into out, unless out is nil.
// A reply that comes with an error, as a parked send's may, is decoded too.
func (c *Call) Request(service, op string, in, out any) error {
	body, err := json.Marshal(in)
	if err != nil {
		return err
	}
	reply, err := c.RequestRaw(service, op, body)
	if out != nil && len(reply) > 0 {
		if err := c.decode(reply, out); err != nil {
			return fmt.Errorf("reply to %s %s: %w", service, op, err)
		}
	}
	return err
}

// Decode parses JSON with the skill's decoder; see [DecodeWith].
func (c *Call) Decode(data []byte, target any) error { return c.decode(data, target) }

// At returns a Call whose sends wait in the outbox until t. Their reply is an abi.Intent.
func (c *Call) At(t time.Time) *Call {
	scheduled := *c
	scheduled.header.NotBefore = t.UnixMilli()
	return &scheduled
}

// Tagged returns a Call whose sends carry a note that comes back with [OutboxResult].
func (c *Call) Tagged(tag string) *Call {
	tagged := *c
	tagged.header.Tag = tag
	return &tagged
}

// Resolve turns a name as a person typed it into a recipient, by the same
// rule that the host uses to check --yes.
func (c *Call) Resolve(service, typed string) (abi.Recipient, error) {
	return c.ask[abi.Recipient](service, abi.OpResolve, typed)
}

// Config decodes [skills.NAME.config] into target, over its default tags.
func (c *Call) Config(target any) error {
	data, err := c.RequestRaw(abi.HostService, abi.OpConfig, nil)
	if err != nil {
		return err
	}
	return c.decodeWithDefaults(data, target)
}

// Progressf tells the caller how the work stands. It is no part of the result.
func (c *Call) Progressf(format string, args ...any) {
	if c.invocation.Event != "" {
		return // an event has no caller to tell
	}
	_ = c.Request(abi.HostService, abi.OpProgress, fmt.Sprintf(format, args...), nil) // advice only
}

// WantsText reports whether a person reads the result.
func (c *Call) WantsText() bool { return c.invocation.Text }

// CanStream reports whether the caller takes output through [Call.Write].
func (c *Call) CanStream() bool { return c.invocation.Stream }

// Write copies a file that the host holds to the caller's output, where it
// stands in place of the command's result.
func (c *Call) Write(file abi.Handle) error {
	return c.Request(abi.HostService, abi.OpWrite, file, nil)
}

// Local returns t in the owner's time zone. A guest's time.Local is always UTC.
func (c *Call) Local(t time.Time) time.Time {
	for _, z := range *c.zones {
		if z.Start <= t.Unix() && t.Unix() < z.End {
			return t.In(time.FixedZone(z.Name, z.Offset))
		}
	}
	z, err := c.ask[abi.Zone](abi.HostService, abi.OpZone, t.Unix())
	if err != nil {
		return t.UTC()
	}
	*c.zones = append(*c.zones, z)
	return t.In(time.FixedZone(z.Name, z.Offset))
}

// Intents lists the skill's open sends and those with an unknown outcome.
func (c *Call) Intents() ([]abi.Intent, error) {
	return c.ask[[]abi.Intent](abi.HostService, abi.OpIntents, nil)
}

// Intent says what became of one of the skill's sends.
func (c *Call) Intent(id string) (abi.Intent, error) {
	return c.ask[abi.Intent](abi.HostService, abi.OpIntent, id)
}

// Withdraw voids one of the skill's parked or scheduled sends.
func (c *Call) Withdraw(id string) (abi.Intent, error) {
	return c.ask[abi.Intent](abi.HostService, abi.OpWithdraw, id)
}

// Flush sends the skill's approved, scheduled intents that are due, as the daemon would.
func (c *Call) Flush() ([]abi.Intent, error) {
	return c.ask[[]abi.Intent](abi.HostService, abi.OpFlush, nil)
}

// Status says whether the daemon is receiving a service's events.
func (c *Call) Status(service string) (abi.Status, error) {
	return c.ask[abi.Status](abi.HostService, abi.OpStatus, service)
}

// Receiving reports whether the call began in a daemon that was receiving the service's
// events. It costs no request; when it is false, [Call.Status] knows more.
func (c *Call) Receiving(service string) bool {
	return slices.Contains(c.invocation.Receiving, service)
}

// Services names the services of a kind that the skill may use.
func (c *Call) Services(kind string) ([]string, error) {
	return c.ask[[]string](abi.HostService, abi.OpServices, kind)
}

func (c *Call) ask[T any](service, op string, in any) (T, error) {
	var out T
	err := c.Request(service, op, in, &out)
	return out, err
}
