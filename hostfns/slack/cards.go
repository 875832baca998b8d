package slack

import (
	"cmp"
	"context"
	"crypto/rand"
	"encoding/json"
	"reflect"
	"time"

	"github.com/skillhost/skillhost/hostfns"
	"github.com/skillhost/skillhost/hostfns/slack/layout"
	"github.com/skillhost/skillhost/hostfns/slack/webapi"
	"github.com/skillhost/skillhost/policy/gate"
	"github.com/skillhost/skillhost/sdk/abi"
	"github.com/skillhost/skillhost/sdk/slack"
)

func (r request) checkCard(draft slack.Card) error {
	if draft.Key == "" || draft.ThreadTS == "" || (draft.Text == "") == (draft.Problem == "") {
		return abi.Errorf(abi.Usage, "a card needs a key, a thread, and either a text or a problem")
	}
	return cmp.Or(r.mayRead(draft.Channel, draft.ThreadTS, draft.MessageTS), layout.CardFits(draft))
}

func (r request) showCard(draft slack.Card) (hostfns.Action, error) {
	draft.Text, draft.Problem = tidy(draft.Text), tidy(draft.Problem)
	if err := r.checkCard(draft); err != nil {
		return hostfns.Action{}, err
	}
	earlier, err := r.cards.newest(r.ctx, r.call.Skill, draft.Key)
	if err != nil {
		return hostfns.Action{}, err
	}
	if earlier != nil && earlier.posted() {
		return r.action(abi.Draft, func(request, *workspace) (slack.Shown, error) { return earlier.shown(), nil }), nil
	}
	if draft.Problem != "" {
		return r.action(abi.Draft, func(r request, w *workspace) (slack.Shown, error) {
			to, _ := r.recipient(r.ctx, w, draft.Channel) // the failed lookup may be the very problem
			c := newCard(w, r.call.Skill, draft, to)
			c.Phase, c.Version = layout.Unpostable, rand.Text()
			return r.present(r.ctx, w, c)
		}), nil
	}

	w, err := r.workspace(r.ctx)
	if err != nil {
		return hostfns.Action{}, err
	}
	expires := draft.Expires
	draft.Expires = time.Time{} // or the same card, shown twice, would make two intents
	intent, err := r.intent(w, slack.Post{Channel: draft.Channel, ThreadTS: draft.ThreadTS, Text: draft.Text, AsOwner: w.UserToken}, &draft)
	if err != nil {
		return hostfns.Action{}, err
	}
	intent.AlwaysAsk, intent.Announced, intent.Expires = true, true, expires
	return hostfns.Action{Effect: abi.Send, Intent: intent, Parked: func(ctx context.Context, parked *gate.Intent) ([]byte, error) {
		return hostfns.Reply(r.presentIntent(ctx, w, parked))
	}}, nil
}

func newCard(w *workspace, skill string, draft slack.Card, to abi.Recipient) *card {
	if to.Name != "" && !to.Group {
		to.Name = "your DM with " + to.Name
	}
	link := slack.Message{Channel: draft.Channel, TS: cmp.Or(draft.MessageTS, draft.ThreadTS), ThreadTS: draft.ThreadTS}.Link(w.URL)
	return &card{Key: draft.Key, Skill: skill, Body: layout.Body{Draft: draft, Where: to.Name, Link: link}}
}

// presentIntent builds the card from the parked intent alone, so that it shows what a click would post.
func (s *Service) presentIntent(ctx context.Context, w *workspace, intent *gate.Intent) (slack.Shown, error) {
	var stored payload
	if err := json.Unmarshal(intent.Payload, &stored); err != nil || stored.Card == nil {
		return slack.Shown{}, abi.Errorf(abi.Failed, "this event already made the intent %s, which has no card", intent.ID)
	}
	stored.Card.Expires = intent.Expires
	c := newCard(w, intent.Skill, *stored.Card, intent.Recipients[0])
	c.Phase, c.Intent, c.Version = layout.Ready, intent.ID, intent.ID
	c.AsOwner, c.Body.Facts = stored.Post.AsOwner, intent.Facts()
	shown, err := s.present(ctx, w, c)
	if err != nil {
		return shown, err
	}
	// The intent may have ended before there was a record for Settled to find.
	if now, err := s.env.Outbox.Intent(ctx, intent.ID); err == nil && !now.State.Open() {
		s.warn("update a card", s.Settled(ctx, now))
	}
	return shown, nil
}

