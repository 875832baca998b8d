package main

import (
	"errors"
	"slices"
	"time"

	"github.com/skillhost/skillhost/plugins/slack-draft/agent"
	"github.com/skillhost/skillhost/sdk"
	"github.com/skillhost/skillhost/sdk/abi"
	"github.com/skillhost/skillhost/sdk/slack"
)

// The owner's answers have queues of their own, and never run the agent there.
var answerFeatures = sdk.Group(
	on(slack.CardEvent, sdk.Handling{Effect: sdk.Draft}, func(d *desk, e sdk.Event[slack.CardAction]) error {
		if err := d.answered(e.Data); !errors.Is(err, errPosted) {
			return err
		}
		return nil
	}),
	on(sdk.OutboxResult, sdk.Handling{Effect: sdk.Read}, (*desk).settled),
)

func (d *desk) answered(action slack.CardAction) error {
	ref := refOf(action.Key)
	it, err := d.itemAt(ref)
	if it == nil && err == nil && action.Action != slack.Dismissed {
		// The card has outlived its item.
		ref.ThreadTS = action.Card.ThreadTS
		if ref, err = d.fetch(ref); err != nil {
			return d.tellFailure(err)
		}
		it, err = d.ensureItem(ref)
	}
	if it == nil {
		return err
	}
	switch action.Action {
	case slack.Edited:
		return d.edited(it, action.Card, action.Text)
	case slack.Regenerate:
		if it, err = d.redraft(it, ""); err != nil {
			return err
		}
		return d.queue(redraftTimer, it)
	default:
		_, err = d.advance(it, stateDismissed, "")
		return err
	}
}

// edited shows the owner's own wording, and keeps what it teaches.
func (d *desk) edited(it *item, card slack.Card, wording string) error {
	if wording != card.Text {
		hints := []string{}
		if card.Text != "" {
			hints = agent.Hints(card.Text, wording)
		}
		_, err := d.db.Exec(`INSERT INTO edits (key, channel, hints, wording, edited) VALUES (?1, ?2, ?3, ?4, ?5)
			ON CONFLICT (key) DO UPDATE SET wording = ?4, edited = ?5,
				hints = (SELECT json_group_array(value) FROM (SELECT value FROM json_each(hints) UNION SELECT value FROM json_each(?3)))`,
			it.key(), it.Channel, hints, wording, time.Now())
		if err != nil {
			return err
		}
		card.Fields = slices.DeleteFunc(card.Fields, func(f slack.Field) bool { return f.Label == confidenceLabel })
		card.Fields = append(card.Fields, slack.Field{Label: confidenceLabel, Value: "your own wording"})
	}
	card.Text, card.Problem = wording, ""
	it, err := d.advance(it, stateDrafting, ", card = ?4", card)
	if err != nil {
		return err
	}
	return d.queue(showTimer, it)
}

// settled follows the end of a card's intent, wherever the owner answered it.
func (d *desk) settled(e sdk.Event[abi.Intent]) error {
	intent, ref := e.Data, refOf(e.Data.Tag)
	state, problem := stateNew, "" // withdrawn or expired
	switch intent.State {
	case abi.StateSent:
		state = statePosted
	case abi.StateUnknown:
		state, problem = stateUnknown, "Slack did not confirm the post. Look at the thread; it is never sent again by itself."
	case abi.StateDenied:
		state = stateDismissed
	case abi.StateFailed, abi.StateCancelled:
		state, problem = stateFailed, "Not posted: "+intent.Problem
	}
	// A post outranks whatever came after its card; any other end counts only for the current one.
	_, err := d.db.Exec(`UPDATE items SET state = ?1, problem = nullif(?2, ''), intent = iif(?3, ?4, NULL), wakes = 0, untold = 0,
			round = round + 1, updated = iif(?1 = 'new', updated, ?5),
			card = iif(?3 AND ?8 != '', json_set(coalesce(card, '{}'), '$.text', ?8), card)
		WHERE channel = ?6 AND ts = ?7 AND (?3 OR intent = ?4)`,
		state, problem, state == statePosted || state == stateUnknown, intent.ID, time.Now(), ref.Channel, ref.TS, intent.Text)
	return err
}
