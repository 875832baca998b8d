package slack

import (
	"cmp"
	"context"
	"encoding/json"
	"slices"
	"strings"
	"time"

	"github.com/skillhost/skillhost/hostfns"
	"github.com/skillhost/skillhost/hostfns/slack/layout"
	"github.com/skillhost/skillhost/hostfns/slack/webapi"
	"github.com/skillhost/skillhost/sdk/abi"
	"github.com/skillhost/skillhost/sdk/slack"
)

// A card's record is written just after Slack shows it, so a click may come first.
const (
	recordWait = 2 * time.Second
	recordPoll = 10 * time.Millisecond
)

// interaction is the payload of a click, a submitted dialog or a shortcut.
type interaction struct {
	Type       string
	CallbackID string `json:"callback_id"`
	TriggerID  string `json:"trigger_id"`
	User       struct{ ID string }
	Channel    struct{ ID string }
	Message    wireMessage
	Container  struct {
		TS string `json:"message_ts"`
	}
	Actions []struct {
		Button  layout.Button `json:"action_id"`
		Version string        `json:"value"`
	}
	View struct {
		CallbackID string `json:"callback_id"`
		Metadata   string `json:"private_metadata"`
		State      struct{ Values layout.EditorValues }
	}
}

// press is one interaction of the owner. ack may be called more than once.
type press struct {
	*listener
	interaction
	ack func()
}

// interact answers one interaction. What a skill must hear is stored before the
// ack, and what needs the network comes after it.
func (l *listener) interact(ctx context.Context, payload []byte, ack func()) error {
	p := press{listener: l, ack: ack}
	if json.Unmarshal(l.api.Scrub(payload), &p.interaction) != nil || p.User.ID != l.w.Owner {
		return nil
	}
	switch {
	case p.Type == "message_action":
		return p.shortcut(ctx)
	case p.Type == "view_submission" && p.View.CallbackID == layout.EditorID:
		return p.saveEdit(ctx)
	case p.Type == "block_actions" && len(p.Actions) == 1:
		return p.click(ctx)
	}
	return nil
}

func (p press) shortcut(ctx context.Context) error {
	data, err := json.Marshal(slack.Shortcut{Name: p.CallbackID, Message: p.w.message(p.Channel.ID, p.Message)})
	if err != nil {
		return err
	}
	return p.sink.Emit(ctx, "", hostfns.Event{Type: string(slack.ShortcutEvent), Data: data, Key: p.TriggerID, Chat: []string{p.Channel.ID}})
}

func (p press) click(ctx context.Context) error {
	ref, button := slack.Ref{Channel: p.Channel.ID, TS: p.Container.TS}, p.Actions[0].Button
	c, err := p.cards.at(ctx, ref)
	for start := time.Now(); c == nil && err == nil && time.Since(start) < recordWait; {
		time.Sleep(recordPoll)
		c, err = p.cards.at(ctx, ref)
	}
	if c == nil && err == nil && ref.Channel == p.w.ownerDM {
		p.ack()
		return p.tell(ctx, &card{Ref: ref}, "Nothing was done", "This computer has no record of this card, so nothing was done.")
	}
	if c == nil {
		return err
	}
	if c.Version != p.Actions[0].Version || !slices.Contains(c.Phase.Buttons(), button) {
		p.ack()
		return p.draw(ctx, ref) // the owner sees an old state
	}
	switch button {
	case layout.Post:
		return p.approve(ctx, c)
	case layout.Edit:
		return p.openEditor(ctx, c)
	case layout.Explain:
		p.ack()
		return p.tell(ctx, c, "Sources", cmp.Or(strings.TrimSpace(c.Body.Draft.Sources), "The draft names no sources."))
	case layout.Retry:
		return p.answer(ctx, c, slack.Edited, c.Body.Draft.Text)
	case layout.Regenerate:
		return p.answer(ctx, c, slack.Regenerate, "")
	default:
		return p.answer(ctx, c, slack.Dismissed, "")
	}
}

func (p press) approve(ctx context.Context, c *card) error {
	p.ack()
	// A socket that closes now must not cut the post short.
	ctx = context.WithoutCancel(ctx)
	intent, err := p.env.Outbox.Approve(ctx, c.Intent, "slack click")
	switch {
	case intent != nil && !intent.State.Open():
		return p.Settled(ctx, intent)
	case intent != nil && intent.State == abi.StateSending:
		return nil // a double click: the first one reports
	case err != nil:
		failure := abi.AsError(err)
		return p.tell(ctx, c, "Not posted", strings.TrimSpace("Not posted: "+failure.Message+"\n"+failure.Hint))
	}
	return p.tell(ctx, c, "Approved", "Approved. The reply waits in the outbox, and \"host pending\" shows it.")
}

func (p press) openEditor(ctx context.Context, c *card) error {
	p.ack()
	view := layout.Editor(c.Body.Draft.Text, strings.Join([]string{c.Channel, c.TS, c.Version}, " "))
	err := p.api.Call(ctx, webapi.Bot, "views.open", arguments("trigger_id", p.TriggerID, "view", view), nil)
	if err != nil {
		// A trigger lasts 3 s, and Slack has more than one name for its expiry.
		return p.tell(ctx, c, "Click Edit again", "The editor did not open ("+err.Error()+"). Please click Edit again.")
	}
	return nil
}

func (p press) saveEdit(ctx context.Context) error {
	fields := strings.Fields(p.View.Metadata)
	if len(fields) != 3 {
		return nil
	}
	c, err := p.cards.at(ctx, slack.Ref{Channel: fields[0], TS: fields[1]})
	if c == nil {
		return err
	}
	values := p.View.State.Values
	text := tidy(layout.Edited(c.Body.Draft.Text, values))
	var problem string
	if err := layout.Fits("your text", text); err != nil {
		problem = err.Error()
	} else if text == "" {
		problem = "it was empty"
	}
	if c.Version != fields[2] {
		problem = "the card changed while the editor was open"
	}
	if problem != "" {
		p.ack()
		return p.tell(ctx, c, "Edit not saved", "Your edit was not saved: "+problem+".\n\n"+layout.Typed(values))
	}
	return p.answer(ctx, c, slack.Edited, text)
}

// answer voids the card's intent and tells the skill why.
func (p press) answer(ctx context.Context, c *card, did slack.Action, text string) error {
	phase := layout.Waiting
	if did == slack.Dismissed {
		phase = layout.Dismissed
	}
	if moved, err := p.move(ctx, c, phase); !moved {
		return err
	}
	if err := p.void(ctx, c); err != nil {
		return err
	}
	data, err := json.Marshal(slack.CardAction{Key: c.Key, Action: did, Card: c.Body.Draft, Text: text})
	if err != nil {
		return err
	}
	event := hostfns.Event{Type: string(slack.CardEvent), Data: data, Key: c.Version, Skill: c.Skill, Chat: []string{c.Body.Draft.Channel}}
	if err := p.sink.Emit(ctx, "", event); err != nil {
		return err
	}
	p.ack()
	return p.draw(ctx, c.Ref)
}

// tell writes under the card.
func (p press) tell(ctx context.Context, c *card, summary, text string) error {
	_, err := p.write(ctx, webapi.Bot, "chat.postMessage", arguments("channel", c.Channel, "thread_ts", c.TS), summary, layout.Literal(text))
	return err
}
