package signalcli

import (
	"context"
	"encoding/json"
	"os"
	"time"

	"github.com/gofrs/flock"

	"github.com/skillhost/skillhost/hostfns"
	"github.com/skillhost/skillhost/internal/home"
	"github.com/skillhost/skillhost/sdk/abi"
	api "github.com/skillhost/skillhost/sdk/signalcli"
)

const (
	maxReceiveSeconds = 60
	// maxReceived bounds one answer; Signal keeps the rest queued.
	maxReceived = 1000
)

// lock takes a lock on one of the service's files, across processes.
func (s *Service) lock(ctx context.Context, name string) (*flock.Flock, error) {
	if err := home.Make(s.env.Dir()); err != nil {
		return nil, err
	}
	lock := flock.New(s.path(name + ".lock"))
	_, err := lock.TryLockContext(ctx, 20*time.Millisecond)
	return lock, err
}

// holdReceived gives the call the file of received events until it ends.
func (r reader) holdReceived(ctx context.Context) error {
	_, err := r.caller.Hold(r.path(receivedFile), func() (*flock.Flock, error) { return r.lock(ctx, receivedFile) })
	return err
}

// receive polls the daemon, which forgets what it hands over. So the events
// stay in a file until the skill says that it has stored them.
func (r reader) receive(ctx context.Context, seconds int) (api.Received, error) {
	if seconds < 0 || seconds > maxReceiveSeconds {
		return api.Received{}, abi.Errorf(abi.Usage, "the timeout must be 0 to %d seconds, not %d", maxReceiveSeconds, seconds)
	}
	if err := r.holdReceived(ctx); err != nil {
		return api.Received{}, err
	}
	events, err := load[[]json.RawMessage](r.path(receivedFile))
	if err != nil || len(events) > 0 {
		return api.Received{Events: events}, err
	}
	// Hanging up on the daemon would lose what it has collected so far.
	poll := params{}.with("timeout", seconds).with("maxMessages", maxReceived)
	err = r.call(context.WithoutCancel(ctx), r.waits.send, "receive", poll, &events)
	if hasCode(err, codeUser) {
		return api.Received{Streaming: true}, nil
	}
	if err != nil || len(events) == 0 {
		return api.Received{}, err
	}
	return api.Received{Events: events}, save(r.path(receivedFile), events)
}

// receiveDone passes the events on to the other skills, now that the caller has stored them.
func (r reader) receiveDone(ctx context.Context, _ api.Lookup) (struct{}, error) {
	if err := r.holdReceived(ctx); err != nil {
		return struct{}{}, err
	}
	r.caller.Polled = string(api.EnvelopeEvent)
	return struct{}{}, r.shareReceived(ctx, r.caller.Skill)
}

// shareReceived does with polled events what the stream would have done. One skill may have stored them already.
func (s *Service) shareReceived(ctx context.Context, storedBy string) error {
	polled, err := load[[]json.RawMessage](s.path(receivedFile))
	if err != nil || len(polled) == 0 {
		return err
	}
	answers, err := load[[]answer](s.path(answersFile))
	if err != nil {
		return err
	}
	var events []hostfns.Event
	for _, data := range polled {
		arrival, err := parseArrival(data)
		if err != nil {
			continue
		}
		s.learnOwner(arrival.owner())
		envelope := arrival.envelopeEvent()
		envelope.Except = storedBy
		events = append(events, envelope)
		if message, ok := arrival.messageEvent(s.knownOwner(), s.automationStart()); ok {
			message.Until = arrival.reachedSignal().Add(backlogAge) // the daemon may not start for days
			events = append(events, message)
		}
		if given, ok := arrival.answer(); ok {
			answers = append(answers, given)
		}
	}
	if len(answers) > 0 {
		if err := save(s.path(answersFile), answers); err != nil {
			return err
		}
	}
	if err := s.env.Publish(ctx, events); err != nil {
		return err
	}
	return os.Remove(s.path(receivedFile))
}

// catchUp passes on what a poll collected and no skill stored, and acts on the owner's answers among all that was polled.
func (s *Service) catchUp(ctx context.Context) error {
	lock, err := s.lock(ctx, receivedFile)
	if err != nil {
		return err
	}
	defer lock.Close()
	if err := s.shareReceived(ctx, ""); err != nil {
		return err
	}
	answers, err := load[[]answer](s.path(answersFile))
	if err != nil || len(answers) == 0 {
		return err
	}
	for _, given := range answers {
		s.settle(ctx, given)
	}
	if ctx.Err() != nil {
		return ctx.Err()
	}
	return os.Remove(s.path(answersFile))
}
