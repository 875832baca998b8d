package signin

import (
	"net/http"
	"net/http/httptest"
	"testing"
	"time"

	"github.com/skillhost/skillhost/internal/limittest"
)

func TestSessionsEndByNumberAndAge(t *testing.T) {
	limittest.Cap(t, "A session: the 33rd ends the oldest")
	var sessions Sessions
	begin := func() (*Session, *http.Request) {
		w := httptest.NewRecorder()
		session := sessions.Begin(t.Context(), w)
		r := httptest.NewRequest(http.MethodGet, session.Base+"approvals", nil)
		r.Header.Set("Cookie", cookieName+"="+session.secret)
		return session, r
	}
	_, first := begin()
	for range 32 - 1 {
		begin()
	}
	if sessions.Of(first) == nil {
		t.Error("a session ended within the limit")
	}
	newest, last := begin()
	if sessions.Of(first) != nil || sessions.Of(last) != newest {
		t.Error("past the limit, the oldest session must make way")
	}
	newest.expires = time.Now().Add(-time.Second)
	if sessions.Of(last) != nil {
		t.Error("an expired session still works")
	}
}
