package httpapi

import (
	"compress/gzip"
	"fmt"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/skillhost/skillhost/internal/limittest"
	"github.com/skillhost/skillhost/sdk/abi"
	wire "github.com/skillhost/skillhost/sdk/httpapi"
)

func TestTheLimitsOfARequest(t *testing.T) {
	s := newService(t, api("https://api.example"))
	check := func(r wire.Request) error {
		_, err := s.check(r)
		return err
	}
	limittest.Check(t, "URL: 16 KiB", "16 KiB", 16<<10, func(n int) error { return check(wire.Request{URL: strings.Repeat("a", n)}) })
	limittest.Check(t, "Request body: 1 MiB", "1 MiB", 1<<20, func(n int) error { return check(wire.Request{Method: "post", Body: make([]byte, n)}) })
	limittest.Check(t, "Headers, each way: 64 KiB", "64 KiB", 64<<10, func(n int) error {
		return check(wire.Request{Headers: map[string]string{"A": strings.Repeat("a", n-len("A: \r\n"))}})
	})
}

// get reads through the service's own transport, from a server in memory.
func get(t *testing.T, server *http.Transport) error {
	s := newService(t, api("http://127.0.0.1:0"))
	r, err := s.check(wire.Request{})
	if err == nil {
		via, _ := s.newTransport()
		defer via.Close()
		via.DialContext = server.DialContext
		_, err = s.exchange(t.Context(), via, r, abi.Read)
	}
	return err
}

func TestTheLimitsOfAReply(t *testing.T) {
	limittest.Waits(t, "A request with its redirects: 30 seconds", "no whole reply", 30*time.Second, func(t *testing.T, span time.Duration) error {
		return get(t, limittest.Slow(t, span, ""))
	})
	limittest.Check(t, "Headers, each way: 64 KiB", "65536 bytes", 64<<10, func(n int) error {
		return get(t, limittest.Serve(t, &http.Server{Handler: http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
			const head = "HTTP/1.1 204 \r\nA: %s\r\n\r\n"
			if conn, _, err := http.NewResponseController(w).Hijack(); err == nil {
				fmt.Fprintf(conn, head, strings.Repeat("a", n-len(head)+len("%s")))
				_ = conn.Close()
			}
		})}))
	})
	limittest.Check(t, "Reply body, unpacked: 16 MiB", "16 MiB", 16<<20, func(n int) error {
		return get(t, limittest.Serve(t, &http.Server{Handler: http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
			w.Header().Set("Content-Encoding", "gzip")
			packed, _ := gzip.NewWriterLevel(w, gzip.BestSpeed)
			_, _ = packed.Write(make([]byte, n))
			_ = packed.Close()
		})}))
	})
}
