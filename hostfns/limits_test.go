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
	limittest.Check(t, "4 MiB", 4<<20, func(n int) error {
		return bounds(gate.Intent{Tag: "t", Content: gate.Content{Text: strings.Repeat("x", n-2), Payload: []byte("0")}})
	})
	limittest.Check(t, "ten years", 3650, func(days int) error {
		return bounds(gate.Intent{NotBefore: time.Now().Add(time.Duration(days) * 24 * time.Hour)})
	})
	limittest.Check(t, "10000 files", 10_000, func(n int) (err error) {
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
	limittest.Check(t, "kept 0 bytes", 1<<20, func(n int) error {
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
