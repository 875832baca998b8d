package worker

import (
	"bytes"
	"context"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/skillhost/skillhost/internal/limittest"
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
	limittest.Cap(t)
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
		{"panic where", time.Minute, Crashed, "/main.go:"},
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
			wantStopped(t, err, test.cause)
			if got := err.Error(); !strings.Contains(got, test.message) || strings.Contains(got, "\n") {
				t.Errorf("got %q, want one line with %q", got, test.message)
			}
			wantOutput(t, pool, m, count, "1")
		})
	}
}

func TestAnInstanceIsReusedButNeverShared(t *testing.T) {
	pool, m := newPool(t, Options{}), probe(t)
	wantOutput(t, pool, m, order("count"), "1")
	wantOutput(t, pool, m, order("count"), "2")

	output, err := pool.Call(t.Context(), m, order("fail why"))
	if failed, ok := errors.AsType[*Failed](err); !ok || failed.Status != 7 || string(output) != "why" {
		t.Errorf("a failing export gave %q, %v", output, err)
	}
	if _, err := pool.Call(t.Context(), m, Call{Export: "absent"}); !errors.Is(err, ErrNoExport) {
		t.Errorf("an absent export gave %v", err)
	}
	wantOutput(t, pool, m, order("count"), "4")

	m.Name = "another"
	wantOutput(t, pool, m, order("count"), "1")
}

func TestClockAndRandomnessAreReal(t *testing.T) {
	m := probe(t)
	first, second := newPool(t, Options{}), newPool(t, Options{})
	if a, b := mustCall(t, first, m, order("random")), mustCall(t, second, m, order("random")); a == b {
		t.Errorf("two instances both drew %q", a)
	}
	before := time.Now().Unix()
	now, _ := strconv.ParseInt(mustCall(t, first, m, order("now")), 10, 64)
	if now < before || now > time.Now().Unix() {
		t.Errorf("the guest's clock says %s", time.Unix(now, 0))
	}
}

func TestPrintsAreNotFrames(t *testing.T) {
	const likeAFrame = "\x06\x02\x00\x00\x00{}\x01\x00\x00\x00\x00"
	var prints bytes.Buffer
	c := order("say " + likeAFrame)
	c.Prints = &prints
	wantOutput(t, newPool(t, Options{}), probe(t), c, "said")
	if prints.String() != likeAFrame {
		t.Errorf("printed %q", prints.String())
	}
}

func TestWaysOutFailAndAreReported(t *testing.T) {
	t.Setenv("SKILLHOST_TEST_SECRET", "hidden")
	file := filepath.Join(t.TempDir(), "private")
	must(t, os.WriteFile(file, []byte("kept"), 0o600))
	m := probe(t)
	for _, test := range []struct {
		input, output string
		attempts      []string
	}{
		{"echo start-up is no attempt", "start-up is no attempt", nil},
		{"file " + file, "true true", []string{"file"}},
		{"socket", "true", []string{"socket"}},
		{"environment", "1 [GODEBUG=gcstoptheworld=1]", []string{"environment"}},
	} {
		var attempts []string
		c := order(test.input)
		c.Attempt = func(what string) { attempts = append(attempts, what) }
		wantOutput(t, newPool(t, Options{}), m, c, test.output)
		if !slices.Equal(attempts, test.attempts) {
			t.Errorf("%s: reported %q, want %q", test.input, attempts, test.attempts)
		}
	}
	if kept, _ := os.ReadFile(file); string(kept) != "kept" {
		t.Errorf("the file now holds %q", kept)
	}
}

// A collection that begins after the live heap has jumped is the one that stalls.
func TestAGoGuestCollectsItsGarbage(t *testing.T) {
	pool, m := newPool(t, Options{}), probe(t)
	for _, rows := range slices.Concat(slices.Repeat([]int{3000}, 10), slices.Repeat([]int{30000}, 6)) {
		c := order("json [" + strings.Repeat(`{"name":"Alice Example","text":"hello there you"},`, rows) + "{}]")
		c.MemoryBytes = 48 << 20
		mustCall(t, pool, m, c)
	}
}

func TestInitialMemoryCountsTowardTheLimit(t *testing.T) {
	c := order("count")
	c.MemoryBytes = 2 << 20
	_, err := newPool(t, Options{}).Call(t.Context(), probe(t), c)
	wantStopped(t, err, Allocated)
}

func TestARequestWithoutAHandlerFailsTheCall(t *testing.T) {
	_, err := newPool(t, Options{}).Call(t.Context(), probe(t), order("request x"))
	wantError(t, err, "does not allow")
}

func TestLargePayloadsLeaveNothingBehind(t *testing.T) {
	limittest.Cap(t)
	pool, m := newPool(t, Options{}), probe(t)
	for round := range 8 {
		text := strings.Repeat("x", MaxPayload-(8-round)<<20)
		c := order("request " + text)
		c.MemoryBytes = 512 << 20
		c.Request = func(_ context.Context, request []byte) []byte { return request }
		wantOutput(t, pool, m, c, text)
	}
}
