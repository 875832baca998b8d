package limittest

import (
	"context"
	"io"
	"net/http"
	"net/http/httptest"
	"sync"
	"testing"
	"time"
)

// A fake clock stands still while anything waits for a socket or a process.
// These let a span pass all the same.

// Stall returns a context in which span passes as soon as the first timeout is set under it.
// No process or socket that the test began under the fake clock may be open by then.
func Stall(ctx context.Context, span time.Duration) context.Context {
	return &stalling{Context: ctx, span: span}
}

type stalling struct {
	context.Context
	span time.Duration
	once sync.Once
}

// Deadline is what context.WithTimeout asks once it has worked out its own.
func (s *stalling) Deadline() (time.Time, bool) {
	s.once.Do(func() { time.Sleep(s.span) })
	return s.Context.Deadline()
}

// Slow returns a transport to a server in memory, which answers with body after span.
func Slow(t *testing.T, span time.Duration, body string) *http.Transport {
	return Serve(t, &http.Server{Handler: http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		_, _ = io.Copy(io.Discard, r.Body) // only then does the server notice a client that leaves
		select {
		case <-time.After(span):
			_, _ = io.WriteString(w, body)
		case <-r.Context().Done():
		}
	})})
}

// Serve runs a server in memory, and returns a transport on which every address leads to it.
func Serve(t *testing.T, server *http.Server) *http.Transport {
	memory := httptest.NewTestServer(t, server.Handler)
	memory.Config = server
	return memory.Client().Transport.(*http.Transport)
}
