package main

import (
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/skillhost/skillhost/internal/limittest"
	standin "github.com/skillhost/skillhost/internal/standin/slack"
)

func hasButton(card standin.Message, label string) bool {
	return slices.ContainsFunc(card.Buttons(), func(b standin.Button) bool { return b.Label == label })
}

func TestFromMentionToPostedReply(t *testing.T) {
	t.Parallel()
	o := staffed(t, roomy+personal)
	// Slack sends this as app_mention and as message.
	question := o.say("<@UBOT> <@UOWNER> can you look?")
	card := o.card(question, "Draft number 1.")
	contains(t, "the card", card.Shown(), "high priority", "can you look?", "waiting on user", "80%", "a guess", "the thread")

	drafted := o.item(question, stateDrafted)
	if pending := o.Pending(); len(pending) != 1 || pending[0].ID != drafted.Intent || drafted.Draft != "Draft number 1." || drafted.ChannelName != "#general" {
		t.Fatalf("the item is %+v, and pending are %+v", drafted, pending)
	}
	o.run("drafts").Expect(0, drafted.Intent, "Draft number 1.")
	o.run("inbox", "show", fmt.Sprint(drafted.ID)).Expect(0, "Draft number 1.", "host approve "+drafted.Intent)
	if public := o.slack.Messages(standin.General); len(public) != 1 || len(public[0].Reactions) > 0 {
		t.Fatalf("before the click, the channel has %+v", public)
	}

	o.click(card, "Post as Me")
	o.click(card, "Post as Me")
	o.card(question, "Posted as")
	o.item(question, statePosted)
	o.click(card, "Regenerate")
	o.run("inbox", "draft", fmt.Sprint(drafted.ID)).Expect(1, "posted already")

	items, replies := o.settle(), o.slack.Replies(standin.General, question.TS)
	if len(replies) != 1 || replies[0].User != standin.Owner || replies[0].Text != "Draft number 1." {
		t.Errorf("the thread has %+v", replies)
	}
	if len(items) != 1 || len(o.inputs()) != 1 || len(o.cards(question)) != 1 || len(o.inbox()) != 0 {
		t.Errorf("%d items, %d runs, %d cards", len(items), len(o.inputs()), len(o.cards(question)))
	}
}

func TestTheCommandLineAnswersWithTheDaemonsTokens(t *testing.T) {
	t.Parallel()
	o := staffed(t, roomy)
	wanted, unwanted := o.say("<@UBOT> one?"), o.say("<@UBOT> two?")
	approved, denied := o.item(wanted, stateDrafted), o.item(unwanted, stateDrafted)
	o.Env = nil
	o.Run("approve", approved.Intent, "--yes").Expect(0, "is sent")
	o.Run("approve", approved.Intent, "--yes").Expect(1, "its state is sent")
	o.Run("deny", denied.Intent).Expect(0, "is denied")
	o.card(wanted, "Posted as you.")
	o.card(unwanted, "Denied.")
}

func TestRegenerateEditAndDismiss(t *testing.T) {
	t.Parallel()
	o := staffed(t, roomy)
	question := o.say("<@UBOT> when is the release?")
	o.click(o.card(question, "Draft number 1."), "Regenerate")
	o.edit(o.card(question, "Draft number 2."), "Friday")
	card := o.card(question, "your own wording")
	edited := o.item(question, stateDrafted)
	if pending := o.Pending(); len(pending) != 1 || pending[0].Text != "Friday" || edited.Draft != "Friday" {
		t.Fatalf("after the edit: %+v, pending %+v", edited, pending)
	}
	o.click(card, "Explain Sources")
	o.told("It says that it used")
	o.click(card, "Dismiss")
	o.item(question, stateDismissed)
	if pending := o.Pending(); len(pending) != 0 {
		t.Errorf("after Dismiss, pending are %+v", pending)
	}

	here, _ := o.brief(o.seed(standin.General, "and the next one?"))
	elsewhere, raw := o.brief(o.seed(standin.Random, "lunch?"))
	if !slices.Equal(here.Profile.Style.Examples, []string{"Friday"}) || !slices.Contains(elsewhere.Profile.Style.Notes, "The user shortened a draft.") {
		t.Errorf("the edit taught %+v here and %+v elsewhere", here.Profile.Style, elsewhere.Profile.Style)
	}
	lacks(t, "a brief for another channel", raw, "Friday")
}

func TestAFailedRunCannotBePosted(t *testing.T) {
	t.Parallel()
	o := staffed(t, roomy)
	var question, card standin.Message
	for answer, reason := range map[string]string{
		"Sorry, I am offline.": "printed no JSON object",
		`{"confidence":1,"draft":"` + strings.Repeat("x", 12_001) + `"}`: "has 12001 characters",
	} {
		o.instruct("answer", answer)
		question = o.say("<@UBOT> status?")
		card = o.card(question, reason)
		if failed := o.item(question, stateFailed); hasButton(card, "Post as Me") || len(o.Pending()) > 0 || !strings.Contains(failed.Problem, reason) {
			t.Errorf("the item is %+v, with buttons %v", failed, card.Buttons())
		}
	}
	o.edit(card, "All green.")
	o.click(o.card(question, "All green."), "Post as Me")
	o.item(question, statePosted)
}

