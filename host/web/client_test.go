package web_test

import (
	"io"
	"net/http"
	"strings"
	"testing"
)

// client makes single requests, with no browser to keep it honest.
type client struct {
	t                    *testing.T
	origin, base, cookie string
}

type reply struct {
	*http.Response
	t    *testing.T
	body string
}

func (s *site) stranger() client { return client{t: s.t, origin: s.daemon.URL("dashboard")} }

func (s *site) signIn() client {
	s.t.Helper()
	c := s.stranger()
	got := c.get(strings.TrimPrefix(s.link(), c.origin)).expect(http.StatusSeeOther)
	cookie := got.Cookies()[0]
	if !cookie.HttpOnly || cookie.SameSite != http.SameSiteLaxMode {
		s.t.Errorf("the cookie is %s", cookie)
	}
	c.base, c.cookie = cookie.Path, cookie.Name+"="+cookie.Value
	return c
}

func (c client) get(path string, headers ...string) reply {
	c.t.Helper()
	return c.send(http.MethodGet, path, "", headers...)
}

func (c client) send(method, path, form string, headers ...string) reply {
	c.t.Helper()
	request, err := http.NewRequestWithContext(c.t.Context(), method, c.origin+path, strings.NewReader(form))
	check(c.t, err)
	request.Header.Set("Cookie", c.cookie)
	request.Header.Set("Content-Type", "application/x-www-form-urlencoded")
	for i := 0; i < len(headers); i += 2 {
		request.Header.Set(headers[i], headers[i+1])
	}
	request.Host = request.Header.Get("Host")
	response, err := http.DefaultTransport.RoundTrip(request)
	check(c.t, err)
	defer response.Body.Close()
	body, err := io.ReadAll(response.Body)
	check(c.t, err)
	return reply{response, c.t, string(body)}
}

func (r reply) expect(status int, texts ...string) reply {
	r.t.Helper()
	if r.StatusCode != status {
		r.t.Fatalf("%s %s gave %d, want %d:\n%s", r.Request.Method, r.Request.URL, r.StatusCode, status, r.body)
	}
	for _, text := range texts {
		if !strings.Contains(r.body, text) {
			r.t.Errorf("%s lacks %q:\n%s", r.Request.URL, text, r.body)
		}
	}
	return r
}
