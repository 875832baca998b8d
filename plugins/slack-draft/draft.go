package main

import (
	"bytes"
	"cmp"
	"fmt"
	"strconv"
	"time"

	"github.com/segmentio/encoding/json"

	"github.com/skillhost/skillhost/plugins/slack-draft/agent"
	"github.com/skillhost/skillhost/plugins/slack-draft/text"
	"github.com/skillhost/skillhost/sdk"
	"github.com/skillhost/skillhost/sdk/abi"
	program "github.com/skillhost/skillhost/sdk/command"
	"github.com/skillhost/skillhost/sdk/slack"
	"github.com/skillhost/skillhost/sdk/store"
)

const (
	maxWish = 2000
	// maxCards is how many intents the host lets a skill park.
	maxCards = 100
	// fewerCards leaves room for all the cards that can be on their way at once.
	fewerCards = maxCards - 10
	// showAttempts, with waits that double from firstRetry, span about 9 hours.
	showAttempts = 14
	firstRetry   = 4 * time.Second
	// mentionLanes keeps the agent busy: beside each run, another draft gathers its context or shows its card.
	mentionLanes = 2 * program.Turns
)

// job names one round of an item. It does nothing once that round is over.
type job struct {
	Item    int64 `json:"item"`
	Round   int   `json:"round"`
	Attempt int   `json:"attempt,omitempty"`
}

func (j job) awaitedState() string {
	if j.Attempt > 0 {
		return stateFailed
	}
	return stateDrafting
}

// Each has its own queue, so what the owner asks for never waits behind a burst of mentions.
var (
	draftTimer   = sdk.Timer[job]("draft")
	redraftTimer = sdk.Timer[job]("redraft")
	showTimer    = sdk.Timer[job]("show")
)

var draftFeatures = sdk.Group(
	on(draftTimer, sdk.Handling{Effect: sdk.Send, Long: true, Parallel: mentionLanes}, func(d *desk, e sdk.Event[job]) error {
		d.inTurn = &e.Data
		return d.work(e)
	}),
	on(redraftTimer, sdk.Handling{Effect: sdk.Send, Long: true}, (*desk).work),
	on(showTimer, sdk.Handling{Effect: sdk.Send}, (*desk).work),
)

func (d *desk) queue(event sdk.EventType[job], items ...*item) error {
	timers := make([]abi.Timer, len(items))
	for i, it := range items {
		timers[i], _ = sdk.NewTimer(event, time.Time{}, strconv.FormatInt(it.ID, 10), job{Item: it.ID, Round: it.Round}) // a job always encodes
	}
	return d.call.SetTimers(timers...)
}

// redraft readies an item for a new run of the agent.
func (d *desk) redraft(it *item, wish string) (*item, error) {
	return d.advance(it, stateDrafting, ", card = NULL, confidence = NULL, wish = ?4", cmp.Or(wish, it.Wish))
}

func (d *desk) work(e sdk.Event[job]) error {
	j := e.Data
	it, err := d.itemByID(j.Item)
	if it == nil || it.Round != j.Round || it.State != j.awaitedState() {
		return err
	}
	if err := d.compose(it); err != nil || it.Card == nil {
		return err
	}
	refusal, err := d.show(it)
	if err != nil || refusal == nil {
		return err
	}
	// An outage or a rate limit passes. Until then the inbox and the digest report the failure.
	if (abi.Is(refusal, abi.Unreachable) || abi.Is(refusal, abi.Failed)) && j.Attempt+1 < showAttempts {
		err = d.showLater(j)
	}
	return cmp.Or(err, d.planDigest())
}

// showLater tries again in a new round, since the host lets one event park a card only once.
func (d *desk) showLater(j job) error {
	next := job{j.Item, j.Round + 1, j.Attempt + 1}
	if err := sdk.SetTimer(d.call, showTimer, time.Now().Add(firstRetry<<j.Attempt), "", next); err != nil {
		return err
	}
	_, err := d.db.Exec(`UPDATE items SET round = ? WHERE id = ? AND round = ?`, next.Round, j.Item, j.Round)
	return err
}

