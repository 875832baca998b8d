package hostfns

import (
	"context"
	"testing"
	"time"

	"github.com/skillhost/skillhost/policy"
	"github.com/skillhost/skillhost/policy/gate"
	"github.com/skillhost/skillhost/policy/kinds"
	"github.com/skillhost/skillhost/sdk/abi"
)

// counting counts the sends that reach it.
type counting struct {
	careless
	sends int
}

func (c *counting) Deliver(context.Context, *Call, *gate.Intent) ([]byte, error) {
	c.sends++
	return nil, nil
}

// parkOne parks a send for a service that counts, and returns its id.
func (b bench) parkOne(notBefore int64) (string, *counting) {
	service := new(counting)
	b.opts.NewService = func(Env, kinds.Settings) (Service, error) { return service, nil }
	call := &Call{Skill: "one", Manifest: b.manifest, Effect: abi.Send, Caller: policy.Caller{Name: "token:test", Ceiling: abi.Send}}
	_, parked := b.Request(b.t.Context(), call, abi.Request{Service: "chat", Op: "send", NotBefore: notBefore}, nil)
	if !abi.Is(parked, abi.Parked) {
		b.t.Fatal(parked)
	}
	return abi.AsError(parked).Intent, service
}

func TestADenialDuringAnApprovalStands(t *testing.T) {
	b := newBench(t)
	id, service := b.parkOne(0)
	// An approval looks at the config between reading the intent and claiming it.
	usual := b.opts.Config
	b.opts.Config = func() *policy.Config {
		b.opts.Config = usual
		if _, err := b.Deny(t.Context(), id, "phone"); err != nil {
			t.Error(err)
		}
		return b.config
	}
	if intent, err := b.Approve(t.Context(), id, "cli"); err == nil || intent.State != abi.StateDenied || service.sends > 0 {
		t.Errorf("%d sends, and the intent is %+v (%v)", service.sends, intent, err)
	}
}

// Two processes can each have read a scheduled intent before either acts on it.
func TestAnEndedIntentIsNotReleasedFromAnEarlierReading(t *testing.T) {
	for ending, sends := range map[abi.State]int{abi.StateSent: 1, abi.StateDenied: 0} {
		b := newBench(t)
		id, service := b.parkOne(time.Now().Add(time.Hour).UnixMilli())
		reading, err := b.Approve(t.Context(), id, "cli")
		if err != nil {
			t.Fatal(err)
		}
		if ending == abi.StateSent {
			_, err = b.Release(t.Context(), reading)
		} else {
			_, err = b.Deny(t.Context(), id, "cli")
		}
		if err != nil {
			t.Fatal(err)
		}
		if _, err := b.Release(t.Context(), reading); err == nil || service.sends != sends {
			t.Errorf("once %s: %d sends, %v", ending, service.sends, err)
		}
	}
}

func TestAnApprovedSendDoesNotLeaveOnceSendingIsOff(t *testing.T) {
	b := newBench(t)
	id, service := b.parkOne(time.Now().Add(time.Hour).UnixMilli())
	intent, err := b.Approve(t.Context(), id, "cli")
	if err != nil {
		t.Fatal(err)
	}
	b.config.Skills["one"].Send = policy.ModeNever
	if intent, err = b.Release(t.Context(), intent); err != nil || intent.State != abi.StateParked || service.sends > 0 {
		t.Errorf("%d sends, and the intent is %+v (%v)", service.sends, intent, err)
	}
}
