package mcp

import (
	"bytes"
	"context"
	"io"
	"net/http"
	"sync"
	"time"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/skillhost/skillhost/host/mcp/guard"
	"github.com/skillhost/skillhost/host/mcp/token"
	"github.com/skillhost/skillhost/policy"
)

const (
	sessionIdle = time.Hour
	// maxSessions bounds the sessions of clients that can approve. The others have none.
	maxSessions = 256
)

// HTTP returns the server for clients that hold a token. It makes the shared secret if need be.
func (s *Server) HTTP() (*http.Server, error) {
	if err := Tokens(s.host).Prepare(); err != nil {
		return nil, err
	}
	t := &httpTransport{
		server: s,
		plain:  s.handler(sdk.StreamableHTTPOptions{Stateless: true, JSONResponse: true}),
		stream: s.handler(sdk.StreamableHTTPOptions{Stateless: true}),
	}
	g := &guard.Guard{
		PublicHosts:  func() []policy.PublicHost { return s.host.Config().MCP.PublicHosts },
		Authenticate: func(secret string) (token.Token, error) { return Tokens(s.host).Authenticate(secret, time.Now()) },
		Serve:        t.serve,
		Log:          s.log,
	}
	return guard.Bounded(g), nil
}

func (s *Server) handler(options sdk.StreamableHTTPOptions) http.Handler {
	options.DisableLocalhostProtection = true // the guard checks Host, and knows the tunnel's names
	options.PropagateRequestCancellation = true
	return sdk.NewStreamableHTTPHandler(func(*http.Request) *sdk.Server { return s.sdk }, &options)
}

type httpTransport struct {
	server        *Server
	plain, stream http.Handler
	// sessions maps a token's secret to its own handler, so that no token can enter another's session.
	sessions sync.Map
}

func (t *httpTransport) serve(w http.ResponseWriter, request guard.Request) {
	c := &client{access: request.Token.Access, caller: request.Token.Caller(request.Token.CallerName())}
	r := request.HTTP.WithContext(context.WithValue(request.HTTP.Context(), clientKey{}, c))
	r.Body = io.NopCloser(bytes.NewReader(request.Body))
	if t.needsSession(request) {
		t.serveSession(w, r, request.Token)
		return
	}
	c.splicer = &splicer{ResponseWriter: w}
	if bytes.Contains(request.Body, []byte(`"progressToken"`)) {
		t.stream.ServeHTTP(c.splicer, r)
		return
	}
	r.Header.Set("Accept", "application/json, text/event-stream") // signal-mcp-remote's clients may name only the first
	t.plain.ServeHTTP(c.splicer, r)
}

// needsSession is true where the server may have to ask a client of an older
// revision, whose answer comes in a request of its own.
func (t *httpTransport) needsSession(request guard.Request) bool {
	header := request.HTTP.Header
	if !request.Token.CanApprove || header.Get("MCP-Protocol-Version") >= statelessRevision {
		return false
	}
	return header.Get("Mcp-Session-Id") != "" ||
		bytes.Contains(request.Body, []byte(`"initialize"`)) && bytes.Contains(request.Body, []byte(`"elicitation"`))
}

func (t *httpTransport) serveSession(w http.ResponseWriter, r *http.Request, holder token.Token) {
	if r.Header.Get("Mcp-Session-Id") == "" {
		t.makeRoom()
	}
	handler, ok := t.sessions.Load(holder.Secret)
	if !ok {
		handler, _ = t.sessions.LoadOrStore(holder.Secret, t.server.handler(sdk.StreamableHTTPOptions{SessionTimeout: sessionIdle}))
	}
	handler.(http.Handler).ServeHTTP(w, r)
}

// makeRoom ends the oldest session if there are too many. Its client starts a new one.
func (t *httpTransport) makeRoom() {
	var sessions []*sdk.ServerSession
	for session := range t.server.sdk.Sessions() {
		if session.ID() != "" {
			sessions = append(sessions, session)
		}
	}
	if len(sessions) >= maxSessions {
		_ = sessions[0].Close()
	}
}
