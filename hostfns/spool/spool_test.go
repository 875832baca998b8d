package spool_test

import (
	"bytes"
	"fmt"
	"testing"
	"testing/synctest"
	"time"

	"github.com/skillhost/skillhost/hostfns/spool"
	"github.com/skillhost/skillhost/internal/limittest"
	"github.com/skillhost/skillhost/policy"
	"github.com/skillhost/skillhost/sdk/abi"
)

func filled(t *testing.T, count int) *spool.Spool {
	t.Helper()
	s, err := spool.Open(t.TempDir())
	check(t, err)
	t.Cleanup(func() { _ = s.Close() })
	var entries []spool.Entry
	for i := range count {
		entries = append(entries, spool.Entry{Skill: "s", Type: "e", Data: fmt.Appendf(nil, "[\n%d]", i)})
	}
	check(t, s.Add(t.Context(), "service", "position", entries))
	return s
}

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func TestAnEventThatKeepsFailingIsSetAsideAndHoldsUpNoOther(t *testing.T) {
	s, ctx := filled(t, 3), t.Context()
	first, _, err := s.Take(ctx, "s", "e", 1, nil)
	check(t, err)
	first[0].Attempts = spool.MaxAttempts - 1
	if aside, err := s.Failed(ctx, first, "down", true); aside || err != nil {
		t.Fatalf("a passing failure: %v, %v", aside, err)
	}
	if aside, err := s.Failed(ctx, first, "broken", false); !aside || err != nil {
		t.Fatalf("the last failure: %v, %v", aside, err)
	}
	queues, err := s.Queues(ctx)
	if want := (spool.Queue{Skill: "s", Type: "e", Waiting: 2, SetAside: 1, Problem: "broken"}); err != nil || queues[0] != want {
		t.Fatalf("%+v, %v", queues, err)
	}
	if rest, _, _ := s.Take(ctx, "s", "e", 10, nil); len(rest) != 2 || string(rest[0].Data) != "[ 1]" {
		t.Fatalf("the rest: %+v", rest)
	}
	if n, err := s.Retry(ctx); n != 1 || err != nil {
		t.Fatal(n, err)
	}
	if again, _, _ := s.Take(ctx, "s", "e", 10, nil); len(again) != 1 || again[0].ID != first[0].ID {
		t.Fatalf("an event that failed before must come alone: %+v", again)
	}
}

func TestAScheduleKeepsOneEventAndFollowsAChange(t *testing.T) {
	s, ctx, soon := filled(t, 0), t.Context(), time.Now().Add(time.Hour).Truncate(time.Second)
	for i, schedule := range []string{"old", "new", "new"} {
		check(t, s.KeepSchedule(ctx, schedule, spool.Entry{Skill: "s", Type: "cron.a", Time: soon.Add(time.Duration(i) * time.Hour)}, soon.AddDate(0, 0, 1)))
	}
	queues, err := s.Queues(ctx)
	check(t, err)
	if batch, next, _ := s.Take(ctx, "s", "cron.a", 1, nil); len(batch) > 0 || !next.Equal(soon.Add(time.Hour)) || queues[0].Waiting != 1 {
		t.Errorf("%+v, next %v, %+v", batch, next, queues)
	}
}

func TestATimerIsBounded(t *testing.T) {
	limittest.Cap(t, "Timers of one skill: 10,000, of 256 KiB each")
	s := filled(t, 0)
	timer := spool.Entry{Skill: "s", Type: "timer.a", Data: make([]byte, 256<<10)}
	check(t, s.SetTimers(t.Context(), spool.Timer{Key: "", Entry: timer}))
	if err := s.SetTimers(t.Context(), spool.Timer{Key: "k", Entry: timer}); !abi.Is(err, abi.Refused) {
		t.Errorf("too large: %v", err)
	}
	_, err := s.DB().Exec(`INSERT INTO events (skill, type, service, at, due, once, timer, chat, ceiling, depth, data)
		WITH RECURSIVE n(i) AS (SELECT 3 UNION ALL SELECT i + 1 FROM n WHERE i < ?) SELECT 's', 'timer.a', '', 0, 0, '', '', 'null', '', 0, '' FROM n`, 10_000)
	check(t, err)
	timer.Data = nil
	if err := s.SetTimers(t.Context(), spool.Timer{Entry: timer}, spool.Timer{Entry: timer}); !abi.Is(err, abi.Refused) {
		t.Errorf("two with room for one: %v", err)
	}
	check(t, s.SetTimers(t.Context(), spool.Timer{Key: "last", Entry: timer}))
	check(t, s.SetTimers(t.Context(), spool.Timer{Key: "last", Entry: timer}))
	if err := s.SetTimers(t.Context(), spool.Timer{Key: "more", Entry: timer}); !abi.Is(err, abi.Refused) {
		t.Errorf("too many: %v", err)
	}
}

func TestABatchClosesAtItsSize(t *testing.T) {
	limittest.Cap(t, "One batch of events: closed at 4 MiB")
	for size, want := range map[int]int{4<<20 - 1: 2, 4 << 20: 1} {
		s := filled(t, 0)
		entry := spool.Entry{Skill: "s", Type: "e", Data: bytes.Repeat([]byte("1"), size)}
		check(t, s.Add(t.Context(), "service", "", []spool.Entry{entry, entry, entry}))
		if batch, _, err := s.Take(t.Context(), "s", "e", 3, nil); len(batch) != want {
			t.Errorf("a batch holds %d events of %d bytes, want %d (%v)", len(batch), size, want, err)
		}
	}
}

func TestABatchAndItsTriesAreBounded(t *testing.T) {
	limittest.Keeps(t, "One batch of events: 1,000 events", 1000, func(n int) int {
		batch, _, err := filled(t, n).Take(t.Context(), "s", "e", policy.MaxBatch, nil)
		check(t, err)
		return len(batch)
	})
	limittest.Holds(t, "Tries of a failing event: 8", 8, func(try int) (offered bool) {
		synctest.Test(t, func(t *testing.T) {
			s := filled(t, 1)
			for range try {
				time.Sleep(24 * time.Hour)
				batch, _, err := s.Take(t.Context(), "s", "e", 1, nil)
				if offered = len(batch) > 0; offered {
					_, err = s.Failed(t.Context(), batch, "broken", false)
				}
				check(t, err)
			}
		})
		return offered
	})
}
