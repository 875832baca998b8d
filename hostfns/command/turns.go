package command

import (
	"context"
	"encoding/json"
	"time"

	"golang.org/x/sync/semaphore"

	"github.com/skillhost/skillhost/hostfns"
	"github.com/skillhost/skillhost/sdk/abi"
	wire "github.com/skillhost/skillhost/sdk/command"
)

// longWait is time enough for a person to change their mind.
const longWait = time.Second

// turn is one call's share of its skill's turns.
type turn struct {
	turns *semaphore.Weighted
	held  bool
}

// Close gives the turn back, if the call has it.
func (t *turn) Close() error {
	if t.held {
		t.held = false
		t.turns.Release(1)
	}
	return nil
}

// takeTurn fails if the config changed during the wait, since the grant or the program may be gone.
func (s *Service) takeTurn(ctx context.Context, call *hostfns.Call, onlyPromptly bool) (*turn, error) {
	t, _ := call.Hold(s, func() (*turn, error) {
		turns, _ := s.turns.LoadOrStore(call.Skill, semaphore.NewWeighted(wire.Turns))
		return &turn{turns: turns.(*semaphore.Weighted)}, nil
	})
	if t.held {
		return t, nil
	}
	decidedBy, asked := s.env.Config(), time.Now()
	if t.turns.Acquire(ctx, 1) != nil {
		return nil, context.Cause(ctx)
	}
	t.held = true
	switch {
	case onlyPromptly && time.Since(asked) > longWait: // the next request is decided afresh in any case
		return nil, &abi.Error{Code: abi.Failed, Message: "the turn was long in coming, so nothing ran yet", Data: json.RawMessage(wire.Waited)}
	case s.env.Config() != decidedBy:
		_ = t.Close()
		return nil, hostfns.ErrDecideAgain
	}
	return t, nil
}
