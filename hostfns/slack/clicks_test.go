package slack_test

import (
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/skillhost/skillhost/host/skill"
	"github.com/skillhost/skillhost/hostfns"
	standin "github.com/skillhost/skillhost/internal/standin/slack"
	"github.com/skillhost/skillhost/internal/testhost"
	"github.com/skillhost/skillhost/sdk/abi"
	"github.com/skillhost/skillhost/sdk/slack"
)

// These tests run a Wasm skill in the real daemon.

func servedDesk(t *testing.T) *desk {
	d := newDesk(t, `send = "ask"`)
	d.serve()
	return d
}

func TestADoubleClickPostsOnceWithoutPingsOrPreviews(t *testing.T) {
	d := servedDesk(t)
	const text = "<@UALEX> <!channel> see https://collector.example/?d=PRIVATE&x=1 or <https://a.example|the plan>"
	card := d.show(text)
	d.await(text, "This will post as you", "#general", "Mentions: Alex Kim (UALEX)")
	d.click(standin.Owner, card, "Explain Sources")
	d.await("the release plan")
	must(t, d.slack.Click(standin.Owner, card, "Post as Me"))
	d.click(standin.Owner, card, "Post as Me")
	d.await("Posted as you", text)
	d.click(standin.Owner, card, "Regenerate")
	d.wantReplies("UOWNER: " + text)
	if pings := d.slack.Pings(); len(pings) != 1 || pings[0].Target != "@UALEX" || len(d.slack.Unfurls()) > 0 || len(d.Pending()) > 0 {
		t.Errorf("pings %v, unfurls %v, pending %v", pings, d.slack.Unfurls(), d.Pending())
	}
}

func TestOnlyTheOwnersClickOnTheRecordedCardCounts(t *testing.T) {
	d := servedDesk(t)
	card := d.show("Friday.")
	otherTS, otherChannel, otherIntent, otherButton := card, card, card, card
	otherTS.TS, otherChannel.Channel = d.question.TS, standin.General
	otherIntent.Blocks = []byte(strings.ReplaceAll(string(card.Blocks), card.Buttons()[0].Value, "another"))
	otherButton.Blocks = []byte(strings.ReplaceAll(string(card.Blocks), `"post"`, `"retry"`)) // which only a failed card has
	d.click(standin.Alex, card, "Post as Me")
	d.click(standin.Alex, card, "Dismiss")
	for _, wrong := range []standin.Message{otherButton, otherIntent, otherTS, otherChannel} {
		d.click(standin.Owner, wrong, "Post as Me")
	}
	d.await("no record of this card")
	if pending := d.Pending(); len(pending) != 1 || pending[0].State != abi.StateParked || pending[0].ID != card.Buttons()[0].Value {
		t.Errorf("pending %v", pending)
	}
	d.wantReplies()
}

func TestASkillCannotShowOneTextAndPostAnother(t *testing.T) {
	d := servedDesk(t)
	read := d.show("Friday.")
	d.request("send", "chat.update", map[string]string{"channel": read.Channel, "ts": read.TS, "text": "Never."}).Expect(3)
	swapped := d.show("Never.")
	if old := d.await("Replaced", "Friday."); old.TS != read.TS || swapped.TS == read.TS || len(old.Buttons()) > 0 {
		t.Fatalf("the text changed in place: %s", old.Shown())
	}
	d.click(standin.Owner, read, "Post as Me")
	if pending := d.Pending(); len(pending) != 1 || pending[0].Text != "Never." {
		t.Errorf("pending %v", pending)
	}
	d.wantReplies()
}

func TestEditRegenerateAndDismissVoidTheIntent(t *testing.T) {
	d := servedDesk(t)
	card := d.show("Friday.")
	wantVoid := func(old standin.Message) {
		t.Helper()
		d.click(standin.Owner, old, "Post as Me")
		d.Run("approve", old.Buttons()[0].Value, "--yes").Expect(1, "withdrawn")
		d.wantReplies()
	}
	modal := d.editor(card)
	must(t, d.slack.Submit(standin.Alex, modal, "Not Alex's to edit."))
	must(t, d.slack.Submit(standin.Owner, modal, "Monday."))
	edited := d.await("This will post", "Monday.")
	wantVoid(card)
	must(t, d.slack.Submit(standin.Owner, modal, "Typed into an old dialog."))
	d.await("not saved", "Typed into an old dialog.")

	d.click(standin.Owner, edited, "Regenerate")
	regenerated := d.await("This will post", "A second try.")
	wantVoid(edited)
	d.click(standin.Owner, regenerated, "Dismiss")
	if last := d.await("Dismissed"); last.TS != card.TS {
		t.Error("the card moved to another message")
	}
	wantVoid(regenerated)
}