// compose runs the agent and saves the card, so that a crash from then on shows
// the same one. It leaves no card if the round ended meanwhile.
func (d *desk) compose(it *item) error {
	if it.Card != nil {
		return nil
	}
	r, err := d.research(it)
	if err != nil {
		return err
	}
	answer, problem := d.ask(r.Brief)
	card := d.cardFor(r, answer, problem)
	var confidence *float64
	if problem == nil {
		confidence = &answer.Confidence
	}
	// It gives true if the card is this one, which then needs no decoding.
	save := store.SQL(`UPDATE items SET card = coalesce(card, ?1), confidence = coalesce(confidence, ?2) WHERE id = ?3 AND round = ?4
		RETURNING iif(card = ?1, 'true', card) AS "card:json"`, card, confidence, it.ID, it.Round).As(store.AsValue)
	saved, err := d.db.Batch(save, r.names.update(it), r.remember())
	if err != nil {
		return err
	}
	if string(saved[0]) == "true" {
		it.Card = &card
		return nil
	}
	return json.Unmarshal(saved[0], &it.Card)
}

func (d *desk) ask(brief agent.Brief) (agent.Answer, error) {
	var input bytes.Buffer
	encoder := json.NewEncoder(&input)
	encoder.SetEscapeHTML(false) // a model reads <@U1> better than its escapes
	if err := encoder.Encode(brief.Request()); err != nil {
		return agent.Answer{}, err
	}
	d.call.Progressf("asking %s", d.config.Agent)
	output, err := d.runAgent(input.Bytes())
	if err != nil {
		return agent.Answer{}, err
	}
	answer, err := agent.Parse(output)
	if length := text.Length(answer.Draft); length > slack.MaxText {
		err = fmt.Errorf("the agent's draft has %d characters, and a card can show %d", length, slack.MaxText)
	}
	return answer, err
}

// runAgent spares the run for a mention that the owner put away while it waited for its turn.
func (d *desk) runAgent(input []byte) ([]byte, error) {
	if d.inTurn == nil {
		return program.Run(d.call, d.config.Agent, input)
	}
	return program.RunInTurnIf(d.call, d.config.Agent, input, func() bool {
		it, err := d.itemByID(d.inTurn.Item)
		return err != nil || it != nil && it.Round == d.inTurn.Round
	})
}

// show presents the item's saved card and records how that went. refusal says why there is none.
func (d *desk) show(it *item) (refusal, err error) {
	card, client := *it.Card, slack.Use(d.call.Tagged(it.key()), slackService)
	card.Expires = time.Now().Add(d.config.retention())
	d.keepNewestCards(maxCards - 1)
	shown, refusal := client.ShowCard(card)
	if abi.Is(refusal, abi.Refused) && d.keepNewestCards(fewerCards) {
		shown, refusal = client.ShowCard(card)
	}
	state, problem := stateDrafted, card.Problem
	switch {
	case refusal != nil:
		state, problem = stateFailed, "The card could not be shown: "+explain(refusal)
	case shown.State == abi.StateSent:
		state = statePosted
	case shown.State == abi.StateUnknown:
		state = stateUnknown
	case problem != "":
		state = stateFailed
	}
	done, err := d.db.Exec(`UPDATE items SET state = ?, intent = nullif(?, ''), problem = nullif(?, ''), untold = ?, updated = ? WHERE id = ? AND round = ?`,
		state, shown.Intent, problem, refusal != nil, time.Now(), it.ID, it.Round)
	if err != nil || done.Changes > 0 {
		return refusal, err
	}
	// The owner acted while the card was on its way.
	now, err := d.itemByID(it.ID)
	if now != nil && (now.State == stateDismissed || now.State == stateSnoozed) {
		_, err = d.slack.CloseCard(it.key(), slack.CloseReason(now.State))
	}
	return nil, err
}

// keepNewestCards voids the others, so that unanswered cards never block new
// ones, and reports whether there were any. Their drafts stay in the inbox.
func (d *desk) keepNewestCards(count int) bool {
	// A failure here shows as the refusal of the next card.
	older, _ := store.Column[string](d.db, `SELECT intent FROM items WHERE state = 'drafted' ORDER BY updated DESC LIMIT -1 OFFSET ?`, count)
	for _, intent := range older {
		_, _ = d.call.Withdraw(intent)
	}
	return len(older) > 0
}
