package web

import (
	"context"
	"net/http"
	"net/http/httptest"
	"net/url"
	"strings"
	"testing"
	"time"

	"github.com/skillhost/skillhost/host/web/signin"
	"github.com/skillhost/skillhost/internal/beacon"
	"github.com/skillhost/skillhost/internal/limittest"
)

func TestAFormIsBounded(t *testing.T) {
	limittest.Holds(t, "A form: 64 KiB", 64<<10, func(n int) (acted bool) {
		r := httptest.NewRequest(http.MethodPost, "/", strings.NewReader(strings.Repeat("x", n)))
		r.Header.Set("Content-Type", "application/x-www-form-urlencoded")
		r = r.WithContext(context.WithValue(r.Context(), sessionKey{}, new(signin.Session)))
		new(dashboard).act(func(url.Values) (string, error) { acted = true; return "", nil })(httptest.NewRecorder(), r)
		return acted
	})
}

func TestACheckIsKeptForAWhile(t *testing.T) {
	limittest.Lasts(t, "The chain check and the health checks: kept for 10 minutes", 10*time.Minute, func(t *testing.T, span time.Duration) bool {
		var check task[int]
		view := func() taskState[int] {
			return check.view(taskLifetime, new(beacon.Beacon), func() (int, error) { return 0, nil })
		}
		view()
		time.Sleep(span)
		return !view().Running
	})
}
