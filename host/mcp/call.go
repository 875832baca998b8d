package mcp

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/skillhost/skillhost/host/skill"
	"github.com/skillhost/skillhost/policy/audit"
	"github.com/skillhost/skillhost/sdk/abi"
)

const maxProgressLength = 1000

// call is one tools/call request.
type call struct {
	ctx     context.Context
	client  *client
	request *sdk.CallToolRequest
}

func (c call) arguments() json.RawMessage {
	if arguments := c.request.Params.Arguments; len(arguments) > 0 && string(arguments) != "null" {
		return arguments
	}
	return json.RawMessage("{}")
}

func (c call) invocation(t *tool, progress func(string)) skill.Request {
	return skill.Request{
		Skill: t.skill.Name, Command: t.command.Name, Args: c.arguments(), Caller: c.client.caller,
		Progress: func(line string) { progress(fmt.Sprintf("%.*s", maxProgressLength, line)) },
	}
}

// progress returns a function that passes a line on, if the client asked for progress.
func (c call) progress() func(line string) {
	token, steps := c.request.Params.GetProgressToken(), 0.0
	return func(line string) {
		if token != nil {
			steps++
			_ = c.request.Session.NotifyProgress(c.ctx, &sdk.ProgressNotificationParams{ProgressToken: token, Progress: steps, Message: line})
		}
	}
}

func (s *Server) callTool(c call) (sdk.Result, error) {
	start := time.Now()
	growStack(0)
	var cancel context.CancelFunc
	c.ctx, cancel = context.WithTimeout(c.ctx, s.callLimit)
	defer cancel()
	name := c.request.Params.Name
	var r reply
	switch t, own := s.toolset(name).byName[name], findOwnTool(name); {
	case t == nil && own == nil && !slices.Contains(HiddenTools(), name):
		// The name is the client's own text, so it stays out of the log.
		s.refuse(c, audit.Record{Reason: "unknown-tool"}, "")
		return nil, &jsonrpc.Error{Code: jsonrpc.CodeInvalidParams, Message: fmt.Sprintf("unknown tool %.100q", name)}
	case c.request.Params.RequestState != "":
		r = s.takeAnswers(c)
	case own != nil:
		r = own.call(s, c)
	case t != nil:
		r = s.run(c, t)
	default:
		r = s.refuse(c, audit.Record{Skill: bareSkill, Command: name, Effect: string(abi.Never), Reason: "never"}, "no client may use it")
	}
	r = s.fit(c.client, r)
	s.log.Info("mcp tool", "caller", c.client.caller.Name, "tool", name, "outcome", r.outcome, "took", time.Since(start))
	if c.client.splicer != nil && r.failure == nil && len(r.json) > spliceAbove {
		return c.client.splicer.standIn(r), nil
	}
	return r.result(), nil
}

// growStack makes room at once. The SDK gives each call a new goroutine, whose
// stack would otherwise be copied several times on the way down into SQLite.
//
//go:noinline
func growStack(i int) byte {
	var room [20 << 10]byte
	room[i] = 1
	return room[i/2]
}

// refuse records a call that never reaches a skill.
func (s *Server) refuse(c call, record audit.Record, why string) reply {
	record.Caller, record.Decision = c.client.caller.Name, audit.Refused
	log, err := s.host.Gateway.Audit()
	if err == nil {
		err = log.Append(record)
	}
	if err != nil {
		s.log.Error("a refusal was not recorded", "error", err)
	}
	return failed(abi.Errorf(abi.Refused, "%s is refused: %s", c.request.Params.Name, why))
}

func (s *Server) run(c call, t *tool) reply {
	if rule, why := t.barred(c.client.access); rule != "" {
		return s.refuse(c, audit.Record{Skill: t.skill.Name, Digest: t.skill.Digest, Command: t.command.Name, Effect: string(t.command.Effect), Reason: rule}, why)
	}
	if t.command.Long {
		j, err := s.startJob(c, t)
		if err != nil {
			return failed(err)
		}
		return s.await(c, t, j)
	}
	outcome := s.host.Invoke(c.ctx, c.invocation(t, c.progress()))
	if abi.Is(outcome.Err(), abi.Failed) && errors.Is(c.ctx.Err(), context.DeadlineExceeded) {
		outcome.Error = abi.Errorf(abi.Failed, "%s was stopped after %s", t.name, s.callLimit).WithHint("ask for less at a time")
	}
	return s.conclude(c, t, outcome)
}

// conclude tells of the call's sends whenever it did not simply succeed, so that
// a client never repeats one that went out.
func (s *Server) conclude(c call, t *tool, outcome skill.Outcome) reply {
	output, invalid := compact(outcome.Output)
	err := cmp.Or(outcome.Err(), invalid)
	if len(outcome.Sends) > 0 && (err != nil || slices.ContainsFunc(outcome.Sends, isParked)) {
		return s.reportSends(c, outcome.Sends, output, err)
	}
	if err != nil {
		r := failed(err)
		r.json = output
		return r
	}
	if output == nil {
		output = json.RawMessage("null")
	}
	if t.skill.HasTools() {
		if media := mediaIn(output); media != nil {
			return reply{media: media, outcome: "ok"}
		}
	}
	return reply{json: output, wrap: t.output().wrap, outcome: "ok"}
}
