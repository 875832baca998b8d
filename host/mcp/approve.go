package mcp

import (
	"context"
	"crypto/rand"
	"encoding/json"
	"slices"
	"sync"
	"time"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/skillhost/skillhost/hostfns/presence"
	"github.com/skillhost/skillhost/policy"
	"github.com/skillhost/skillhost/policy/audit"
	"github.com/skillhost/skillhost/policy/gate"
	"github.com/skillhost/skillhost/sdk/abi"
)

const (
	// statelessRevision is the first in which a server asks by returning its questions.
	statelessRevision = "2026-07-28"
	// answerWithin is how long such a question stays open.
	answerWithin = 10 * time.Minute
)

// questions remembers what clients' users were asked. An answer counts only
// against a question held here, and uses it up, so none can be forged or replayed.
type questions struct {
	asked intentSet

	mu   sync.Mutex
	open map[string]*question // by request state
}

type question struct {
	caller  string
	intents []*gate.Intent
	report  sendReport
}

func (q *questions) put(open *question) (state string) {
	q.mu.Lock()
	defer q.mu.Unlock()
	state = rand.Text()
	q.open[state] = open
	time.AfterFunc(answerWithin, func() { q.take(state, open.caller) })
	return state
}

func (q *questions) take(state, caller string) *question {
	q.mu.Lock()
	defer q.mu.Unlock()
	open := q.open[state]
	if open == nil || open.caller != caller {
		return nil
	}
	delete(q.open, state)
	return open
}

// canAsk reports whether the owner lets this client approve, and the client can show a form.
func (c call) canAsk() bool {
	capabilities := c.request.ClientCapabilities()
	if !c.client.access.CanApprove || capabilities == nil || capabilities.Elicitation == nil {
		return false
	}
	return capabilities.Elicitation.Form != nil || capabilities.Elicitation.URL == nil
}

func prompt(intent *gate.Intent) *sdk.ElicitParams {
	return &sdk.ElicitParams{
		Message:         "Accept to approve this, once. Decline to discard it.\n\n" + intent.Show(),
		RequestedSchema: json.RawMessage(`{"type":"object","properties":{}}`),
	}
}

// ask puts each intent to the client's user. Without an answer it stays parked.
func (s *Server) ask(c call, intents []*gate.Intent, report sendReport) reply {
	if c.request.ProtocolVersion() >= statelessRevision {
		requests := sdk.InputRequestMap{}
		for _, intent := range intents {
			requests[intent.ID] = prompt(intent)
		}
		state := s.questions.put(&question{c.client.caller.Name, intents, report})
		return reply{question: &sdk.CallToolResult{InputRequests: requests, RequestState: state}, outcome: "asked"}
	}
	for _, intent := range intents {
		if answer, err := c.request.Session.Elicit(c.ctx, prompt(intent)); err == nil {
			s.apply(c, intent, answer, &report)
		}
	}
	return s.replyWith(report)
}

// takeAnswers handles the repeat of a call that carries answers. The skill does not run again.
func (s *Server) takeAnswers(c call) reply {
	open := s.questions.take(c.request.Params.RequestState, c.client.caller.Name)
	if open == nil || !c.client.access.CanApprove {
		return s.refuse(c, audit.Record{Reason: "stale-answer"}, "that answer has been used, came too late, or is not for this client")
	}
	for _, intent := range open.intents {
		if answer, ok := c.request.Params.InputResponses[intent.ID].(*sdk.ElicitResult); ok {
			s.apply(c, intent, answer, &open.report)
		}
	}
	return s.replyWith(open.report)
}

func (s *Server) apply(c call, intent *gate.Intent, answer *sdk.ElicitResult, report *sendReport) {
	settle := s.host.Gateway.Approve
	if answer.Action == "decline" {
		settle = s.host.Gateway.Deny
	} else if answer.Action != "accept" || !s.mayApprove(intent) {
		return
	}
	// A late answer leaves the request little time, and a send cut short would end as unknown.
	ctx, cancel := context.WithTimeout(s.life, s.callLimit)
	defer cancel()
	settled, err := settle(ctx, intent.ID, c.client.caller.Name)
	s.tellSkill(ctx, intent)
	if err != nil && report.err == nil && !abi.Is(err, abi.Parked) {
		report.err = err
	}
	if i := slices.IndexFunc(report.sends, func(v sendView) bool { return v.ID == intent.ID }); i >= 0 && settled != nil {
		report.sends[i] = viewOf(settled)
	}
	report.output = nil // it spoke of a send that was still parked
}

// mayApprove looks again, since the owner may have switched to "ask" while the question was open.
func (s *Server) mayApprove(intent *gate.Intent) bool {
	grant := s.host.Config().Skills[intent.Skill]
	return grant != nil && grant.Send != policy.ModeAsk
}

// tellSkill hands a skill the result of its intent, where no daemon will.
func (s *Server) tellSkill(ctx context.Context, intent *gate.Intent) {
	if presence.Running(s.host.Home) {
		return
	}
	if err := s.host.Drain(ctx, intent.Skill, abi.EventResult); err != nil {
		s.log.Warn("a skill will hear of its send later", "skill", intent.Skill, "code", abi.AsError(err).Code)
	}
}
