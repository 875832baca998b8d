package main

import (
	"strings"
	"testing"

	"github.com/skillhost/skillhost/internal/limittest"
	"github.com/skillhost/skillhost/internal/standin/desktop"
)

func (r rig) sentTexts() []string {
	r.t.Helper()
	return each(r.record().Sends, func(s desktop.Send) string { return s.Text })
}

func TestSendNeedsApproval(t *testing.T) {
	r := setUp(t, "", desktop.OpenChat(desktop.Fay))
	before := r.view()
	r.run("send", "bob", "see", "you").Expect(3, "Bob Baker", desktop.Bob, "| see you", "--yes")
	r.expectUnnoticed()

	drafted := r.result[sendResult]("send", "bob", "see", "you", "--dry-run", "--yes")
	equal(t, "draft", drafted, sendResult{OK: true, Draft: true, To: "Bob Baker", ChatID: desktop.Bob, Body: "see you"})
	equal(t, "composer", r.chat(desktop.Bob).Draft, "see you")
	equal(t, "sends", r.sentTexts(), []string{})

	sent := r.result[sendResult]("send", "bob", "see", "you", "-y")
	if !sent.Sent || sent.MessageID == "" || sent.Status != "sent" && sent.Status != "delivered" || sent.Body != "see you" {
		t.Errorf("got %+v", sent)
	}
	equal(t, "recipient", r.record().Sends[0].ChatID, desktop.Bob)
	equal(t, "sends", r.sentTexts(), []string{"see you"})
	equal(t, "view", r.view(), before)
	equal(t, "receipts", len(r.record().Receipts), 0)
}

func TestParkedSendGoesOutOnApproval(t *testing.T) {
	r := setUp(t, "[skills.signal-desktop]\nsend = \"ask\"", desktop.OpenChat(desktop.Fay))
	path := r.WriteFile("signal-outbox/plan.txt", "as approved")
	r.run("send", "archie", "later", "--attach", path, "--yes").Expect(4)
	r.expectUnnoticed()
	r.WriteFile("signal-outbox/plan.txt", "changed since")
	r.Run("approve", r.Pending()[0].ID, "--yes").Expect(0)
	equal(t, "sends", r.record().Sends, []desktop.Send{
		{ChatID: desktop.Archie, Text: "later", Files: []desktop.SentFile{{Name: "plan.txt", Content: []byte("as approved")}}},
	})
	equal(t, "open chat", r.view().ChatID, desktop.Fay)
}

func TestTextArrivesAsTyped(t *testing.T) {
	limittest.Cap(t, "Text of a Desktop message: 65,535 bytes and 1,000 lines")
	r := setUp(t, "", desktop.OpenChat(desktop.BookClub), desktop.LargeComposer(true))
	longest := strings.Repeat("long text ", 6553) + "ends."
	mostLines := strings.Repeat("line\n", 999) + "end"
	want := []string{"nice :smi", "ok :-)", "so :smile:", "ask @al", "a\n\n  b\tc  d 👨‍👩‍👧 <b>&amp; שלום", "same", "same", longest, mostLines}
	for _, text := range want {
		r.run("send", desktop.BookClub, text, "--yes").Expect(0, "Sent to Book Club")
	}
	r.do(desktop.Hide(true))
	r.Pipe("\ufeffone\r\ntwo\r\n", "run", "signal-desktop", "send", "book club", "--yes").Expect(0)
	equal(t, "sends", r.sentTexts(), append(want, "one\ntwo"))

	r.run("send", "bob", longest+"!", "--yes").Expect(2, "65535")
	r.run("send", "bob", mostLines+"\nmore", "--yes").Expect(2, "1000 lines")
	r.run("send", "bob", " ", "--yes").Expect(2, "empty")
	r.run("send", "bob", "a\x1bb", "--yes").Expect(2, "control character")
}

