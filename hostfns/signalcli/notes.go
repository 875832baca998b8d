package signalcli

import (
	"context"
	"slices"
	"time"

	"github.com/skillhost/skillhost/policy/gate"
	"github.com/skillhost/skillhost/sdk/abi"
)

const (
	// noteMemory is how long a note is still guarded after its intent has expired.
	noteMemory = 30 * 24 * time.Hour
	// clockSlack is how far the daemon's clock may run ahead of ours.
	clockSlack = 5 * time.Second
)

// note is one attempt to show an intent in Note to Self.
type note struct {
	Intent string `json:"intent"`
	// Expires tells one wait for approval from the next, when an intent is parked again.
	Expires time.Time `json:"expires"`
	Sent    time.Time `json:"sent"`
	// Timestamp is the message's. It is zero if the daemon gave none.
	Timestamp int64 `json:"timestamp,omitempty"`
	// Whole is false for a note that could not show all of the intent, and so approves nothing.
	Whole bool `json:"whole,omitempty"`
}

func (n note) shows(intent *gate.Intent) bool {
	return n.Intent == intent.ID && n.Expires.Equal(intent.Expires)
}

func (s *Service) notes() ([]note, error) { return load[[]note](s.path(notesFile)) }

func (s *Service) findNote(timestamp int64) (note, bool, error) {
	notes, err := s.notes()
	i := slices.IndexFunc(notes, func(n note) bool { return n.Timestamp != 0 && n.Timestamp == timestamp })
	if i < 0 {
		return note{}, false, err
	}
	return notes[i], true, nil
}

// postNote sends a note and records it under one lock, so that no skill can
// get at the note between the two.
func (s *Service) postNote(ctx context.Context, n note, text string) error {
	lock, err := s.lock(ctx, notesFile)
	if err != nil {
		return err
	}
	defer lock.Close()
	notes, err := s.notes()
	if err != nil {
		return err
	}
	timestamp, sendErr := s.tellOwner(ctx, text)
	if abi.Is(sendErr, abi.Unreachable) {
		return sendErr
	}
	n.Timestamp, n.Sent = timestamp, time.Now()
	notes = slices.DeleteFunc(notes, func(old note) bool {
		return time.Since(old.Sent) > noteMemory && time.Since(old.Expires) > noteMemory
	})
	return save(s.path(notesFile), append(notes, n))
}

func (s *Service) tellOwner(ctx context.Context, text string) (timestamp int64, err error) {
	ctx, cancel := context.WithTimeout(ctx, s.waits.lookup)
	defer cancel()
	sent, err := s.deliver(ctx, payload{Method: "send", Params: params{}.with("noteToSelf", true).with("message", text)}, nil)
	return sent.Timestamp, err
}

// refuseIfNote keeps skills from editing, deleting or reacting to an approval
// note. Phones keep an edit that arrives before its message, so a timestamp
// that a note might yet get is waited out, or refused.
func (s *Service) refuseIfNote(ctx context.Context, timestamp int64) error {
	ahead := time.Until(time.UnixMilli(timestamp).Add(time.Millisecond))
	if ahead > clockSlack {
		return abi.Errorf(abi.Usage, "the timestamp %d is in the future, so no message has it yet", timestamp)
	}
	pause(ctx, ahead)
	lock, err := s.lock(ctx, notesFile)
	if err != nil {
		return err
	}
	defer lock.Close()
	_, isNote, err := s.findNote(timestamp)
	if isNote {
		return abi.Errorf(abi.Refused, "that message is the host's request for your approval, which no skill may change or answer")
	}
	return err
}
