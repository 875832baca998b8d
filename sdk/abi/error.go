package abi

import (
	"encoding/json"
	"errors"
	"fmt"
)

// Code is the kind of a failure. Each has its own exit status.
type Code string

// The codes.
const (
	Failed      Code = "failed"      // for a send: it certainly did not go out
	Usage       Code = "usage"       // bad arguments or configuration
	Refused     Code = "refused"     // policy said no
	Parked      Code = "parked"      // not sent yet; waits for the owner
	Unreachable Code = "unreachable" // the request never reached the service
	Unknown     Code = "unknown"     // a send may or may not have gone out
)

// Error is a failure that can cross the sandbox wall and reach a person.
type Error struct {
	Code Code `json:"code"`
	// Message names the cause, and Hint the next step.
	Message string `json:"message"`
	Hint    string `json:"hint,omitempty"`
	// Intent is the outbox id, when the failure concerns a send.
	Intent string `json:"intent,omitempty"`
	// Data is detail for programs, defined by the service or skill.
	Data json.RawMessage `json:"data,omitempty"`
}

func (e *Error) Error() string { return e.Message }

// Errorf makes an Error.
func Errorf(code Code, format string, args ...any) *Error {
	return &Error{Code: code, Message: fmt.Sprintf(format, args...)}
}

// WithHint returns a copy of e that names the next step.
func (e *Error) WithHint(format string, args ...any) *Error {
	hinted := *e
	hinted.Hint = fmt.Sprintf(format, args...)
	return &hinted
}

// AsError flattens a non-nil err: the whole message, with the code and hint of
// the Error that it wraps, or Failed if it wraps none.
func AsError(err error) *Error {
	flat := Error{Code: Failed}
	if inner, ok := errors.AsType[*Error](err); ok {
		flat = *inner
	}
	flat.Message = err.Error()
	return &flat
}

// Is reports whether err is a failure with the given code.
func Is(err error, code Code) bool { return err != nil && AsError(err).Code == code }
