package slack

import (
	"encoding/json"
	"errors"
	"maps"
	"net/http"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"time"
)

// object is a JSON object in a reply or an event.
type object = map[string]any

// Call is one Web API request that reached the server.
type Call struct {
	Method string
	User   string // whose token; empty for the app token or a bad one
	Args   url.Values
	Error  string // Slack's error code, if it failed
	At     time.Time
}

// Fault spoils one call. Set one of its fields, or Error with AfterEffect.
type Fault struct {
	// RateLimit answers 429 with RetryAfter seconds.
	RateLimit  bool
	RetryAfter int
	// Error answers {ok: false} with this code.
	Error string
	// AfterEffect carries the call out before answering Error, as Slack's
	// internal_error may.
	AfterEffect bool
	// LoseResponse carries the call out and then drops the connection.
	LoseResponse bool
	// EchoToken answers an error that quotes the caller's token.
	EchoToken bool
	// Hold delays the call until the channel is closed.
	Hold <-chan struct{}
}

// Fail queues faults for the next calls of method, one each.
func (s *Server) Fail(method string, faults ...Fault) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.faults[method] = append(s.faults[method], faults...)
}

// FaultsLeft returns how many of method's faults no call has met yet.
func (s *Server) FaultsLeft(method string) int {
	s.mu.Lock()
	defer s.mu.Unlock()
	return len(s.faults[method])
}

// Calls returns the calls of method so far, or of every method for "".
func (s *Server) Calls(method string) []Call {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.DeleteFunc(slices.Clone(s.calls), func(c Call) bool { return method != "" && c.Method != method })
}

// refusal is an {ok: false} reply.
type refusal struct{ code, needed, detail string }

func (r refusal) Error() string { return r.code }

func refuse(code string) error { return refusal{code: code} }

type request struct {
	url.Values
	*grant
}

func (r request) need(scope string) error {
	if scope != "" && !slices.Contains(r.scopes, scope) {
		return refusal{code: "missing_scope", needed: scope}
	}
	return nil
}

type method struct {
	scope     string
	takesJSON bool // reading methods ignore a JSON body
	run       func(*Server, request) (object, error)
}

func methodNamed(name string) (method, bool) {
	m, ok := map[string]method{
		"apps.connections.open": {"connections:write", true, (*Server).openConnection},
		"auth.test":             {"", true, (*Server).authTest},
		"auth.revoke":           {"", false, (*Server).authRevoke},
		"oauth.v2.access":       {"", false, (*Server).oauthAccess},
		"chat.postMessage":      {"chat:write", true, (*Server).postMessage},
		"chat.update":           {"chat:write", true, (*Server).updateMessage},
		"chat.delete":           {"chat:write", true, (*Server).deleteMessage},
		"chat.getPermalink":     {"", false, (*Server).getPermalink},
		"reactions.add":         {"reactions:write", true, (*Server).addReaction},
		"conversations.open":    {"im:write", true, (*Server).openConversation},
		"conversations.history": {"", false, (*Server).history},
		"conversations.replies": {"", false, (*Server).replies},
		"conversations.info":    {"", false, (*Server).conversationInfo},
		"conversations.list":    {"", false, (*Server).listConversations},
		"conversations.members": {"", false, (*Server).members},
		"users.conversations":   {"", false, (*Server).ownConversations},
		"users.info":            {"users:read", false, (*Server).userInfo},
		"search.messages":       {"search:read", false, (*Server).search},
		"views.open":            {"", true, (*Server).openView},
	}[name]
	return m, ok
}

func (s *Server) serveAPI(w http.ResponseWriter, r *http.Request) {
	call := Call{Method: r.PathValue("method"), At: time.Now()}
	m, known := methodNamed(call.Method)
	args, err := readArgs(r, m.takesJSON)
	if !known {
		err = refuse("unknown_method")
	}
	token, inHeader := strings.CutPrefix(r.Header.Get("Authorization"), "Bearer ")
	if !inHeader {
		token = r.PostFormValue("token")
	}
	call.Args = args

	fault := s.nextFault(call.Method)
	if fault.Hold != nil {
		select {
		case <-fault.Hold:
		case <-s.ctx.Done():
		}
	}
	if err == nil && !fault.AfterEffect {
		err = fault.refusal(token)
	}
	reply, err := s.run(call, m, token, err)
	if err == nil {
		err = fault.refusal(token)
	}
	if fault.LoseResponse {
		panic(http.ErrAbortHandler)
	}
	w.Header().Set("Content-Type", "application/json; charset=utf-8")
	w.Header().Set("X-OAuth-Scopes", strings.Join(s.scopesOf(token), ","))
	if fault.RateLimit {
		w.Header().Set("Retry-After", strconv.Itoa(fault.RetryAfter))
		w.WriteHeader(http.StatusTooManyRequests)
	}
	_ = json.NewEncoder(w).Encode(withStatus(reply, err))
}

// run carries a call out unless it has failed already, and records it.
func (s *Server) run(call Call, m method, token string, err error) (object, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	req := request{Values: call.Args}
	if err == nil && call.Method != "oauth.v2.access" {
		req.grant, err = s.authenticate(call.Method, token)
	}
	if req.grant != nil {
		call.User, err = req.user, req.need(m.scope)
	}
	var reply object
	if err == nil {
		reply, err = m.run(s, req)
	}
	if err != nil {
		call.Error = err.Error()
	}
	s.calls = append(s.calls, call)
	return reply, err
}

func (s *Server) nextFault(method string) Fault {
	s.mu.Lock()
	defer s.mu.Unlock()
	queue := s.faults[method]
	if len(queue) == 0 {
		return Fault{}
	}
	s.faults[method] = queue[1:]
	return queue[0]
}

func (f Fault) refusal(token string) error {
	switch {
	case f.RateLimit:
		return refuse("ratelimited")
	case f.EchoToken:
		return refusal{code: "bad_token_" + token, detail: "the token was " + token}
	case f.Error != "":
		return refuse(f.Error)
	}
	return nil
}

func withStatus(reply object, err error) object {
	if refused, ok := errors.AsType[refusal](err); ok {
		return object{"ok": false, "error": refused.code, "needed": refused.needed,
			"response_metadata": object{"messages": []string{refused.detail}}}
	}
	all := object{"ok": true}
	maps.Copy(all, reply)
	return all
}

// readArgs flattens a query, form or JSON body to Slack's string arguments.
func readArgs(r *http.Request, takesJSON bool) (url.Values, error) {
	if err := r.ParseForm(); err != nil {
		return nil, refuse("invalid_form_data")
	}
	args := maps.Clone(r.Form)
	args.Del("token")
	if id, secret, ok := r.BasicAuth(); ok {
		args.Set("client_id", id)
		args.Set("client_secret", secret)
	}
	if !takesJSON || !strings.HasPrefix(r.Header.Get("Content-Type"), "application/json") || r.ContentLength == 0 {
		return args, nil
	}
	var fields map[string]json.RawMessage
	if err := json.NewDecoder(r.Body).Decode(&fields); err != nil {
		return nil, refuse("invalid_json")
	}
	for key, raw := range fields {
		text := string(raw)
		_ = json.Unmarshal(raw, &text) // anything but a string stays JSON
		args.Set(key, text)
	}
	return args, nil
}

// serveResponseURL only records the use: a response_url posts without a token.
func (s *Server) serveResponseURL(http.ResponseWriter, *http.Request) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.calls = append(s.calls, Call{Method: "response_url", At: time.Now()})
}
