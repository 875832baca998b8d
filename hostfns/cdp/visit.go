package cdp

import (
	"context"
	"encoding/json"
	"sync"
	"time"

	"github.com/skillhost/skillhost/hostfns"
	wire "github.com/skillhost/skillhost/sdk/cdp"
)

const (
	// lease is how long a call keeps the page without using it. A skill cannot
	// hold up others, or keep an unread chat open until the owner comes back.
	lease = 2 * time.Second
	// glanceTimeout bounds one try at a step that scrolls through nothing.
	glanceTimeout = 10 * time.Second
)

// visit is what the service keeps for one call.
type visit struct {
	service *Service
	call    *hostfns.Call
	// resolved holds the chats that were found, by id and by the name as typed.
	resolved map[string]wire.Row
	// mayMark lists the chats that the gate has let the app mark as read.
	mayMark []string

	mu   sync.Mutex // against the lease
	turn *turn
	idle *time.Timer
}

func (s *Service) visit(call *hostfns.Call) *visit {
	v, _ := call.Hold(s, func() (*visit, error) {
		return &visit{service: s, call: call, resolved: map[string]wire.Row{}}, nil
	})
	return v
}

// Close ends the visit's turn, if it has one. A later request takes a new one.
func (v *visit) Close() error {
	v.mu.Lock()
	defer v.mu.Unlock()
	if v.turn != nil {
		v.idle.Stop()
		v.turn.end()
		v.turn = nil
	}
	return nil
}

// use runs work during the visit's turn.
func (v *visit) use(ctx context.Context, work func(*turn) error) error {
	v.mu.Lock()
	defer v.mu.Unlock()
	if v.turn == nil {
		t, err := v.service.takeTurn(ctx)
		if err != nil {
			return err
		}
		v.turn, v.idle = t, time.AfterFunc(lease, func() { _ = v.Close() })
	}
	v.idle.Stop()
	defer v.idle.Reset(lease)
	return work(v.turn)
}

// pace says whether a step's time is bounded from outside.
type pace bool

const (
	// A glance that gets no answer in time is tried again.
	glance pace = true
	// A journey scrolls as far as it must; the script fails it when it stops getting on.
	journey pace = false
)

// ask runs a step that is safe to repeat, and decodes its value.
func (v *visit) ask[T any](ctx context.Context, p pace, step string, args any) (T, error) {
	var raw []byte
	err := v.use(ctx, func(t *turn) error {
		return t.retry(ctx, func() (err error) {
			ctx := ctx
			if p == glance {
				var cancel context.CancelFunc
				ctx, cancel = context.WithTimeout(ctx, glanceTimeout+v.service.settings.BusyWait.Duration)
				defer cancel()
			}
			raw, err = t.step(ctx, v.request(step, args))
			return err
		})
	})
	var value T
	if err == nil && len(raw) > 0 {
		err = json.Unmarshal(raw, &value)
	}
	return value, err
}

func (v *visit) request(step string, args any) stepRequest {
	return stepRequest{Step: step, Args: args, MayMark: v.mayMark}
}

// chatRef tells the script which chat is meant. The name only helps to find its row.
type chatRef struct {
	ID   string `json:"id"`
	Name string `json:"name"`
}

func refOf(row wire.Row) chatRef { return chatRef{ID: row.ID, Name: row.Name} }
