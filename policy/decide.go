package policy

import (
	"fmt"

	"github.com/skillhost/skillhost/sdk/abi"
)

// Caller is who started a call. The zero value may do nothing.
type Caller struct {
	// Name goes into the audit log: "cli", "event", "dashboard", "token:NAME".
	Name    string     `json:"name"`
	Ceiling abi.Effect `json:"ceiling"`
	// CommandLine marks the owner's own shell, where confirm asks for --yes rather than parks.
	CommandLine bool `json:"commandLine,omitempty"`
	// CanApprove lets an MCP client ask its user about intents parked under confirm.
	CanApprove bool `json:"canApprove,omitempty"`
	// Dir is the shell's current folder, for relative paths.
	Dir string `json:"dir,omitempty"`
}

// Question is everything that bears on one request to a service.
type Question struct {
	Skill   *Skill
	Service *Service
	// Wanted is the manifest's level for the service, and Declared the command's effect.
	Wanted, Declared abi.Effect
	Caller           Caller
	// Effect is what the service found that the request does.
	Effect abi.Effect

	// The rest describes a send; see gate.Content.
	Recipients                   []abi.Recipient
	Routine, Fleeting, AlwaysAsk bool
	// Yes says that the person passed --yes and that it covers this very send.
	Yes bool
	// Approved says that the owner has approved this intent in the outbox.
	Approved bool
}

// Verdict is what happens to a request. The zero value refuses.
type Verdict int

// The verdicts.
const (
	Refuse Verdict = iota
	Park
	Allow
)

// Decision is a verdict with its grounds.
type Decision struct {
	Verdict Verdict
	// Rule names the rule that decided, for the audit log.
	Rule string
	// Message and Hint explain a refusal.
	Message, Hint string
}

// Rules that callers branch on.
const (
	RuleStanding = "standing-rule"
	RuleYes      = "--yes"
	RuleConfirm  = "confirm"
	RuleNeedsYes = "needs-yes"
)

// Err returns the refusal as an error.
func (d Decision) Err() *abi.Error {
	return &abi.Error{Code: abi.Refused, Message: d.Message, Hint: d.Hint}
}

// Decide answers one request. Its ceiling is the lowest of the manifest's
// request, the grant, the command's effect and the caller's token.
func Decide(q Question) Decision {
	skill, service := q.Skill.Name, q.Service.Name
	switch {
	case !q.Effect.Grantable():
		return refuse("never", "", "no setting allows this request to %s", service)
	case !q.Wanted.Covers(q.Effect):
		return refuse("manifest", "this is a fault in the skill; tell its author",
			"%s tried to %s through %s, which its manifest does not ask for", skill, q.Effect, service)
	case !q.Skill.Granted(q.Service).Covers(q.Effect):
		hint := fmt.Sprintf("to allow it, add %s = %q to the grants of [skills.%s] in skills.toml", service, q.Effect, skill)
		if q.Wanted != q.Effect {
			hint += fmt.Sprintf("; to do all its work, the skill asks for %q", q.Wanted) // a read is checked first, and may not be enough
		}
		return refuse("grant", hint, "%s has no grant to %s through %s", skill, q.Effect, service)
	case !q.Declared.Covers(q.Effect):
		return refuse("command", "", "this request to %s is a %s, and this command may only %s", service, q.Effect, q.Declared)
	case !q.Caller.Ceiling.Covers(q.Effect):
		return refuse("caller", "", "this request to %s is a %s, and %s may only %s", service, q.Effect, q.Caller.Name, q.Caller.Ceiling)
	case q.Effect != abi.Send:
		return Decision{Verdict: Allow}
	default:
		return decideSend(q)
	}
}

func decideSend(q Question) Decision {
	mode := q.Skill.Send
	if mode != ModeConfirm && mode != ModeAsk && mode != ModeAllow {
		return refuse("send-never", fmt.Sprintf(`to turn it on, set send = "confirm" under [skills.%s] in skills.toml`, q.Skill.Name),
			"sending is off for %s", q.Skill.Name)
	}
	for _, r := range q.Recipients {
		if (q.Skill.SendTo != nil || mode == ModeAllow) && !listed(q.Skill.SendTo, r.IDs()) {
			return refuse("send-to", fmt.Sprintf("to allow it, add %q to send_to under [skills.%s] in skills.toml", r.ID, q.Skill.Name),
				"%s is not among the recipients that %s may send to", r.Name, q.Skill.Name)
		}
	}
	var d Decision
	switch {
	case q.Approved:
		d = Decision{Verdict: Allow, Rule: "approved"}
	case mode == ModeAsk || q.AlwaysAsk:
		d = Decision{Verdict: Park, Rule: "ask"}
	case mode == ModeAllow && q.Routine && len(q.Recipients) > 0:
		d = Decision{Verdict: Allow, Rule: RuleStanding}
	default:
		d = Confirm(q.Caller, q.Yes)
	}
	if d.Verdict == Park && q.Fleeting {
		return refuse("fleeting", "", "dropped: this needs approval, and would be out of date by then")
	}
	return d
}

// Confirm decides what needs the owner's word: a send under confirm, or a
// command that destroys local data.
func Confirm(caller Caller, yes bool) Decision {
	switch {
	case !caller.CommandLine:
		return Decision{Verdict: Park, Rule: RuleConfirm}
	case yes:
		return Decision{Verdict: Allow, Rule: RuleYes}
	default:
		return refuse(RuleNeedsYes, "if this is what you want, run the command again with --yes", "not done: this needs your approval")
	}
}

func refuse(rule, hint, format string, args ...any) Decision {
	return Decision{Rule: rule, Hint: hint, Message: fmt.Sprintf(format, args...)}
}
