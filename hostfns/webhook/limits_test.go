package webhook

import (
	"fmt"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/skillhost/skillhost/hostfns"
	"github.com/skillhost/skillhost/internal/home"
	"github.com/skillhost/skillhost/internal/limittest"
	"github.com/skillhost/skillhost/policy/kinds"
)

func TestOnlySoManyNoticesWait(t *testing.T) {
	s, _ := New(hostfns.Env{Name: "hook", Home: home.Under(t.TempDir())}, &kinds.Webhook{})
	defer s.Close()
	db, err := s.queue()
	if err == nil {
		_, err = db.Exec(`INSERT INTO notices (id, body) WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < 9999) SELECT i, '{}' FROM n`)
	}
	if err != nil {
		t.Fatal(err)
	}
	limittest.Check(t, "Notices waiting for one webhook: 10,000", "already wait", 10_000, func(n int) error { return s.enqueue(t.Context(), fmt.Sprint(n), []byte("{}")) })
}

func TestAFieldIsBounded(t *testing.T) {
	s, _ := New(hostfns.Env{Name: "hook"}, &kinds.Webhook{})
	limittest.Check(t, "A notice's field: 500 characters", "at most 500 characters", 500, func(n int) error {
		_, err := s.encode([]byte(`{"hint":"` + strings.Repeat("é", n) + `"}`))
		return err
	})
}

func TestAReceiverHasOnlySoLong(t *testing.T) {
	defer func(usual http.RoundTripper) { poster().Transport = usual }(poster().Transport)
	s, _ := New(hostfns.Env{Name: "hook", Home: home.Under(t.TempDir())}, &kinds.Webhook{URL: "http://127.0.0.1:0"})
	limittest.Waits(t, "A receiver's time to answer: 10 seconds", "cannot be reached", 10*time.Second, func(t *testing.T, span time.Duration) error {
		poster().Transport = limittest.Slow(t, span, "")
		return s.post(t.Context(), "id", []byte("{}"))
	})
}
