package slack

import (
	"maps"
	"net/http"
	"net/url"
	"strings"
	"time"
)

// grant is what a token stands for. An app token has no user.
type grant struct {
	user    string
	scopes  []string
	expires time.Time // zero: never
	revoked bool
}

type authorization struct{ redirect, botScopes, userScopes string }

// AddToken makes token valid for user with exactly these scopes.
func (s *Server) AddToken(token, user string, scopes ...string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.tokens[token] = &grant{user: user, scopes: scopes}
}

// ExpireTokens ends the life of every rotating token issued so far.
func (s *Server) ExpireTokens() {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, g := range s.tokens {
		if !g.expires.IsZero() {
			g.expires = time.Unix(1, 0)
		}
	}
}

func (s *Server) scopesOf(token string) []string {
	s.mu.Lock()
	defer s.mu.Unlock()
	if g := s.tokens[token]; g != nil {
		return g.scopes
	}
	return nil
}

func (s *Server) authenticate(method, token string) (*grant, error) {
	g := s.tokens[token]
	switch {
	case token == "":
		return nil, refuse("not_authed")
	case g == nil:
		return nil, refuse("invalid_auth")
	case g.revoked:
		return nil, refuse("token_revoked")
	case !g.expires.IsZero() && time.Now().After(g.expires):
		return nil, refuse("token_expired")
	case (g.user == "") != (method == "apps.connections.open"), method == "search.messages" && g.user == Bot:
		return nil, refuse("not_allowed_token_type")
	}
	return g, nil
}

func (s *Server) authTest(r request) (object, error) {
	reply := object{"url": "https://example.slack.com/", "team": "Example", "team_id": Team,
		"user": s.users[r.user].Name, "user_id": r.user}
	if r.user == Bot {
		reply["bot_id"] = BotID
	}
	return reply, nil
}

func (s *Server) authRevoke(r request) (object, error) {
	r.revoked = true
	return object{"revoked": true}, nil
}

// serveAuthorize plays Owner pressing Allow on Slack's consent page.
func (s *Server) serveAuthorize(w http.ResponseWriter, r *http.Request) {
	query := r.URL.Query()
	target, err := url.Parse(query.Get("redirect_uri"))
	if err != nil || target.Host == "" || query.Get("client_id") != ClientID {
		http.Error(w, "invalid client_id or redirect_uri", http.StatusBadRequest)
		return
	}
	s.mu.Lock()
	code := s.newID("code-")
	s.codes[code] = authorization{query.Get("redirect_uri"), query.Get("scope"), query.Get("user_scope")}
	s.mu.Unlock()
	target.RawQuery = url.Values{"code": {code}, "state": {query.Get("state")}}.Encode()
	http.Redirect(w, r, target.String(), http.StatusFound)
}

func (s *Server) oauthAccess(r request) (object, error) {
	switch {
	case r.Get("client_id") != ClientID:
		return nil, refuse("invalid_client_id")
	case r.Get("client_secret") != ClientSecret:
		return nil, refuse("bad_client_secret")
	case r.Get("grant_type") == "refresh_token":
		old, ok := s.refresh[r.Get("refresh_token")]
		if !ok {
			return nil, refuse("invalid_refresh_token")
		}
		delete(s.refresh, r.Get("refresh_token"))
		return s.issue(old.user, strings.Join(old.scopes, ",")), nil
	}
	asked, ok := s.codes[r.Get("code")]
	if !ok {
		return nil, refuse("invalid_code")
	}
	if r.Get("redirect_uri") != asked.redirect {
		return nil, refuse("bad_redirect_uri")
	}
	delete(s.codes, r.Get("code"))
	person := object{"id": Owner}
	if asked.userScopes != "" {
		maps.Copy(person, s.issue(Owner, asked.userScopes))
	}
	reply := object{"app_id": App, "bot_user_id": Bot, "team": object{"id": Team, "name": "Example"}, "authed_user": person}
	maps.Copy(reply, s.issue(Bot, asked.botScopes))
	return reply, nil
}

// issue makes a token and returns the fields that describe it.
func (s *Server) issue(user, scopes string) object {
	g := grant{user: user, scopes: strings.Split(scopes, ",")}
	token, kind := s.newID("xoxp-issued-"), "user"
	if user == Bot {
		token, kind = s.newID("xoxb-issued-"), "bot"
	}
	fields := object{"token_type": kind, "scope": scopes}
	if s.opts.Rotation {
		token = "xoxe." + token
		g.expires = time.Now().Add(s.opts.TokenLifetime)
		refresh := s.newID("xoxe-1-")
		s.refresh[refresh] = g
		fields["refresh_token"], fields["expires_in"] = refresh, int(s.opts.TokenLifetime.Seconds())
	}
	s.tokens[token] = &g
	fields["access_token"] = token
	return fields
}
