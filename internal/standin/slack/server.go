// Package slack is a strict stand-in for one Slack workspace, for tests, the
// demo and benchmarks. It serves the Web API, OAuth and Socket Mode on a
// loopback port, and has a Go API to act as the people in the workspace
// (Post, Click, Submit), to cause faults (Fail, Deafen) and to read what an
// app did (Messages, Pings, Unfurls, Calls).
package slack

import (
	"context"
	"fmt"
	"net"
	"net/http"
	"sync"
	"time"
)

// The workspace that every Server starts with.
const (
	Team = "T0EXAMPLE"
	App  = "A0SKILLHOST"

	Owner    = "UOWNER" // installed the app
	Alex     = "UALEX"  // a colleague
	Sam      = "USAM"   // another one
	Bot      = "UBOT"   // the app's bot user
	Slackbot = "USLACKBOT"

	General  = "C0GENERAL"  // public; everyone and the bot
	Random   = "C0RANDOM"   // public; everyone but the bot
	Leads    = "C0LEADS"    // private; Owner and Alex
	OwnerDM  = "D0OWNERBOT" // Owner and the bot
	AlexDM   = "D0OWNERALEX"
	BotID    = "B0BOT"     // bot_id of posts made with the bot token
	UserBots = "B0USERAPP" // bot_id of posts made with the user token

	AppToken     = "xapp-standin-app"
	BotToken     = "xoxb-standin-bot"
	UserToken    = "xoxp-standin-owner"
	ClientID     = "1111.2222"
	ClientSecret = "standin-client-secret"
)

// Options change Slack's timing and the app's settings. The zero value
// behaves as Slack documents.
type Options struct {
	// Rotation makes OAuth issue tokens that expire and must be refreshed.
	Rotation bool
	// NoUserEvents delivers only what the bot can see, as for an app
	// installed without user scopes.
	NoUserEvents bool
	// PageSize caps every page, whatever limit is asked for. Zero: 1000.
	PageSize int
	// AckTimeout is how long an envelope may stay unanswered. Zero: 3 s.
	AckTimeout time.Duration
	// RetryDelays are the waits before each retry. Nil: 0, 1 and 5 minutes.
	RetryDelays []time.Duration
	// PingInterval is the time between pings. Zero: 10 s.
	PingInterval time.Duration
	// TriggerLifetime is how long a trigger_id can open a modal. Zero: 3 s.
	TriggerLifetime time.Duration
	// TokenLifetime is how long a rotating token lasts. Zero: 12 hours.
	TokenLifetime time.Duration
}

func (o Options) withDefaults() Options {
	setDefault(&o.PageSize, 1000)
	setDefault(&o.AckTimeout, 3*time.Second)
	setDefault(&o.PingInterval, 10*time.Second)
	setDefault(&o.TriggerLifetime, 3*time.Second)
	setDefault(&o.TokenLifetime, 12*time.Hour)
	if o.RetryDelays == nil {
		o.RetryDelays = []time.Duration{0, time.Minute, 5 * time.Minute}
	}
	return o
}

func setDefault[T comparable](field *T, value T) {
	var zero T
	if *field == zero {
		*field = value
	}
}

// Server is a running workspace. Its methods are safe for concurrent use.
type Server struct {
	opts   Options
	origin string
	http   *http.Server
	ctx    context.Context // ends at Close
	stop   context.CancelFunc

	mu       sync.Mutex
	serial   int
	lastTS   int64
	users    map[string]User
	channels []*conversation
	tokens   map[string]*grant
	codes    map[string]authorization
	refresh  map[string]grant
	triggers map[string]trigger
	modals   map[string]Modal
	faults   map[string][]Fault
	calls    []Call
	pings    []Ping
	unfurls  []string
	hub
}

