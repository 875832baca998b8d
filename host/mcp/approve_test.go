package mcp

import (
	"context"
	"strings"
	"testing"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/skillhost/skillhost/internal/testhost"
	"github.com/skillhost/skillhost/policy/audit"
)

const hello = `{"recipient":"+12025550101","message":"Hello\nsecond line"}`

// user answers every question in the same way.
type user struct {
	action  string
	prompts []string
}

func (u *user) options() *sdk.ClientOptions {
	return &sdk.ClientOptions{ElicitationHandler: func(_ context.Context, r *sdk.ElicitRequest) (*sdk.ElicitResult, error) {
		u.prompts = append(u.prompts, r.Params.Message)
		return &sdk.ElicitResult{Action: u.action}, nil
	}}
}

func TestParkedSendCanBeFollowedAndWithdrawnOnlyByItsSender(t *testing.T) {
	h, signal := withSignal(t, "")
	daemon := h.Serve()
	eager := &user{action: "accept"}
	s := connect(t, overHTTP(h, daemon.URL("mcp"), "agent", "--ceiling", "send"), "", eager.options())
	other := connect(t, overHTTP(h, daemon.URL("mcp"), "other", "--ceiling", "send"), "", nil)

	id := s.call("send_message", hello).says("not sent yet").notice().Sends[0].ID
	s.call(getSendTool, `{"id":%q}`, id).says("`host approve " + id + "`") // with --yes, the owner would not see it before it left
	s.call(getSendTool, `{"id":%q}`, id).says(`"status":"parked"`)
	other.call(getSendTool, `{"id":%q}`, id).refuses("no send with that id")
	other.call(withdrawTool, `{"id":%q}`, id).refuses("no send with that id")
	s.call(withdrawTool, `{"id":%q}`, id).says(`"status":"withdrawn"`)
	h.Run("approve", id, "--yes").Expect(1, "withdrawn")
	s.call("clear_local_store", `{"confirm":true}`).says(`"status":"parked"`)
	if len(signal.Deliveries()) > 0 || len(eager.prompts) > 0 {
		t.Fatal("a client without --can-approve was asked, or sent")
	}

	id = s.call("send_message", hello).notice().Sends[0].ID
	other.call("send_message", hello).says(id)
	h.Run("approve", id, "--yes").Expect(0)
	other.call(getSendTool, `{"id":%q}`, id).says(`"status":"sent"`)
	s.call(getSendTool, `{"id":%q}`, id).says(`"status":"sent"`)
	s.call(withdrawTool, `{"id":%q}`, id).refuses("sent")
	if log := daemon.Log(); len(signal.Deliveries()) != 1 || !strings.Contains(log, "send_message") ||
		strings.Contains(log, "Hello") || strings.Contains(log, "5550101") || strings.Contains(log, "skh_") {
		t.Errorf("%d deliveries, and the log is:\n%s", len(signal.Deliveries()), log)
	}
}

func TestOnePromptShowsRecipientAndTextWhereTheRequestBegan(t *testing.T) {
	for _, revision := range []string{olderRevision, statelessRevision} {
		for _, door := range []string{"stdio", "http"} {
			t.Run(revision+" "+door, func(t *testing.T) {
				h, signal := withSignal(t, "")
				transport := stdio(h, "--can-approve")
				if door == "http" {
					transport = overHTTP(h, h.Serve().URL("mcp"), "agent", "--ceiling", "send", "--can-approve")
				}
				u := &user{action: "accept"}
				s := connect(t, transport, revision, u.options())
				s.call("send_message", `{"recipient":"alice","message":"Hello\nsecond \u202eline"}`).says(`"status":"sent"`)
				if len(u.prompts) != 1 || len(signal.Deliveries()) != 1 {
					t.Fatalf("%d deliveries after the prompts %q", len(signal.Deliveries()), u.prompts)
				}
				for _, want := range []string{"Alice", "+12025550101", "| Hello\n", "| second "} {
					if !strings.Contains(u.prompts[0], want) || strings.Contains(u.prompts[0], "\u202e") {
						t.Errorf("want %q, and no direction mark, in %q", want, u.prompts[0])
					}
				}

				u.action = "decline"
				s.call("send_message", hello).says(`"status":"denied"`)
				u.action = "cancel"
				s.call("send_message", hello).says(`"status":"parked"`)
				u.action = "accept"
				s.call("send_message", hello).says(`"status":"parked"`)
				if len(u.prompts) != 3 || len(signal.Deliveries()) != 1 || len(h.Pending()) != 1 {
					t.Errorf("%d deliveries after the prompts %q", len(signal.Deliveries()), u.prompts)
				}
			})
		}
	}
}

func TestAScheduledSendSaysWhenNoDaemonWouldSendIt(t *testing.T) {
	h, _ := withSignal(t, "")
	s := connect(t, stdio(h, "--can-approve"), "", (&user{action: "accept"}).options())
	id := s.call("schedule_message", `{"recipient":"Alice","message":"Hello","send_at":"in 2h"}`).says("host start").notice().Sends[0].ID
	h.Serve()
	if got := s.call(getSendTool, `{"id":%q}`, id).notice(); got.Status != "scheduled" || strings.Contains(got.Notice, "host start") {
		t.Errorf("with the daemon: %+v", got)
	}
}

func TestAnswersCannotBeForgedBorrowedOrReplayed(t *testing.T) {
	h, signal := withSignal(t, "")
	url := h.Serve().URL("mcp")
	manual := (&user{}).options()
	manual.MultiRoundTrip = &sdk.MultiRoundTripOptions{Disabled: true}
	s := connect(t, overHTTP(h, url, "agent", "--ceiling", "send", "--can-approve"), "", manual)
	other := connect(t, overHTTP(h, url, "other", "--ceiling", "send", "--can-approve"), "", manual)
	accept := func(question answer, state string) *sdk.CallToolParams {
		p := params("send_message", hello)
		p.RequestState, p.InputResponses = state, sdk.InputResponseMap{}
		for id := range question.InputRequests {
			p.InputResponses[id] = &sdk.ElicitResult{Action: "accept"}
		}
		return p
	}

	question := s.call("send_message", hello)
	s.send(accept(question, "")).says(`"status":"parked"`)
	s.send(accept(question, "made up")).refuses("is refused")
	other.send(accept(question, question.RequestState)).refuses("is refused")
	s.send(accept(question, question.RequestState)).says(`"status":"sent"`)
	second := s.call("send_message", hello)
	s.send(accept(second, question.RequestState)).refuses("has been used")

	h.Configure(testhost.QuietSignalBlock(signal) + "[skills.signal-cli]\nsend = \"ask\"\n")
	s.send(accept(second, second.RequestState)).says(`"status":"parked"`)
	s.call("send_message", `{"recipient":"Bob","message":"hi"}`).says(`"status":"parked"`)
	approvals := h.Audit(audit.Filter{Decision: audit.Approved})
	if len(signal.Deliveries()) != 1 || len(approvals) == 0 || approvals[0].Approver != "token:agent" {
		t.Errorf("%d deliveries and the approvals %+v", len(signal.Deliveries()), approvals)
	}
}