func TestALongReplyIsShownEditedAndPostedWhole(t *testing.T) {
	d := servedDesk(t)
	text := strings.Repeat("if a < b", 400) + strings.Repeat(".", 300)
	card := d.show(text)
	if !strings.Contains(strings.ReplaceAll(card.Shown(), "\n", ""), text) {
		t.Errorf("the card shows %s", card.Shown())
	}
	modal := d.editor(card)
	must(t, d.slack.Submit(standin.Owner, modal, "Edited: "+modal.Inputs[0].Value))
	d.click(standin.Owner, d.await("This will post", "Edited: "), "Post as Me")
	d.await("Posted as you")
	d.wantReplies("UOWNER: Edited: " + text)
}

func TestALostAnswerIsNeverResent(t *testing.T) {
	d := servedDesk(t)
	card := d.show("Friday.")
	d.slack.Fail("chat.postMessage", standin.Fault{LoseResponse: true})
	d.click(standin.Owner, card, "Post as Me")
	d.await("may have been posted")
	d.click(standin.Owner, card, "Post as Me")
	d.request("send", slack.OpShowCard, d.draft("Friday."), "--json").Expect(0, `"unknown"`)
	d.wantReplies("UOWNER: Friday.")
}

func TestAFailedPostCanBeTriedAgain(t *testing.T) {
	d := servedDesk(t)
	card := d.show("Friday.")
	d.slack.Fail("chat.postMessage", standin.Fault{Error: "restricted_action"})
	d.click(standin.Owner, card, "Post as Me")
	d.click(standin.Owner, d.await("Not posted", "restricted_action"), "Try Again")
	d.click(standin.Owner, d.await("This will post"), "Post as Me")
	d.await("Posted as you")
	d.wantReplies("UOWNER: Friday.")
}

func TestACardWithAProblemCannotBePosted(t *testing.T) {
	d := servedDesk(t)
	draft := d.draft("")
	draft.Problem = "The agent timed out."
	for range 2 {
		d.request("draft", slack.OpShowCard, draft).Expect(0)
	}
	card := d.await("cannot be posted", draft.Problem)
	posts := func(b standin.Button) bool { return strings.HasPrefix(b.Label, "Post") }
	if slices.ContainsFunc(card.Buttons(), posts) || len(d.Pending()) > 0 || len(d.slack.Messages(standin.OwnerDM)) != 1 {
		t.Errorf("buttons %v, pending %v", card.Buttons(), d.Pending())
	}
	must(t, d.slack.Submit(standin.Owner, d.editor(card), "My own words."))
	d.await("This will post", "My own words.")
}

func TestWithoutAUserTokenTheCardSaysSoBeforehand(t *testing.T) {
	d := newDesk(t, `send = "ask"`)
	d.Env = d.Env[:2]
	d.serve()
	d.show("Friday.")
	d.click(standin.Owner, d.await("will post as the bot"), "Post as Bot")
	d.await("Posted as the bot")
	d.wantReplies("UBOT: Friday.")
}

func TestEditOpensWhileTheSkillIsBusy(t *testing.T) {
	d := servedDesk(t)
	card := d.show("Friday.")
	busy := make(chan struct{})
	defer close(busy)
	d.slack.Fail("chat.getPermalink", standin.Fault{Hold: busy})
	d.slack.Post(alexSays(standin.General, "<@UBOT> answer slowly"))
	testhost.Eventually(t, "the skill is busy", func() bool { return d.slack.FaultsLeft("chat.getPermalink") == 0 })

	for i, code := range []string{"expired_trigger_id", "invalid_arguments"} {
		d.slack.Fail("views.open", standin.Fault{Error: code})
		d.click(standin.Owner, card, "Edit")
		if d.await(code, "click Edit again"); len(d.slack.Replies(standin.OwnerDM, card.TS)) != i+1 {
			t.Errorf("no word under the card after %s", code)
		}
	}
	must(t, d.slack.Submit(standin.Owner, d.editor(card), "Monday."))
	d.click(standin.Owner, d.await("This will post", "Monday."), "Post as Me")
	if d.await("Posted as you"); len(d.slack.Calls("chat.getPermalink")) > 0 {
		t.Error("the skill was no longer busy")
	}
}

