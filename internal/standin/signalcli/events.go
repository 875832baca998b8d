package signalcli

import (
	"encoding/json"
	"fmt"
	"net/http"
	"slices"
	"sync"
	"time"
)

// replayLength is how many events a daemon with ids remembers.
const replayLength = 1000

// eventHub hands each event to every open stream.
type eventHub struct {
	options Options
	started int64

	mu       sync.Mutex
	streams  map[*stream]bool
	queued   [][]byte // held by Signal's server while nobody listens
	history  []numberedFrame
	sequence int
	resumes  []string
}

type numberedFrame struct {
	id    string
	frame []byte
}

type stream struct {
	pending []byte // guarded by the hub
	wake    chan struct{}
	dropped chan struct{}
}

func newEventHub(options Options) *eventHub {
	return &eventHub{options: options, started: time.Now().UnixMilli(), streams: map[*stream]bool{}}
}

// Push makes events arrive. Each is the JSON of one: {account, envelope, exception}.
func (d *Daemon) Push(events ...[]byte) {
	h := d.events
	h.mu.Lock()
	defer h.mu.Unlock()
	if len(h.streams) == 0 && !h.options.ReceiveOnStart {
		h.queued = append(h.queued, events...)
		return
	}
	h.broadcast(events)
}

// Streams counts the open event streams.
func (d *Daemon) Streams() int {
	d.events.mu.Lock()
	defer d.events.mu.Unlock()
	return len(d.events.streams)
}

// Connections has one item for each stream ever opened: its Last-Event-ID header.
func (d *Daemon) Connections() []string {
	d.events.mu.Lock()
	defer d.events.mu.Unlock()
	return slices.Clone(d.events.resumes)
}

// DropStreams ends the open event streams. Events that they had not yet written are lost to them.
func (d *Daemon) DropStreams() { d.events.dropStreams() }

func (h *eventHub) dropStreams() {
	h.mu.Lock()
	defer h.mu.Unlock()
	for s := range h.streams {
		close(s.dropped)
	}
	clear(h.streams)
}

// broadcast is called with h.mu held.
func (h *eventHub) broadcast(events [][]byte) {
	for _, event := range events {
		frame := fmt.Appendf(nil, "event:receive\ndata:%s\n\n", event)
		if h.options.EventIDs && len(h.resumes) > 0 {
			h.sequence++
			id := fmt.Sprintf("%d-%d", h.started, h.sequence)
			frame = append([]byte("id:"+id+"\n"), frame...)
			h.history = append(h.history[max(0, len(h.history)+1-replayLength):], numberedFrame{id, frame})
		}
		for s := range h.streams {
			s.pending = append(s.pending, frame...)
		}
	}
	for s := range h.streams {
		select {
		case s.wake <- struct{}{}:
		default:
		}
	}
}

func (h *eventHub) open(lastID string) *stream {
	h.mu.Lock()
	defer h.mu.Unlock()
	s := &stream{wake: make(chan struct{}, 1), dropped: make(chan struct{})}
	h.streams[s] = true
	h.resumes = append(h.resumes, lastID)
	if lastID != "" {
		seen := slices.IndexFunc(h.history, func(f numberedFrame) bool { return f.id == lastID })
		for _, missed := range h.history[seen+1:] {
			s.pending = append(s.pending, missed.frame...)
		}
	}
	h.broadcast(h.queued)
	h.queued = nil
	return s
}

func (h *eventHub) close(s *stream) {
	h.mu.Lock()
	defer h.mu.Unlock()
	delete(h.streams, s)
}

// take returns what the stream should write now: its events, or else the filler.
func (h *eventHub) take(s *stream, filler []byte) []byte {
	h.mu.Lock()
	defer h.mu.Unlock()
	pending := s.pending
	s.pending = nil
	if pending == nil {
		return filler
	}
	return pending
}

func (d *Daemon) serveEvents(w http.ResponseWriter, r *http.Request) {
	account := r.URL.Query().Get("account")
	if d.options.Accounts != nil && account != "" && !slices.Contains(d.options.Accounts, account) {
		w.WriteHeader(http.StatusBadRequest)
		return
	}
	s := d.events.open(r.Header.Get("Last-Event-ID"))
	defer d.events.close(s)
	w.Header().Set("Content-Type", "text/event-stream")
	control := http.NewResponseController(w)
	if !d.options.LateHeaders {
		_ = control.Flush()
	}
	keepAlive := time.NewTicker(d.options.KeepAlive)
	defer keepAlive.Stop()
	for {
		var filler []byte
		select {
		case <-s.wake:
		case <-keepAlive.C:
			filler = []byte(":\n")
		case <-s.dropped:
			return
		case <-r.Context().Done():
			return
		}
		if chunk := d.events.take(s, filler); chunk != nil {
			if _, err := w.Write(chunk); err != nil || control.Flush() != nil {
				return
			}
		}
	}
}

// receive hands over what Signal's server has queued. Unlike other methods, it refuses unknown keys.
func (d *Daemon) receive(p *params) (any, *rpcError) {
	if p.absent {
		return nil, javaError(`Cannot invoke "ReceiveParams.timeout()" because the parameters are null`, "NullPointerException")
	}
	p.accept("timeout")
	limit := int(p.integer("maxMessages"))
	if unknown := p.unread(); len(unknown) > 0 {
		return nil, &rpcError{Code: codeInvalidRequest, Message: `Unrecognized field "` + unknown[0] + `"`}
	}
	h := d.events
	h.mu.Lock()
	defer h.mu.Unlock()
	if len(h.streams) > 0 || h.options.ReceiveOnStart {
		return nil, userError("Receive command cannot be used if messages are already being received.")
	}
	events := []json.RawMessage{}
	for len(h.queued) > 0 && (limit <= 0 || len(events) < limit) {
		events, h.queued = append(events, h.queued[0]), h.queued[1:]
	}
	return events, nil
}
