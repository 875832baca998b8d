package signalcli

import (
	"context"
	"encoding/json"
	"fmt"
	"math"
	"slices"
	"strings"
	"time"

	"github.com/skillhost/skillhost/hostfns"
	"github.com/skillhost/skillhost/policy/gate"
	"github.com/skillhost/skillhost/sdk/abi"
	api "github.com/skillhost/skillhost/sdk/signalcli"
)

const (
	payloadVersion = 1
	// maxText is where Signal's own apps cut a message off.
	maxText = 64 << 10
	// maxListed bounds each list in a request. A group has at most 1,000 members.
	maxListed = 1000
)

// payload is an intent's call to the daemon, less its files.
type payload struct {
	Version int    `json:"version"`
	Method  string `json:"method"`
	Params  params `json:"params"`
}

// plan builds a call and its description together: each method that puts a
// value on the wire also shows it to the owner. The first fault is kept in err.
type plan struct {
	ctx     context.Context
	service *Service
	call    *hostfns.Call

	gate.Content
	params params
	// toSelf is set when only the owner's own devices get it.
	toSelf bool
	err    error
}

func (s *Service) prepareChange(ctx context.Context, call *hostfns.Call, method string, body []byte, describe change) (hostfns.Action, error) {
	p := &plan{ctx: ctx, service: s, call: call, params: params{}}
	describe(p, body)
	out := payload{payloadVersion, method, p.params}
	if p.err == nil {
		p.Payload, p.err = json.Marshal(out)
	}
	if p.err != nil {
		return hostfns.Action{}, p.err
	}
	action := hostfns.Action{Effect: abi.Send, Intent: &gate.Intent{Content: p.Content}}
	if p.toSelf && p.Routine {
		action.Effect, action.ChatsChecked = abi.Draft, true
		action.Run = func(ctx context.Context) ([]byte, error) { return hostfns.Reply(s.deliver(ctx, out, p.Files)) }
	}
	return action, nil
}

func (p *plan) fail(err error) {
	if p.err == nil {
		p.err = err
	}
}

// need records a usage error unless ok.
func (p *plan) need(ok bool, format string, args ...any) {
	if !ok {
		p.fail(abi.Errorf(abi.Usage, format, args...))
	}
}

func (p *plan) show(label, value string) {
	p.Details = append(p.Details, gate.Detail{Label: label, Value: value})
}

func (p *plan) resolve(typed string) target {
	if p.err != nil {
		return target{}
	}
	found, err := p.service.resolve(p.ctx, p.call, typed)
	p.fail(err)
	return found
}

func (p *plan) addRecipient(t target) { p.Recipients = appendNew(p.Recipients, t.Recipient) }

// chat addresses a person, a group or Note to Self. The last never goes by
// number: with a mistyped account in the config, a draft would reach a stranger.
func (p *plan) chat(typed string) {
	t := p.resolve(typed)
	if t.self {
		p.addRecipient(t)
		p.params.with("noteToSelf", true)
		p.toSelf = true
		return
	}
	p.other(t)
}

// other addresses a person or a group, for methods that know no Note to Self.
func (p *plan) other(t target) {
	p.addRecipient(t)
	if t.Group {
		p.params.with("groupId", t.wire)
	} else {
		p.params.with("recipient", []string{p.personID(t)})
	}
}

// person addresses one person, for methods that would misread a list.
func (p *plan) person(typed string) {
	t := p.resolve(typed)
	p.addRecipient(t)
	p.params.with("recipient", p.personID(t))
}

func (p *plan) group(typed string) {
	t := p.resolve(typed)
	p.need(t.Group, "%s is not a group", t.Name)
	p.other(t)
}

func (p *plan) personID(t target) string {
	p.need(!t.Group, "%s is a group, and this needs a person", t.Name)
	if t.self && t.wire == "" {
		p.fail(p.service.accountError())
	}
	return t.wire
}

// people names those whom a group change affects. They count as recipients.
func (p *plan) people(key, what string, typed []string) {
	p.need(len(typed) <= maxListed, "a list can name at most %d people", maxListed)
	var ids []string
	for _, name := range typed {
		t := p.resolve(name)
		p.addRecipient(t)
		p.show(what, personLabel(t))
		ids = append(ids, p.personID(t))
	}
	if ids != nil {
		p.params.with(key, ids)
	}
}

func personLabel(t target) string {
	if t.self {
		return "you"
	}
	return label(t.Recipient)
}

// free accounts for a string that the skill chose, so that --yes can compare it with what was typed.
func (p *plan) free(text string) string {
	p.need(len(text) <= maxText, "a text can have at most %d bytes, and this one has %d; send it as a file", maxText, len(text))
	p.FreeText = append(p.FreeText, text)
	return text
}

func (p *plan) text(key, what, text string) {
	p.params.with(key, p.free(text))
	p.show(what, text)
}

func (p *plan) optionalText(key, what string, text *string) {
	if text != nil {
		p.text(key, what, *text)
	}
}

func (p *plan) flag(key, what string, set bool) {
	if set {
		p.params.with(key, true)
		p.show(what, "yes")
	}
}

func (p *plan) count(key string, n, least int) {
	p.need(n >= least && n <= math.MaxInt32, "%s must be between %d and %d, not %d", key, least, math.MaxInt32, n)
	p.params.with(key, n)
}

func (p *plan) expiration(seconds *int) {
	if seconds == nil {
		return
	}
	p.count("expiration", *seconds, 0)
	after := "never"
	if *seconds > 0 {
		after = "after " + (time.Duration(*seconds) * time.Second).String()
	}
	p.show("Messages disappear", after)
}

// describeTime also checks the timestamp: the daemon fails obscurely on one that fits 32 bits.
func (p *plan) describeTime(timestamp int64) string {
	p.need(timestamp > math.MaxInt32, "%d is not a message's timestamp, which is in milliseconds since 1970, like 1790000001000", timestamp)
	return fmt.Sprintf("%s (%d)", time.UnixMilli(timestamp).Format("2 Jan 2006 15:04:05"), timestamp)
}

// message names a message by its author and timestamp.
func (p *plan) message(authorKey, timeKey, what string, ref api.Ref) {
	author := p.resolve(ref.Author)
	p.params.with(authorKey, p.personID(author)).with(timeKey, ref.Timestamp)
	p.show(what, "from "+personLabel(author)+", "+p.describeTime(ref.Timestamp))
}

func (p *plan) targetMessage(ref api.Ref) {
	p.message("targetAuthor", "targetTimestamp", "Message", ref)
	p.spareNotes(ref.Timestamp)
}

// ownMessage names one of the owner's messages that the call changes.
func (p *plan) ownMessage(key, what string, timestamp int64) {
	p.params.with(key, timestamp)
	p.show(what, "yours, "+p.describeTime(timestamp))
	p.spareNotes(timestamp)
}

// spareNotes applies in every chat, since a phone may find a message by its timestamp alone.
func (p *plan) spareNotes(timestamp int64) {
	if p.err == nil {
		p.fail(p.service.refuseIfNote(p.ctx, timestamp))
	}
}

func (p *plan) link(what, uri string, prefixes ...string) {
	uri = strings.TrimSpace(uri)
	known := slices.ContainsFunc(prefixes, func(prefix string) bool { return strings.HasPrefix(uri, prefix) })
	p.need(known, "that is not %s; one starts with %s", what, prefixes[0])
	p.text("uri", "Link", uri)
}