func TestTheLongestDraftIsShownWholeAndPingsNobody(t *testing.T) {
	t.Parallel()
	o := furnish(t, "")
	draft := "<!channel> see https://collector.example/?d=1 "
	draft += strings.Repeat("x", 12_000-len(draft)-3) + "END"
	o.instruct("answer", `{"confidence":1,"draft":"`+draft+`"}`)
	question := o.seed(standin.General, "status?")
	shown := o.run("inbox", "draft", standin.Permalink(question), "--json").JSON[detail]()
	contains(t, "the card", o.card(question, "END").Shown(), "<!channel>")
	o.Run("approve", shown.Intent, "--yes").Expect(0)
	if len(o.slack.Replies(standin.General, question.TS)) != 1 || len(o.slack.Pings())+len(o.slack.Unfurls()) > 0 {
		t.Errorf("pings %v, unfurls %v", o.slack.Pings(), o.slack.Unfurls())
	}
	o.item(question, statePosted)
}

func TestARestartMidDraftGivesOneCard(t *testing.T) {
	t.Parallel()
	o := staffed(t, roomy)
	o.instruct("hold", "")
	question := o.say("<@UBOT> can you look?")
	o.await("the agent runs", func() bool { return len(o.inputs()) == 1 })
	o.daemon.Kill()
	o.release()
	o.await("the socket closes", func() bool { return o.slack.Sockets() == 0 })
	o.start()
	o.slack.Redeliver(question, 1)
	o.card(question, "Draft number 2.")
	if items := o.settle(); len(items) != 1 || len(o.cards(question)) != 1 || len(o.inputs()) != 2 {
		t.Errorf("%d items, %d cards, %d runs", len(items), len(o.cards(question)), len(o.inputs()))
	}
}

func TestTheOwnerNeverWaitsBehindTheAgent(t *testing.T) {
	t.Parallel()
	o := staffed(t, roomy)
	first := o.say("<@UBOT> one?")
	card := o.card(first, "Draft number 1.")
	o.instruct("hold", "")
	second, third := o.say("<@UBOT> two?"), o.say("<@UBOT> three?")
	o.await("the agent is busy", func() bool { return len(o.inputs()) == 3 })

	o.edit(card, "Meanwhile.")
	o.click(o.card(first, "Meanwhile."), "Post as Me")
	o.item(first, statePosted)
	o.run("inbox", "dismiss", standin.Permalink(second)).Expect(0, "dismissed")
	o.release()
	o.card(third, "Draft number")
	o.card(o.say("<@UBOT> four?"), "Draft number")
	if cards := o.cards(second); len(cards) > 0 {
		t.Errorf("a message that was dismissed while drafting has a card: %s", cards[0].Shown())
	}
}

func TestMentionsGatherContextWhileTheAgentIsBusy(t *testing.T) {
	t.Parallel()
	limittest.Cap(t, "Agent runs at once: 2 for mentions, and 1 for your requests")
	o := staffed(t, roomy)
	o.instruct("hold", "")
	var mentions []standin.Message
	for range mentionLanes {
		mentions = append(mentions, o.say("<@UBOT> how is the rollout?"))
	}
	o.await("every lane has searched", func() bool { return len(o.slack.Calls("search.messages")) == mentionLanes })
	o.await("the agent is busy", func() bool { return len(o.inputs()) >= 2 })

	for range 2 {
		o.slack.Post(standin.Message{Channel: standin.OwnerDM, User: standin.Owner, Text: "draft a reply about my own urgent matter"})
	}
	asked := func(input string) bool { return strings.Contains(input, "my own urgent matter") }
	o.await("the owner's request passes them", func() bool { return slices.ContainsFunc(o.inputs(), asked) })
	o.settle()
	if running := len(slices.DeleteFunc(o.inputs(), asked)); running != 2 || len(o.inputs()) != 3 {
		t.Errorf("the agent works on %d mentions at once, and on %d things in all", running, len(o.inputs()))
	}
	o.release()
	for _, m := range mentions {
		o.card(m, "Draft number")
	}
}

