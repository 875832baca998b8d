package mcp

import (
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"sync"
	"time"

	"github.com/skillhost/skillhost/hostfns"
	"github.com/skillhost/skillhost/hostfns/presence"
	"github.com/skillhost/skillhost/policy/gate"
	"github.com/skillhost/skillhost/sdk/abi"
)

// sendView is a client's view of one of its sends.
type sendView struct {
	ID      string          `json:"id,omitempty"`
	State   abi.State       `json:"state"`
	Action  string          `json:"action,omitempty"`
	To      []abi.Recipient `json:"to,omitempty"`
	Expires time.Time       `json:"expires,omitzero"`
	Problem string          `json:"problem,omitempty"`
	Result  json.RawMessage `json:"result,omitempty"`
}

func viewOf(intent *gate.Intent) sendView {
	view := sendView{ID: intent.ID, State: intent.State, Action: intent.Action, To: intent.Recipients, Problem: intent.Problem, Result: intent.Result}
	if intent.State == abi.StateParked {
		view.Expires = intent.Expires
	}
	return view
}

// intentSet remembers pairs of a caller and a parked intent, until the intent expires.
type intentSet struct {
	mu      sync.Mutex
	expires map[[2]string]time.Time
}

// add reports whether the pair is new.
func (s *intentSet) add(caller string, intent *gate.Intent) bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.expires == nil {
		s.expires = map[[2]string]time.Time{}
	}
	maps.DeleteFunc(s.expires, func(_ [2]string, expires time.Time) bool { return expires.Before(time.Now()) })
	_, known := s.expires[[2]string{caller, intent.ID}]
	s.expires[[2]string{caller, intent.ID}] = intent.Expires
	return !known
}

func (s *intentSet) has(caller string, intent *gate.Intent) bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	_, known := s.expires[[2]string{caller, intent.ID}]
	return known
}

func isParked(send hostfns.Send) bool { return send.Error != nil && send.Error.Code == abi.Parked }

// reportSends answers a call whose sends did not all go out, or that failed after sending.
func (s *Server) reportSends(c call, sends []hostfns.Send, output json.RawMessage, err error) reply {
	report := sendReport{output: output, err: err}
	if abi.Is(err, abi.Parked) {
		report.err = nil
		if !slices.ContainsFunc(sends, func(send hostfns.Send) bool { return isParked(send) && send.Error.Message == err.Error() }) {
			report.aside = " The call ended with: " + err.Error()
		}
	}
	var ask []*gate.Intent
	for _, send := range sends {
		view := sendView{State: abi.State(abi.Refused)}
		if send.Intent != nil && send.Intent.ID != "" {
			view = viewOf(send.Intent)
		}
		if send.Error != nil && !isParked(send) {
			view.Problem = send.Error.Message
		}
		if isParked(send) {
			s.told.add(c.client.caller.Name, send.Intent)
			if send.ClientMayApprove && c.canAsk() && s.questions.asked.add(c.client.caller.Name, send.Intent) {
				ask = append(ask, send.Intent)
			}
		}
		report.sends = append(report.sends, view)
	}
	if len(ask) > 0 {
		return s.ask(c, ask, report)
	}
	return s.replyWith(report)
}

// sendReport is how a call's sends stand.
type sendReport struct {
	sends  []sendView
	output json.RawMessage
	err    error
	aside  string // what else the client must know, such as a failure after a send was parked
}

// replyWith speaks of the send that most needs attention. A parked send is no error.
func (s *Server) replyWith(r sendReport) reply {
	if slices.ContainsFunc(r.sends, func(v sendView) bool { return v.State == abi.StateScheduled }) && !presence.Running(s.host.Home) {
		r.aside += " But only the daemon sends on schedule, and it is not running. Tell the user to run `host start`."
	}
	worst := slices.MaxFunc(r.sends, func(a, b sendView) int { return urgency(a.State) - urgency(b.State) })
	result := notice{Status: string(worst.State), Notice: explain(worst) + r.aside, Sends: r.sends, Result: r.output}.reply()
	if r.err != nil {
		result.failure = abi.AsError(r.err)
	}
	return result
}

func urgency(state abi.State) int {
	switch state {
	case abi.StateSent, abi.StateScheduled:
		return 0
	case abi.StateParked:
		return 2
	case abi.StateUnknown:
		return 3
	default:
		return 1
	}
}

func explain(v sendView) string {
	switch v.State {
	case abi.StateParked:
		return fmt.Sprintf("It is not sent yet, and waits for the owner's approval. Tell the user so. They approve it in a terminal with `host approve %s`, "+
			"on the dashboard, on its card in Slack, or with a 👍 on its note in Signal's Note to Self. No argument approves it, so do not call the tool again. "+
			"%s says what became of it, and %s takes it back.", v.ID, getSendTool, withdrawTool)
	case abi.StateSent:
		return "It was sent."
	case abi.StateScheduled:
		return "It is approved, and goes out at its time or as soon as its service is back."
	case abi.StateSending:
		return "It is being sent now."
	case abi.StateUnknown:
		return "It may or may not have been sent. Do not send it again; ask the user to look."
	case abi.StateDenied:
		return "It was not sent: the owner said no. Do not try again unless they ask."
	default:
		return fmt.Sprintf("It was not sent (%s).", v.State)
	}
}
