package faults

import (
	"bufio"
	"bytes"
	"context"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/coder/websocket"

	"github.com/skillhost/skillhost/internal/testhost"
)

// fault is a way for one answer to go wrong. In all but rateLimit the request
// takes effect first, although its sender cannot know.
type fault string

const (
	hang       fault = "hangs"
	reset      fault = "resets"
	halfAnswer fault = "answers half"
	garbage    fault = "answers garbage"
	rateLimit  fault = "rate-limits"
)

var (
	socketFaults = []fault{reset, halfAnswer, garbage, hang}
	httpFaults   = []fault{reset, halfAnswer, garbage, rateLimit, hang}
)

// hangTime outlasts the time that these tests give a call. Then the connection is dropped.
const hangTime = 3 * time.Second

// spoiler stands between the host and a stand-in, and passes on HTTP, event streams and WebSocket messages.
type spoiler struct {
	*httptest.Server
	t      *testing.T
	target string
	armed  atomic.Pointer[strike]
	// struck holds each message that met a fault.
	struck sync.Map
	// refused, unless it is nil, is in the path of requests that get no answer.
	refused atomic.Pointer[string]
}

// strike is a fault that waits for a request, or a socket's message, with the subject in it.
type strike struct {
	fault   fault
	subject string
}

func newSpoiler(t *testing.T, target string) *spoiler {
	s := &spoiler{t: t, target: target}
	s.Server = httptest.NewServer(s)
	t.Cleanup(s.Close)
	return s
}

// spoil returns once the fault has met its subject. Until then it runs each cause again and again.
func (s *spoiler) spoil(subject string, f fault, causes ...func()) {
	s.t.Helper()
	s.armed.Store(&strike{f, subject})
	testhost.Eventually(s.t, subject+" "+string(f), func() bool {
		for _, cause := range causes {
			cause()
		}
		return s.armed.Load() == nil
	})
}

// inRounds spoils one answer a round. SKILLHOST_FAULTS can ask for more rounds.
func (s *spoiler) inRounds(rounds int, faults []fault, subjects ...string) {
	s.t.Helper()
	for round := range setting("SKILLHOST_FAULTS", rounds) {
		s.spoil(pairAt(round, subjects, faults))
	}
}

// pairAt gives every pair once in len(subjects) * len(faults) rounds.
func pairAt(round int, subjects []string, faults []fault) (string, fault) {
	return subjects[(round/len(faults)+round%len(faults))%len(subjects)], faults[round%len(faults)]
}

func (s *spoiler) whileRefusing(path string, act func()) {
	s.refused.Store(&path)
	defer s.refused.Store(nil)
	act()
}

// take returns the fault that a message meets, if any.
func (s *spoiler) take(message string) fault {
	if armed := s.armed.Load(); armed != nil && strings.Contains(message, armed.subject) && s.armed.CompareAndSwap(armed, nil) {
		s.struck.Store(message, nil)
		return armed.fault
	}
	return ""
}

func (s *spoiler) hasStruck(text string) bool {
	for message := range s.struck.Range {
		if strings.Contains(message.(string), text) {
			return true
		}
	}
	return false
}

func (s *spoiler) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	if path := s.refused.Load(); path != nil && strings.Contains(r.URL.Path, *path) {
		panic(http.ErrAbortHandler)
	}
	question, _ := io.ReadAll(r.Body)
	f := s.take(r.RequestURI + " " + string(question))
	switch {
	case f == rateLimit:
		w.Header().Set("Retry-After", "1")
		w.WriteHeader(http.StatusTooManyRequests)
		return
	case f == "" && r.Header.Get("Upgrade") != "":
		s.relay(w, r)
		return
	case r.Header.Get("Accept") == "text/event-stream":
		s.stream(w, r, f)
		return
	}
	header, answer := s.forward(r, question)
	for name, values := range header {
		if name != "Content-Length" {
			w.Header()[name] = values
		}
	}
	switch f {
	case "":
		// Slack's answer names the address of its socket.
		_, _ = w.Write(bytes.ReplaceAll(answer, []byte(strings.TrimPrefix(s.target, "http")), []byte(strings.TrimPrefix(s.URL, "http"))))
		return
	case garbage:
		_, _ = io.WriteString(w, "<html>Bad gateway</html>")
		return
	case halfAnswer:
		_, _ = w.Write(answer[:len(answer)/2])
		_ = http.NewResponseController(w).Flush()
	case hang:
		linger(r.Context())
	default:
	}
	panic(http.ErrAbortHandler)
}

