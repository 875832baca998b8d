package main

import (
	"fmt"
	"strconv"
	"testing"

	standin "github.com/skillhost/skillhost/internal/standin/signalcli"
	"github.com/skillhost/skillhost/internal/testhost"
)

// These are faults that users of similar tools have met.

func TestMessagesSurviveRestarts(t *testing.T) {
	r := newRig(t, standin.Options{EventIDs: true}, "")
	daemon := r.serve()
	arrive := func(from, to int) {
		for i := from; i <= to; i++ {
			r.push(data(alice, at(i), says(fmt.Sprint("m", i))))
		}
	}
	arrive(1, 2)
	r.awaitStored(2)

	// The skill cannot run, so the host must keep what arrives, through a crash of its own.
	r.grant("timeout = \"1ns\"\nlong_timeout = \"1ns\"")
	testhost.Eventually(t, "the skill is stopped", func() bool { return r.tool("store_stats").Code != 0 })
	arrive(3, 6)
	r.push(data(alice, at(7), says("m7"), `"unknown":"spooled-marker"`))
	testhost.Eventually(t, "the events are spooled", func() bool { return len(r.FilesHolding("spooled-marker")) > 0 })
	daemon.Kill()
	arrive(8, 10)
	r.grant("")
	r.serve()
	r.awaitStored(10)
	equal(t, "stored", bodies(r.chat("Alice")), "m1|m2|m3|m4|m5|m6|m7|m8|m9|m10")
}

func TestAnsweringAHiddenNumber(t *testing.T) {
	r := newRig(t, standin.Options{}, "")
	r.receive(data(carol, at(1), says("hello")))
	sender := r.result[Unread]("get_unread").Messages[0].Sender
	r.tool("send_message", sender, "hi", "--yes").Expect(0)
	contains(t, r.lastCall("send"), `"recipient":["`+carol.UUID+`"]`)
	equal(t, "her chat", bodies(r.chat(sender)), "hello|hi")
	equal(t, "chats", len(r.result[Chats]("list_conversations")), 1)
}

func TestEmojiShiftNeitherMentionsNorStyles(t *testing.T) {
	r := newRig(t, standin.Options{}, "")
	r.tool("list_contacts").Expect(0)
	r.receive(
		data(alice, at(1), says("👋 \uFFFC hi"), `"mentions":[{"uuid":"`+bob.UUID+`","start":3,"length":1}]`),
		data(alice, at(2), says("ping \uFFFC")),
	)
	equal(t, "received", bodies(r.chat("Alice")), "👋 @Bob hi|ping @unknown")
	r.tool("send_note_to_self", "👦🏿 **go**").Expect(0)
	contains(t, r.lastCall("send"), `"textStyle":["5:2:BOLD"]`)
	contains(t, quote(r.chat("me")), `"body":"👦🏿 go"`, `{"style":"BOLD","start":5,"length":2}`)
}

func TestAPartlyDeliveredMessageIsReportedAndStoredOnce(t *testing.T) {
	r := newRig(t, standin.Options{}, "")
	sent := r.result[SentToGroup]("send_group_message", "Book club", "chapter 3", "--yes")
	contains(t, sent.Warning, "2 of 3", standin.RateLimited.Number, standin.ChallengeToken, "86400")
	equal(t, "sends", len(r.signal.Calls("send")), 1)
	equal(t, "stored", bodies(r.chat("Book club")), "chapter 3")
}

func TestASecondEditNamesTheFirst(t *testing.T) {
	r := newRig(t, standin.Options{}, "")
	original := strconv.FormatInt(r.result[Sent]("send_message", "Alice", "one", "--yes").Timestamp, 10)
	r.tool("edit_message", "Alice", original, "two", "--yes").Expect(0)
	firstEdit := r.signal.Deliveries()[1].Timestamp
	r.tool("edit_message", "Alice", original, "three", "--yes").Expect(0)
	contains(t, r.lastCall("send"), fmt.Sprintf(`"editTimestamp":%d`, firstEdit))
	r.tool("edit_message", "Alice", "0", "not a new message", "--yes").Expect(2, "timestamp")

	r.receive(data(alice, at(1), says("a")), edited(alice, at(2), at(1), "b"), edited(alice, at(3), at(1), "c"), edited(alice, at(4), at(3), "d"))
	equal(t, "stored", bodies(r.chat("Alice")), "d|three")
}

func TestATimerChangeIsNoMessageAndNotesAreKept(t *testing.T) {
	r := newRig(t, standin.Options{}, "")
	r.receive(data(alice, at(1), `"expiresInSeconds":3600,"isExpirationUpdate":true`), fromPhone(me, at(2), says("Buy batteries")))
	equal(t, "unread", len(r.result[Unread]("get_unread").Messages), 0)
	equal(t, "own chat", bodies(r.chat(me.Number)), "Buy batteries")
	r.tool("send_message", "Alice", "fleeting", "--yes").Expect(0)
	equal(t, "the timer of a sent message", valueOf(r.chat("Alice")[0].ExpiresInSeconds), 3600)

	r.receive(data(bob, at(3), inGroup(hiking.ID), says("lasting")))
	r.signal.Edit(func(a *standin.Account) { a.Groups[0].Expiration = 600 })
	r.receive(data(bob, at(4), `"groupInfo":{"groupId":"`+hiking.ID+`","revision":8,"type":"UPDATE"}`))
	r.tool("send_group_message", "Hiking", "fleeting", "--yes").Expect(0)
	equal(t, "the timer after a group's change", valueOf(r.chat("Hiking")[1].ExpiresInSeconds), 600)
}

func TestDeletingNotesLeavesOtherSentMessages(t *testing.T) {
	r := newRig(t, standin.Options{}, "")
	r.tool("send_note_to_self", "from here").Expect(0)
	r.tool("send_message", "Bob", "to Bob", "--yes").Expect(0)
	r.receive(fromPhone(me, at(1), says("from the phone")), data(bob, at(2), says("from Bob")))
	r.tool("delete_local_messages", me.Number).Expect(3, "--yes")
	equal(t, "deleted", r.result[Erased]("delete_local_messages", me.Number, "--yes").Deleted, 2)
	equal(t, "Bob by number and UUID", bodies(r.chat(bob.Number))+" "+bodies(r.chat(bob.UUID)), "from Bob|to Bob from Bob|to Bob")
}

func TestAPipedWindowsFileIsSentWithPlainLineBreaks(t *testing.T) {
	r := newRig(t, standin.Options{}, "")
	r.Pipe("one\r\ntwo\r\n", "run", "signal-cli", "send_message", "Alice", "--yes").Expect(0)
	equal(t, "text", r.signal.Deliveries()[0].Text, "one\ntwo")
}
