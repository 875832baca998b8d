package worker

import (
	"context"
	"errors"
	"fmt"
	"runtime"
	"sync"
	"testing"
	"time"
)

type signalWriter chan struct{}

func (s signalWriter) Write(text []byte) (int, error) {
	close(s)
	return len(text), nil
}

// spin returns once a guest is spinning. The channel gets its call's error.
func spin(ctx context.Context, t *testing.T, pool *Pool, m Module) <-chan error {
	t.Helper()
	began, ended := make(signalWriter), make(chan error, 1)
	c := order("say-then-loop x")
	c.Prints = began
	go func() {
		_, err := pool.Call(ctx, m, c)
		ended <- err
	}()
	select {
	case <-began:
	case err := <-ended:
		t.Fatal(err)
	}
	return ended
}

func wantNoTurn(t *testing.T, pool *Pool, m Module) {
	t.Helper()
	ctx, cancel := context.WithTimeout(t.Context(), 300*time.Millisecond)
	defer cancel()
	if _, err := pool.Call(ctx, m, order("count")); !errors.Is(err, context.DeadlineExceeded) {
		t.Fatalf("a call past the bound gave %v", err)
	}
}

func TestASpinningSkillHoldsOnlyItsOwnPlaces(t *testing.T) {
	pool, spinner := newPool(t, Options{MaxPerSkill: 1, MaxWorkers: 2}), probe(t)
	second, third := spinner, spinner
	second.Name, third.Name = "second", "third"
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()

	ended := spin(ctx, t, pool, spinner)
	wantNoTurn(t, pool, spinner)
	wantOutput(t, pool, second, order("echo free"), "free")
	spin(ctx, t, pool, second)
	wantNoTurn(t, pool, third)

	cancel()
	if err := <-ended; !errors.Is(err, context.Canceled) {
		t.Errorf("a cancelled call gave %v", err)
	}
	wantOutput(t, pool, spinner, order("count"), "1")
}

func TestConcurrentCallsGetTheirOwnAnswers(t *testing.T) {
	pool, m := newPool(t, Options{MaxPerSkill: 3}), probe(t)
	var callers sync.WaitGroup
	for caller := range 12 {
		callers.Go(func() {
			for round := range 20 {
				want := fmt.Sprint(caller, round)
				c := order("request")
				c.Request = func(context.Context, []byte) []byte { return []byte(want) }
				if got, err := pool.Call(t.Context(), m, c); err != nil || string(got) != want {
					t.Errorf("got %q, %v; want %q", got, err, want)
				}
			}
		})
	}
	callers.Wait()
	if workers := len(idleWorkers(pool)); workers > 3 {
		t.Errorf("%d workers served one skill", workers)
	}
}

func TestIdleWorkersMakeRoom(t *testing.T) {
	pool, m := newPool(t, Options{MaxWorkers: 2}), tiny(returnZero)
	for _, m.Name = range []string{"a", "b", "c"} {
		mustCall(t, pool, m, runTiny)
	}
	if idle := idleWorkers(pool); len(idle) != 2 || idle[0].skill != "b" {
		t.Errorf("%d workers are idle, first that of %s", len(idle), idle[0].skill)
	}
}

func TestIdleWorkersExit(t *testing.T) {
	pool, m := newPool(t, Options{IdleTimeout: time.Millisecond}), probe(t)
	w, err := pool.ready(t.Context(), m, Call{})
	must(t, err)
	pool.putIdle(w)
	eventually(t, "the worker exits", func() bool { return !w.alive() })
	wantOutput(t, pool, m, order("count"), "1")
}

func TestAWorkerKilledWhileIdleIsReplaced(t *testing.T) {
	pool, m := newPool(t, Options{}), probe(t)
	wantOutput(t, pool, m, order("count"), "1")
	w := idleWorkers(pool)[0]
	must(t, w.cmd.Process.Kill())
	<-w.exited
	wantOutput(t, pool, m, order("count"), "1")
}

func TestAWorkerKilledInACallIsACrashAndIsNotRetried(t *testing.T) {
	pool, m := newPool(t, Options{}), probe(t)
	mustCall(t, pool, m, order("count"))
	w, requests := idleWorkers(pool)[0], 0
	c := order("request")
	c.Request = func(context.Context, []byte) []byte {
		requests++
		_ = w.cmd.Process.Kill()
		<-w.exited
		return nil
	}
	_, err := pool.Call(t.Context(), m, c)
	wantStopped(t, err, Crashed)
	if requests != 1 {
		t.Errorf("the request was made %d times", requests)
	}
}

func TestWarmStartsTheWorkerThatTheCallUses(t *testing.T) {
	dir, m := t.TempDir(), tiny(returnZero)
	pool := newPool(t, Options{CacheDir: dir})
	pool.Warm(m, 0)
	if len(idleWorkers(pool)) != 0 {
		t.Fatal("Warm started a worker with nothing to load")
	}
	mustCall(t, pool, m, runTiny)

	pool = newPool(t, Options{CacheDir: dir})
	pool.Warm(m, 0)
	pool.Warm(m, 0)
	early := idleWorkers(pool)
	mustCall(t, pool, m, runTiny)
	if len(early) != 1 || early[0].calls != 1 {
		t.Errorf("the call did not use the one early worker of %d", len(early))
	}
}

func TestCloseEndsCalls(t *testing.T) {
	pool, m := newPool(t, Options{}), probe(t)
	ended := spin(t.Context(), t, pool, m)
	pool.Close()
	if err := <-ended; !errors.Is(err, ErrClosed) {
		t.Errorf("the running call gave %v", err)
	}
	if _, err := pool.Call(t.Context(), m, order("count")); !errors.Is(err, ErrClosed) {
		t.Errorf("a later call gave %v", err)
	}
}

func TestASleeperLeavesNoGoroutineBehind(t *testing.T) {
	pool, m := newPool(t, Options{}), probe(t)
	before := runtime.NumGoroutine()
	c := order("sleep")
	c.Timeout = time.Second
	_, err := pool.Call(t.Context(), m, c)
	wantStopped(t, err, Slept)
	eventually(t, "its goroutines end", func() bool { return runtime.NumGoroutine() <= before })
	wantOutput(t, pool, m, order("echo awake"), "awake")
}
