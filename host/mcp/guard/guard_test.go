package guard

import (
	"bytes"
	"context"
	"errors"
	"io"
	"log/slog"
	"net"
	"net/http"
	"strings"
	"sync"
	"testing"

	"github.com/skillhost/skillhost/host/mcp/token"
	"github.com/skillhost/skillhost/internal/limittest"
	"github.com/skillhost/skillhost/policy"
)

type fixture struct {
	address string
	log     bytes.Buffer
	stop    func()
}

func start(t *testing.T, serve func(http.ResponseWriter, Request)) *fixture {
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
	server := Bounded(g)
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
	limittest.Cap(t, "Request: 1 MiB", "Request: about 32 KiB of headers")
	f := start(t, func(http.ResponseWriter, Request) {})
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
		"largest headers":   {header("X-Padding", strings.Repeat("x", 31<<10)), 200},
		"too many headers":  {header("X-Padding", strings.Repeat("x", 41<<10)), 431}, // net/http adds its buffers
		"largest body":      {body(1<<20, 1<<20), 200},
		"too large":         {body(1<<20+1, 1<<20+1), 413},
		"too large chunked": {body(1<<20+1, -1), 413},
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
	limittest.Cap(t, "Requests of one token at once: 64")
	arrived, release := make(chan struct{}), make(chan struct{})
	f := start(t, func(_ http.ResponseWriter, r Request) {
		if r.Token.Name == "a" {
			arrived <- struct{}{}
			<-release
		}
	})
	var requests sync.WaitGroup
	for range 64 {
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
