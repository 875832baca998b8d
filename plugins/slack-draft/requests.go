package main

import (
	"cmp"
	"errors"
	"slices"
	"strings"
	"time"

	"github.com/skillhost/skillhost/plugins/slack-draft/text"
	"github.com/skillhost/skillhost/plugins/slack-draft/triage"
	"github.com/skillhost/skillhost/sdk"
	"github.com/skillhost/skillhost/sdk/abi"
	"github.com/skillhost/skillhost/sdk/slack"
	"github.com/skillhost/skillhost/sdk/store"
)

// What the owner asks for is subject to no budget, priority or quiet hours.

var ownerTimer = sdk.Timer[slack.Message]("owner")

var requestFeatures = sdk.Group(
	on(slack.ShortcutEvent, sdk.Handling{Effect: sdk.Draft}, func(d *desk, e sdk.Event[slack.Shortcut]) error {
		switch e.Data.Name {
		case slack.ShortcutWatch:
			return d.tellFailure(d.watchAndTell(e.Data.Message, "shortcut"))
		case slack.ShortcutDraft:
			return d.tellFailure(d.requestDraft(e.Data.Message, ""))
		default:
			return nil
		}
	}),
	on(ownerTimer, sdk.Handling{Effect: sdk.Draft}, (*desk).obeyOnce),
)

const usage = `I understand two requests, each with a link to a message ("Copy link" in its menu):
• draft a reply LINK, and then what it should say, if you like
• watch this thread LINK`

// ownerWrote passes on what the owner wrote to the bot.
func (d *desk) ownerWrote(m slack.Message) error {
	if !m.OwnerDM && (!d.config.Triggers.BotMentions.Enabled || d.config.excludes(m.Channel)) {
		return nil
	}
	return sdk.SetTimer(d.call, ownerTimer, time.Time{}, m.Channel+":"+m.TS, m)
}

// obeyOnce ignores the copy that a catch-up brings, which would undo what the owner has done since.
func (d *desk) obeyOnce(e sdk.Event[slack.Message]) error {
	m := e.Data
	done, err := store.Value[int](d.db, `SELECT 1 FROM obeyed WHERE channel = ? AND ts = ?`, m.Channel, m.TS)
	if done > 0 || err != nil {
		return err
	}
	if err := d.tellFailure(d.obey(m)); err != nil {
		return err
	}
	_, err = d.db.Exec(`INSERT INTO obeyed VALUES (?, ?)`, m.Channel, m.TS)
	return err
}

func (d *desk) obey(m slack.Message) error {
	words := text.WordsOf(text.Prose(m.Text))
	draftPhrases := []string{"draft a reply", "draft reply", "help me reply"}
	wantsDraft := words.Has(draftPhrases...)
	wantsWatch := words.Before(draftPhrases...).Has("watch this thread", "watch thread") // later, it is part of the wish
	linked, linkErr := slack.ParseLink(m.Text)
	const phraseWords = 4
	switch {
	case wantsWatch && linkErr == nil:
		return d.watchAndTell(linked, "message")
	case wantsWatch && !m.OwnerDM:
		return d.watchAndTell(m, "message")
	case wantsDraft && linkErr == nil:
		wish := slack.Unescape(m.Text)
		target, err := d.fetch(linked)
		if err := cmp.Or(err, checkWish(wish)); err != nil {
			return err
		}
		return d.requestDraft(target, wish)
	case wantsDraft && m.OwnerDM && (strings.Contains(m.Text, "slack.com/archives/") || strings.Contains(m.Text, "slack.com/client/")):
		return linkErr // it leads to a channel, or was cut short
	case !m.OwnerDM, wantsDraft && len(words.List()) > phraseWords:
		// The message itself is the question. A second copy of it asks for nothing new.
		if known, err := d.itemAt(m); known != nil || err != nil {
			return err
		}
		return d.requestDraft(m, "")
	case m.ThreadTS != "":
		return nil // a note to self under a card
	default:
		return d.tell(usage)
	}
}

// fetch reads the message that a link points to.
func (d *desk) fetch(link slack.Message) (slack.Message, error) {
	page, err := d.slack.Thread(slack.Range{Channel: link.Channel, TS: link.Thread(), Latest: link.TS, Inclusive: true, Limit: 1})
	if i := slices.IndexFunc(page.Messages, func(m slack.Message) bool { return m.TS == link.TS }); i >= 0 {
		return page.Messages[i], nil
	}
	if err == nil {
		err = abi.Errorf(abi.Failed, "Slack has no message at that link").WithHint("it may have been deleted")
	}
	return slack.Message{}, err
}

func checkWish(wish string) error {
	if text.Length(wish) > maxWish {
		return abi.Errorf(abi.Usage, "the note is over %d characters", maxWish).WithHint("shorten it, and ask again")
	}
	return nil
}

func (d *desk) requestDraft(m slack.Message, wish string) error {
	it, err := d.ensureItem(m)
	if err == nil {
		it, err = d.redraft(it, wish)
	}
	if err != nil {
		return err
	}
	return d.queue(redraftTimer, it)
}

// ensureItem returns the message's item, making one if need be.
func (d *desk) ensureItem(m slack.Message) (*item, error) {
	profile, err := d.profile()
	if err != nil {
		return nil, err
	}
	it := d.judge(m, triage.Read(m.Text), profile.OwnedSystems, categoryDirect, "requested")
	if it.Priority.Rank() > triage.High.Rank() {
		it.Decision, it.Category = triage.Decision{Priority: triage.High, Reasons: []string{"requested"}}, categoryDirect
	}
	if _, err := d.db.Batch(it.insert()); err != nil {
		return nil, err
	}
	return d.itemAt(m)
}

func (d *desk) tell(note string) error {
	_, err := d.slack.Notify(slack.Note{Text: text.Clip(note, slack.MaxText)})
	return err
}

// tellFailure answers a request that failed. If Slack is only out of reach, the event comes again instead.
func (d *desk) tellFailure(err error) error {
	if err == nil || abi.Is(err, abi.Unreachable) || !errors.As(err, new(*abi.Error)) {
		return err
	}
	return d.tell("That did not work: " + explain(err))
}

// explain words an error with its hint.
func explain(err error) string {
	failure := abi.AsError(err)
	return strings.TrimSuffix(failure.Message+"; "+failure.Hint, "; ")
}
