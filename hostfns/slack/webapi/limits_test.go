package webapi

import (
	"fmt"
	"net/http"
	"sync/atomic"
	"testing"
	"time"

	"github.com/skillhost/skillhost/internal/home"
	"github.com/skillhost/skillhost/internal/limittest"
	"github.com/skillhost/skillhost/internal/secret"
	"github.com/skillhost/skillhost/policy/kinds"
)

func callThrough(t *testing.T, transport *http.Transport) error {
	client := New(&kinds.Slack{URL: "http://127.0.0.1:0"}, "", secret.Named(home.Under(t.TempDir()), "slack"))
	client.http.Transport = transport
	_, err := client.CallWith(t.Context(), botToken, "auth.test", nil, nil)
	return err
}

// rateLimiting refuses so many requests, and asks for a wait each time.
func rateLimiting(t *testing.T, times int, wait time.Duration) *http.Transport {
	var requests atomic.Int32
	return limittest.Serve(t, &http.Server{Handler: http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		if int(requests.Add(1)) <= times {
			w.Header().Set("Retry-After", fmt.Sprint(wait.Seconds()))
			w.WriteHeader(http.StatusTooManyRequests)
		}
		fmt.Fprint(w, `{"ok":true}`)
	})})
}

func TestTheClientWaitsOnlySoLong(t *testing.T) {
	limittest.Waits(t, "Slack's time to answer: 30 seconds", "no answer came", 30*time.Second, func(t *testing.T, span time.Duration) error {
		return callThrough(t, limittest.Slow(t, span, `{"ok":true}`))
	})
	limittest.Waits(t, "Waiting out Slack's rate limit: 65 seconds", "limit", 65*time.Second, func(t *testing.T, span time.Duration) error {
		return callThrough(t, rateLimiting(t, 1, span))
	})
	limittest.Check(t, "Waiting out Slack's rate limit: 20 tries", "limit", 20, func(tries int) error {
		return callThrough(t, rateLimiting(t, tries-1, 0))
	})
}
