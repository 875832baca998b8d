package worker

import (
	"context"
	"strings"
	"testing"
	"time"
)

func TestRequestsReachTheHost(t *testing.T) {
	pool, m := newPool(t, Options{}), probe(t)
	for _, size := range []int{0, 1, 4091, 4096, 1 << 20} {
		text := strings.Repeat("\xff", size)
		var during context.Context
		c := order("request " + text)
		c.Request = func(ctx context.Context, request []byte) []byte {
			during = ctx
			return append(request, '!')
		}
		wantOutput(t, pool, m, c, text+"!")
		if during.Err() == nil {
			t.Fatal("the request's context outlived the call")
		}
	}
}

func TestRunawaysAreStoppedAndNamed(t *testing.T) {
	pool, m := newPool(t, Options{}), probe(t)
	for _, test := range []struct {
		input   string
		timeout time.Duration
		cause   Cause
		message string
	}{
		{"loop", time.Second, Looped, "looped without end (its time limit is 1s)"},
		{"sleep", time.Second, Slept, "slept without end"},
		{"doze", 2 * time.Second, Slept, "slept without end"},
		{"request x", time.Second, Waited, "waited too long for a service"},
		{"recurse", time.Minute, Recursed, "recursed without end"},
		{"recurse-wide", time.Minute, Recursed, "recursed without end"},
		{"allocate", time.Minute, Allocated, "allocated without end (its memory limit is 64 MiB)"},
		{"print x", time.Minute, Printed, "printed without end"},
		{"print " + strings.Repeat("x", 5000), time.Minute, Printed, "printed without end"},
		{"panic oh \x1b[2Jno\nmore", time.Minute, Crashed, "crashed: panic: oh \ufffd[2Jno"},
		{"exit", time.Minute, Crashed, "exit_code(3)"},
		{"wild-address", time.Minute, Crashed, "outside the guest's memory"},
		{"wrong-size", time.Minute, Crashed, "needs the size"},
	} {
		t.Run(strings.Fields(test.input)[0], func(t *testing.T) {
			c, count := order(test.input), order("count")
			c.Timeout, c.MemoryBytes, count.MemoryBytes = test.timeout, 64<<20, 64<<20
			c.Request = func(ctx context.Context, _ []byte) []byte {
				<-ctx.Done()
				return nil
			}
			mustCall(t, pool, m, count)
			_, err := pool.Call(t.Context(), m, c)
			if got := wantStopped(t, err, test.cause).Error(); !strings.Contains(got, test.message) || strings.Contains(got, "\n") {
				t.Errorf("got %q, want one line with %q", got, test.message)
			}
			wantOutput(t, pool, m, count, "1")
		})
	}
}
