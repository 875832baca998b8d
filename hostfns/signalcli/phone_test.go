package signalcli_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	standin "github.com/skillhost/skillhost/internal/standin/signalcli"
	"github.com/skillhost/skillhost/internal/testhost"
	"github.com/skillhost/skillhost/policy/audit"
)

// phone is the real binary, with skills that park every send, and the owner's Signal account.
type phone struct {
	*testhost.Host
	t      *testing.T
	signal *standin.Daemon
}

func newPhone(t *testing.T, settings string) *phone {
	t.Parallel()
	signal := testhost.Signal(t, standin.Options{})
	return &phone{t: t, signal: signal, Host: testhost.New(t, testhost.SignalBlock(signal)+settings+`
[skills.signal-cli]
send = "ask"
[skills.other]
source = "builtin:signal-cli"
grants = { signal-cli = "send" }
send = "ask"
`)}
}

func (p *phone) park(skill, text string) {
	p.t.Helper()
	p.Run("run", skill, "send_message", "Alice", text).Expect(4)
}

// awaitNote waits for a message in Note to Self that contains text.
func (p *phone) awaitNote(text string) (note standin.Delivery) {
	p.t.Helper()
	testhost.Eventually(p.t, "a note with "+text, func() bool {
		notes := p.signal.Notes()
		i := slices.IndexFunc(notes, func(n standin.Delivery) bool { return strings.Contains(n.Text, text) })
		if i >= 0 {
			note = notes[i]
		}
		return i >= 0
	})
	return note
}

// thumb is a reaction from the owner's phone on their own message in Note to Self.
func thumb(emoji string, timestamp int64) standin.Message {
	return standin.Message{From: standin.Me, To: standin.Me, Reaction: &standin.Reaction{Emoji: emoji, Author: standin.Me, Timestamp: timestamp}}
}

func (p *phone) awaitPending(count int) {
	p.t.Helper()
	testhost.Eventually(p.t, fmt.Sprint(count, " pending intents"), func() bool { return len(p.Pending()) == count })
}

func TestAThumbFromThePhoneApprovesOrDenies(t *testing.T) {
	p := newPhone(t, "")
	p.park("other", "see you\nat \u202eeight") // before the daemon runs
	daemon := p.Serve()
	p.park("signal-cli", "never mind")
	approved, denied := p.awaitNote("see you"), p.awaitNote("never mind")
	for _, shown := range []string{"other send_message", "Alice", standin.Alice.Number, "| at <U+202E>eight"} {
		if !strings.Contains(approved.Text, shown) {
			t.Errorf("the note lacks %q:\n%s", shown, approved.Text)
		}
	}

	daemon.Stop() // the notes outlast a restart, and are not sent again
	p.signal.Receive(thumb("👍🏽", approved.Timestamp))
	p.signal.Receive(thumb("👍", approved.Timestamp))
	p.signal.Receive(thumb("👎", denied.Timestamp))
	p.signal.Receive(thumb("👍", denied.Timestamp))
	p.Serve()
	p.awaitNote(`already "denied"`)
	p.awaitPending(0)
	if sent := p.signal.Deliveries(); len(sent) != 1 || sent[0].Text != "see you\nat \u202eeight" || len(p.signal.Notes()) != 3 {
		t.Errorf("sent %+v\nnotes %+v", sent, p.signal.Notes())
	}
	if records := p.Audit(audit.Filter{Decision: audit.Approved}); len(records) == 0 || records[0].Approver != "phone" {
		t.Errorf("audit: %+v", records)
	}
}

func TestAThumbTurnedDownStopsAScheduledSend(t *testing.T) {
	p := newPhone(t, "")
	p.Serve()
	p.Run("run", "signal-cli", "schedule_message", "Alice", "in 2h", "regretted").Expect(4)
	note := p.awaitNote("regretted")
	p.signal.Receive(thumb("👍", note.Timestamp))
	testhost.Eventually(t, "it is scheduled", func() bool { return p.Pending()[0].State == "scheduled" })
	p.signal.Receive(thumb("👎", note.Timestamp))
	p.awaitPending(0)
}

