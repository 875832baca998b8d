package signalcli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/skillhost/skillhost/hostfns"
	"github.com/skillhost/skillhost/sdk/abi"
	api "github.com/skillhost/skillhost/sdk/signalcli"
)

const (
	// maxBatch and maxBatchBytes bound one write to the spool.
	maxBatch      = 2000
	maxBatchBytes = 4 << 20
	// noEventYet is an id that no daemon knows, so it replays all that it has.
	noEventYet = "0-0"
	// headerGrace is how long the daemon has to refuse a stream. Before 0.14.4 it sends no headers until it first writes.
	headerGrace = time.Second
)

// Serve holds the one event stream, and asks for approvals on the phone, until the stream ends.
func (s *Service) Serve(ctx context.Context, sink hostfns.Sink) error {
	if err := s.setUp(); err != nil {
		return err
	}
	info, err := s.probe(ctx)
	if err != nil {
		return err
	}
	s.learnOwner(api.Account{Number: info.account})
	if err := s.catchUp(ctx); err != nil {
		return err
	}
	position, err := sink.Position(ctx)
	if err != nil {
		return err
	}

	var workers sync.WaitGroup
	defer workers.Wait()
	answers := make(chan answer, maxBatch)
	defer close(answers)
	workers.Go(func() { s.askOnPhone(ctx, answers) })

	frames := make(chan frame, maxBatch)
	var streamErr error
	go func() {
		defer close(frames)
		streamErr = s.listen(ctx, info, position, sink, frames)
	}()
	// What was read is stored even if ctx has ended: the daemon will not send it again.
	for first := range frames {
		s.spool(ctx, sink, collect(first, frames), answers)
	}
	return cmp.Or(ctx.Err(), streamErr)
}

// listen reads the stream until it fails or falls silent.
func (s *Service) listen(ctx context.Context, info daemonInfo, position string, sink hostfns.Sink, frames chan<- frame) error {
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	address := s.url + "/api/v1/events"
	if info.account != "" {
		address += "?account=" + url.QueryEscape(info.account)
	}
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, address, nil)
	if err != nil {
		return err
	}
	request.Header.Set("Accept", "text/event-stream")
	request.Header.Set("Last-Event-ID", cmp.Or(position, noEventYet))

	connected := sync.OnceFunc(func() { sink.Connected("signal-cli " + info.version) })
	grace := time.AfterFunc(headerGrace, connected)
	watchdog := time.AfterFunc(s.waits.silence, func() { cancel(errors.New("it has sent no keep-alive for too long")) })
	defer watchdog.Stop()
	body, err := s.open(request)
	grace.Stop()
	if err == nil {
		defer body.Close()
		connected()
		err = readFrames(watched{body, watchdog, s.waits.silence}, func(f frame) {
			if (f.event == "receive" || f.event == "") && !alreadySeen(f.id, position) {
				frames <- f
			}
		})
	}
	if ctx.Err() != nil {
		err = context.Cause(ctx)
	}
	return abi.Errorf(abi.Unreachable, "signal-cli's event stream ended: %v", err)
}

// watched runs a timer only while it waits for the stream, so that a slow disk is not taken for a dead daemon.
type watched struct {
	stream  io.Reader
	timer   *time.Timer
	silence time.Duration
}

func (w watched) Read(p []byte) (int, error) {
	w.timer.Reset(w.silence)
	defer w.timer.Stop()
	return w.stream.Read(p)
}

// alreadySeen compares ids of the form START-SEQUENCE, in case the daemon replays more than it was asked for.
func alreadySeen(id, position string) bool {
	start, sequence, _ := strings.Cut(id, "-")
	lastStart, lastSequence, _ := strings.Cut(position, "-")
	n, err := strconv.ParseUint(sequence, 10, 64)
	last, lastErr := strconv.ParseUint(lastSequence, 10, 64)
	return err == nil && lastErr == nil && start == lastStart && n <= last
}

// collect adds the frames that are already waiting. A burst thus shares one sync, and a lone event waits for nothing.
func collect(first frame, frames <-chan frame) []frame {
	batch, size := []frame{first}, len(first.data)
	for len(frames) > 0 && len(batch) < maxBatch && size < maxBatchBytes {
		next := <-frames
		batch, size = append(batch, next), size+len(next.data)
	}
	return batch
}

func (s *Service) spool(ctx context.Context, sink hostfns.Sink, batch []frame, answers chan<- answer) {
	events := make([]hostfns.Event, 0, len(batch))
	automation, since, position := sink.Wanted(string(api.MessageEvent)), s.automationStart(), ""
	for _, f := range batch {
		position = cmp.Or(f.id, position)
		arrival, err := parseArrival(f.data)
		if err != nil {
			s.env.Log.Warn("skipped an event that is not JSON", "bytes", len(f.data))
			continue
		}
		s.learnOwner(arrival.owner())
		events = append(events, arrival.envelopeEvent())
		if automation {
			if event, ok := arrival.messageEvent(s.knownOwner(), since); ok {
				events = append(events, event)
			}
		}
		if found, ok := arrival.answer(); ok {
			answers <- found
		}
	}
	s.emit(ctx, sink, position, events)
}

// emit keeps trying while the spool is full or broken. The stream stalls
// meanwhile, which makes the daemon leave new messages at Signal.
func (s *Service) emit(ctx context.Context, sink hostfns.Sink, position string, events []hostfns.Event) {
	for attempt := 0; ; attempt++ {
		err := sink.Emit(context.WithoutCancel(ctx), position, events...)
		switch {
		case err == nil:
			return
		case ctx.Err() != nil:
			s.env.Log.Error(fmt.Sprintf("stopped with %d events that could not be stored", len(events)), "error", err)
			return
		case attempt == 0:
			s.env.Log.Error("cannot store events; holding them and trying again", "error", err)
		}
		pause(ctx, time.Second)
	}
}

func pause(ctx context.Context, span time.Duration) {
	select {
	case <-ctx.Done():
	case <-time.After(span):
	}
}