func TestAttachments(t *testing.T) {
	r := setUp(t, "", desktop.OpenChat(desktop.Fay))
	large := strings.Repeat("0123456789abcdef", 1<<17) + "tail"
	r.WriteFile("signal-outbox/one.png", large)
	r.WriteFile("signal-outbox/two.jpg", "second")
	r.WriteFile("signal-outbox/notes.txt", "notes")
	r.run("send", "bob", "--attach", "~/signal-outbox/one.png", "--attach", "signal-outbox/two.jpg", "--yes").Expect(0)
	equal(t, "files", r.record().Sends[0].Files, []desktop.SentFile{{Name: "one.png", Content: []byte(large)}, {Name: "two.jpg", Content: []byte("second")}})

	r.run("send", "bob", "mixed", "--attach", "signal-outbox/two.jpg", "--attach", "signal-outbox/notes.txt", "--yes").Expect(1, "did not accept the files")
	r.run("send", "bob", "private", "--attach", r.WriteFile("private.txt", "x"), "--yes").Expect(3)
	equal(t, "left staged", r.chat(desktop.Bob).StagedFiles, []string{})
	r.run("send", "bob", "look", "--attach", "signal-outbox/notes.txt", "--draft").Expect(0)
	equal(t, "staged", r.chat(desktop.Bob).StagedFiles, []string{"notes.txt"})
	equal(t, "sends", len(r.record().Sends), 1)
}

func TestOwnersComposerIsLeftAlone(t *testing.T) {
	r := setUp(t, "")
	for _, c := range []struct {
		chat     string
		arranged desktop.Action
		want     string
	}{
		{desktop.Eve, desktop.Idle(), "holds a draft"},
		{desktop.Alice, desktop.StageReply(), "a reply is staged"},
		{desktop.Alice, desktop.StageFile("mine.pdf"), "files are staged"},
		{desktop.Alice, desktop.EditLast(), "being edited"},
		{desktop.Alice, desktop.ShowDetails(true), "details panel"},
		{desktop.Rex, desktop.Idle(), "message request"},
		{desktop.Bo, desktop.Idle(), "blocked"},
		{desktop.TownNotices, desktop.Idle(), "only admins"},
		{desktop.Hal, desktop.Idle(), "no composer"},
	} {
		sample := desktop.Sample()
		sample.Chat(desktop.Hal).Barrier = desktop.Unregistered
		r.show(sample, desktop.OpenChat(c.chat), c.arranged)
		before := r.chat(c.chat)
		r.run("send", c.chat, "hello", "--yes").Expect(1, c.want)
		r.run("send", c.chat, "hello", "--draft").Expect(1, c.want)
		equal(t, c.want, r.chat(c.chat), before)
		r.expectUnnoticed()
	}
}

func TestSendsThatSignalStops(t *testing.T) {
	r := setUp(t, "", desktop.OpenChat(desktop.Fay))
	before := r.view()
	for chat, want := range map[string]string{desktop.Sam2: "safety number", desktop.OldTeam: "left the group"} {
		r.run("send", chat, "hello", "--yes").Expect(1, "nothing was sent", want)
		equal(t, "composer", r.chat(chat).Draft, "")
		equal(t, "view", r.view(), before)
	}
	equal(t, "hazards", r.record().Hazards, []string{})

	r.do(desktop.SwitchChatOnInput(desktop.Eve))
	r.run("send", "bob", "for Bob alone", "--yes").Expect(1, "another chat was opened")
	equal(t, "the owner's chat", r.view().ChatID, desktop.Eve)
	equal(t, "the owner's draft", r.chat(desktop.Eve).Draft, "my half-written reply")
	equal(t, "sends", r.sentTexts(), []string{})
}

func TestOutcomeIsReportedAndNeverRetried(t *testing.T) {
	r := setUp(t, "")
	sample := desktop.Sample()
	sample.Chat(desktop.Bob).SendStatus, sample.Chat(desktop.Dan).SendStatus = desktop.Failed, desktop.Sending
	r.show(sample, desktop.OpenChat(desktop.Fay))
	r.run("send", "bob", "one", "--yes").Expect(6, "not sent")
	r.run("send", "dan", "two", "--yes").Expect(0, "Queued for Dan Muted")
	equal(t, "sends", r.sentTexts(), []string{"one", "two"})
}
