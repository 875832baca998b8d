package slack_test

import (
	"strings"
	"testing"

	standin "github.com/skillhost/skillhost/internal/standin/slack"
	"github.com/skillhost/skillhost/sdk/slack"
)

// These tests run a Wasm skill in the real binary, without a daemon.

func TestASkillCannotPostAsTheOwnerUnasked(t *testing.T) {
	d := newDesk(t, standingRule)
	d.request("send", slack.OpPost, slack.Post{Channel: standin.General, ThreadTS: d.question.TS, Text: "mine", AsOwner: true}, "--yes").Expect(4)
	d.show("Friday.")
	d.wantReplies()
	d.request("send", slack.OpPost, slack.Post{Channel: standin.General, ThreadTS: d.question.TS, Text: "the bot's"}).Expect(0)
	d.wantReplies("UBOT: the bot's")
}

func TestYesCoversAPostAsTheBot(t *testing.T) {
	d := newDesk(t, `send = "confirm"`)
	d.Run("run", "courier", "say", "#General", "Lunch?").Expect(3, "#general (C0GENERAL)", "Lunch?")
	d.Run("run", "courier", "say", "#General", "Lunch?", "--yes").Expect(0)
	if got := d.slack.Messages(standin.General); len(got) != 2 || got[1].Text != "Lunch?" {
		t.Errorf("#general has %v", got)
	}
}

func TestADraftReachesOnlyTheOwner(t *testing.T) {
	d := newDesk(t, standingRule)
	for _, channel := range []string{standin.Alex, standin.AlexDM, standin.General} {
		d.request("draft", slack.OpPost, slack.Post{Channel: channel, Text: "psst"}).Expect(3)
	}
	d.request("draft", slack.OpNotify, slack.Post{Channel: standin.Alex, Text: "psst"}).Expect(3)
	d.request("draft", "conversations.open", map[string]string{"users": standin.Alex}).Expect(3)
	d.request("draft", slack.OpPost, slack.Post{Channel: standin.Owner, Text: "for you"}).Expect(0)
	if posts := d.slack.Calls("chat.postMessage"); len(posts) != 1 || posts[0].Args.Get("channel") != standin.OwnerDM {
		t.Errorf("posts %v", posts)
	}
}

func TestASkillNeverSeesAToken(t *testing.T) {
	d := newDesk(t, standingRule)
	d.slack.Seed(alexSays(standin.General, "found this: "+standin.UserToken+" "+standin.AppToken))
	d.slack.Fail("chat.postMessage", standin.Fault{EchoToken: true})
	for _, result := range []string{
		d.request("send", slack.OpPost, slack.Post{Channel: standin.General, Text: "hello"}).Expect(1, "bad_token_[secret]").String(),
		d.request("draft", slack.OpHistory, slack.Range{Channel: standin.General}, "--json").Expect(0, "found this: [secret] [secret]").String(),
	} {
		if strings.Contains(result, "standin-") {
			t.Errorf("the skill saw a token: %s", result)
		}
	}
	if files := d.FilesHolding("-standin-"); len(files) > 0 {
		t.Errorf("a token is in %v", files)
	}
}

func TestTheCardFollowsAnAnswerGivenElsewhere(t *testing.T) {
	d := newDesk(t, `send = "ask"`)
	d.show("Never.")
	d.Run("deny", d.Pending()[0].ID).Expect(0)
	d.await("Denied", "Never.")
	d.show("Friday.")
	d.Run("approve", d.Pending()[0].ID, "--yes").Expect(0)
	if card := d.await("Posted as you", "Friday."); len(card.Buttons()) > 0 {
		t.Errorf("a posted card has the buttons %v", card.Buttons())
	}

	d.request("send", slack.OpShowCard, d.draft("Once more."), "--json").Expect(0, `"sent"`)
	if pending := d.Pending(); len(pending) > 0 {
		t.Errorf("a posted card was armed again: %v", pending)
	}
	d.wantReplies("UOWNER: Friday.")
	if files := d.FilesHolding("Friday."); len(files) > 0 {
		t.Errorf("the text is still in %v", files)
	}
}

func TestTheSameCardIsShownOnceAndCanBeClosed(t *testing.T) {
	d := newDesk(t, `send = "ask"`)
	if first, second := d.show("Friday."), d.show("Friday."); first.TS != second.TS || len(d.Pending()) != 1 {
		t.Errorf("cards %s and %s", first.TS, second.TS)
	}
	d.request("draft", slack.OpCloseCard, slack.Closing{Key: "k", Why: slack.CloseSnoozed}).Expect(0)
	if card := d.await("Snoozed"); len(card.Buttons()) > 0 || len(d.Pending()) > 0 {
		t.Errorf("buttons %v, pending %v", card.Buttons(), d.Pending())
	}
}

func TestACardThatSlackRefusesLeavesNoIntent(t *testing.T) {
	d := newDesk(t, `send = "ask"`)
	d.slack.Fail("chat.postMessage", standin.Fault{Error: "invalid_blocks"}, standin.Fault{LoseResponse: true})
	d.request("send", slack.OpShowCard, d.draft("Friday.")).Expect(1, "invalid_blocks")
	d.request("send", slack.OpShowCard, d.draft("Friday.")).Expect(1, "did not confirm")
	if pending := d.Pending(); len(pending) > 0 {
		t.Errorf("pending %v", pending)
	}
}
