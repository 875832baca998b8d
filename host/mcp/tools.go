package mcp

import (
	"bytes"
	"cmp"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"sync"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/skillhost/skillhost/host/mcp/token"
	"github.com/skillhost/skillhost/host/skill"
	"github.com/skillhost/skillhost/policy"
	"github.com/skillhost/skillhost/sdk/abi"
)

const (
	// bareSkill's tools have no prefix: clients know them by these names from signal-mcp.
	bareSkill = "signal-cli"
	// maxNameLength is the longest tool name that model APIs take.
	maxNameLength = 64
)

// HiddenTools names the tools of signal-mcp that no client gets, because they
// could take over the account or carry messages elsewhere. The first only reads.
func HiddenTools() []string {
	return []string{
		"get_webhook", "set_webhook", "receive_direct", "upload_sticker_pack", "trust_identity", "add_device", "remove_device",
		"update_device", "update_account", "set_pin", "remove_pin", "start_change_number", "finish_change_number",
	}
}

// tool is one command of one skill.
type tool struct {
	name    string
	skill   *skill.Skill
	command *abi.Command
	reach   abi.Effect
	// These parse schemas, so they wait until a client needs them.
	output     func() outputShape
	definition func() *sdk.Tool
}

// toolset is every tool of one state of the config, whoever may use it.
type toolset struct {
	config *policy.Config
	skills []*skill.Skill
	list   []*tool
	byName map[string]*tool
}

// newToolset names the built-in skills' tools first, so that no added skill can take a name of theirs.
func newToolset(config *policy.Config, skills []*skill.Skill) *toolset {
	set := &toolset{config: config, skills: skills, byName: map[string]*tool{}}
	for _, builtin := range []bool{true, false} {
		for _, s := range skills {
			if _, is := s.Grant.Builtin(); is != builtin {
				continue
			}
			reach := reachOf(config, s)
			for i := range s.Manifest.Commands {
				if command := &s.Manifest.Commands[i]; !command.CommandLineOnly {
					set.add(&tool{skill: s, command: command, reach: reach})
				}
			}
		}
	}
	return set
}

// reachOf is the most that a skill may do through any service. Its own store needs no grant.
func reachOf(config *policy.Config, s *skill.Skill) abi.Effect {
	for _, level := range []abi.Effect{abi.Send, abi.Draft} {
		for _, service := range config.Services {
			if policy.Wanted(s.Manifest, service).Covers(level) && s.Grant.Granted(service).Covers(level) &&
				(level != abi.Send || s.Grant.Send != policy.ModeNever) {
				return level
			}
		}
	}
	return abi.Read
}

func (s *toolset) add(t *tool) {
	t.name = plainName(t.skill.Name + "_" + t.command.Name)
	if t.skill.Name == bareSkill {
		t.name = plainName(t.command.Name)
	}
	if s.byName[t.name] != nil || findOwnTool(t.name) != nil || len(t.name) > maxNameLength {
		sum := sha256.Sum256([]byte(t.skill.Name + "\x00" + t.command.Name))
		suffix := "_" + hex.EncodeToString(sum[:4])
		t.name = t.name[:min(len(t.name), maxNameLength-len(suffix))] + suffix
	}
	t.output = sync.OnceValue(func() outputShape { return shapeOf(t.command.Output) })
	t.definition = sync.OnceValue(t.define)
	s.list, s.byName[t.name] = append(s.list, t), t
}

func plainName(name string) string {
	return strings.Map(func(r rune) rune {
		if 'a' <= r && r <= 'z' || 'A' <= r && r <= 'Z' || '0' <= r && r <= '9' {
			return r
		}
		return '_'
	}, name)
}

// readOnly reports whether the command changes nothing, whatever its arguments.
func (t *tool) readOnly() bool {
	c := t.command
	return skill.HighestEffect(c) == abi.Read && !c.Writes && !c.Destructive && !c.Confirm
}

// barred returns the rule that keeps a client from the tool, and its reason; or nothing.
func (t *tool) barred(access token.Access) (rule, reason string) {
	least := skill.LowestEffect(t.command)
	// Changes to a skill's own data reach no service, so only this check holds them to the ceiling.
	needed := least
	if t.command.Destructive || t.command.Confirm {
		needed = abi.Send
	} else if t.command.Writes && least == abi.Read {
		needed = abi.Draft
	}
	switch name := t.skill.Name; {
	case !access.Reaches(name):
		return "caller", fmt.Sprintf("this client may not use the skill %s", name)
	case !access.Ceiling.Covers(needed):
		return "caller", fmt.Sprintf("it needs the ceiling %s, and this client has %s", needed, access.Ceiling)
	case !t.reach.Covers(least):
		return "grant", fmt.Sprintf("the owner has not allowed %s to %s", name, least)
	}
	return "", ""
}

func (t *tool) define() *sdk.Tool {
	c := t.command
	destructive := c.Destructive || c.Confirm
	description := strings.TrimSpace(cmp.Or(c.Summary, c.Name) + "\n\n" + c.Description)
	if t.skill.Name != bareSkill {
		description = t.skill.Name + ": " + description
	}
	definition := &sdk.Tool{
		Name:        t.name,
		Description: description,
		InputSchema: c.Input,
		Annotations: &sdk.ToolAnnotations{ReadOnlyHint: t.readOnly(), DestructiveHint: &destructive},
	}
	if !describesObject(c.Input) { // one bad schema would make a client drop the whole list
		definition.InputSchema = json.RawMessage(`{"type":"object"}`)
	}
	if schema := t.output().schema; schema != nil {
		definition.OutputSchema = schema
	}
	return definition
}

func describesObject(schema json.RawMessage) bool {
	var top struct {
		Type string `json:"type"`
	}
	return json.Unmarshal(schema, &top) == nil && top.Type == "object"
}

// outputShape says how a command's result becomes structured content, which
// must be an object, and may be a notice in place of the result.
type outputShape struct {
	schema json.RawMessage
	wrap   bool // even an object goes under "result"
}

func shapeOf(output json.RawMessage) outputShape {
	// A reference would point elsewhere once its schema is nested.
	if len(output) == 0 || bytes.Contains(output, []byte(`"$ref"`)) {
		return outputShape{}
	}
	shape := outputShape{wrap: !describesObject(output)}
	if shape.wrap {
		output = slices.Concat([]byte(`{"required":["result"],"properties":{"result":`), output, []byte(`}}`))
	}
	shape.schema = slices.Concat([]byte(`{"type":"object","anyOf":[`), output, []byte(`,{"required":["status","notice"]}]}`))
	return shape
}