// Start serves a new workspace on a free loopback port.
func Start(opts Options) (*Server, error) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return nil, fmt.Errorf("start the Slack stand-in: %w", err)
	}
	s := &Server{
		opts:     opts.withDefaults(),
		origin:   "http://" + listener.Addr().String(),
		users:    map[string]User{},
		tokens:   map[string]*grant{},
		codes:    map[string]authorization{},
		refresh:  map[string]grant{},
		triggers: map[string]trigger{},
		modals:   map[string]Modal{},
		faults:   map[string][]Fault{},
		tickets:  map[string]bool{},
		waiting:  map[string]*delivery{},
	}
	s.ctx, s.stop = context.WithCancel(context.Background())
	s.seed()

	mux := http.NewServeMux()
	mux.HandleFunc("/api/{method}", s.serveAPI)
	mux.HandleFunc("GET /link", s.serveSocket)
	mux.HandleFunc("GET /oauth/v2/authorize", s.serveAuthorize)
	mux.HandleFunc("POST /respond/{id}", s.serveResponseURL)
	s.http = &http.Server{Handler: mux, ReadHeaderTimeout: time.Minute}
	go func() { _ = s.http.Serve(listener) }()
	return s, nil
}

func (s *Server) seed() {
	s.AddUser(User{ID: Owner, Name: "morgan", RealName: "Morgan Reyes", Email: "morgan@example.com"})
	s.AddUser(User{ID: Alex, Name: "alex", RealName: "Alex Kim", Email: "alex@example.com"})
	s.AddUser(User{ID: Sam, Name: "sam", RealName: "Sam Okafor", Email: "sam@example.com"})
	s.AddUser(User{ID: Bot, Name: "skillhost", RealName: "skillhost", IsBot: true})
	s.AddUser(User{ID: Slackbot, Name: "slackbot", RealName: "Slackbot"})
	s.AddChannel(Channel{ID: General, Name: "general", Members: []string{Owner, Alex, Sam, Bot}})
	s.AddChannel(Channel{ID: Random, Name: "random", Members: []string{Owner, Alex, Sam}})
	s.AddChannel(Channel{ID: Leads, Name: "leads", Type: Private, Members: []string{Owner, Alex}})
	s.AddChannel(Channel{ID: OwnerDM, Type: Direct, Members: []string{Owner, Bot}})
	s.AddChannel(Channel{ID: AlexDM, Type: Direct, Members: []string{Owner, Alex}})
	s.AddToken(AppToken, "", "connections:write")
	s.AddToken(BotToken, Bot, "app_mentions:read", "commands", "chat:write", "users:read", "im:write",
		"reactions:write", "channels:history", "groups:history", "im:history", "mpim:history",
		"channels:read", "groups:read", "im:read", "mpim:read")
	s.AddToken(UserToken, Owner, "chat:write", "search:read",
		"channels:history", "groups:history", "im:history", "mpim:history",
		"channels:read", "groups:read", "im:read", "mpim:read")
}

// URL is the base of the Web API, as in `[services.slack] url`.
func (s *Server) URL() string { return s.origin + "/api" }

// Close ends every connection.
func (s *Server) Close() {
	s.stop()
	_ = s.http.Close()
}

// WaitFor polls until done reports true, or returns ctx's error.
func (s *Server) WaitFor(ctx context.Context, done func() bool) error {
	for !done() {
		select {
		case <-ctx.Done():
			return ctx.Err()
		case <-time.After(5 * time.Millisecond):
		}
	}
	return nil
}

// newID returns a fresh identifier. Like every unexported method that does
// not lock, it needs s.mu held.
func (s *Server) newID(prefix string) string {
	s.serial++
	return fmt.Sprintf("%s%07d", prefix, s.serial)
}

// newTS returns the time as a message timestamp, later than all before it.
func (s *Server) newTS() string {
	s.lastTS = max(s.lastTS+1, time.Now().UnixMicro())
	return fmt.Sprintf("%d.%06d", s.lastTS/1e6, s.lastTS%1e6)
}
