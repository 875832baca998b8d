package skill

import (
	"context"
	"maps"
	"slices"

	"github.com/skillhost/skillhost/hostfns"
	"github.com/skillhost/skillhost/policy/gate"
	"github.com/skillhost/skillhost/sdk/abi"
)

// commandIntent describes a command that destroys local data, for the owner to approve.
func commandIntent(cmd *abi.Command, args *arguments) gate.Content {
	content := gate.Content{
		Action: "run a command that destroys local data", Payload: args.encoded,
		Details: []gate.Detail{{Label: "It says", Value: cmd.Summary}},
	}
	for _, name := range slices.Sorted(maps.Keys(args.values)) {
		content.Details = append(content.Details, gate.Detail{Label: "Argument", Value: name + " = " + string(args.values[name])})
	}
	return content
}

// approvedCommands is the Sender of such commands: delivering one runs it.
type approvedCommands struct{ host *Host }

func (a approvedCommands) Deliver(ctx context.Context, call *hostfns.Call, intent *gate.Intent) ([]byte, error) {
	skill, err := a.host.Skill(intent.Skill)
	if err != nil {
		return nil, err
	}
	if skill.Digest != intent.Digest {
		return nil, abi.Errorf(abi.Refused, "not run: %s has changed since this was asked", skill.Name).WithHint("run the command anew")
	}
	outcome := a.host.invoke(ctx, skill, Request{Command: intent.Command, Args: intent.Payload, Caller: call.Caller}, true)
	return outcome.Output, outcome.Err()
}
