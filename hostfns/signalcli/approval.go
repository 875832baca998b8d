package signalcli

import (
	"context"
	"fmt"
	"strings"
	"time"

	"github.com/skillhost/skillhost/internal/display"
	"github.com/skillhost/skillhost/policy/gate"
	"github.com/skillhost/skillhost/sdk/abi"
)

const (
	// phoneDevice is the account's primary device. Desktop apps and other daemons have higher ids.
	phoneDevice    = 1
	approver       = "phone"
	notesPerWindow = 3
	// maxNoteAttempts bounds the notes for one intent whose sending failed or was unclear.
	maxNoteAttempts = 3
	// gather keeps the look at parked intents out of the way of the send that changed the outbox.
	gather = 100 * time.Millisecond
)

// answer is the owner's thumb on one of their own messages in Note to Self.
type answer struct {
	Timestamp int64 `json:"timestamp"`
	Approve   bool  `json:"approve"`
}

// answer is false unless the event is a new 👍 or 👎 that the owner's phone put on a message in Note to Self.
func (a *arrival) answer() (answer, bool) {
	e := &a.Envelope
	if e.Sync == nil || e.Sync.Sent == nil || e.Sync.Sent.Reaction == nil {
		return answer{}, false
	}
	sent, thumb := e.Sync.Sent, e.Sync.Sent.Reaction
	isOwner := func(number, uuid string) bool { return number == a.Account || uuid != "" && uuid == e.SourceUUID }
	fromPhone := a.Account != "" && e.SourceNumber == a.Account && e.SourceDevice == phoneDevice
	inOwnChat := sent.Group.ID == "" && isOwner(sent.DestinationNumber, sent.DestinationUUID)
	emoji := strings.TrimRight(thumb.Emoji, "\U0001F3FB\U0001F3FC\U0001F3FD\U0001F3FE\U0001F3FF\uFE0F") // skin tones
	counts := fromPhone && inOwnChat && isOwner(thumb.AuthorNumber, thumb.AuthorUUID) && !thumb.Remove
	return answer{thumb.Timestamp, emoji == "👍"}, counts && (emoji == "👍" || emoji == "👎")
}

// askOnPhone shows parked intents in Note to Self and acts on the answers, until
// that channel closes. One loop does both, so a note is on record before its answer is read.
func (s *Service) askOnPhone(ctx context.Context, answers <-chan answer) {
	for {
		var changed <-chan struct{}
		var retry <-chan time.Time
		if s.phoneApproval && ctx.Err() == nil {
			changed = s.env.Outbox.Changed()
			more, err := s.announce(ctx)
			if err != nil && ctx.Err() == nil {
				s.env.Log.Warn("cannot ask for approval on the phone", "cause", abi.AsError(err).Code)
			}
			if more || err != nil {
				retry = time.After(s.waits.noteWindow / 12)
			}
		}
		select {
		case <-changed:
			time.Sleep(gather)
		case <-retry:
		case given, open := <-answers:
			if !open {
				return
			}
			s.settle(ctx, given)
		}
	}
}

// announce sends the notes that are due, oldest first, and reports whether some must wait.
func (s *Service) announce(ctx context.Context) (more bool, err error) {
	pending, err := s.env.Outbox.Pending(ctx, abi.StateParked)
	if err != nil {
		return false, err
	}
	notes, err := s.notes()
	if err != nil {
		return false, err
	}
	allowance := notesPerWindow
	for _, n := range notes {
		if time.Since(n.Sent).Abs() < s.waits.noteWindow {
			allowance--
		}
	}
	for _, intent := range pending {
		if !needsNote(intent, notes) {
			continue
		}
		if allowance <= 0 {
			return true, nil
		}
		allowance--
		more = true // look again, in case this note fails
		text, whole := noteText(intent)
		if err := s.postNote(ctx, note{Intent: intent.ID, Expires: intent.Expires, Whole: whole}, text); err != nil {
			return true, err
		}
	}
	return more, nil
}

func needsNote(intent *gate.Intent, notes []note) bool {
	if intent.State != abi.StateParked || intent.Announced {
		return false
	}
	attempts := 0
	for _, n := range notes {
		if n.shows(intent) {
			if attempts++; n.Timestamp != 0 {
				return false
			}
		}
	}
	return attempts < maxNoteAttempts
}

func noteText(intent *gate.Intent) (text string, whole bool) {
	text = fmt.Sprintf("skillhost asks: approve %s?\nReact to this note with 👍 to approve or 👎 to deny.\n\n%s", intent.ID, intent.Show())
	if len(text) <= maxText {
		return strings.TrimSuffix(text, "\n"), true
	}
	return fmt.Sprintf("skillhost: %s from %s waits for your approval, and is too long to show here. Run \"host pending\" on the computer.",
		intent.ID, display.Line(intent.Skill)), false
}

// settle carries out an answer, and tells the owner if that did not go as they would expect.
func (s *Service) settle(ctx context.Context, given answer) {
	if !s.phoneApproval || ctx.Err() != nil {
		return
	}
	n, isNote, err := s.findNote(given.Timestamp)
	if err != nil {
		s.env.Log.Warn("cannot read the approval notes", "error", err)
	}
	if !isNote {
		return
	}
	if problem := s.decide(ctx, n, given.Approve); problem != "" {
		_, _ = s.tellOwner(ctx, fmt.Sprintf("skillhost, about %s: %s", n.Intent, display.Text(problem))) // the outbox has the same news
	}
}

func (s *Service) decide(ctx context.Context, n note, approve bool) (problem string) {
	intent, err := s.env.Outbox.Intent(ctx, n.Intent)
	switch {
	case err != nil:
	case !approve && (intent.State == abi.StateParked || intent.State == abi.StateScheduled):
		_, err = s.env.Outbox.Deny(ctx, n.Intent, approver)
	case intent.State != abi.StateParked:
		agrees := approve && intent.Approver == approver && intent.State != abi.StateDenied || !approve && intent.State == abi.StateDenied
		if !agrees {
			return fmt.Sprintf("nothing was done, since its state is already %q.", intent.State)
		}
	case !n.shows(intent):
		return "nothing was done, since this note is out of date. Answer the newer one."
	case !n.Whole:
		return "nothing was done, since this note does not show it. Approve it on the computer."
	default:
		_, err = s.env.Outbox.Approve(ctx, n.Intent, approver)
	}
	if err != nil {
		return err.Error()
	}
	return ""
}
