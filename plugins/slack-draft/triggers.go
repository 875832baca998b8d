package main

import (
	"cmp"
	"slices"
	"time"

	"github.com/skillhost/skillhost/plugins/slack-draft/text"
	"github.com/skillhost/skillhost/plugins/slack-draft/triage"
	"github.com/skillhost/skillhost/sdk"
	"github.com/skillhost/skillhost/sdk/slack"
	"github.com/skillhost/skillhost/sdk/store"
)

// Every message passes through here in order, so nothing here waits for Slack or the agent.
var triggerFeatures = on(slack.MessageEvent, sdk.Handling{Effect: sdk.Read, Batch: 20}, func(d *desk, e sdk.Event[slack.Message]) error {
	if m := e.Data; m.Own && !m.Passive {
		return d.ownerWrote(m)
	}
	return d.hear(e.Data, e.ID)
})

// hear files a message if it concerns the owner, and starts what follows from it.
func (d *desk) hear(m slack.Message, event int64) error {
	if d.config.excludes(m.Channel) {
		return nil
	}
	watch, err := d.watchOf(m)
	if err != nil {
		return err
	}
	signs := triage.Read(m.Text)
	category, cause := d.trigger(m, signs, watch)
	if category == "" {
		if watch != nil {
			_, err = d.db.Batch(watch.heard(m))
		}
		return err
	}
	it, err := d.judge(m, signs, category, cause)
	if err != nil {
		return err
	}
	it.Event = event
	if it, err = d.file(it, watch); err != nil || it.Event != event {
		return err // or another copy of the message came first
	}
	switch {
	case it.State == stateDrafting:
		return d.queue(draftTimer, it)
	case it.State == stateNew && m.Passive:
		return d.describeLater(it) // a passive event's timer could send no digest
	case it.State == stateNew:
		return cmp.Or(d.describeLater(it), d.planDigest())
	default:
		return nil
	}
}

// trigger returns no category for a message that is none of the owner's business.
func (d *desk) trigger(m slack.Message, signs triage.Signs, watch *watch) (category, cause string) {
	personal := d.config.Triggers.PersonalMentions
	mentioned := m.MentionsOwner && personal.Enabled && allows(personal.Allowed, m.Channel)
	switch {
	case m.Bot && personal.IgnoreBots, m.Own && personal.IgnoreSelf, (m.Bot || m.Own) && !mentioned:
		return "", ""
	case m.MentionsBot && d.config.Triggers.BotMentions.Enabled:
		return categoryDirect, ""
	case mentioned:
		return categoryPersonal, ""
	case watch != nil:
		if cause := d.watchRule(watch, m, signs); cause != "" {
			return categoryWatched, cause
		}
	}
	return "", ""
}

// judge gives a message its priority and final category.
func (d *desk) judge(m slack.Message, signs triage.Signs, category, cause string) (*item, error) {
	profile, err := d.profile()
	words := text.WordsOf(m.Text)
	signs.Mention, signs.Bot = m.MentionsBot || m.MentionsOwner, m.Bot
	signs.IncidentChannel = slices.Contains(d.config.Focus.IncidentChannels, m.Channel)
	signs.OwnedRepo = namesAny(words, profile.OwnedSystems...)
	for id, repo := range d.config.Repositories {
		signs.OwnedRepo = signs.OwnedRepo || repo.namedIn(words, id)
		signs.OwnedChannel = signs.OwnedChannel || slices.Contains(repo.Channels, m.Channel)
	}
	it := &item{Message: m, Decision: d.config.Focus.Model.Score(signs), Category: category, State: stateNew}
	if cause != "" && !slices.Contains(it.Reasons, cause) {
		it.Reasons = append(it.Reasons, cause)
	}
	switch {
	case it.Priority == triage.Critical:
		it.Category = categoryIncident
	case it.Priority == triage.Low:
		it.Category = categoryFYI
	case signs.Ask:
		it.Category = categoryWaiting
	}
	return it, err
}

// file stores a new item, drawing on the budgets if it may have a card. It
// returns the item that the message has afterwards, which may be an earlier one.
func (d *desk) file(it *item, watch *watch) (*item, error) {
	now, rules := time.Now(), d.config.rules()
	err := d.db.Transaction(func() error {
		spent, err := store.Row[triage.Spent](d.db,
			`SELECT count(*) AS drafts, coalesce(sum(interrupted), 0) AS interruptions FROM items WHERE admitted > ?`, now.Add(-time.Hour))
		if err != nil {
			return err
		}
		local := now
		if rules.QuietHours.Enabled {
			local = d.call.Local(now)
		}
		switch hold := rules.Hold(it.Priority, *spent, local); {
		case it.Priority == triage.Ignore:
			it.State = stateDismissed
		case it.Passive && hold != triage.HoldLowPriority:
			it.Held = triage.HoldBacklog
		case hold != "":
			it.Held = hold
		default:
			it.State = stateDrafting
		}
		changes := []store.Statement{
			// A watched parent that gains a mention is more than a bookmark.
			store.SQL(`DELETE FROM items WHERE channel = ? AND ts = ? AND state = 'watching'`, it.Channel, it.TS),
			it.insert(),
			store.SQL(`UPDATE items SET admitted = ?, interrupted = ? WHERE changes() AND id = last_insert_rowid() AND state = 'drafting'`,
				now, rules.Interrupts(it.Priority)),
		}
		if watch != nil {
			changes = append(changes, watch.heard(it.Message))
		}
		if _, err := d.db.Batch(changes...); err != nil {
			return err
		}
		it, err = d.itemAt(it.Message)
		return err
	})
	return it, err
}
