package main

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	standin "github.com/skillhost/skillhost/internal/standin/slack"
	"github.com/skillhost/skillhost/internal/testhost"
	"github.com/skillhost/skillhost/sdk/slack"
)

func TestEditsAndBotsDrawNoSecondCard(t *testing.T) {
	t.Parallel()
	o := staffed(t, roomy+personal)
	handled := o.say("<@UBOT> can you look?")
	o.card(handled, "Draft number 1.")
	o.slack.Edit(handled, handled.Text)
	o.slack.Edit(handled, "<@UBOT> <@UOWNER> can you look today?")
	plain := o.say("please check")
	o.slack.Edit(plain, "<@UOWNER> please check")
	o.card(plain, "Draft number 2.")

	for _, m := range []standin.Message{
		{User: standin.Owner, BotID: standin.UserBots, AppID: standin.App, Text: "<@UBOT> <@UOWNER> posted as me", ThreadTS: handled.TS},
		{User: standin.Slackbot, Text: "<@UOWNER> reminder"},
		{BotID: "B0ALERTS", Subtype: "bot_message", Text: "<@UBOT> outage"},
		{User: standin.Owner, Text: "<@UOWNER> note to self"},
	} {
		m.Channel = standin.General
		o.slack.Post(m)
	}
	if items := o.settle(); len(items) != 2 || len(o.inputs()) != 2 {
		t.Errorf("%d runs for %+v", len(o.inputs()), items)
	}
	request, _ := o.brief(handled)
	if last := request.Slack.Messages[len(request.Slack.Messages)-1]; last.User != standin.Owner {
		t.Errorf("the owner's post is credited to %q", last.User)
	}
}

func TestPersonalMentionsFollowTheConfig(t *testing.T) {
	t.Parallel()
	o := staffed(t, roomy)
	mention := func(channel, user string) standin.Message {
		return o.slack.Post(standin.Message{Channel: channel, User: user, Text: "<@UOWNER> outage?"})
	}
	mention(standin.General, standin.Alex)
	if items := o.settle(); len(items) > 0 {
		t.Fatalf("by default: %+v", items)
	}
	o.configure(roomy + `[skills.slack-draft.config.triggers.personal_mentions]
enabled = true
allowed_channels = ["C0GENERAL", "C0LEADS", "D0OWNERALEX"]
excluded_channels = ["C0LEADS"]
ignore_bots = false`)
	o.run("inbox").Expect(0)
	mention(standin.Random, standin.Alex)
	mention(standin.Leads, standin.Alex)
	fromBot := mention(standin.General, standin.Slackbot)
	o.card(mention(standin.AlexDM, standin.Alex), "critical priority")
	if items := o.settle(); len(items) != 2 || len(o.inputs()) != 1 || o.item(fromBot, stateNew).Draft != "" {
		t.Errorf("%d runs for %+v", len(o.inputs()), items)
	}
}

func TestBudgetsAndTheDigest(t *testing.T) {
	t.Parallel() // it waits for the turn of a minute
	o := staffed(t, settings+"max_drafts_per_hour = 3\nfocus.attention_budget = { max_interruptions_per_hour = 1, batch_low_priority_every_minutes = 1 }")
	var held []string
	for _, c := range []struct{ text, priority, held string }{
		{"fyi, the office is closed", "low", "low_priority"},
		{"where is the runbook? thanks", "high", ""},
		{"can you review?", "high", "interruption_budget"},
		{"prod down, still not fixed", "critical", ""},
		{"thanks, the outage is fixed", "critical", ""},
		{"another incident", "critical", "draft_budget"},
	} {
		state := stateDrafted
		if c.held != "" {
			state, held = stateNew, append(held, c.text)
		}
		if got := o.item(o.say("<@UBOT> "+c.text), state); got.Priority != c.priority || got.Held != c.held {
			t.Errorf("%q gave %+v", c.text, got)
		}
	}
	if items := o.inbox(); items[0].Priority != "critical" || items[5].Category != categoryFYI || len(o.inputs()) != 3 {
		t.Errorf("%d runs, and the inbox is %+v", len(o.inputs()), items)
	}
	o.await("held items get their names", func() bool { return o.inbox()[5].origin() == "Alex Kim in #general" })
	for _, text := range held {
		contains(t, "the digest", o.told(text), "without a card", "/archives/")
	}
	o.must(o.slack.Shortcut(standin.Owner, slack.ShortcutDraft, o.seed(standin.General, "beyond every budget")))
	o.told("Draft number 4.")
}

