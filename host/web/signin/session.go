package signin

import (
	"context"
	"crypto/rand"
	"crypto/subtle"
	"net/http"
	"slices"
	"strings"
	"sync"
	"time"
)

const (
	cookieName      = "skillhost"
	sessionLifetime = 7 * 24 * time.Hour
	maxSessions     = 32
)

// Session is one signed-in browser.
//
// A browser sends a cookie of 127.0.0.1 to every port there, so any local
// server could collect one for the path "/". A session's pages therefore lie
// under a random path, and its cookie is for that path alone. A request needs
// both, which also makes the path a CSRF token in every form.
type Session struct {
	// Base is the path of the session's pages, with a slash at each end.
	Base string
	// Context ends with the session.
	Context context.Context

	secret  string
	expires time.Time
	end     context.CancelFunc
}

// Sessions live in memory only. Whoever takes the port while the daemon is
// down hears from open tabs, and must learn nothing that works later.
type Sessions struct {
	mu   sync.Mutex
	open []*Session
}

// Begin signs a browser in, until ctx ends at the latest. Past the limit, the oldest session ends.
func (s *Sessions) Begin(ctx context.Context, w http.ResponseWriter) *Session {
	// Without its monotonic reading, the time also passes while the machine sleeps.
	session := &Session{Base: "/" + rand.Text() + "/", secret: rand.Text(), expires: time.Now().Add(sessionLifetime).Round(0)}
	session.Context, session.end = context.WithDeadline(ctx, session.expires)
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.open = append(slices.DeleteFunc(s.open, (*Session).ended), session); len(s.open) > maxSessions {
		s.open[0].end()
	}
	session.setCookie(w, int(sessionLifetime.Seconds()))
	return session
}

// Of returns the session that a request belongs to, or nil.
func (s *Sessions) Of(r *http.Request) *Session {
	s.mu.Lock()
	defer s.mu.Unlock()
	// A server on another port can plant a cookie of the same name, so all are tried.
	for _, cookie := range r.CookiesNamed(cookieName) {
		for _, session := range s.open {
			known := subtle.ConstantTimeCompare([]byte(cookie.Value), []byte(session.secret)) == 1
			if known && strings.HasPrefix(r.URL.Path, session.Base) && !session.ended() {
				return session
			}
		}
	}
	return nil
}

// End signs the browser out.
func (s *Session) End(w http.ResponseWriter) {
	s.end()
	s.setCookie(w, -1)
}

func (s *Session) ended() bool { return s.Context.Err() != nil || time.Now().After(s.expires) }

// Lax, since the browser arrives from a file, and would hold back a Strict cookie after the redirect.
func (s *Session) setCookie(w http.ResponseWriter, maxAge int) {
	http.SetCookie(w, &http.Cookie{Name: cookieName, Value: s.secret, Path: s.Base, MaxAge: maxAge, HttpOnly: true, SameSite: http.SameSiteLaxMode})
}
