package webapi

import (
	"errors"
	"time"

	"github.com/skillhost/skillhost/hostfns"
	"github.com/skillhost/skillhost/sdk/abi"
)

const loginHint = `run "host login slack"`

// failure is an abi.Error with Slack's own code for it.
type failure struct {
	code   string
	causes []error
}

func (f failure) Error() string   { return f.causes[0].Error() }
func (f failure) Unwrap() []error { return f.causes }

// Code returns Slack's name for err, such as "missing_scope", or "".
func Code(err error) string {
	var f failure
	_ = errors.As(err, &f)
	return f.code
}

func refused(method, code, needed string) error {
	err := abi.Errorf(abi.Failed, "Slack refused %s: %s", method, code)
	switch code {
	case "internal_error", "fatal_error", "request_timeout", "service_unavailable":
		return unclear(method, "it answered "+code)
	case "invalid_auth", "not_authed", "token_revoked", "token_expired", "account_inactive", "invalid_refresh_token":
		err.Hint = "the token no longer works; " + loginHint
	case "not_allowed_token_type":
		err.Hint = "a token is of the wrong kind: app tokens start with xapp-, bot tokens with xoxb-, user tokens with xoxp-"
	case "bad_client_secret", "invalid_client_id":
		err.Hint = loginHint + ` with the Client ID and Client Secret from the app's "Basic Information" page; SLACK_CLIENT_ID and SLACK_CLIENT_SECRET count if set`
	case "missing_scope":
		err.Hint = "add the scope " + needed + " to the Slack app, then " + loginHint
	case "thread_not_found":
		err.Hint = "check the link to the message; it may have been deleted"
	case "not_in_channel", "channel_not_found":
		err.Hint = "check the channel's id, and that you or the bot are a member"
	}
	return failure{code, []error{err}}
}

func rateLimited(method string, wait time.Duration) error {
	err := abi.Errorf(abi.Failed, "Slack is limiting the rate of %s", method).WithHint("try again in %s", wait)
	return failure{"ratelimited", []error{err}}
}

// unclear is for a request that left. Only a post has an effect that must not repeat.
func unclear(method, why string) error {
	if method == "chat.postMessage" {
		return abi.Errorf(abi.Unknown, "Slack may have posted the message, but %s", why).WithHint("look in Slack before you send it again")
	}
	return abi.Errorf(abi.Failed, "Slack did not complete %s: %s", method, why).WithHint("try again")
}

func missingToken(role Role) error {
	err := abi.Errorf(abi.Usage, "Slack is not set up: there is no %s token", role).WithHint(loginHint)
	return failure{"", []error{err, hostfns.ErrNotSetUp}}
}
