package policy_test

import (
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/skillhost/skillhost/policy"
	"github.com/skillhost/skillhost/sdk/abi"
)

var (
	alice = abi.Recipient{ID: "uuid-a", Aliases: []string{"+12025550101"}}
	bob   = abi.Recipient{ID: "uuid-b"}
)

func question(mode policy.Mode, sendTo ...policy.ID) policy.Question {
	return policy.Question{
		Skill:   &policy.Skill{Name: "s", Grants: map[string]policy.Level{"chat": "send"}, Send: mode, SendTo: sendTo},
		Service: &policy.Service{Name: "chat", Kind: "signal-cli"}, Wanted: abi.Send, Declared: abi.Send,
		Caller: policy.Caller{Ceiling: abi.Send}, Effect: abi.Send, Recipients: []abi.Recipient{alice}, Routine: true,
	}
}

func TestEachModeForEachCaller(t *testing.T) {
	const refuse, park, allow = policy.Refuse, policy.Park, policy.Allow
	for mode, want := range map[policy.Mode][4]policy.Verdict{
		// command line, with --yes, background, background with a --yes that is not its to give
		"":                 {refuse, refuse, refuse, refuse},
		policy.ModeNever:   {refuse, refuse, refuse, refuse},
		policy.ModeConfirm: {refuse, allow, park, park},
		policy.ModeAsk:     {park, park, park, park},
		policy.ModeAllow:   {allow, allow, allow, allow},
	} {
		for i := range want {
			q := question(mode, "+12025550101")
			q.Caller.CommandLine, q.Yes = i < 2, i%2 == 1
			if got := policy.Decide(q); got.Verdict != want[i] {
				t.Errorf("%q, case %d: %+v, want %v", mode, i, got, want[i])
			}
		}
	}
}

func TestAMissingGrantNamesTheLevelThatTheSkillAsksFor(t *testing.T) {
	q := question(policy.ModeAsk)
	q.Skill.Grants, q.Wanted, q.Effect = nil, abi.Draft, abi.Read
	if hint := policy.Decide(q).Hint; !strings.Contains(hint, `chat = "read"`) || !strings.Contains(hint, `asks for "draft"`) {
		t.Errorf("hint: %s", hint)
	}
}

func TestWhatIsNeverAllowedNamesNoSetting(t *testing.T) {
	q := question(policy.ModeAllow, policy.Everyone)
	q.Effect = abi.Never
	if d := policy.Decide(q); d.Verdict != policy.Refuse || d.Rule != "never" || d.Hint != "" {
		t.Errorf("got %+v", d)
	}
}

func TestWhatAStandingRuleLeavesOut(t *testing.T) {
	for name, c := range map[string]struct {
		change func(*policy.Question)
		want   policy.Verdict
	}{
		"a second target":     {func(q *policy.Question) { q.Recipients = append(q.Recipients, bob) }, policy.Refuse},
		"even when approved":  {func(q *policy.Question) { q.Recipients, q.Approved = []abi.Recipient{bob}, true }, policy.Refuse},
		"a rule with no list": {func(q *policy.Question) { q.Skill.SendTo = nil }, policy.Refuse},
		"leaving a group":     {func(q *policy.Question) { q.Routine = false }, policy.Park},
		"no target":           {func(q *policy.Question) { q.Recipients = nil }, policy.Park},
		"posting as an owner": {func(q *policy.Question) { q.AlwaysAsk, q.Caller.CommandLine, q.Yes = true, true, true }, policy.Park},
		"typing that waits":   {func(q *policy.Question) { q.Fleeting, q.Skill.Send = true, policy.ModeConfirm }, policy.Refuse},
	} {
		q := question(policy.ModeAllow, "+12025550101")
		if c.change(&q); policy.Decide(q).Verdict != c.want {
			t.Errorf("%s: %+v", name, policy.Decide(q))
		}
	}
}

func TestTheCeilingIsTheLowestOfFour(t *testing.T) {
	ranked := []abi.Effect{abi.Read, abi.Draft, abi.Send}
	effect := rapid.SampledFrom([]abi.Effect{"", abi.Never, abi.Read, abi.Draft, abi.Send, abi.Send, abi.Send})
	rapid.Check(t, func(t *rapid.T) {
		q := question(policy.ModeAllow, policy.Everyone)
		granted := effect.Draw(t, "granted")
		q.Skill.Grants = map[string]policy.Level{rapid.SampledFrom([]string{"chat", "signal-cli:*"}).Draw(t, "key"): policy.Level(granted)}
		q.Wanted, q.Declared = effect.Draw(t, "wanted"), effect.Draw(t, "declared")
		q.Caller.Ceiling, q.Effect = effect.Draw(t, "caller"), effect.Draw(t, "effect")
		rank := func(e abi.Effect) int { return slices.Index(ranked, e) }
		want := rank(q.Effect) >= 0 && rank(q.Effect) <= min(rank(granted), rank(q.Wanted), rank(q.Declared), rank(q.Caller.Ceiling))
		if d := policy.Decide(q); (d.Verdict == policy.Allow) != want || !want && d.Message == "" {
			t.Fatalf("%+v, want allowed %v", d, want)
		}
	})
}
