package wire

import (
	"bytes"
	"errors"
	"io"
	"testing"

	"github.com/skillhost/skillhost/internal/limittest"
)

func TestAnOversizedFrameIsRefusedByItsHeader(t *testing.T) {
	limittest.Cap(t)
	header := []byte{byte(Request), 1, 0, 0, MaxPayload >> 24}
	if _, _, err := NewConn(bytes.NewReader(header), nil).Receive(); !errors.Is(err, ErrTooLarge) {
		t.Errorf("got %v", err)
	}
}

func TestNothingOfAnOversizedMessageIsSent(t *testing.T) {
	limittest.Cap(t)
	var stream bytes.Buffer
	conn := NewConn(&stream, &stream)
	if err := conn.SendMessage(Done, Result{}, make([]byte, MaxPayload+1)); !errors.Is(err, ErrTooLarge) {
		t.Fatalf("got %v", err)
	}
	if err := conn.Send(Print, []byte("next")); err != nil {
		t.Fatal(err)
	}
	if payload, err := conn.Expect(Print); err != nil || string(payload) != "next" {
		t.Errorf("then got %q, %v", payload, err)
	}
}

// FuzzReceive checks that whatever is accepted from a stream is exactly what
// was in it, and that the messages that a host decodes never panic it.
func FuzzReceive(f *testing.F) {
	var good bytes.Buffer
	conn := NewConn(nil, &good)
	_ = conn.SendMessage(Done, Result{Failure: Trapped, Detail: "x"}, []byte("output"))
	_ = conn.SendMessage(HTTP, HTTPRequest{Headers: map[string]string{"a": "b"}}, nil)
	f.Add(good.Bytes())
	f.Add(good.Bytes()[:good.Len()/2])
	f.Add([]byte{0, 0, 0, 0, 0})
	f.Add([]byte{byte(endOfKinds), 0, 0, 0, 0})
	f.Add([]byte{byte(Print), 0xff, 0xff, 0xff, 0xff})
	f.Add([]byte{byte(Print), 1, 0, 0, 0})
	f.Fuzz(func(t *testing.T, stream []byte) {
		var again bytes.Buffer
		conn := NewConn(bytes.NewReader(stream), &again)
		for {
			kind, payload, err := conn.Receive()
			if err != nil {
				if errors.Is(err, io.EOF) && again.Len() != len(stream) {
					t.Fatalf("%q is cut short, yet ended cleanly", stream)
				}
				break
			}
			if err := conn.Send(kind, payload); err != nil || kind == 0 || kind >= endOfKinds {
				t.Fatalf("accepted a frame of kind %d: %v", kind, err)
			}
		}
		if !bytes.HasPrefix(stream, again.Bytes()) {
			t.Fatalf("read %q from %q", again.Bytes(), stream)
		}
		_, _, _ = NewConn(bytes.NewReader(stream), nil).ReceiveMessage[Result](Done)
		_, _, _ = NewConn(bytes.NewReader(stream), nil).ReceiveMessage[HTTPRequest](HTTP)
	})
}
