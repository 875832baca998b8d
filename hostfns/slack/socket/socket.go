// Package socket speaks Slack's Socket Mode: envelopes in, acknowledgements
// out, and pings to notice a connection that is open but deaf.
package socket

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/coder/websocket"
	"github.com/coder/websocket/wsjson"
)

const (
	maxFrameBytes = 8 << 20
	dialTimeout   = 30 * time.Second
	// Slack sends an event again if its acknowledgement takes longer than 3 s.
	ackTimeout = 10 * time.Second
)

// The types of envelope.
const (
	Event       = "events_api"
	Interactive = "interactive"
	Disconnect  = "disconnect"
)

// Envelope is one frame from Slack.
type Envelope struct {
	ID      string          `json:"envelope_id"`
	Type    string          `json:"type"`
	Payload json.RawMessage `json:"payload"`
	// Reason is set for Disconnect.
	Reason string `json:"reason"`

	conn *Conn
}

// Ack tells Slack not to send the envelope again. If it cannot be written,
// Slack does send it again, and Next reports the broken connection.
func (e Envelope) Ack(ctx context.Context) {
	if e.ID == "" {
		return
	}
	ctx, cancel := context.WithTimeout(ctx, ackTimeout)
	defer cancel()
	_ = wsjson.Write(ctx, e.conn.ws, map[string]string{"envelope_id": e.ID})
}

// Conn is one connection.
type Conn struct {
	// Connections is how many sockets Slack counted for the app, this one included.
	Connections int
	ws          *websocket.Conn
}

// Dial connects to an address from apps.connections.open and reads Slack's hello.
func Dial(ctx context.Context, address string) (*Conn, error) {
	ctx, cancel := context.WithTimeout(ctx, dialTimeout)
	defer cancel()
	ws, _, err := websocket.Dial(ctx, address, nil)
	if err != nil {
		_, ticket, _ := strings.Cut(address, "?")
		return nil, fmt.Errorf("open Slack's socket: %s", strings.ReplaceAll(err.Error(), "?"+ticket, ""))
	}
	ws.SetReadLimit(maxFrameBytes)
	var hello struct {
		Type        string `json:"type"`
		Connections int    `json:"num_connections"`
	}
	if err := wsjson.Read(ctx, ws, &hello); err != nil || hello.Type != "hello" {
		_ = ws.CloseNow()
		return nil, errors.New("the socket to Slack opened, but no hello came")
	}
	return &Conn{Connections: hello.Connections, ws: ws}, nil
}

// Next waits for an envelope.
func (c *Conn) Next(ctx context.Context) (Envelope, error) {
	envelope := Envelope{conn: c}
	if err := wsjson.Read(ctx, c.ws, &envelope); err != nil {
		return Envelope{}, fmt.Errorf("the socket to Slack closed: %w", err)
	}
	return envelope, nil
}

// Ping waits for Slack's pong. Next must be running to receive it.
func (c *Conn) Ping(ctx context.Context, timeout time.Duration) error {
	ctx, cancel := context.WithTimeout(ctx, timeout)
	defer cancel()
	if c.ws.Ping(ctx) != nil {
		return errors.New("the socket to Slack stopped answering")
	}
	return nil
}

// Close drops the connection without waiting for the other side.
func (c *Conn) Close() { _ = c.ws.CloseNow() }
