// Package guard is everything between the network and the MCP protocol: the
// Host, Origin, token, path and size checks, the bounds on slow and concurrent
// requests, and a log that holds metadata only.
package guard

import (
	"cmp"
	"errors"
	"io"
	"log/slog"
	"net"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"sync"
	"time"

	"golang.org/x/time/rate"

	"github.com/skillhost/skillhost/host/mcp/token"
	"github.com/skillhost/skillhost/policy"
)

const (
	// Path is the one path that is served.
	Path = "/mcp"
	// MaxBody is the largest request, in bytes.
	MaxBody = 1 << 20
	// MaxInFlight is the most requests that one token can have under way.
	MaxInFlight = 64
)

// Request is a request that has passed every check.
type Request struct {
	HTTP  *http.Request // its body has been read
	Body  []byte
	Token token.Token
}

// Guard is an http.Handler.
type Guard struct {
	// PublicHosts returns the names, beside the local ones, that requests may be addressed to.
	PublicHosts  func() []policy.PublicHost
	Authenticate func(secret string) (token.Token, error)
	Serve        func(http.ResponseWriter, Request)
	Log          *slog.Logger

	mu       sync.Mutex
	inFlight map[string]int
	// strangers keeps a flood of refused requests from filling the log.
	strangers *rate.Limiter
	unlogged  int
}

type refusal struct {
	status int
	reply  string
	cause  error // for the log only
}

func (g *Guard) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	start := time.Now()
	w.Header().Set("X-Content-Type-Options", "nosniff")
	recorder := &statusRecorder{ResponseWriter: w, status: http.StatusOK}
	t, refused := g.identify(r)
	if refused == nil {
		refused = g.admit(recorder, r, t)
	}
	if refused != nil {
		switch refused.status {
		case http.StatusUnauthorized:
			w.Header().Set("WWW-Authenticate", "Bearer") // with no metadata, which would start OAuth
		case http.StatusMethodNotAllowed:
			w.Header().Set("Allow", http.MethodPost)
		case http.StatusTooManyRequests:
			w.Header().Set("Retry-After", "1")
		}
		http.Error(recorder, refused.reply, refused.status)
	}
	g.log(r, t.Name, recorder.status, refused, time.Since(start))
}

func (g *Guard) identify(r *http.Request) (token.Token, *refusal) {
	local, _ := r.Context().Value(http.LocalAddrContextKey).(net.Addr)
	public := g.PublicHosts()
	if local == nil || !knownHost(r.Host, local.String(), public) {
		return token.Token{}, &refusal{status: http.StatusMisdirectedRequest, reply: "unknown Host; a public name must be in public_hosts under [mcp]"}
	}
	if origin := r.Header.Get("Origin"); origin != "" && !knownOrigin(origin, local.String(), public) {
		return token.Token{}, &refusal{status: http.StatusForbidden, reply: "requests from other sites' pages are refused"}
	}
	scheme, secret, _ := strings.Cut(r.Header.Get("Authorization"), " ")
	t, err := token.Token{}, errors.New("no bearer token")
	if strings.EqualFold(scheme, "Bearer") {
		t, err = g.Authenticate(strings.TrimSpace(secret))
	}
	if err != nil {
		return token.Token{}, &refusal{http.StatusUnauthorized, "unauthorized", err}
	}
	return t, nil
}

func (g *Guard) admit(w http.ResponseWriter, r *http.Request, t token.Token) *refusal {
	tooLarge := &refusal{status: http.StatusRequestEntityTooLarge, reply: "a request can have at most 1 MiB"}
	switch {
	case r.URL.Path != Path:
		return &refusal{status: http.StatusNotFound, reply: "only POST " + Path + " is served"}
	case r.Method != http.MethodPost:
		return &refusal{status: http.StatusMethodNotAllowed, reply: "only POST " + Path + " is served"}
	case r.ContentLength > MaxBody:
		return tooLarge
	}
	defer g.count(t.Name, -1)
	if g.count(t.Name, +1) > MaxInFlight {
		return &refusal{status: http.StatusTooManyRequests, reply: "too many requests at once; wait for an answer first"}
	}
	body, err := io.ReadAll(io.LimitReader(r.Body, MaxBody+1))
	if err != nil {
		return &refusal{status: http.StatusRequestTimeout, reply: "the request did not arrive in time"}
	}
	if len(body) > MaxBody {
		return tooLarge
	}
	g.Serve(w, Request{r, body, t})
	return nil
}

func (g *Guard) count(name string, change int) int {
	g.mu.Lock()
	defer g.mu.Unlock()
	if g.inFlight == nil {
		g.inFlight = map[string]int{}
	}
	g.inFlight[name] += change
	return g.inFlight[name]
}

// LocalHost reports whether a Host header names the local address that its request came in by.
func LocalHost(header, local string) bool { return knownHost(header, local, nil) }

// knownHost accepts a public name on any port, since a tunnel has its own, and
// a local name on the port that the request came in by.
func knownHost(header, local string, public []policy.PublicHost) bool {
	asked, arrived := url.URL{Host: strings.ToLower(header)}, url.URL{Host: local}
	name := strings.TrimSuffix(asked.Hostname(), ".")
	if slices.ContainsFunc(public, func(host policy.PublicHost) bool { return name != "" && host.Name() == name }) {
		return true
	}
	return cmp.Or(asked.Port(), "80") == arrived.Port() &&
		slices.Contains([]string{"localhost", "127.0.0.1", "::1", arrived.Hostname()}, name)
}

func knownOrigin(origin, local string, public []policy.PublicHost) bool {
	parsed, err := url.Parse(origin)
	return err == nil && knownHost(parsed.Host, local, public)
}

// log names no path but its own: a client may put anything there, its secret included.
func (g *Guard) log(r *http.Request, name string, status int, refused *refusal, took time.Duration) {
	path := Path
	if r.URL.Path != Path {
		path = "other"
	}
	attrs := []slog.Attr{
		slog.String("client", r.RemoteAddr), slog.String("path", path), slog.Int("status", status), slog.Duration("took", took),
	}
	if refused != nil && refused.cause != nil {
		attrs = append(attrs, slog.String("cause", refused.cause.Error()))
	}
	if name != "" {
		attrs = append(attrs, slog.String("token", name))
	} else if skipped, ok := g.logStranger(); !ok {
		return
	} else if skipped > 0 {
		attrs = append(attrs, slog.Int("refusals_not_logged", skipped))
	}
	g.Log.LogAttrs(r.Context(), slog.LevelInfo, "mcp request", attrs...)
}

func (g *Guard) logStranger() (skipped int, ok bool) {
	g.mu.Lock()
	defer g.mu.Unlock()
	if g.strangers == nil {
		g.strangers = rate.NewLimiter(rate.Every(time.Second), 60)
	}
	if !g.strangers.Allow() {
		g.unlogged++
		return 0, false
	}
	skipped, g.unlogged = g.unlogged, 0
	return skipped, true
}

type statusRecorder struct {
	http.ResponseWriter
	status int
}

func (s *statusRecorder) WriteHeader(status int) {
	s.status = status
	s.ResponseWriter.WriteHeader(status)
}

// Write gives each write its own deadline: a stream may last, but a client must keep reading.
func (s *statusRecorder) Write(data []byte) (int, error) {
	_ = http.NewResponseController(s.ResponseWriter).SetWriteDeadline(time.Now().Add(slowClient))
	return s.ResponseWriter.Write(data)
}

func (s *statusRecorder) Unwrap() http.ResponseWriter { return s.ResponseWriter }
