// Package signalcli is a stand-in for signal-cli's HTTP daemon (0.14.6), for
// tests, the demo and benchmarks. It keeps the real daemon's quirks, records
// each call and what reached whom, and can be told to fail.
//
// Start one with [Start]; make people write with [Daemon.Receive] or
// [Daemon.Push]; read [Daemon.Calls] and [Daemon.Deliveries].
package signalcli

import (
	"context"
	"fmt"
	"net"
	"net/http"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/cenkalti/backoff/v7"
)

// Options chooses how the daemon was started. The zero value is a daemon
// started with "-a ACCOUNT --receive-mode on-connection" over [SampleAccount].
type Options struct {
	// Accounts, when set, runs the daemon without -a, with these numbers loaded.
	Accounts []string
	// Account replaces the sample people and groups.
	Account *Account
	// ReceiveOnStart loses what arrives while no stream is open.
	ReceiveOnStart bool
	// EventIDs numbers events and replays after Last-Event-ID, as releases after 0.14.6 do.
	EventIDs bool
	// LateHeaders holds the stream's headers back until its first write, as releases before 0.14.4 do.
	LateHeaders bool
	// KeepAlive is the pause between keep-alives. Zero is 15 s.
	KeepAlive time.Duration
	// RemappedPort makes the daemon believe that it listens on another port, as in a container.
	RemappedPort bool
	// SharedFiles lets the daemon open paths. Without it, it has a filesystem of its own.
	SharedFiles bool
	// OnDelivery is called, outside any lock, for everything that reaches someone.
	OnDelivery func(Delivery)
}

// Daemon is a running stand-in. Its methods are safe for concurrent use.
type Daemon struct {
	busy    stopwatch
	options Options
	address string
	events  *eventHub

	mu            sync.Mutex
	server        *http.Server
	account       Account
	calls         []Call
	deliveries    []Delivery
	faults        map[string][]Fault
	attachments   map[string][]byte
	lastTimestamp int64
}

// Start listens on a free loopback port.
func Start(options Options) (*Daemon, error) {
	if options.KeepAlive == 0 {
		options.KeepAlive = 15 * time.Second
	}
	d := &Daemon{
		options:     options,
		address:     "127.0.0.1:0",
		events:      newEventHub(options),
		account:     SampleAccount(),
		faults:      map[string][]Fault{},
		attachments: map[string][]byte{},
	}
	if options.Account != nil {
		d.account = *options.Account
	}
	return d, d.Resume()
}

// URL is the daemon's address, as it goes into skills.toml.
func (d *Daemon) URL() string {
	d.mu.Lock()
	defer d.mu.Unlock()
	return "http://" + d.address
}

// Close stops listening and drops every connection. State is kept for [Daemon.Resume].
func (d *Daemon) Close() {
	d.mu.Lock()
	server := d.server
	d.server = nil
	d.mu.Unlock()
	if server != nil {
		d.events.dropStreams()
		_ = server.Close()
	}
}

// Resume listens again on the same port after [Daemon.Close].
func (d *Daemon) Resume() error {
	d.mu.Lock()
	defer d.mu.Unlock()
	// A process that is being forked, or an outgoing connection, can hold the port for a moment.
	listener, err := backoff.Retry(context.Background(), func() (net.Listener, error) {
		return net.Listen("tcp", d.address)
	}, backoff.WithBackOff(backoff.NewConstantBackOff(20*time.Millisecond)), backoff.WithMaxElapsedTime(90*time.Second))
	if err != nil {
		return fmt.Errorf("start the signal-cli stand-in: %w", err)
	}
	d.address = listener.Addr().String()
	server := &http.Server{Handler: http.HandlerFunc(d.route), ReadHeaderTimeout: time.Minute}
	d.server = server
	go func() { _ = server.Serve(listener) }()
	return nil
}

// Edit changes the account's people, groups and the rest while the daemon runs.
func (d *Daemon) Edit(change func(*Account)) {
	d.mu.Lock()
	defer d.mu.Unlock()
	change(&d.account)
}

func (d *Daemon) route(w http.ResponseWriter, r *http.Request) {
	verb, serve := http.MethodGet, d.serveEvents
	switch r.URL.Path {
	case "/api/v1/check":
		if r.Method != verb {
			w.WriteHeader(http.StatusMethodNotAllowed)
		}
		return
	case "/api/v1/rpc":
		verb, serve = http.MethodPost, d.serveRPC
	case "/api/v1/events":
	default:
		w.WriteHeader(http.StatusNotFound)
		return
	}
	switch {
	case !d.hostAllowed(r.Host):
		w.WriteHeader(http.StatusMisdirectedRequest)
	case r.Method != verb:
		w.WriteHeader(http.StatusMethodNotAllowed)
	default:
		serve(w, r)
	}
}

func (d *Daemon) hostAllowed(host string) bool {
	if name, port, err := net.SplitHostPort(host); err == nil {
		if d.options.RemappedPort || !strings.HasSuffix(d.URL(), ":"+port) {
			return false
		}
		host = name
	}
	return slices.Contains([]string{"localhost", "127.0.0.1", "::1", "[::1]"}, strings.ToLower(host))
}

// nextTimestamp gives the current time in milliseconds, never the same twice. The caller holds d.mu.
func (d *Daemon) nextTimestamp() int64 {
	d.lastTimestamp = max(d.lastTimestamp+1, time.Now().UnixMilli())
	return d.lastTimestamp
}
