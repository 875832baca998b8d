package mcp

import (
	"encoding/json"
	"fmt"
	"strings"
	"sync"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/skillhost/skillhost/policy/audit"
	"github.com/skillhost/skillhost/policy/gate"
	"github.com/skillhost/skillhost/sdk/abi"
)

const (
	continueTool = "skillhost_continue"
	getSendTool  = "skillhost_get_send"
	withdrawTool = "skillhost_withdraw_send"
)

// ownTool is a tool of the host itself. Each takes one id.
type ownTool struct {
	definition *sdk.Tool
	needs      abi.Effect
}

var ownTools = sync.OnceValue(func() []ownTool {
	define := func(name string, readOnly bool, id, description string) *sdk.Tool {
		const schema = `{"type":"object","properties":{"id":{"type":"string","description":%q}},"required":["id"],"additionalProperties":false}`
		return &sdk.Tool{
			Name: name, Description: description, InputSchema: json.RawMessage(fmt.Sprintf(schema, id)),
			Annotations: &sdk.ToolAnnotations{ReadOnlyHint: readOnly, DestructiveHint: new(false), IdempotentHint: true, OpenWorldHint: new(false)},
		}
	}
	const sendID = "the id under sends in the result that parked it"
	return []ownTool{
		{define(continueTool, true, "the continue id from that result",
			`Get the next part of a result whose status was "truncated", or wait for a call whose status was "running".`), abi.Read},
		{define(getSendTool, true, sendID,
			"Find out what became of a send that was parked for the owner's approval: still parked, sent, denied, expired or failed."), abi.Send},
		{define(withdrawTool, false, sendID,
			"Take back a send of yours that is still parked or scheduled, so that it never goes out. It cannot recall a message that was sent."), abi.Send},
	}
})

func findOwnTool(name string) *ownTool {
	for i, t := range ownTools() {
		if t.definition.Name == name {
			return &ownTools()[i]
		}
	}
	return nil
}

func (t *ownTool) call(s *Server, c call) reply {
	name := t.definition.Name
	if !c.client.access.Ceiling.Covers(t.needs) {
		return s.refuse(c, audit.Record{Command: name, Reason: "caller"}, "this client cannot send")
	}
	var arguments struct {
		ID string `json:"id"`
	}
	if json.Unmarshal(c.arguments(), &arguments) != nil || arguments.ID == "" {
		return failed(abi.Errorf(abi.Usage, "%s needs the argument id, a string", name))
	}
	id := strings.TrimSpace(arguments.ID)
	if name == continueTool {
		if step := s.kept.step(c.client.caller.Name, id); step != nil {
			return step(c)
		}
		return failed(abi.Errorf(abi.Usage, "nothing is kept under that id any more").WithHint("call the first tool again"))
	}
	intent, err := s.ownIntent(c, id)
	if err == nil && name == withdrawTool && intent.State != abi.StateWithdrawn {
		intent, err = s.host.Gateway.Withdraw(c.ctx, intent.ID, c.client.caller.Name)
	}
	if err != nil {
		return failed(err)
	}
	return s.replyWith(sendReport{sends: []sendView{viewOf(intent)}})
}

// ownIntent answers alike for another caller's intent and for none. Identical
// sends are parked once, so a caller may have been given one that another made.
func (s *Server) ownIntent(c call, id string) (*gate.Intent, error) {
	intent, err := s.host.Gateway.Intent(c.ctx, id)
	if err != nil && !abi.Is(err, abi.Usage) {
		return nil, err
	}
	caller := c.client.caller.Name
	if err != nil || (intent.Caller != caller && !s.told.has(caller, intent)) || !c.client.access.Reaches(intent.Skill) {
		return nil, abi.Errorf(abi.Usage, "this client has no send with that id")
	}
	return intent, nil
}
