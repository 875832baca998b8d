package guard

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"net"
	"net/http"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/skillhost/skillhost/host/mcp/token"
	"github.com/skillhost/skillhost/policy"
)

const testConnections = MaxInFlight + 8

type fixture struct {
	address string
	log     bytes.Buffer
	stop    func()
}

func start(t *testing.T, patience time.Duration, serve func(http.ResponseWriter, Request)) *fixture {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	f := &fixture{address: listener.Addr().String()}
	g := &Guard{
		PublicHosts: func() []policy.PublicHost { return []policy.PublicHost{"mcp.example.org:8443"} },
		Authenticate: func(secret string) (token.Token, error) {
			if name, ok := strings.CutPrefix(secret, "s3cret-"); ok {
				return token.Token{Name: name}, nil
			}
			return token.Token{}, errors.New("unknown")
		},
		Serve: serve,
		Log:   slog.New(slog.NewTextHandler(&f.log, nil)),
	}
	server := bounded(g, patience, testConnections)
	go func() { _ = server.Serve(listener) }()
	f.stop = func() { http.DefaultClient.CloseIdleConnections(); _ = server.Shutdown(context.Background()) }
	t.Cleanup(f.stop)
	return f
}

func (f *fixture) status(t *testing.T, change func(*http.Request)) int {
	r, _ := http.NewRequestWithContext(t.Context(), http.MethodPost, "http://"+f.address+Path, strings.NewReader("private words"))
	r.Header.Set("Authorization", "Bearer s3cret-a")
	change(r)
	response, err := http.DefaultClient.Do(r)
	if err != nil {
		t.Error(err)
		return 0
	}
	_ = response.Body.Close()
	if challenge := response.Header.Get("WWW-Authenticate"); strings.Contains(challenge, "=") {
		t.Errorf("the challenge %q has metadata", challenge)
	}
	return response.StatusCode
}

func header(name, value string) func(*http.Request) {
	return func(r *http.Request) { r.Header.Set(name, value) }
}

func TestEachCheck(t *testing.T) {
	f := start(t, time.Minute, func(http.ResponseWriter, Request) {})
	_, port, _ := net.SplitHostPort(f.address)
	host := func(name string) func(*http.Request) { return func(r *http.Request) { r.Host = name } }
	body := func(size int, declared int64) func(*http.Request) {
		return func(r *http.Request) {
			r.Body, r.ContentLength = io.NopCloser(bytes.NewReader(make([]byte, size))), declared
			r.Header.Set("Expect", "100-continue")
		}
	}
	for name, c := range map[string]struct {
		change func(*http.Request)
		want   int
	}{
		"lower-case scheme": {header("Authorization", "bearer  s3cret-a"), 200},
		"no token":          {header("Authorization", ""), 401},
		"wrong token":       {header("Authorization", "Bearer guess"), 401},
		"other scheme":      {header("Authorization", "Basic s3cret-a"), 401},
		"localhost":         {host("LocalHost:" + port), 200},
		"public host":       {host("mcp.example.org"), 200},
		"public with port":  {host("mcp.example.org:443"), 200},
		"unknown host":      {host("other.example:" + port), 421},
		"longer host":       {host("mcp.example.org.other.example"), 421},
		"other local port":  {host("localhost:1"), 421},
		"own origin":        {header("Origin", "https://mcp.example.org"), 200},
		"foreign origin":    {header("Origin", "https://other.example"), 403},
		"null origin":       {header("Origin", "null"), 403},
		"get":               {func(r *http.Request) { r.Method = http.MethodGet }, 405},
		"other path":        {func(r *http.Request) { r.URL.Path = "/s3cret-a" }, 404},
		"largest headers":   {header("X-Padding", strings.Repeat("x", maxHeaderBytes-1<<10)), 200},
		"too many headers":  {header("X-Padding", strings.Repeat("x", maxHeaderBytes+9<<10)), 431}, // net/http adds its buffers
		"largest body":      {body(MaxBody, MaxBody), 200},
		"too large":         {body(MaxBody+1, MaxBody+1), 413},
		"too large chunked": {body(MaxBody+1, -1), 413},
	} {
		if got := f.status(t, c.change); got != c.want {
			t.Errorf("%s: got %d, want %d", name, got, c.want)
		}
	}
	f.stop()
	if log := f.log.String(); !strings.Contains(log, "status=421") || strings.Contains(log, "s3cret") || strings.Contains(log, "private") {
		t.Errorf("the log is:\n%s", log)
	}
}

func TestOneTokenCannotCrowdOutAnother(t *testing.T) {
	arrived, release := make(chan struct{}), make(chan struct{})
	f := start(t, time.Minute, func(_ http.ResponseWriter, r Request) {
		if r.Token.Name == "a" {
			arrived <- struct{}{}
			<-release
		}
	})
	var requests sync.WaitGroup
	for range MaxInFlight {
		requests.Go(func() { f.status(t, func(*http.Request) {}) })
		<-arrived
	}
	same, other := f.status(t, func(*http.Request) {}), f.status(t, header("Authorization", "Bearer s3cret-b"))
	close(release)
	requests.Wait()
	if same != 429 || other != 200 {
		t.Errorf("the busy token got %d and the other %d", same, other)
	}
}

func TestSlowClientsAreDroppedButSlowAnswersAreNot(t *testing.T) {
	const patience = 500 * time.Millisecond
	f := start(t, patience, func(w http.ResponseWriter, r Request) {
		select {
		case <-r.HTTP.Context().Done():
			w.WriteHeader(http.StatusInternalServerError)
		case <-time.After(2 * patience):
		}
	})
	for _, rest := range []string{"", "Authorization: Bearer s3cret-a\r\nContent-Length: 9\r\n\r\n{"} {
		conn, err := net.Dial("tcp", f.address)
		if err != nil {
			t.Fatal(err)
		}
		_, _ = fmt.Fprintf(conn, "POST /mcp HTTP/1.1\r\nHost: %s\r\n%s", f.address, rest)
		_ = conn.SetDeadline(time.Now().Add(time.Minute))
		if _, err := io.ReadAll(conn); err != nil {
			t.Errorf("the connection stayed open: %v", err)
		}
		_ = conn.Close()
	}
	if got := f.status(t, func(*http.Request) {}); got != 200 {
		t.Errorf("a slow answer got %d", got)
	}
}

func TestConnectionsAreBounded(t *testing.T) {
	f := start(t, time.Minute, func(http.ResponseWriter, Request) {})
	for i := 1; i <= testConnections+1; i++ {
		conn, err := net.Dial("tcp", f.address)
		if err != nil {
			t.Fatal(err)
		}
		defer conn.Close()
		_, _ = fmt.Fprintf(conn, "GET / HTTP/1.1\r\nHost: %s\r\n\r\n", f.address)
		if _, err := conn.Read(make([]byte, 1)); (err == nil) != (i <= testConnections) {
			t.Errorf("connection %d: %v", i, err)
		}
	}
}