func TestNothingElseApproves(t *testing.T) {
	p := newPhone(t, "")
	p.Serve()
	p.park("signal-cli", "wanted")
	p.park("signal-cli", "last")
	note, last := p.awaitNote("wanted"), p.awaitNote("last")
	copied := p.Run("run", "other", "send_note_to_self", note.Text, "--json").JSON[struct{ Timestamp int64 }]()

	for _, vary := range []func(*standin.Message){
		func(m *standin.Message) { m.Device = 3 },
		func(m *standin.Message) { m.From = standin.Alice },
		func(m *standin.Message) { m.To = standin.Alice },
		func(m *standin.Message) { m.Group = standin.Hiking },
		func(m *standin.Message) { m.Reaction.Author = standin.Alice },
		func(m *standin.Message) { m.Reaction.Timestamp = copied.Timestamp },
		func(m *standin.Message) { m.Reaction.Timestamp = 0 },
		func(m *standin.Message) { m.Reaction.Remove = true },
		func(m *standin.Message) { m.Reaction.Emoji = "❤️" },
		func(m *standin.Message) { m.Reaction, m.Text = nil, "👍" },
	} {
		message := thumb("👍", note.Timestamp)
		vary(&message)
		p.signal.Receive(message)
	}
	own := string(thumb("👍", note.Timestamp).Event())
	p.signal.Push([]byte(strings.Replace(own, `"sourceNumber":"+12025550100"`, `"sourceNumber":"+12025550101"`, 1)))

	// Answers are handled in order, so once this one has been, so have the others.
	p.signal.Receive(thumb("👎", last.Timestamp))
	testhost.Eventually(t, "the denial", func() bool { return len(p.Audit(audit.Filter{Decision: "denied"})) > 0 })
	if pending := p.Pending(); len(pending) != 1 || pending[0].Text != "wanted" || len(p.signal.Deliveries()) > 0 {
		t.Errorf("pending %+v, sent %+v", pending, p.signal.Deliveries())
	}
}

func TestSkillsCannotChangeOrAnswerANote(t *testing.T) {
	p := newPhone(t, "")
	daemon := p.Serve()
	p.park("signal-cli", "wanted")
	at := fmt.Sprint("--target_timestamp=", p.awaitNote("wanted").Timestamp)
	daemon.Stop() // the guard holds in a process that sent no note
	for _, line := range [][]string{
		{"edit_message", "--recipient=self", "--message=harmless"},
		{"edit_message", "--recipient=Bob", "--message=harmless"},
		{"delete_message", "--recipient=self"},
		{"react_to_message", "--recipient=self", "--target_author=self", "--emoji=👍"},
	} {
		p.Run(slices.Concat([]string{"run", "other"}, line, []string{at, "--yes"})...).Expect(3, "request for your approval")
	}
	if notes := p.signal.Notes(); len(notes) != 1 {
		t.Errorf("Note to Self got %+v", notes)
	}
}

func TestPhoneApprovalCanBeTurnedOff(t *testing.T) {
	p := newPhone(t, "phone_approval = false")
	p.park("signal-cli", "wanted")
	daemon := p.Serve()
	daemon.AwaitConnected("signal-cli")
	daemon.Stop()
	if notes := p.signal.Notes(); len(notes) > 0 {
		t.Errorf("Note to Self got %+v", notes)
	}
}

func TestAPollTakesNothingFromOtherSkillsOrFromThePhone(t *testing.T) {
	p := newPhone(t, "")
	p.park("signal-cli", "wanted")
	daemon := p.Serve()
	note := p.awaitNote("wanted")
	daemon.Stop()
	p.signal.Receive(standin.Message{From: standin.Bob, Text: "for both"})
	p.signal.Receive(thumb("👍", note.Timestamp))
	p.Run("run", "other", "receive_messages", "--timeout=0").Expect(0, "for both")
	p.Run("run", "signal-cli", "get_unread").Expect(0, "for both")
	if sent := p.signal.Deliveries(); len(sent) > 0 {
		t.Errorf("a read sent %+v", sent)
	}
	p.Serve()
	testhost.Eventually(t, "the approved message", func() bool { return len(p.signal.Deliveries()) == 1 })
}
