package cdp

import (
	"context"
	"crypto/rand"
	"errors"
	"path/filepath"
	"time"

	"github.com/gofrs/flock"

	"github.com/skillhost/skillhost/internal/home"
	"github.com/skillhost/skillhost/sdk/abi"
)

const (
	// queueTimeout is how long a call waits for another to finish with the page.
	queueTimeout   = 45 * time.Second
	queuePoll      = 5 * time.Millisecond
	restoreTimeout = 30 * time.Second
	attempts       = 3
	// doubtAfter is how long a turn's first step may take before the page is asked whether it is alive.
	doubtAfter = time.Second
)

// turn is one caller's sole use of the page, across processes.
type turn struct {
	service *Service
	id      string
	lock    *flock.Flock
	// conn is nil until the first step, and after it was lost.
	conn *connection
	// unheard marks a connection from an earlier turn, over which the page has not answered since.
	unheard  bool
	moved    bool
	emulated bool
}

func (s *Service) takeTurn(ctx context.Context) (*turn, error) {
	if err := home.Make(s.env.Home.Run); err != nil {
		return nil, err
	}
	s.firstUse()
	// The port names the lock, since two services can be one app.
	lock := flock.New(filepath.Join(s.env.Home.Run, "page-"+s.endpoint().Port()+".lock"))
	queueCtx, cancel := context.WithTimeout(ctx, queueTimeout)
	defer cancel()
	if locked, err := lock.TryLockContext(queueCtx, queuePoll); !locked && queueCtx.Err() != nil && ctx.Err() == nil {
		return nil, busy("another command has been using Signal Desktop for "+queueTimeout.String(), "try again when it has finished")
	} else if err != nil {
		return nil, abi.Errorf(abi.Failed, "wait for Signal Desktop: %v", err)
	}
	return &turn{service: s, id: rand.Text(), lock: lock}, nil
}

// attach makes sure that the turn has a connection.
func (t *turn) attach(ctx context.Context) (err error) {
	if t.conn != nil {
		return nil
	}
	t.conn = t.service.swapWarm(nil)
	if t.unheard = t.conn != nil; !t.unheard {
		t.conn, err = t.service.connect(ctx)
	}
	return err
}

func (t *turn) detach() {
	t.conn.close()
	t.conn, t.emulated = nil, false
}

// retry runs try on a live connection, and again on a new one if the page did not answer.
func (t *turn) retry(ctx context.Context, try func() error) error {
	for attempt := 1; ; attempt++ {
		err := t.attach(ctx)
		if err == nil {
			err = try()
		}
		if _, known := errors.AsType[*abi.Error](err); err == nil || known || ctx.Err() != nil {
			return err
		}
		t.detach()
		if attempt == attempts {
			return abi.Errorf(abi.Unreachable, "Signal Desktop did not answer in %d tries: %v", attempts, err).
				WithHint("try again; if its window is frozen, restart it")
		}
	}
}

// step runs one step of the script, once. An error that is no *abi.Error leaves open how far it got.
func (t *turn) step(ctx context.Context, request stepRequest) ([]byte, error) {
	request.Turn, request.Emulated = t.id, t.emulated
	t.moved = true
	if conn := t.conn; t.unheard {
		// A step may take any time, so only a second question tells a frozen page from a busy one.
		doubted, giveUp := context.WithCancel(ctx)
		defer giveUp()
		defer time.AfterFunc(doubtAfter, func() {
			if conn.answers(doubted) != nil {
				giveUp()
			}
		}).Stop()
		ctx = doubted
	}
	reply, err := t.conn.step(ctx, t.service.script(), request)
	if err != nil {
		return nil, err
	}
	t.moved, t.unheard = reply.Moved, false
	if reply.Reason == "hidden" && !t.emulated {
		// The script stops before its first change, so the step can start over.
		t.emulated = true
		if err := t.conn.emulateFocus(ctx, true); err != nil {
			return nil, err
		}
		return t.step(ctx, request)
	}
	if reply.Reason != "" {
		return nil, t.service.problem(reply.Reason, reply.Detail)
	}
	return reply.Value, nil
}

// end puts the view back and frees the page. It does not depend on the call, which may be dead.
func (t *turn) end() {
	defer func() { _ = t.lock.Close() }()
	ctx, cancel := context.WithTimeout(context.Background(), restoreTimeout)
	defer cancel()
	if t.moved {
		err := t.retry(ctx, func() error {
			_, err := t.step(ctx, stepRequest{Step: "restore"})
			return err
		})
		if err != nil {
			t.service.env.Log.Warn("the view could not be put back", "service", t.service.env.Name, "error", err)
		}
	}
	if t.emulated && t.conn.emulateFocus(ctx, false) != nil {
		t.detach() // which ends the emulation too
	}
	t.service.swapWarm(t.conn).close()
}
