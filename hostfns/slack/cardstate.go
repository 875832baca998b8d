package slack

import (
	"cmp"
	"context"
	"crypto/rand"
	"time"

	"github.com/skillhost/skillhost/hostfns/slack/layout"
	"github.com/skillhost/skillhost/hostfns/slack/webapi"
	"github.com/skillhost/skillhost/policy/gate"
	"github.com/skillhost/skillhost/sdk/abi"
	"github.com/skillhost/skillhost/sdk/slack"
)

// Settled implements hostfns.Settler: the card shows how its intent ended.
func (s *Service) Settled(ctx context.Context, intent *gate.Intent) error {
	c, err := s.cards.one(ctx, "intent = ?", intent.ID)
	if c == nil {
		return err
	}
	phase, ok := map[abi.State]layout.Phase{
		abi.StateSent: layout.Sent, abi.StateUnknown: layout.Unknown,
		abi.StateFailed: layout.Failed, abi.StateCancelled: layout.Failed,
		abi.StateDenied: layout.Denied, abi.StateExpired: layout.Expired, abi.StateWithdrawn: layout.Withdrawn,
	}[intent.State]
	// A post outranks whatever the card was about to become.
	posted := phase == layout.Sent || phase == layout.Unknown
	if !ok || c.Phase != layout.Ready && !posted {
		return nil
	}
	_, err = s.cards.change(ctx, c.Ref, func(c *card) bool {
		applies := c.Intent == intent.ID && c.Phase != phase && (c.Phase == layout.Ready || posted)
		c.Phase, c.Notice, c.Version = phase, intent.Problem, rand.Text()
		return applies
	})
	if err != nil {
		return err
	}
	return s.draw(ctx, c.Ref)
}

// end moves an open card to a phase in which it cannot post, and voids its intent.
func (s *Service) end(ctx context.Context, c *card, phase layout.Phase) error {
	if _, err := s.move(ctx, c, phase); err != nil {
		return err
	}
	return s.void(ctx, c)
}

// move reports false if the card is closed, or has changed since c was read.
func (s *Service) move(ctx context.Context, c *card, phase layout.Phase) (bool, error) {
	return s.cards.change(ctx, c.Ref, func(now *card) bool {
		unchanged := now.Version == c.Version && now.Phase.Open()
		now.Phase, now.Notice, now.Version = phase, "", rand.Text()
		return unchanged
	})
}

// void withdraws the card's intent, and fails if the reply is out already.
func (s *Service) void(ctx context.Context, c *card) error {
	if c.Intent == "" {
		return nil
	}
	intent, err := s.env.Outbox.Intent(ctx, c.Intent)
	if abi.Is(err, abi.Usage) {
		return nil // ended long ago, and forgotten
	}
	if err == nil && intent.State.Open() {
		if _, err = s.env.Outbox.Withdraw(ctx, c.Intent, "slack card"); err == nil {
			return nil
		}
		intent, err = s.env.Outbox.Intent(ctx, c.Intent)
	}
	if err != nil {
		return err
	}
	if intent.State.Open() || intent.State == abi.StateSent || intent.State == abi.StateUnknown {
		s.warn("update a card", s.Settled(ctx, intent))
		return abi.Errorf(abi.Failed, "the card's reply can no longer be withdrawn: it is %s", intent.State)
	}
	return nil
}

// draw makes Slack show the record. Drawers take no lock, so that a click never
// waits; whoever finishes last sees that the record moved on, and draws again.
func (s *Service) draw(ctx context.Context, ref slack.Ref) error {
	c, err := s.cards.at(ctx, ref)
	if c == nil || !c.Stale {
		return err
	}
	for {
		_, err = s.write(ctx, webapi.Bot, "chat.update", arguments("channel", c.Channel, "ts", c.TS), c.Summary(), c.Blocks())
		if err != nil && webapi.Code(err) != "message_not_found" {
			return err
		}
		drawn, current := c.Revision, true
		_, err = s.cards.change(ctx, ref, func(now *card) bool {
			now.Revision-- // drawing is no change
			if current = now.Revision == drawn; !current {
				c = now
				return false
			}
			if now.Stale = false; !now.Phase.Open() {
				now.Body, now.Notice = layout.Body{}, "" // Slack has the text now, and the host needs none
			}
			return true
		})
		if current || err != nil {
			return err
		}
	}
}

// tendCards draws the cards whose update failed, and clears out old records, until ctx ends.
func (s *Service) tendCards(ctx context.Context) error {
	for {
		cards, err := s.cards.all(ctx, "stale")
		for _, c := range cards {
			s.warn("update a card", s.draw(ctx, c.Ref))
		}
		s.warn("tidy the cards", cmp.Or(err, s.cards.prune(ctx)))
		select {
		case <-ctx.Done():
			return nil
		case <-time.After(time.Minute):
		}
	}
}

// warn logs a failure that has nobody to return to. Its message may name people, so it stays out.
func (s *Service) warn(task string, err error) {
	if err != nil {
		s.env.Log.Warn("slack: could not "+task, "service", s.env.Name, "code", abi.AsError(err).Code, "slack", webapi.Code(err))
	}
}
