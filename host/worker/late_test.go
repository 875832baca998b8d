package worker

import (
	"bytes"
	"context"
	"errors"
	"testing"

	"github.com/skillhost/skillhost/host/worker/wire"
)

// With a real worker the kill nearly always wins, so this one is a buffer.
func TestNoReplyComesOnceTheCallHasEnded(t *testing.T) {
	for name, ask := range map[string]func(*wire.Conn) error{
		"request": func(guest *wire.Conn) error { return guest.Send(wire.Request, nil) },
		"HTTP":    func(guest *wire.Conn) error { return guest.SendMessage(wire.HTTP, HTTPRequest{}, nil) },
	} {
		var asked, replied bytes.Buffer
		must(t, ask(wire.NewConn(nil, &asked)))
		ctx, end := context.WithCancel(t.Context())
		x := exchange{
			worker:  &worker{process: &process{conn: wire.NewConn(&asked, &replied)}},
			Request: func(context.Context, []byte) []byte { end(); return nil },
			HTTP:    func(context.Context, HTTPRequest) (HTTPResponse, error) { end(); return HTTPResponse{}, nil },
		}
		kind, payload, err := x.worker.conn.Receive()
		must(t, err)
		if err := x.handle(ctx, kind, payload); !errors.Is(err, context.Canceled) || replied.Len() > 0 {
			t.Errorf("%s: the guest got %q, and the call %v", name, replied.Bytes(), err)
		}
		end()
	}
}
