package slack

import (
	"context"
	"encoding/json"
	"net/http"
	"slices"
	"strings"
	"sync/atomic"
	"time"

	"github.com/coder/websocket"
	"github.com/coder/websocket/wsjson"
)

const (
	maxSockets = 10
	// Slack closes a socket about this long after a disconnect warning.
	warningPeriod = 10 * time.Second
)

// hub is the Socket Mode state of a Server.
type hub struct {
	tickets      map[string]bool
	sockets      []*socket
	others       int // connections that another program holds
	turn         int
	firstAttempt int
	waiting      map[string]*delivery
	acks         []Ack
}

type socket struct {
	conn   *websocket.Conn
	frames chan object
	deaf   atomic.Bool
}

type delivery struct {
	sent  time.Time
	timer *time.Timer
}

// Ack is an envelope that the app acknowledged in time.
type Ack struct {
	EnvelopeID string
	Latency    time.Duration
	Payload    json.RawMessage
}

func (s *Server) openConnection(request) (object, error) {
	ticket := s.newID("ticket-")
	s.tickets[ticket] = true
	return object{"url": "ws" + strings.TrimPrefix(s.origin, "http") + "/link?ticket=" + ticket}, nil
}

func (s *Server) redeem(ticket string) bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	valid := s.tickets[ticket] && len(s.sockets)+s.others < maxSockets
	delete(s.tickets, ticket)
	return valid
}

func (s *Server) serveSocket(w http.ResponseWriter, r *http.Request) {
	if !s.redeem(r.URL.Query().Get("ticket")) {
		http.Error(w, "used ticket, or too many connections", http.StatusUnauthorized)
		return
	}
	sock := &socket{frames: make(chan object, 1<<14)}
	conn, err := websocket.Accept(w, r, &websocket.AcceptOptions{
		OriginPatterns: []string{"api.slack.com"}, // slack-go sends this Origin
		OnPingReceived: func(context.Context, []byte) bool { return !sock.deaf.Load() },
	})
	if err != nil {
		return
	}
	defer func() { _ = conn.CloseNow() }()
	ctx, cancel := context.WithCancel(s.ctx)
	defer cancel()

	sock.conn = conn
	s.mu.Lock()
	s.sockets = append(s.sockets, sock)
	sock.send(object{"type": "hello", "num_connections": len(s.sockets) + s.others, "connection_info": object{"app_id": App}})
	s.mu.Unlock()

	go sock.write(ctx, s.opts.PingInterval)
	s.readAcks(ctx, sock)

	s.mu.Lock()
	defer s.mu.Unlock()
	s.sockets = slices.DeleteFunc(s.sockets, func(other *socket) bool { return other == sock })
}

func (sock *socket) send(frame object) {
	if sock.deaf.Load() {
		return
	}
	select {
	case sock.frames <- frame:
	default: // a client this far behind gets the retry
	}
}

func (sock *socket) write(ctx context.Context, pingInterval time.Duration) {
	pings := time.NewTicker(pingInterval)
	defer pings.Stop()
	for {
		select {
		case <-ctx.Done():
			return
		case frame := <-sock.frames:
			_ = wsjson.Write(ctx, sock.conn, frame) // the reader notices a broken socket
		case <-pings.C:
			if !sock.deaf.Load() {
				go func() { _ = sock.conn.Ping(ctx) }()
			}
		}
	}
}

func (s *Server) readAcks(ctx context.Context, sock *socket) {
	for {
		var ack struct {
			EnvelopeID string          `json:"envelope_id"`
			Payload    json.RawMessage `json:"payload"`
		}
		if wsjson.Read(ctx, sock.conn, &ack) != nil {
			return
		}
		s.mu.Lock()
		if d := s.waiting[ack.EnvelopeID]; d != nil {
			d.timer.Stop()
			delete(s.waiting, ack.EnvelopeID)
			s.acks = append(s.acks, Ack{ack.EnvelopeID, time.Since(d.sent), ack.Payload})
		}
		s.mu.Unlock()
	}
}

// deliver sends a payload to one socket, and events again until one is acknowledged.
func (s *Server) deliver(kind string, payload object, attempt int) {
	if len(s.sockets) == 0 {
		return
	}
	id := s.newID("envelope-")
	envelope := object{"envelope_id": id, "type": kind, "payload": payload, "accepts_response_payload": kind == "interactive"}
	if attempt > 0 {
		envelope["retry_attempt"], envelope["retry_reason"] = attempt, "timeout"
	}
	s.waiting[id] = &delivery{sent: time.Now(), timer: s.after(s.opts.AckTimeout, func() {
		if s.waiting[id] == nil {
			return
		}
		delete(s.waiting, id)
		if kind == "events_api" && attempt < len(s.opts.RetryDelays) {
			s.after(s.opts.RetryDelays[attempt], func() { s.deliver(kind, payload, attempt+1) })
		}
	})}
	s.turn++
	s.sockets[s.turn%len(s.sockets)].send(envelope)
}

func (s *Server) after(delay time.Duration, locked func()) *time.Timer {
	return time.AfterFunc(delay, func() {
		s.mu.Lock()
		defer s.mu.Unlock()
		locked()
	})
}

// Sockets returns how many Socket Mode connections are open.
func (s *Server) Sockets() int {
	s.mu.Lock()
	defer s.mu.Unlock()
	return len(s.sockets)
}

// Acks returns the acknowledged envelopes, in order.
func (s *Server) Acks() []Ack {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.Clone(s.acks)
}

// Unacked returns how many envelopes still wait for their acknowledgement.
func (s *Server) Unacked() int {
	s.mu.Lock()
	defer s.mu.Unlock()
	return len(s.waiting)
}

// SetOtherConnections makes hello count n sockets of another program.
func (s *Server) SetOtherConnections(n int) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.others = n
}

// Disconnect tells every socket that it is about to close, and closes it
// ten seconds later. Reasons: warning, refresh_requested, link_disabled.
func (s *Server) Disconnect(reason string) {
	s.eachSocket(func(sock *socket) {
		sock.send(object{"type": "disconnect", "reason": reason})
		time.AfterFunc(warningPeriod, func() { _ = sock.conn.CloseNow() })
	})
}

// Drop cuts every socket without a word.
func (s *Server) Drop() {
	s.eachSocket(func(sock *socket) { _ = sock.conn.CloseNow() })
}

// Deafen keeps the open sockets open, but they send nothing and answer no pings.
func (s *Server) Deafen() {
	s.eachSocket(func(sock *socket) { sock.deaf.Store(true) })
}

func (s *Server) eachSocket(act func(*socket)) {
	s.mu.Lock()
	sockets := slices.Clone(s.sockets)
	s.mu.Unlock()
	for _, sock := range sockets {
		act(sock)
	}
}
