package e2e

import (
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	standardwebhooks "github.com/standard-webhooks/standard-webhooks/libraries/go"

	"github.com/skillhost/skillhost/hostfns/webhook"
	"github.com/skillhost/skillhost/internal/limittest"
	"github.com/skillhost/skillhost/internal/testhost"
)

// receiver is the owner's end of a webhook.
type receiver struct {
	status atomic.Int32

	mu       sync.Mutex
	requests []*http.Request
	bodies   []string
}

func newHookWorld(t *testing.T) (*world, *receiver) {
	r := new(receiver)
	r.status.Store(http.StatusNoContent)
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, request *http.Request) {
		body, _ := io.ReadAll(request.Body)
		r.mu.Lock()
		defer r.mu.Unlock()
		r.requests, r.bodies = append(r.requests, request), append(r.bodies, string(body))
		w.Header().Set("Location", "/elsewhere")
		w.WriteHeader(int(r.status.Load()))
	}))
	t.Cleanup(server.Close)
	return newWorld(t, fmt.Sprintf("%s[services.hook]\nkind = \"webhook\"\nurl = %q", granted, server.URL+"/hook")), r
}

func (r *receiver) count() int {
	r.mu.Lock()
	defer r.mu.Unlock()
	return len(r.requests)
}

func TestAWebhookTakesOnlyShortListedFields(t *testing.T) {
	limittest.Cap(t)
	w, r := newHookWorld(t)
	longest := strings.Repeat("é", webhook.MaxFieldLength)
	for _, notice := range []string{`{"chat":"A","text":"the message"}`, `{"hint":{"text":"nested"}}`, `{"hint":"` + longest + `!"}`, `"bare"`} {
		w.rogue("ask", "hook", "post", notice).Expect(3)
		w.expectRefusal("service")
	}
	w.rogue("ask", "hook", "post", `{"hint":"`+longest+`","unread":2}`, "--json").Expect(0, `"waiting": 0`)
	if r.count() != 1 {
		t.Errorf("the receiver got %q", r.bodies)
	}
}

func TestANoticeIsSignedAndRetriedAcrossARestart(t *testing.T) {
	w, r := newHookWorld(t)
	r.status.Store(http.StatusTemporaryRedirect)
	d := w.Serve()
	w.rogue("ask", "hook", "post", `{"chat":"Book Club"}`).Expect(0)
	testhost.Eventually(t, "it is tried twice", func() bool { return r.count() >= 2 })
	d.Kill()
	r.status.Store(http.StatusOK)
	w.Serve()
	testhost.Eventually(t, "it is delivered", func() bool {
		return strings.Contains(w.rogue("ask", "hook", "flush", "--json").Stdout, `"waiting": 0`)
	})

	secret, err := os.ReadFile(filepath.Join(w.Dirs().Service("hook"), "secret"))
	if err != nil {
		t.Fatal(err)
	}
	verifier, err := standardwebhooks.NewWebhook(strings.TrimSpace(string(secret)))
	if err != nil {
		t.Fatal(err)
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	for i, request := range r.requests {
		if err := verifier.Verify([]byte(`{"chat":"Book Club"}`), request.Header); err != nil || request.URL.Path != "/hook" {
			t.Errorf("try %d, to %s: %v", i, request.URL, err)
		}
		if id := request.Header.Get("Webhook-Id"); id != r.requests[0].Header.Get("Webhook-Id") {
			t.Errorf("try %d has another id, %s", i, id)
		}
	}
}
