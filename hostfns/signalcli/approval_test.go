package signalcli

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/skillhost/skillhost/hostfns"
	"github.com/skillhost/skillhost/internal/limittest"
	standin "github.com/skillhost/skillhost/internal/standin/signalcli"
	"github.com/skillhost/skillhost/policy/gate"
	"github.com/skillhost/skillhost/sdk/abi"
)

// listedOutbox holds intents in states that the real one takes days to reach.
type listedOutbox struct {
	hostfns.Outbox
	intents  []*gate.Intent
	approved []string
}

func (o *listedOutbox) park(text string) *gate.Intent {
	intent := &gate.Intent{ID: fmt.Sprint("i", len(o.intents)), State: abi.StateParked, Expires: time.Now().Add(time.Hour), Text: text}
	o.intents = append(o.intents, intent)
	return intent
}

func (o *listedOutbox) Pending(context.Context, ...abi.State) ([]*gate.Intent, error) {
	return o.intents, nil
}

func (o *listedOutbox) Intent(_ context.Context, id string) (*gate.Intent, error) {
	return o.intents[slices.IndexFunc(o.intents, func(i *gate.Intent) bool { return i.ID == id })], nil
}

func (o *listedOutbox) Approve(_ context.Context, id, _ string) (*gate.Intent, error) {
	o.approved = append(o.approved, id)
	return nil, nil
}

func withOutbox(t *testing.T) (*fixture, *listedOutbox) {
	f, outbox := newFixture(t, standin.Options{}), new(listedOutbox)
	f.env.Outbox, f.phoneApproval = outbox, true
	return f, outbox
}

func (f *fixture) wantNotesAfterAnnouncing(count int) []standin.Delivery {
	f.t.Helper()
	if _, err := f.announce(f.t.Context()); err != nil || len(f.daemon.Notes()) != count {
		f.t.Fatalf("got %d notes, want %d: %v", len(f.daemon.Notes()), count, err)
	}
	return f.daemon.Notes()
}

func TestNotesAreRationedAndSkipWhatIsNotTheirs(t *testing.T) {
	f, outbox := withOutbox(t)
	outbox.park("a Slack card").Announced = true
	outbox.park("scheduled").State = abi.StateScheduled
	for range notesPerWindow + 2 {
		outbox.park("waiting")
	}
	f.waits.noteWindow = time.Hour
	f.wantNotesAfterAnnouncing(notesPerWindow)
	f.wantNotesAfterAnnouncing(notesPerWindow)
	f.waits.noteWindow = 0
	f.wantNotesAfterAnnouncing(notesPerWindow + 2)
	for _, note := range f.wantNotesAfterAnnouncing(notesPerWindow + 2) {
		if !strings.Contains(note.Text, "waiting") {
			t.Errorf("sent %q", note.Text)
		}
	}
}

func TestANoteWithAnUnclearOutcomeIsTriedAFewTimes(t *testing.T) {
	limittest.Cap(t, "Approval notes on your phone: 3 tries")
	f, outbox := withOutbox(t)
	outbox.park("waiting")
	f.waits.noteWindow = 0
	f.daemon.FailNext("send", slices.Repeat([]standin.Fault{standin.Reset}, 3)...)
	for attempt := range 3 + 1 {
		f.wantNotesAfterAnnouncing(min(attempt+1, 3))
	}
}

func TestOnlyACurrentNoteThatShowsEverythingApproves(t *testing.T) {
	f, outbox := withOutbox(t)
	again := outbox.park("parked twice")
	outbox.park(strings.Repeat("x", maxText))
	f.wantNotesAfterAnnouncing(2)
	again.Expires = again.Expires.Add(time.Hour)
	notes := f.wantNotesAfterAnnouncing(3)

	for _, note := range notes[:2] {
		f.settle(t.Context(), answer{note.Timestamp, true})
	}
	if replies := f.daemon.Notes()[3:]; len(outbox.approved) > 0 || !strings.Contains(replies[0].Text, "out of date") || !strings.Contains(replies[1].Text, "on the computer") {
		t.Fatalf("approved %v, replied %+v", outbox.approved, replies)
	}
	f.settle(t.Context(), answer{notes[2].Timestamp, true})
	if !slices.Equal(outbox.approved, []string{again.ID}) {
		t.Errorf("approved %v", outbox.approved)
	}
}

func TestAnEarlierNoteApprovesNothingOncePhoneApprovalIsOff(t *testing.T) {
	f, outbox := withOutbox(t)
	outbox.park("waiting")
	note := f.wantNotesAfterAnnouncing(1)[0]
	f.phoneApproval = false
	if f.settle(t.Context(), answer{note.Timestamp, true}); len(outbox.approved) > 0 {
		t.Errorf("approved %v", outbox.approved)
	}
}