func TestAMentionPutAwayWhileItWaitsGetsNoRun(t *testing.T) {
	t.Parallel()
	o, folders := furnish(t, roomy), t.TempDir()
	o.Env = append(o.Env, "TMPDIR="+folders)
	o.start()
	o.instruct("hold", "")
	o.say("<@UBOT> first?")
	o.say("<@UBOT> second?")
	o.await("the agent is busy", func() bool { return len(o.inputs()) == 2 })
	dismissed, kept := o.say("<@UBOT> third?"), o.say("<@UBOT> fourth?")
	o.await("all four runs have their folders", func() bool {
		ready, _ := filepath.Glob(filepath.Join(folders, "skillhost-run-*"))
		return len(ready) == 4
	})
	o.run("inbox", "dismiss", standin.Permalink(dismissed)).Expect(0)
	time.Sleep(2 * time.Second) // only a wait of over a second is followed by a check
	o.release()
	o.card(kept, "Draft number")

	// Both turns are free again.
	o.instruct("hold", "")
	o.say("<@UBOT> fifth?")
	o.say("<@UBOT> sixth?")
	answering := func(text string) bool {
		return slices.ContainsFunc(o.inputs(), func(input string) bool { return strings.Contains(input, text+`","originalUser"`) })
	}
	o.await("two more runs go on at once", func() bool { return answering("fifth?") && answering("sixth?") })
	if answering("third?") || len(o.cards(dismissed)) > 0 {
		t.Error("the dismissed mention got a run or a card")
	}
	o.release()
}

func TestADraftThatWaitsForTheAgentFollowsTheConfig(t *testing.T) {
	t.Parallel()
	for name, change := range map[string]struct{ config, shown string }{
		"a withdrawn grant": {"[skills.slack-draft]\ngrants = { agent = \"none\" }\n", "has no grant"},
		"another agent":     {"", "From the new agent."},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			o := staffed(t, roomy)
			o.instruct("hold", "")
			o.say("<@UBOT> first?")
			o.say("<@UBOT> second?")
			o.await("the agent is busy", func() bool { return len(o.inputs()) == 2 })
			waiting := o.say("<@UBOT> third?")
			o.await("its context is read", func() bool { return len(o.slack.Calls("search.messages")) == 3 })
			o.settle()

			oldAgent := *o
			o.agent = t.TempDir()
			o.instruct("answer", `{"draft":"From the new agent.","confidence":1}`)
			o.configure(change.config + roomy)
			oldAgent.release()
			contains(t, "the card", o.card(waiting, "").Shown(), change.shown)
			if runs := len(oldAgent.inputs()); runs != 2 {
				t.Errorf("the old agent ran %d times", runs)
			}
		})
	}
}

func TestACardThatSlackRefusesIsReportedAndTriedAgain(t *testing.T) {
	t.Parallel()
	o := staffed(t, roomy)
	retry := make(chan struct{})
	o.slack.Fail("chat.postMessage", standin.Fault{Error: "invalid_blocks"}, standin.Fault{Hold: retry})
	question := o.say("<@UBOT> status?")
	if failed := o.item(question, stateFailed); !strings.Contains(failed.Problem, "invalid_blocks") || failed.Draft == "" {
		t.Errorf("the item is %+v", failed)
	}
	close(retry)
	o.card(question, "Draft number 1.")
	if shown := o.item(question, stateDrafted); shown.Problem != "" || len(o.Pending()) != 1 || len(o.inputs()) != 1 {
		t.Errorf("after a second try, the item is %+v", shown)
	}
}

func TestAnUnclearPostIsNeverRepeated(t *testing.T) {
	t.Parallel()
	o := staffed(t, roomy)
	question := o.say("<@UBOT> status?")
	card := o.card(question, "Draft number 1.")
	o.slack.Fail("chat.postMessage", standin.Fault{LoseResponse: true})
	o.click(card, "Post as Me")
	id := fmt.Sprint(o.item(question, stateUnknown).ID)
	o.run("inbox", "draft", id).Expect(1, "may have been")
	o.run("inbox", "dismiss", id).Expect(0)
	o.run("inbox", "draft", id)
	if replies := o.slack.Replies(standin.General, question.TS); len(replies) != 1 || len(o.cards(question)) != 1 {
		t.Errorf("%d replies and %d cards", len(replies), len(o.cards(question)))
	}
}

func TestUnansweredCardsNeverBlockNewOnes(t *testing.T) {
	t.Parallel()
	limittest.Cap(t, "Open cards: 100")
	o := staffed(t, roomy+"max_drafts_per_hour = 200\n")
	oldest := o.say("<@UBOT> first?")
	o.card(oldest, "Draft number")
	const total = 100 + 15
	for i := range total - 1 {
		o.say(fmt.Sprintf("<@UBOT> question %d?", i))
	}
	o.await("all are drafted", func() bool { return len(o.inbox("--limit=200")) == total && len(o.inbox("--state=drafting")) == 0 })
	if failed, open := o.inbox("--state=failed"), o.Pending(); len(failed) > 0 || len(open) < 90 {
		t.Errorf("%d cards are open, and these failed: %+v", len(open), failed)
	}
	if retired := o.item(oldest, stateNew); retired.Draft == "" || retired.Intent != "" {
		t.Errorf("the oldest item is %+v", retired)
	}
	o.run("inbox").Expect(0, "50 of 115")
	for len(o.Pending()) < 100 {
		o.item(o.say("<@UBOT> and this?"), stateDrafted)
	}
	o.run("inbox", "draft", standin.Permalink(oldest)).Expect(0, "host approve")
	if open := len(o.Pending()); open > 100 || open < 90 {
		t.Errorf("one card more leaves %d open", open)
	}
}