func TestAMisspelledHourOrChannelIsExplained(t *testing.T) {
	t.Parallel()
	o := furnish(t, settings+`focus.attention_budget.quiet_hours.start = "6pm"`)
	o.Run("config", "validate").Expect(2, "24-hour time, such as 18:00", "6pm")
	o.configure(settings + `repositories.pay = { path = "pay", channels = ["#payments"] }`)
	o.Run("config", "validate").Expect(2, "Channel ids", "#payments")
}

func TestQuietHoursAreOnTheOwnersClock(t *testing.T) {
	t.Parallel()
	zone, err := time.LoadLocation("Asia/Kolkata")
	if err != nil {
		t.Fatal(err)
	}
	now := time.Now().In(zone)
	o := furnish(t, settings+fmt.Sprintf("focus.attention_budget.quiet_hours = { enabled = true, start = %q, end = %q }",
		now.Add(-time.Hour).Format("15:04"), now.Add(time.Hour).Format("15:04")))
	o.Env = append(o.Env, "TZ=Asia/Kolkata")
	o.start()
	if got := o.item(o.say("<@UBOT> can you review?"), stateNew); got.Held != "quiet_hours" {
		t.Errorf("in quiet hours: %+v", got)
	}
	o.card(o.say("<@UBOT> sev1"), "Draft number 1.")
}

func TestOnlyTheOwnerCanAsk(t *testing.T) {
	t.Parallel()
	o := staffed(t, "")
	question, other := o.seed(standin.Random, "fixed, I hope"), o.seed(standin.General, "who has the key")
	o.must(o.slack.Shortcut(standin.Alex, slack.ShortcutDraft, other))
	o.slack.DM(standin.Alex, "draft a reply "+standin.Permalink(other))
	o.slack.DM(standin.Owner, "Help me reply to <"+standin.Permalink(question)+"> and decline politely")
	o.card(question, "Draft number 1.")
	contains(t, "the agent's input", o.inputs()[0], "decline politely")

	o.slack.DM(standin.Owner, "hello")
	o.told("I understand two requests")
	o.slack.DM(standin.Owner, "draft reply https://example.slack.com/archives/C0GONE/p1700000000000100")
	o.told("That did not work")
	if items := o.settle(); len(items) != 1 {
		t.Errorf("items: %+v", items)
	}

	o.slack.DM(standin.Owner, "watch this thread <"+standin.Permalink(question)+">")
	o.told("as watch 1")
	o.must(o.slack.Shortcut(standin.Owner, slack.ShortcutWatch, other))
	o.told("as watch 2")
	o.card(o.slack.Post(standin.Message{Channel: standin.General, User: standin.Owner, Text: "<@UBOT> what is our retry policy"}), "Draft number 2.")
}

func TestAWishReachesTheAgentWholeOrIsRefused(t *testing.T) {
	t.Parallel()
	o := staffed(t, "")
	question := o.seed(standin.General, "where is the runbook")
	request := "draft a reply <" + standin.Permalink(question) + "> "
	o.slack.DM(standin.Owner, request+strings.Repeat("x", maxWish))
	o.told("over 2000 characters")
	o.slack.DM(standin.Owner, "draft a reply <https://example.slack.com/archives/C0GENERAL> saying that we ship")
	o.told("not a link to a Slack message")
	o.slack.DM(standin.Owner, "draft a reply <https://example.slack.com/archives/C0GENERAL/p1700000000000100>")
	o.told("it may have been deleted")

	o.slack.DM(standin.Owner, request+"point to <https://wiki.example/run>, <@USAM> and <mailto:ops@example.com>; I will watch this thread")
	o.card(question, "Draft number 1.")
	contains(t, "the agent's input", o.inputs()[0], "https://wiki.example/run", "USAM", "mailto:[redacted-email]", "I will watch this thread")
	o.run("watch", "list").Expect(0, "No watched threads")
}

