package hostfns

import (
	"context"
	"encoding/json"
	"log/slog"
	"strings"
	"testing"

	"github.com/skillhost/skillhost/internal/home"
	"github.com/skillhost/skillhost/policy"
	"github.com/skillhost/skillhost/policy/audit"
	"github.com/skillhost/skillhost/policy/gate"
	"github.com/skillhost/skillhost/policy/kinds"
	"github.com/skillhost/skillhost/sdk/abi"
)

// Package e2e covers the gateway through the built host. These tests need two
// skills, a weak caller or a careless service.

// careless names each operation after its effect, and checks no chats list.
type careless struct{}

func (careless) Prepare(_ context.Context, _ *Call, op string, _ []byte) (Action, error) {
	return Action{Effect: abi.Effect(op), Intent: &gate.Intent{}, Run: func(context.Context) ([]byte, error) { return nil, nil }}, nil
}

type bench struct {
	*Gateway
	t        *testing.T
	config   *policy.Config
	manifest *abi.Manifest
}

func newBench(t *testing.T) bench {
	b := bench{t: t, config: &policy.Config{
		Services: map[string]*policy.Service{"chat": {Name: "chat"}}, Skills: map[string]*policy.Skill{},
	}, manifest: &abi.Manifest{
		Services: []abi.Want{{Service: "chat", Level: abi.Send}},
		Handlers: []abi.Handler{{Event: abi.TimerPrefix + "later", Effect: abi.Send}},
	}}
	b.config.Outbox.Expiry.Duration = policy.MaxWindow
	for _, name := range []string{"one", "other"} {
		grant := policy.NewSkill(name)
		grant.Send, grant.Grants = policy.ModeAsk, map[string]policy.Level{"chat": policy.Level(abi.Send)}
		b.config.Skills[name] = grant
	}
	b.Gateway = NewGateway(Options{
		Home: home.Under(t.TempDir()), Log: slog.Default(), Config: func() *policy.Config { return b.config },
		Manifest:   func(string) (*abi.Manifest, error) { return b.manifest, nil },
		NewService: func(Env, kinds.Settings) (Service, error) { return careless{}, nil },
	})
	t.Cleanup(func() { _ = b.Close() })
	return b
}

func (b bench) ask(skill string, ceiling abi.Effect, service, op string, body any) error {
	encoded, _ := json.Marshal(body)
	call := &Call{Skill: skill, Manifest: b.manifest, Effect: abi.Send, Caller: policy.Caller{Name: "token:test", Ceiling: ceiling}}
	_, err := b.Request(b.t.Context(), call, abi.Request{Service: service, Op: op}, encoded)
	return err
}

func TestAnIntentIsOnlyItsOwnSkillsToSeeAndWithdraw(t *testing.T) {
	b := newBench(t)
	parked := b.ask("one", abi.Send, "chat", "send", nil)
	if !abi.Is(parked, abi.Parked) {
		t.Fatal(parked)
	}
	id := abi.AsError(parked).Intent
	for _, op := range []string{abi.OpIntent, abi.OpWithdraw} {
		if err := b.ask("other", abi.Send, abi.HostService, op, id); !abi.Is(err, abi.Usage) {
			t.Errorf("%s by another skill: %v", op, err)
		}
	}
	if err := b.ask("one", abi.Read, abi.HostService, abi.OpWithdraw, id); !abi.Is(err, abi.Refused) {
		t.Errorf("withdrawal by a caller that may only read: %v", err)
	}
	if err := b.ask("one", abi.Send, abi.HostService, abi.OpWithdraw, id); err != nil {
		t.Errorf("withdrawal by its own skill: %v", err)
	}
}

func TestATimerKeepsItsCallersCeiling(t *testing.T) {
	b := newBench(t)
	event := b.manifest.Handlers[0].Event
	if err := b.ask("one", abi.Read, abi.HostService, abi.OpTimer, []abi.Timer{{Event: event}}); err != nil {
		t.Fatal(err)
	}
	events, err := b.Spool()
	if err != nil {
		t.Fatal(err)
	}
	if batch, _, err := events.Take(t.Context(), "one", event, 1, nil); len(batch) != 1 || batch[0].Ceiling != abi.Read {
		t.Errorf("spooled %+v, %v", batch, err)
	}
}

func TestAChatsListBarsReadsThatDoNotCheckIt(t *testing.T) {
	b := newBench(t)
	b.config.Skills["one"].Chats = []policy.ID{"a"}
	if err := b.ask("one", abi.Send, "chat", "read", nil); !abi.Is(err, abi.Refused) {
		t.Errorf("with a chats list: %v", err)
	}
	if err := b.ask("other", abi.Send, "chat", "read", nil); err != nil {
		t.Errorf("without one: %v", err)
	}
}

// directory knows everyone, under the name that was asked for.
type directory struct{ careless }

func (directory) Resolve(_ context.Context, _ *Call, typed string) (abi.Recipient, error) {
	return abi.Recipient{ID: typed}, nil
}

func TestASkillWithAChatsListLooksUpOnlyThoseThatItsGrantNames(t *testing.T) {
	b := newBench(t)
	b.opts.NewService = func(Env, kinds.Settings) (Service, error) { return directory{}, nil }
	b.config.Skills["one"].Chats, b.config.Skills["one"].SendTo = []policy.ID{"read"}, []policy.ID{"written"}
	for name, refused := range map[string]bool{"read": false, "written": false, "other": true} {
		if err := b.ask("one", abi.Send, "chat", abi.OpResolve, name); abi.Is(err, abi.Refused) != refused {
			t.Errorf("%s: %v", name, err)
		}
	}
}

func TestTextInPlaceOfAnOperationStaysOutOfTheAuditLog(t *testing.T) {
	b := newBench(t)
	for _, text := range []string{"meet me at noon", strings.Repeat("noon", 17)} {
		if err := b.ask("one", abi.Send, "chat", text, nil); !abi.Is(err, abi.Refused) {
			t.Fatal(err)
		}
	}
	log, err := b.Audit()
	if err != nil {
		t.Fatal(err)
	}
	if page, err := log.Query(audit.Filter{}, 0, 10); len(page.Records) != 2 || strings.Contains(page.Records[0].Operation+page.Records[1].Operation, "noon") {
		t.Errorf("on record: %+v, %v", page.Records, err)
	}
}

func TestAReplyIsNoLongerThanItsText(t *testing.T) {
	if reply, err := Reply([]string{"<a&b>"}, nil); string(reply) != `["<a&b>"]` || err != nil {
		t.Errorf("got %s, %v", reply, err)
	}
}
