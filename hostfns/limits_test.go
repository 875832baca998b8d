package hostfns

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/skillhost/skillhost"
	"github.com/skillhost/skillhost/internal/limittest"
	"github.com/skillhost/skillhost/policy"
	"github.com/skillhost/skillhost/policy/gate"
	"github.com/skillhost/skillhost/policy/kinds"
	"github.com/skillhost/skillhost/sdk/abi"
)

func TestLimits(t *testing.T) {
	bounds := func(intent gate.Intent) error {
		if decision := checkBounds(&intent, policy.Decision{Verdict: policy.Allow}); decision.Verdict != policy.Allow {
			return errors.New(decision.Message)
		}
		return nil
	}
	limittest.Check(t, "One intent: 4 MiB", "4 MiB", 4<<20, func(n int) error {
		return bounds(gate.Intent{Tag: "t", Text: strings.Repeat("x", n-2), Payload: []byte("0")})
	})
	limittest.Check(t, "Scheduled intents of one skill: ten years ahead", "ten years", 3650, func(days int) error {
		return bounds(gate.Intent{NotBefore: time.Now().Add(time.Duration(days) * 24 * time.Hour)})
	})
	limittest.Check(t, "One call: 10,000 file handles", "10000 files", 10_000, func(n int) (err error) {
		var call Call
		for range n {
			_, err = call.AddFile(gate.File{})
		}
		return err
	})
}

// verbose answers each send with that many bytes of JSON.
type verbose struct {
	careless
	size int
}

func (v verbose) Deliver(context.Context, *Call, *gate.Intent) ([]byte, error) {
	return bytes.Repeat([]byte("1"), v.size), nil
}

func TestALargeReplyIsLeftOutOfTheResult(t *testing.T) {
	limittest.Check(t, "The reply in an `outbox.result` event: 1 MiB", "kept 0 bytes", 1<<20, func(n int) error {
		b := newBench(t)
		b.manifest.Handlers = []abi.Handler{{Event: abi.EventResult, Effect: abi.Read}}
		b.opts.NewService = func(Env, kinds.Settings) (Service, error) { return verbose{size: n}, nil }
		id := abi.AsError(b.ask("one", abi.Send, "chat", "send", nil)).Intent
		if _, err := b.Approve(t.Context(), id, "cli"); err != nil {
			return err
		}
		events, err := b.Spool()
		if err != nil {
			return err
		}
		told, _, err := events.Take(t.Context(), "one", abi.EventResult, 1, nil)
		if len(told) != 1 {
			t.Fatalf("%d results, %v", len(told), err)
		}
		var sent abi.Intent
		if err = json.Unmarshal(told[0].Data, &sent); err == nil && len(sent.Result) != n {
			err = fmt.Errorf("kept %d bytes", len(sent.Result))
		}
		return err
	})
}

// slow takes that long over each send.
type slow struct {
	careless
	span time.Duration
}

func (s slow) Deliver(ctx context.Context, _ *Call, _ *gate.Intent) ([]byte, error) {
	select {
	case <-time.After(s.span):
		return nil, nil
	case <-ctx.Done():
		return nil, ctx.Err()
	}
}

func (s slow) Check(ctx context.Context) (string, error) {
	_, err := s.Deliver(ctx, nil, nil)
	return "", err
}

func slowBench(t *testing.T, span time.Duration) bench {
	b := newBench(t)
	b.opts.NewService = func(Env, kinds.Settings) (Service, error) { return slow{span: span}, nil }
	return b
}

func TestHowLongASendMayWaitAndTake(t *testing.T) {
	defaults, err := policy.ParseConfig("", skillhost.Defaults)
	if err != nil {
		t.Fatal(err)
	}
	approveAfter := func(b bench, wait time.Duration) (*gate.Intent, error) {
		b.config.Outbox = defaults.Outbox
		id := abi.AsError(b.ask("one", abi.Send, "chat", "send", nil)).Intent
		time.Sleep(wait)
		return b.Approve(b.t.Context(), id, "cli")
	}
	limittest.Waits(t, "The wait of a parked intent: 24 hours", "expired", 24*time.Hour, func(t *testing.T, span time.Duration) error {
		_, err := approveAfter(slowBench(t, 0), span)
		return err
	})
	limittest.Lasts(t, "A send that leaves after its call, once approved or due: 2 minutes", 2*time.Minute, func(t *testing.T, span time.Duration) bool {
		ended, _ := approveAfter(slowBench(t, span), 0)
		return ended.State != abi.StateUnknown
	})
	limittest.Lasts(t, "Lateness of a scheduled send: 24 hours", 24*time.Hour, func(t *testing.T, span time.Duration) bool {
		b, due := slowBench(t, 0), time.Now().Add(time.Hour)
		call := &Call{Skill: "one", Manifest: b.manifest, Effect: abi.Send, Caller: policy.Caller{Name: "token:test", Ceiling: abi.Send}}
		_, parked := b.Request(t.Context(), call, abi.Request{Service: "chat", Op: "send", NotBefore: due.UnixMilli()}, nil)
		intent, err := b.Approve(t.Context(), abi.AsError(parked).Intent, "cli")
		if time.Sleep(time.Until(due) + span); err == nil {
			intent, err = b.Release(t.Context(), intent)
		}
		if err != nil {
			t.Fatal(err)
		}
		return intent.State != abi.StateParked
	})
	limittest.Waits(t, "A service's answer to `host doctor`: 20 seconds", "deadline", 20*time.Second, func(t *testing.T, span time.Duration) error {
		_, err := slowBench(t, span).Check(t.Context(), "chat")
		return err
	})
}