func TestWatchedThreads(t *testing.T) {
	t.Parallel()
	o := furnish(t, roomy)
	parent := o.seed(standin.General, "release thread")
	o.run("watch", standin.Permalink(parent), "--reason=release").Expect(0, "as watch 1", "host start")
	o.run("watch", standin.Permalink(parent), "--reason=launch").Expect(0, "as watch 1")
	o.run("watch", "list").Expect(0, "launch")
	o.run("watch", "https://example.slack.com/archives/C0GENERAL").Expect(2, "not a link")
	o.item(parent, stateWatching)

	o.alter(fmt.Sprintf("UPDATE watches SET last_ts = '%s'", slack.TS(time.Now().Add(-3*time.Hour))))
	o.start()
	o.card(o.reply(parent, "back at it"), "thread reopened")
	o.reply(parent, "small talk")
	o.card(o.reply(parent, "we have data loss"), "incident language")
	o.card(o.reply(parent, "<@UOWNER> yours"), "user mentioned")
	o.daemon.Stop()
	o.await("the socket closes", func() bool { return o.slack.Sockets() == 0 })
	missed := o.reply(parent, "please review")
	o.start()
	if o.card(missed, "waiting on user"); o.item(missed, stateDrafted).Permalink != standin.Permalink(missed) {
		t.Errorf("the link is not %s", standin.Permalink(missed))
	}

	o.run("watch", "stop", "1").Expect(0, "No longer")
	o.run("watch", "stop", "1").Expect(2, "no watch")
	o.reply(parent, "can you hear me")
	if items := o.settle(); len(items) != 4 || slices.ContainsFunc(items, func(e entry) bool { return e.State == stateWatching }) {
		t.Errorf("items: %+v", items)
	}
	if left := o.run("watch", "list", "--json").JSON[watchList](); len(left.Watched) > 0 {
		t.Errorf("still watched: %+v", left)
	}
	o.configure(settings + `watch.allowed_channels = ["C0RANDOM"]`)
	o.run("watch", standin.Permalink(parent)).Expect(3, "allowed_channels")
}

func TestSnoozeHidesAndWakes(t *testing.T) {
	t.Parallel()
	o := staffed(t, roomy)
	question, note := o.say("<@UBOT> can you look?"), o.say("<@UBOT> fyi")
	id := fmt.Sprint(o.item(question, stateDrafted).ID)
	o.run("inbox", "snooze", id, "--until=yesterday").Expect(2)
	o.run("inbox", "snooze", id, "--until=2h").Expect(0, "snoozed for 2h")
	if open := o.inbox(); len(open) != 1 || open[0].TS != note.TS || len(o.Pending()) > 0 || len(o.inbox("--state=snoozed")) != 1 {
		t.Fatalf("while snoozed, the inbox has %+v", open)
	}
	snoozeBriefly := func(item string) {
		testhost.Soon(func(span string) testhost.Result { return o.run("inbox", "snooze", item, span) }).Expect(0)
	}
	snoozeBriefly(id)
	snoozeBriefly(standin.Permalink(note))
	o.told("Back from snooze")
	o.await("both wake", func() bool { return len(o.inbox()) == 2 })
	o.item(question, stateDrafted)
	if card := o.card(question, "Draft number 1."); !hasButton(card, "Post as Me") {
		t.Errorf("after waking: %s", card.Shown())
	}

	o.daemon.Stop()
	snoozeBriefly(id)
	o.await("it wakes with no daemon", func() bool { return len(o.inbox()) == 2 })
	o.run("inbox", "dismiss", "#"+id).Expect(0, "dismissed")
	o.run("inbox", "show", "99").Expect(2, "no item")
}

// The catch-up after a restart brings the last minutes' messages again.
func TestARequestIsObeyedOnce(t *testing.T) {
	t.Parallel()
	o := staffed(t, "")
	question := o.seed(standin.General, "who has the key")
	request := o.slack.DM(standin.Owner, "draft a reply "+standin.Permalink(question))
	o.edit(o.card(question, "Draft number 1."), "My own words.")
	o.card(question, "your own wording")
	o.item(question, stateDrafted)
	o.daemon.Kill()
	o.await("the socket closes", func() bool { return o.slack.Sockets() == 0 })
	o.start()
	o.slack.Redeliver(request, 1)
	o.slack.DM(standin.Owner, "hello")
	o.told("I understand two requests")
	if got := o.item(question, stateDrafted); got.Draft != "My own words." {
		t.Errorf("the draft is now %q", got.Draft)
	}
}

func TestABurstKeepsToTheBudget(t *testing.T) {
	t.Parallel()
	o := staffed(t, roomy+"max_drafts_per_hour = 3\n")
	for range 30 {
		o.say("<@UBOT> can you look?")
	}
	items := o.settle()
	if held := slices.DeleteFunc(slices.Clone(items), func(e entry) bool { return e.Held != "draft_budget" }); len(items) != 30 || len(held) != 27 {
		t.Errorf("%d of %d items are held", len(held), len(items))
	}
}