func (s *spoiler) ask(r *http.Request, question []byte) *http.Response {
	request := must(http.NewRequestWithContext(r.Context(), r.Method, s.target+r.RequestURI, bytes.NewReader(question)))
	request.Header = r.Header.Clone()
	request.Header.Del("Upgrade")
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		panic(http.ErrAbortHandler)
	}
	return response
}

func (s *spoiler) forward(r *http.Request, question []byte) (http.Header, []byte) {
	response := s.ask(r, question)
	defer response.Body.Close()
	answer, _ := io.ReadAll(response.Body)
	return response.Header, answer
}

// stream passes on server-sent events until a fault meets one. A fault that met the request spoils the start.
func (s *spoiler) stream(w http.ResponseWriter, r *http.Request, f fault) {
	response := s.ask(r, nil)
	defer response.Body.Close()
	w.Header().Set("Content-Type", response.Header.Get("Content-Type"))
	write := func(text string) {
		_, _ = io.WriteString(w, text)
		_ = http.NewResponseController(w).Flush()
	}
	var event string
	for lines := bufio.NewScanner(response.Body); f == ""; {
		write(event)
		for event = ""; !strings.HasSuffix(event, "\n\n"); event += lines.Text() + "\n" {
			if !lines.Scan() {
				panic(http.ErrAbortHandler)
			}
		}
		f = s.take(event)
	}
	// These two end the stream in good order, so only the event's own form shows that it is not whole.
	switch f {
	case halfAnswer:
		write(event[:len(event)/2])
		return
	case garbage:
		write("<html>Bad gateway</html>\n\n")
		return
	case hang:
		linger(r.Context())
	default:
	}
	panic(http.ErrAbortHandler)
}

func linger(ctx context.Context) {
	select {
	case <-ctx.Done():
	case <-time.After(hangTime):
	}
}

// relay joins two sockets. A fault that meets a message from the host spoils the next one to it.
func (s *spoiler) relay(w http.ResponseWriter, r *http.Request) {
	ctx, cancel := context.WithCancel(s.t.Context())
	defer cancel()
	service, _, err := websocket.Dial(ctx, s.target+r.RequestURI, nil)
	if err != nil {
		panic(http.ErrAbortHandler)
	}
	defer func() { _ = service.CloseNow() }()
	host, err := websocket.Accept(w, r, nil)
	if err != nil {
		return
	}
	defer func() { _ = host.CloseNow() }()
	service.SetReadLimit(-1)
	host.SetReadLimit(-1)

	due := make(chan fault, 1)
	go func() {
		defer cancel()
		for {
			kind, message, err := host.Read(ctx)
			if f := s.take(string(message)); f != "" {
				select {
				case due <- f:
				default: // one is enough to end the socket
				}
			}
			if err != nil || service.Write(ctx, kind, message) != nil {
				return
			}
		}
	}()
	for {
		kind, message, err := service.Read(ctx)
		if err != nil {
			return
		}
		var f fault
		select {
		case f = <-due:
		default:
			f = s.take(string(message))
		}
		switch f {
		case "":
			_ = host.Write(ctx, kind, message) // the reader notices a broken socket
		case garbage:
			_ = host.Write(ctx, kind, []byte("<html>Bad gateway</html>"))
		case halfAnswer:
			_ = host.Write(ctx, kind, message[:len(message)/2])
			return
		case hang:
			linger(ctx)
			return
		default:
			return
		}
	}
}
