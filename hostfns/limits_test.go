package hostfns

import (
	"errors"
	"strings"
	"testing"
	"time"

	"github.com/skillhost/skillhost/internal/limittest"
	"github.com/skillhost/skillhost/policy"
	"github.com/skillhost/skillhost/policy/gate"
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
