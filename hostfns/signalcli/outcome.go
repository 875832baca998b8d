package signalcli

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/skillhost/skillhost/hostfns"
	"github.com/skillhost/skillhost/policy/gate"
	"github.com/skillhost/skillhost/sdk/abi"
	api "github.com/skillhost/skillhost/sdk/signalcli"
)

// Deliver makes the call that an intent holds, once.
func (s *Service) Deliver(ctx context.Context, _ *hostfns.Call, intent *gate.Intent) ([]byte, error) {
	var out payload
	if err := json.Unmarshal(intent.Payload, &out); err != nil || out.Version != payloadVersion {
		return nil, abi.Errorf(abi.Failed, "this intent was made by another version of skillhost").WithHint("ask for it again")
	}
	return hostfns.Reply(s.deliver(ctx, out, intent.Files))
}

func (s *Service) deliver(ctx context.Context, out payload, files []gate.File) (api.Sent, error) {
	unstage, err := s.attach(out, files)
	defer unstage()
	if err != nil {
		return api.Sent{}, abi.AsError(err)
	}
	var sent api.Sent
	err = s.call(ctx, s.waits.send, out.Method, out.Params, &sent)
	if !strings.HasPrefix(out.Method, "send") {
		s.expireBook() // it may have renamed, joined or left
	}
	if err != nil {
		return api.Sent{}, s.outcome(err)
	}
	sent.Warning = s.describeMissed(sent.Results)
	_ = json.Unmarshal(out.Params["message"], &sent.Text) // both are absent unless this is a message
	_ = json.Unmarshal(out.Params["textStyle"], &sent.Styles)
	return sent, nil
}

// outcome says whether a failed call can still have reached someone. In doubt it can:
// Signal has been seen to deliver messages for which the daemon reported a rate limit.
func (s *Service) outcome(err error) *abi.Error {
	if certain, ok := errors.AsType[*abi.Error](err); ok {
		return certain
	}
	answer, ok := errors.AsType[*rpcError](err)
	if !ok {
		return unclear(err.Error())
	}
	var data struct {
		Response api.Sent `json:"response"`
	}
	if json.Unmarshal(answer.Data, &data) == nil && len(data.Response.Results) > 0 {
		return s.nobodyReached(data.Response)
	}
	certainCodes := []int{codeUser, codeUntrusted, codeCaptcha, codeParse, codeInvalidRequest, codeNoMethod}
	switch {
	case slices.Contains(certainCodes, answer.Code):
		return abi.AsError(answer)
	case strings.HasSuffix(answer.Message, "(AttachmentInvalidException)"):
		return abi.AsError(answer).WithHint("a file over %d MB is passed by its path, so signal-cli must run as you, on this machine", maxInlineFile/1_000_000)
	default:
		return unclear(answer.Error())
	}
}

func unclear(cause string) *abi.Error {
	return abi.Errorf(abi.Unknown, "it may have been sent: %s", cause).
		WithHint("look at the chat on your phone before you send it again")
}

func (s *Service) nobodyReached(sent api.Sent) *abi.Error {
	missed := s.describeMissed(sent.Results)
	failure := abi.Errorf(abi.Failed, "not sent: %s", missed)
	for _, row := range sent.Results {
		switch {
		case row.Token != "":
			failure = failure.WithHint("wait, or solve a captcha at https://signalcaptchas.org/challenge/generate.html and pass it, with the token, to submit_rate_limit_challenge")
		case row.Type == "IDENTITY_FAILURE":
			failure = failure.WithHint(`compare safety numbers, then run "signal-cli trust" yourself`)
		}
	}
	if slices.ContainsFunc(sent.Results, mayHaveArrived) {
		failure = unclear(missed)
	}
	failure.Data, _ = json.Marshal(sent)
	return failure
}

func mayHaveArrived(row api.Row) bool {
	certain := []string{"UNREGISTERED_FAILURE", "IDENTITY_FAILURE", "INVALID_PRE_KEY_FAILURE"}
	return row.Token == "" && !slices.Contains(certain, row.Type)
}

// describeMissed is empty when everyone was reached.
func (s *Service) describeMissed(rows []api.Row) string {
	var missed []string
	for _, row := range rows {
		if row.Type == "SUCCESS" {
			continue
		}
		who := cmp.Or(row.Address.Number, row.Address.Username, row.Address.UUID)
		if contact, ok := s.lastBook().person(cmp.Or(row.Address.UUID, who)); ok {
			who = label(recipientOf(contact))
		}
		missed = append(missed, who+": "+describeFailure(row))
	}
	if len(missed) == 0 {
		return ""
	}
	return fmt.Sprintf("reached %d of %d; missed %s", len(rows)-len(missed), len(rows), strings.Join(missed, "; "))
}

func describeFailure(row api.Row) string {
	reason := cmp.Or(map[string]string{
		"NETWORK_FAILURE":         "network failure",
		"UNREGISTERED_FAILURE":    "not on Signal",
		"IDENTITY_FAILURE":        "their safety number has changed",
		"RATE_LIMIT_FAILURE":      "rate limit",
		"INVALID_PRE_KEY_FAILURE": "their device's keys are not valid",
	}[row.Type], row.Type)
	if row.RetryAfterSeconds > 0 {
		reason += fmt.Sprintf(", wait %d s", row.RetryAfterSeconds)
	}
	if row.Token != "" {
		reason += ", challenge token " + row.Token
	}
	return reason
}
