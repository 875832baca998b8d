package slack

import (
	"context"
	"errors"
	"sync"
	"sync/atomic"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/skillhost/skillhost/hostfns"
	"github.com/skillhost/skillhost/hostfns/slack/socket"
	"github.com/skillhost/skillhost/hostfns/slack/webapi"
	"github.com/skillhost/skillhost/sdk/abi"
	"github.com/skillhost/skillhost/sdk/slack"
)

const (
	maxBatch = 500
	// handoverGrace lets the old socket's last envelopes be acknowledged.
	handoverGrace = 2 * time.Second
	// The saved position trails the clock, for events in flight and clocks that differ.
	positionLag   = time.Minute
	positionEvery = time.Minute
	// A longer pause between pings means that the machine slept.
	sleepGap = 2 * time.Minute
)

// listener is one unbroken stretch of hearing Slack, over one socket after another.
type listener struct {
	*Service
	sink     hostfns.Sink
	w        *workspace
	appToken string
	events   chan socket.Envelope
	tasks    *errgroup.Group
	caughtUp atomic.Bool
	// saved is the position in the sink.
	saved time.Time
}

// Serve implements hostfns.Background.
func (s *Service) Serve(ctx context.Context, sink hostfns.Sink) error {
	s.api.CloseIdle()
	appToken, err := s.api.Token(ctx, webapi.App)
	if err != nil {
		return err
	}
	l := &listener{Service: s, sink: sink, appToken: appToken, events: make(chan socket.Envelope, maxBatch)}
	if l.w, err = s.workspace(ctx); err != nil {
		return err
	}
	position, err := sink.Position(ctx)
	if err != nil {
		return err
	}
	if l.saved = slack.Time(position); l.saved.IsZero() {
		// The first run starts from now: old backlog is not ours to answer.
		l.caughtUp.Store(true)
		if err := l.savePosition(ctx, s.api.Now()); err != nil {
			return err
		}
	}
	conn, err := l.connect(ctx, 1)
	if err != nil {
		return err
	}
	since := l.saved
	l.tasks, ctx = errgroup.WithContext(ctx)
	l.tasks.Go(func() error { return l.storeEvents(ctx) })
	l.tasks.Go(func() error { return l.hold(ctx, conn) })
	l.tasks.Go(func() error { return l.resume(ctx, since) })
	l.tasks.Go(func() error { return l.tendCards(ctx) })
	return l.tasks.Wait()
}

// connect opens a socket. held counts ours, the new one included.
func (l *listener) connect(ctx context.Context, held int) (*socket.Conn, error) {
	var opened struct{ URL string }
	if err := l.api.Call(ctx, webapi.App, "apps.connections.open", nil, &opened); err != nil {
		return nil, err
	}
	conn, err := socket.Dial(ctx, opened.URL)
	if err != nil {
		return nil, abi.Errorf(abi.Unreachable, "%v", err)
	}
	l.sink.Connected("Socket Mode, workspace " + l.w.Team + othersWarning(conn.Connections-held))
	return conn, nil
}

// hold keeps a socket open. When Slack asks for a new one, it opens that
// before it closes the old one, so no event falls between them.
func (l *listener) hold(ctx context.Context, conn *socket.Conn) error {
	for {
		ended := make(chan error, 2)
		old := conn
		l.tasks.Go(func() error { l.read(ctx, old, ended); return nil })
		err := l.watch(ctx, conn, ended)
		if err == nil {
			conn, err = l.connect(ctx, 2)
		}
		if err != nil {
			old.Close()
			return err
		}
		time.AfterFunc(handoverGrace, old.Close)
	}
}

// watch pings until the socket ends. It returns nil if Slack asked for a new one.
func (l *listener) watch(ctx context.Context, conn *socket.Conn, ended <-chan error) error {
	for {
		before := time.Now().Round(0) // the wall clock, which runs during sleep
		heard := l.api.Now().Round(0)
		select {
		case <-ctx.Done():
			return ctx.Err()
		case err := <-ended:
			return err
		case <-time.After(l.pingInterval):
		}
		if err := conn.Ping(ctx, l.pongTimeout); err != nil {
			return err
		}
		if time.Since(before) > sleepGap {
			return errors.New("reconnecting after sleep")
		}
		if token, _ := l.api.Token(ctx, webapi.App); token != l.appToken || l.replaced(ctx) {
			return errors.New("the Slack login changed")
		}
		if at := heard.Add(-positionLag); l.caughtUp.Load() && at.Sub(l.saved) > positionEvery {
			if err := l.savePosition(ctx, at); err != nil {
				return err
			}
		}
	}
}

func (l *listener) replaced(ctx context.Context) bool {
	w, err := l.workspace(ctx)
	return err == nil && w.Identity != l.w.Identity
}

func (l *listener) savePosition(ctx context.Context, at time.Time) error {
	l.saved = at
	return l.sink.Emit(ctx, slack.TS(at))
}

// read passes a socket's envelopes on. It reports on ended at most twice: Slack's
// request for a new socket, and the end of this one.
func (l *listener) read(ctx context.Context, conn *socket.Conn, ended chan<- error) {
	var warned sync.Once
	for {
		envelope, err := conn.Next(ctx)
		switch {
		case err != nil:
			ended <- err
			return
		case envelope.Type == socket.Disconnect && envelope.Reason == "link_disabled":
			ended <- abi.Errorf(abi.Usage, "Socket Mode is turned off for the Slack app").WithHint("turn it on in the app's settings")
			return
		case envelope.Type == socket.Disconnect:
			warned.Do(func() { ended <- nil })
		case envelope.Type == socket.Event:
			select {
			case l.events <- envelope:
			case <-ctx.Done():
			}
		case envelope.Type == socket.Interactive:
			// Each click has a goroutine of its own, so it waits behind nothing.
			l.tasks.Go(func() error { l.answerEnvelope(ctx, envelope); return nil })
		default:
			envelope.Ack(ctx)
		}
	}
}

func (l *listener) answerEnvelope(ctx context.Context, envelope socket.Envelope) {
	ack := sync.OnceFunc(func() { envelope.Ack(ctx) })
	err := l.interact(ctx, envelope.Payload, ack)
	if l.warn("answer a click", err); err == nil {
		ack() // without it, Slack shows the owner that the click failed
	}
}

// storeEvents stores all that has arrived in one transaction, then acknowledges it.
func (l *listener) storeEvents(ctx context.Context) error {
	for {
		var batch []socket.Envelope
		select {
		case <-ctx.Done():
			return ctx.Err()
		case first := <-l.events:
			batch = append(batch, first)
		}
		for len(batch) < maxBatch && len(l.events) > 0 {
			batch = append(batch, <-l.events)
		}
		var messages []slack.Message
		for _, envelope := range batch {
			if m, ok := l.w.fromEvent(l.api.Scrub(envelope.Payload)); ok {
				messages = append(messages, m)
			}
		}
		if err := l.emit(ctx, messages); err != nil {
			return err
		}
		for _, envelope := range batch {
			envelope.Ack(ctx)
		}
	}
}