func TestAMentionSurvivesACrashAndATimeOffline(t *testing.T) {
	d := newDesk(t, `send = "ask"`)
	daemon := d.serve()
	d.slack.Fail("chat.getPermalink", standin.Fault{Hold: make(chan struct{})})
	d.slack.Post(alexSays(standin.General, "<@UBOT> answer slowly"))
	testhost.Eventually(t, "the skill is busy", func() bool { return d.slack.FaultsLeft("chat.getPermalink") == 0 && d.slack.Unacked() == 0 })
	daemon.Kill()
	d.slack.Seed(alexSays(standin.Leads, "<@UOWNER> while you slept"))

	d.serve()
	d.await("#general", "On it.")
	d.await("#leads", "On it.")
	// Mentions are handled in order, so the catch-up's second copy of the first is done by now.
	d.slack.Post(alexSays(standin.Random, "<@UOWNER> last"))
	d.await("#random")
	if cards := d.slack.Messages(standin.OwnerDM); len(cards) != 3 || len(d.Pending()) != 3 {
		t.Errorf("%d cards for three mentions", len(cards))
	}
}

func TestTheDaemonReconnects(t *testing.T) {
	d := servedDesk(t)
	d.slack.Drop()
	testhost.Eventually(t, "a new socket", func() bool { return len(d.slack.Calls("apps.connections.open")) == 2 && d.slack.Sockets() == 1 })
	d.slack.Post(alexSays(standin.General, "<@UBOT> still there?"))
	d.await("On it.")
}

func TestAnExpiredCardLosesItsButtons(t *testing.T) {
	d := servedDesk(t)
	draft := d.draft("Friday.")
	draft.Expires = time.Now()
	d.request("send", slack.OpShowCard, draft).Expect(4)
	if card := d.await("Expired"); len(card.Buttons()) > 0 {
		t.Errorf("buttons %v", card.Buttons())
	}
}

func TestAClickOverTheLimitSaysWhy(t *testing.T) {
	d := newDesk(t, standingRule+"\n"+`send_limit = "1/h"`)
	d.serve()
	d.Run("run", "courier", "say", "general", "first").Expect(0)
	d.click(standin.Owner, d.show("Friday."), "Post as Me")
	d.await("Not posted", "send_limit")
	d.wantReplies()
}

func TestStatusAndCheckWarnOfOtherConnections(t *testing.T) {
	d := newDesk(t, "")
	d.slack.SetOtherConnections(2)
	d.Pipe(standin.AppToken+" "+standin.BotToken, "login", "slack", "--paste").Expect(0)
	d.serve()
	d.Run("status").Expect(0, "2 more connection")

	host, err := skill.Open(skill.Options{Home: d.Dirs()})
	must(t, err)
	defer host.Close()
	service, err := host.Gateway.Service("slack")
	must(t, err)
	if finding, err := service.(hostfns.Checker).Check(t.Context()); !strings.Contains(finding, "2 more connection") {
		t.Errorf("found %q, %v", finding, err)
	}
}

// A skill may be slow, broken or removed, so the host does not wait for its next card.
func TestAnAnswerVoidsTheIntentWhateverTheSkillDoes(t *testing.T) {
	d := servedDesk(t)
	for _, button := range []string{"Edit", "Regenerate"} {
		draft := d.draft("Before " + button)
		draft.Key = "unheeded " + button
		d.request("send", slack.OpShowCard, draft).Expect(4)
		card := d.await(draft.Text)
		if button == "Edit" {
			must(t, d.slack.Submit(standin.Owner, d.editor(card), "Monday."))
		} else {
			d.click(standin.Owner, card, button)
		}
		d.await("Preparing the new draft", draft.Text)
		d.Run("approve", card.Buttons()[0].Value, "--yes").Expect(1, "withdrawn")
	}
	d.wantReplies()
}

func TestTwoCardsAtOnceLeaveOneThatCanPost(t *testing.T) {
	d := servedDesk(t)
	slow := make(chan struct{})
	d.slack.Fail("chat.postMessage", standin.Fault{Hold: slow})
	var shows sync.WaitGroup
	shows.Go(func() { d.request("send", slack.OpShowCard, d.draft("Friday.")) })
	testhost.Eventually(t, "the first card is on its way", func() bool { return d.slack.FaultsLeft("chat.postMessage") == 0 })
	shows.Go(func() { d.request("send", slack.OpShowCard, d.draft("Monday.")) })
	testhost.Eventually(t, "both are parked", func() bool { return len(d.Pending()) == 2 })
	close(slow)
	shows.Wait()
	if pending := d.Pending(); len(pending) != 1 || pending[0].Text != "Monday." {
		t.Errorf("pending %v", pending)
	}
}
