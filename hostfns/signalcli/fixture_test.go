package signalcli

import (
	"bytes"
	"context"
	"encoding/json"
	"io"
	"log/slog"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/skillhost/skillhost/hostfns"
	"github.com/skillhost/skillhost/internal/home"
	standin "github.com/skillhost/skillhost/internal/standin/signalcli"
	"github.com/skillhost/skillhost/policy/gate"
	"github.com/skillhost/skillhost/policy/kinds"
	"github.com/skillhost/skillhost/sdk/abi"
	api "github.com/skillhost/skillhost/sdk/signalcli"
)

const someTime = 1790000001000

// fixture is a service in front of a stand-in daemon.
type fixture struct {
	*Service
	t      *testing.T
	daemon *standin.Daemon
	caller *hostfns.Call
	// polled gets what the service publishes outside of its stream.
	polled memorySink
}

func newFixture(t *testing.T, options standin.Options) *fixture {
	t.Helper()
	daemon, err := standin.Start(options)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(daemon.Close)
	f := &fixture{t: t, daemon: daemon, caller: &hostfns.Call{Skill: "poller"}}
	f.Service = &Service{env: hostfns.Env{Name: "signal-cli", Home: home.Under(t.TempDir()), Log: slog.New(slog.DiscardHandler)}}
	f.env.Publish = func(ctx context.Context, events []hostfns.Event) error { return f.polled.Emit(ctx, "", events...) }
	f.restart(daemon.URL(), standin.Me.Number)
	t.Cleanup(f.caller.Release)
	return f
}

// restart stands for a new process over the same files.
func (f *fixture) restart(url, account string) {
	f.caller.Release()
	off := false
	f.Service, _ = New(f.env, &kinds.SignalCLI{URL: url, Account: account, PhoneApproval: &off})
}

func (f *fixture) prepare(op string, request any) (hostfns.Action, error) {
	body, err := json.Marshal(request)
	if err != nil {
		f.t.Fatal(err)
	}
	return f.Prepare(f.t.Context(), f.caller, op, body)
}

// ask does what the gateway does with a request that policy allows.
func (f *fixture) ask[T any](op string, request any) (T, error) {
	var result T
	var reply []byte
	action, err := f.prepare(op, request)
	switch {
	case err != nil:
	case action.Effect == abi.Send:
		reply, err = f.Deliver(f.t.Context(), f.caller, action.Intent)
	default:
		reply, err = action.Run(f.t.Context())
	}
	if err == nil {
		err = json.Unmarshal(reply, &result)
	}
	return result, err
}

func (f *fixture) do(change api.Change) (api.Sent, error) {
	return f.ask[api.Sent](change.Method(), change)
}

func (f *fixture) handle(name, mediaType string, data []byte) abi.Handle {
	handle, err := f.caller.AddFile(gate.File{
		Name: name, Type: mediaType, Size: int64(len(data)),
		Open: func() (io.ReadCloser, error) { return io.NopCloser(bytes.NewReader(data)), nil },
	})
	if err != nil {
		f.t.Fatal(err)
	}
	return handle
}

func wantError(t *testing.T, err error, code abi.Code, phrases ...string) {
	t.Helper()
	if !abi.Is(err, code) {
		t.Fatalf("got %#v, want an error with code %s", err, code)
	}
	for _, phrase := range phrases {
		if text := err.Error() + " " + abi.AsError(err).Hint; !strings.Contains(text, phrase) {
			t.Errorf("%q does not mention %q", text, phrase)
		}
	}
}

func eventually(t *testing.T, what string, done func() bool) {
	t.Helper()
	for deadline := time.Now().Add(time.Minute); !done(); time.Sleep(2 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatalf("still waiting for %s", what)
		}
	}
}

// memorySink is a spool in memory.
type memorySink struct {
	mu        sync.Mutex
	events    []hostfns.Event
	position  string
	connected int
	failures  int
}

func (m *memorySink) Emit(_ context.Context, position string, events ...hostfns.Event) error {
	m.mu.Lock()
	defer m.mu.Unlock()
	if m.failures > 0 {
		m.failures--
		return io.ErrShortWrite
	}
	m.events = append(m.events, events...)
	if position != "" {
		m.position = position
	}
	return nil
}

func (m *memorySink) Position(context.Context) (string, error) {
	m.mu.Lock()
	defer m.mu.Unlock()
	return m.position, nil
}

func (m *memorySink) Wanted(string) bool { return true }

func (m *memorySink) Connected(string) {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.connected++
}

func (m *memorySink) isConnected() bool {
	m.mu.Lock()
	defer m.mu.Unlock()
	return m.connected > 0
}

func (m *memorySink) eventsOf[T ~string](eventType T) []hostfns.Event {
	m.mu.Lock()
	defer m.mu.Unlock()
	return slices.DeleteFunc(slices.Clone(m.events), func(e hostfns.Event) bool { return e.Type != string(eventType) })
}

// serve runs Serve once. The channel gives its error.
func (f *fixture) serve(sink *memorySink) <-chan error {
	ended := make(chan error, 1)
	var running sync.WaitGroup
	running.Go(func() { ended <- f.Serve(f.t.Context(), sink) })
	f.t.Cleanup(running.Wait)
	return ended
}
