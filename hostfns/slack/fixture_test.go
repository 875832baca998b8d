package slack

import (
	"context"
	"encoding/json"
	"log/slog"
	"path/filepath"
	"slices"
	"sync"
	"testing"
	"time"

	"github.com/skillhost/skillhost/hostfns"
	"github.com/skillhost/skillhost/internal/home"
	standin "github.com/skillhost/skillhost/internal/standin/slack"
	"github.com/skillhost/skillhost/policy/kinds"
	"github.com/skillhost/skillhost/sdk"
	"github.com/skillhost/skillhost/sdk/slack"
)

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func eventually(t testing.TB, what string, done func() bool) {
	t.Helper()
	for start := time.Now(); !done(); time.Sleep(5 * time.Millisecond) {
		if time.Since(start) > time.Minute {
			t.Fatalf("never happened: %s", what)
		}
	}
}

func startSlack(t testing.TB, opts standin.Options) *standin.Server {
	opts.AckTimeout, opts.RetryDelays = time.Minute, []time.Duration{}
	server, err := standin.Start(opts)
	must(t, err)
	t.Cleanup(server.Close)
	return server
}

// newService makes a service whose tokens are in files. An empty token is left out.
func newService(t testing.TB, url, app, bot, user string) *Service {
	dirs := home.Under(t.TempDir())
	file := func(name, token string) kinds.Secret {
		if token == "" {
			return ""
		}
		must(t, home.WriteFile(filepath.Join(dirs.Config, name), []byte(token+"\r\n")))
		return kinds.Secret("file:" + name)
	}
	env := hostfns.Env{Name: "slack", Home: dirs, ConfigDir: dirs.Config, Log: slog.New(slog.DiscardHandler)}
	s, err := New(env, &kinds.Slack{URL: url, AppToken: file("app", app), BotToken: file("bot", bot), UserToken: file("user", user)})
	must(t, err)
	t.Cleanup(func() { _ = s.Close() })
	return s
}

func serviceOn(t testing.TB, server *standin.Server) *Service {
	return newService(t, server.URL(), standin.AppToken, standin.BotToken, standin.UserToken)
}

// run prepares and runs a read or a draft.
func run[Out any](s *Service, call *hostfns.Call, op string, in any) (Out, error) {
	var out Out
	body, _ := json.Marshal(in)
	action, err := s.Prepare(context.Background(), call, op, body)
	if err == nil {
		body, err = action.Run(context.Background())
	}
	if err == nil {
		err = json.Unmarshal(body, &out)
	}
	return out, err
}

// spool is a Sink in memory.
type spool struct {
	mu       sync.Mutex
	position string
	events   []hostfns.Event
	details  []string
	broken   error
}

func (s *spool) Emit(_ context.Context, position string, events ...hostfns.Event) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.broken != nil && len(events) > 0 {
		return s.broken
	}
	if position != "" {
		s.position = position
	}
	s.events = append(s.events, events...)
	return nil
}

func (s *spool) Position(context.Context) (string, error) { return s.position, nil }
func (s *spool) Wanted(string) bool                       { return true }

func (s *spool) Connected(detail string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.details = append(s.details, detail)
}

func (s *spool) connections() []string {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.Clone(s.details)
}

func (s *spool) heard[T any](kind sdk.EventType[T]) []T {
	s.mu.Lock()
	defer s.mu.Unlock()
	var all []T
	for _, event := range s.events {
		var data T
		if event.Type == string(kind) && json.Unmarshal(event.Data, &data) == nil {
			all = append(all, data)
		}
	}
	return all
}

func textsOf(messages []slack.Message) []string {
	var all []string
	for _, m := range messages {
		all = append(all, m.Text)
	}
	return all
}

// serve connects, and returns a function that waits for Serve's error and one that stops it.
func serve(t testing.TB, s *Service, sink *spool) (wait func() error, stop func()) {
	ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
	before := len(sink.connections())
	ended := make(chan error, 1)
	go func() { ended <- s.Serve(ctx, sink) }()
	wait = sync.OnceValue(func() error { return <-ended })
	stop = func() { cancel(); _ = wait() }
	t.Cleanup(stop)
	eventually(t, "connected", func() bool { return len(sink.connections()) > before })
	return wait, stop
}
