// Package webhook is the client for a "webhook" service: an address of the
// owner's that takes short, signed notices.
package webhook

import "github.com/skillhost/skillhost/sdk"

// Kind is the kind of service, for Call.Services.
const Kind = "webhook"

// The operations.
const (
	OpPost  = "post"  // a JSON object → Backlog
	OpFlush = "flush" // nothing → Backlog
)

// Backlog says what is not delivered yet.
type Backlog struct {
	Waiting int `json:"waiting"`
	// Problem is why the last try failed.
	Problem string `json:"problem,omitempty"`
}

// Post stores a notice, which the host retries until the receiver answers 2xx.
// The notice is a struct of short strings, numbers and booleans, and may have
// only the fields that the owner lists for the service.
func Post(c *sdk.Call, service string, notice any) (Backlog, error) {
	var backlog Backlog
	err := c.Request(service, OpPost, notice, &backlog)
	return backlog, err
}

// Flush tries the waiting notices now. A running daemon does that by itself.
func Flush(c *sdk.Call, service string) (Backlog, error) {
	var backlog Backlog
	err := c.Request(service, OpFlush, nil, &backlog)
	return backlog, err
}
