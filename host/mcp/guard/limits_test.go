package guard

import (
	"bufio"
	"io"
	"net"
	"net/http"
	"testing"
	"time"

	"github.com/skillhost/skillhost/internal/limittest"
)

const head, rest = "POST /mcp HTTP/1.1\r\nHost: memory\r\n", "Content-Length: 2\r\n\r\n{}"

// dialer serves with the guard's bounds in memory. The server reads a request, and answers after delay.
func dialer(t *testing.T, delay time.Duration) (dial func() net.Conn) {
	transport := limittest.Serve(t, Bounded(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		_, err := io.ReadAll(r.Body)
		if time.Sleep(delay); err != nil || r.Context().Err() != nil {
			w.WriteHeader(http.StatusRequestTimeout)
		}
	})))
	return func() net.Conn {
		conn, err := transport.DialContext(t.Context(), "", "")
		if err != nil {
			t.Fatal(err)
		}
		t.Cleanup(func() { _ = conn.Close() })
		return conn
	}
}

// served sends the end of a request, and reports whether it succeeds.
func served(conn net.Conn, text string) bool {
	go func() { _, _ = io.WriteString(conn, text) }()
	response, err := http.ReadResponse(bufio.NewReader(conn), nil)
	return err == nil && response.Body.Close() == nil && response.StatusCode == http.StatusOK
}

func TestSlowClientsAreDroppedButSlowAnswersAreNot(t *testing.T) {
	for _, pauseAt := range []int{len(head), len(head+rest) - 1} {
		limittest.Lasts(t, "Request: within 20 s", 20*time.Second, func(t *testing.T, span time.Duration) bool {
			conn := dialer(t, time.Minute)()
			_, _ = io.WriteString(conn, (head + rest)[:pauseAt])
			time.Sleep(span)
			defer time.Sleep(time.Second) // the server lingers over a body that it has not read
			return served(conn, (head + rest)[pauseAt:])
		})
	}
}

func TestConnectionsAreBounded(t *testing.T) {
	limittest.Holds(t, "Connections: 512", 512, func(n int) bool {
		dial := dialer(t, 0)
		for range n - 1 {
			dial()
		}
		return served(dial(), head+rest)
	})
	limittest.Lasts(t, "Connections: 2 idle minutes", 2*time.Minute, func(t *testing.T, span time.Duration) bool {
		conn := dialer(t, 0)()
		served(conn, head+rest)
		time.Sleep(span)
		return served(conn, head+rest)
	})
}