// present shows c in place of the skill's earlier card with that key. It reuses
// the message only while that waits for it and has no Post button: otherwise a
// skill could swap the text between the owner's reading and the click.
func (s *Service) present(ctx context.Context, w *workspace, c *card) (slack.Shown, error) {
	// A card has no record until Slack has answered, so a second one must wait for that.
	done, err := s.presenting.take(ctx, c.Skill+"/"+c.Key)
	if err != nil {
		return slack.Shown{}, err
	}
	defer done()
	earlier, err := s.cards.newest(ctx, c.Skill, c.Key)
	switch {
	case err != nil:
		return slack.Shown{}, err
	case earlier == nil:
	case earlier.same(c):
		return earlier.shown(), nil
	case earlier.Phase == layout.Waiting:
		return s.reuse(ctx, earlier, c)
	default:
		if err := s.end(ctx, earlier, layout.Replaced); err != nil {
			return slack.Shown{}, err
		}
		s.warn("update a card", s.draw(ctx, earlier.Ref))
	}
	c.Ref, err = s.write(ctx, webapi.Bot, "chat.postMessage", arguments("channel", w.ownerDM), c.Summary(), c.Blocks())
	if abi.Is(err, abi.Unknown) {
		// Only the card is in doubt. The reply certainly was not posted.
		return slack.Shown{}, abi.Errorf(abi.Failed, "Slack did not confirm the card").WithHint("try again")
	}
	if err != nil {
		return slack.Shown{}, err
	}
	return c.shown(), s.cards.add(context.WithoutCancel(ctx), c)
}

func (s *Service) reuse(ctx context.Context, earlier, c *card) (slack.Shown, error) {
	if err := s.void(ctx, earlier); err != nil {
		return slack.Shown{}, err
	}
	c.Ref = earlier.Ref
	changed, err := s.cards.change(ctx, c.Ref, func(now *card) bool {
		waiting := now.Phase == layout.Waiting
		now.Card, now.Intent = c.Card, c.Intent
		return waiting
	})
	if !changed {
		return slack.Shown{}, cmp.Or(err, error(abi.Errorf(abi.Failed, "the card was closed in the meantime")))
	}
	return c.shown(), s.draw(ctx, c.Ref)
}

func (c *card) posted() bool { return c.Phase == layout.Sent || c.Phase == layout.Unknown }

func (c *card) same(other *card) bool {
	if other.Intent != "" {
		return c.Intent == other.Intent
	}
	a, b := c.Body.Draft, other.Body.Draft
	a.Expires = b.Expires
	return c.Phase == layout.Unpostable && reflect.DeepEqual(a, b)
}

func (c *card) shown() slack.Shown {
	states := map[layout.Phase]abi.State{layout.Ready: abi.StateParked, layout.Sent: abi.StateSent, layout.Unknown: abi.StateUnknown}
	return slack.Shown{Ref: c.Ref, Intent: c.Intent, State: states[c.Phase]}
}

func (r request) closeCard(in slack.Closing) (hostfns.Action, error) {
	phase, ok := map[slack.CloseReason]layout.Phase{slack.CloseDismissed: layout.Dismissed, slack.CloseSnoozed: layout.Snoozed}[in.Why]
	if !ok {
		return hostfns.Action{}, abi.Errorf(abi.Usage, "a card closes as dismissed or snoozed, not %q", in.Why)
	}
	return hostfns.Action{Effect: abi.Draft, ChatsChecked: true, Run: func(ctx context.Context) ([]byte, error) {
		c, err := r.cards.newest(ctx, r.call.Skill, in.Key)
		if c == nil {
			return hostfns.Reply(slack.Shown{}, err)
		}
		if c.Phase.Open() {
			if err := r.end(ctx, c, phase); err != nil {
				return nil, err
			}
			c.Phase = phase
			r.warn("update a card", r.draw(ctx, c.Ref)) // it is void, and the daemon draws it later
		}
		return hostfns.Reply(c.shown(), nil)
	}}, nil
}
