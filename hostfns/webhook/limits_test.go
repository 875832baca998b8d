package webhook

import (
	"fmt"
	"testing"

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
	limittest.Check(t, "already wait", 10_000, func(n int) error { return s.enqueue(t.Context(), fmt.Sprint(n), []byte("{}")) })
}
