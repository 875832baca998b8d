package main

import (
	"cmp"
	"slices"
	"time"

	"github.com/segmentio/encoding/json"

	"github.com/skillhost/skillhost/plugins/slack-draft/text"
	"github.com/skillhost/skillhost/plugins/slack-draft/triage"
	"github.com/skillhost/skillhost/sdk"
	"github.com/skillhost/skillhost/sdk/abi"
	"github.com/skillhost/skillhost/sdk/slack"
	"github.com/skillhost/skillhost/sdk/store"
)

// Every message passes through here in order, so nothing here waits for Slack or the agent.
var triggerFeatures = sdk.OnBatch(slack.MessageEvent, sdk.Handling{Effect: sdk.Read, Batch: 20}, func(c *sdk.Call, batch []abi.Event) error {
	d, err := open(c)
	if err != nil {
		return err
	}
	var arrivals []arrival
	for _, e := range batch {
		a := arrival{event: e.ID}
		switch err = json.Unmarshal(e.Data, &a.Message); {
		case err != nil:
		case a.Own && !a.Passive:
			err = d.ownerWrote(a.Message)
		case a.MentionsBot, a.MentionsOwner, a.ThreadTS != "":
			arrivals = append(arrivals, a)
		}
		if err != nil {
			return err
		}
	}
	return d.hear(arrivals)
})

// arrival is a message, and the delivery that brought it.
type arrival struct {
	slack.Message
	event int64
}

// hear files the messages that concern the owner, with one sync for all, and starts what follows from them.
func (d *desk) hear(arrivals []arrival) error {
	if len(arrivals) == 0 {
		return nil
	}
	var filed []*item
	err := d.db.Transaction(func() error {
		in := intake{desk: d}
		for _, a := range arrivals {
			it, err := in.consider(a)
			if err != nil {
				return err
			}
			if it != nil && it.Event == a.event { // or another copy of the message came first
				filed = append(filed, it)
			}
		}
		return nil
	})
	if err != nil {
		return err
	}
	var toDraft, toDescribe []*item
	digestOwed := false
	for _, it := range filed {
		switch it.State {
		case stateDrafting:
			toDraft = append(toDraft, it)
		case stateNew:
			toDescribe = append(toDescribe, it)
			digestOwed = digestOwed || !it.Passive // a passive event's timer could send no digest
		}
	}
	if err := cmp.Or(d.queue(draftTimer, toDraft...), d.describeLater(toDescribe...)); err != nil || !digestOwed {
		return err
	}
	return d.planDigest()
}

// intake is one transaction of filing. It reads the budgets and the profile for the first message that needs them.
type intake struct {
	*desk
	spent   *triage.Spent
	systems []string
}

// consider returns nil for a message that gets no item.
func (in *intake) consider(a arrival) (*item, error) {
	if in.config.excludes(a.Channel) {
		return nil, nil
	}
	watch, err := in.watchOf(a.Message)
	if err != nil {
		return nil, err
	}
	signs := triage.Read(a.Text)
	category, cause := in.trigger(a.Message, signs, watch)
	if watch != nil {
		_, err = in.db.Batch(watch.heard(a.Message))
	}
	if category != "" && in.spent == nil && err == nil {
		err = in.load()
	}
	if category == "" || err != nil {
		return nil, err
	}
	it := in.judge(a.Message, signs, in.systems, category, cause)
	it.Event = a.event
	return it, in.file(it)
}

func (in *intake) load() error {
	profile, err := in.profile()
	if err != nil {
		return err
	}
	in.systems = profile.OwnedSystems
	in.spent, err = store.Row[triage.Spent](in.db,
		`SELECT count(*) AS drafts, coalesce(sum(interrupted), 0) AS interruptions FROM items WHERE admitted > ?`, time.Now().Add(-time.Hour))
	return err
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
func (d *desk) judge(m slack.Message, signs triage.Signs, ownedSystems []string, category, cause string) *item {
	words := text.WordsOf(m.Text)
	signs.Mention, signs.Bot = m.MentionsBot || m.MentionsOwner, m.Bot
	signs.IncidentChannel = slices.Contains(d.config.Focus.IncidentChannels, m.Channel)
	signs.OwnedRepo = namesAny(words, ownedSystems...)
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
	return it
}

// file stores a new item, drawing on the budgets if it may have a card. If the
// message has an item already, it takes that one's id, state, event and round.
func (in *intake) file(it *item) error {
	now, rules := time.Now(), in.config.rules()
	local := now
	if rules.QuietHours.Enabled {
		local = in.call.Local(now)
	}
	switch hold := rules.Hold(it.Priority, *in.spent, local); {
	case it.Priority == triage.Ignore:
		it.State = stateDismissed
	case it.Passive && hold != triage.HoldLowPriority:
		it.Held = triage.HoldBacklog
	case hold != "":
		it.Held = hold
	default:
		it.State = stateDrafting
	}
	interrupts := rules.Interrupts(it.Priority)
	answers, err := in.db.Batch(
		// A watched parent that gains a mention is more than a bookmark.
		store.SQL(`DELETE FROM items WHERE channel = ? AND ts = ? AND state = 'watching'`, it.Channel, it.TS),
		it.insert(),
		store.SQL(`UPDATE items SET admitted = ?, interrupted = ? WHERE changes() AND id = last_insert_rowid() AND state = 'drafting' RETURNING 1`,
			now, interrupts).As(store.AsValue),
		store.SQL(`SELECT id, state, coalesce(event, 0) AS event, round FROM items WHERE channel = ? AND ts = ?`, it.Channel, it.TS).As(store.AsRow),
	)
	if err != nil {
		return err
	}
	if admitted := string(answers[2]) == "1"; admitted {
		in.spent.Drafts++
		if interrupts {
			in.spent.Interruptions++
		}
	}
	return json.Unmarshal(answers[3], it)
}
