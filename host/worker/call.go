package worker

import (
	"cmp"
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/skillhost/skillhost/host/worker/wire"
)

const (
	maxPrinted = 4 << 20
	// minPrint is the least that a write counts for, so that a guest that
	// prints byte by byte reaches maxPrinted soon too.
	minPrint = 64
)

var (
	errUndelivered = errors.New("the worker ended before it got the call")
	errDeadline    = fmt.Errorf("the skill's time is up: %w", context.DeadlineExceeded)
)

// exchange is the host's side of one call. It trusts nothing that the worker
// sends: a guest that escaped WebAssembly would be writing those frames.
type exchange struct {
	Call
	worker *worker

	prints        []byte
	printed       int
	slept, waited time.Duration
	attempts      []string
}

// call runs c, and leaves the worker spent unless its instance can be reused.
func (w *worker) call(ctx context.Context, c Call) ([]byte, error) {
	c.Timeout = cmp.Or(c.Timeout, DefaultTimeout)
	ctx, cancel := context.WithTimeoutCause(ctx, c.Timeout, errDeadline)
	defer cancel()
	spare := context.AfterFunc(ctx, w.kill)
	x := &exchange{Call: c, worker: w}
	w.calls++

	result, output, err := x.run(ctx)
	killed := !spare()
	w.spent = killed || err != nil || result.Spent
	switch {
	case err == nil:
		return x.outcome(result, output)
	case ctx.Err() == nil:
		return nil, err
	case context.Cause(ctx) == errDeadline: //nolint:errorlint // our own deadline, not a caller's that wraps it
		return nil, x.overdue()
	default:
		return nil, context.Cause(ctx)
	}
}

func (x *exchange) run(ctx context.Context) (wire.Result, []byte, error) {
	conn := x.worker.conn
	call := wire.Call{Export: x.Export, Plain: x.Plain, Config: x.Config}
	if err := conn.SendMessage(wire.Invoke, call, x.Input); err != nil {
		return wire.Result{}, nil, fmt.Errorf("%w: %w", errUndelivered, x.broken(err))
	}
	for {
		kind, payload, err := conn.Receive()
		if err != nil {
			return wire.Result{}, nil, x.broken(err)
		}
		if kind == wire.Done {
			result, output, err := conn.FinishMessage[wire.Result](payload)
			return result, output, x.broken(err)
		}
		// Authority ends with the call, even for a frame that was already on its way.
		if err := ctx.Err(); err != nil {
			return wire.Result{}, nil, err
		}
		if err := x.handle(ctx, kind, payload); err != nil {
			return wire.Result{}, nil, err
		}
	}
}

func (x *exchange) handle(ctx context.Context, kind wire.Kind, payload []byte) error {
	switch kind {
	case wire.Request:
		return x.answer(ctx, payload)
	case wire.HTTP:
		return x.fetch(ctx, payload)
	case wire.Print:
		return x.print(payload)
	case wire.Sleep:
		nanoseconds, _ := binary.Varint(payload)
		x.slept += min(max(time.Duration(nanoseconds), 0), x.Timeout)
		return nil
	case wire.Attempt:
		x.attempt(string(payload))
		return nil
	default:
		return x.stopped(Crashed, "its worker sent a frame out of turn")
	}
}

// wait lets the host serve the guest, and fails if the call ended meanwhile: that
// may have cut the request short, and the guest could finish before the kill lands.
func (x *exchange) wait(ctx context.Context, serve func()) error {
	began := time.Now()
	serve()
	x.waited += time.Since(began)
	return ctx.Err()
}

func (x *exchange) answer(ctx context.Context, request []byte) error {
	if x.Request == nil {
		return fmt.Errorf("skill %s made a request to the host, which this call does not allow", x.worker.skill)
	}
	var reply []byte
	err := x.wait(ctx, func() { reply = x.Request(ctx, request) })
	if err != nil {
		return err
	}
	if len(reply) > MaxPayload {
		return fmt.Errorf("a reply to skill %s is %w; ask for less at once", x.worker.skill, ErrTooLarge)
	}
	return x.broken(x.worker.conn.Send(wire.Reply, reply))
}

func (x *exchange) fetch(ctx context.Context, head []byte) error {
	request, body, err := x.worker.conn.FinishMessage[HTTPRequest](head)
	if err != nil {
		return x.broken(err)
	}
	request.Body = body
	response, err := HTTPResponse{}, ErrNoHTTP
	if x.HTTP != nil {
		if ended := x.wait(ctx, func() { response, err = x.HTTP(ctx, request) }); ended != nil {
			return ended
		}
	}
	if err == nil && len(response.Body) > MaxPayload {
		err = fmt.Errorf("the response is %w", ErrTooLarge)
	}
	if err != nil {
		return fmt.Errorf("an HTTP request of skill %s failed: %w", x.worker.skill, err)
	}
	return x.broken(x.worker.conn.SendMessage(wire.HTTPReply, response, response.Body))
}

func (x *exchange) print(text []byte) error {
	if x.printed += max(len(text), minPrint); x.printed > maxPrinted {
		return x.stopped(Printed, "the limit is "+mebibytes(maxPrinted)+" a call")
	}
	x.prints = append(x.prints, text...)
	if x.Prints != nil {
		_, _ = x.Prints.Write(text) // losing a debug print must not fail the call
	}
	return nil
}

func (x *exchange) attempt(what string) {
	known := what == wire.File || what == wire.Socket || what == wire.Environment
	if known && x.Attempt != nil && !slices.Contains(x.attempts, what) {
		x.attempts = append(x.attempts, what)
		x.Attempt(what)
	}
}
