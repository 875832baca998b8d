// Package hostfns stands between skills and everything outside the sandbox.
// A skill asks, a [Service] classifies, policy decides and the audit log
// records; [Gateway.Request] is the one place where that happens.
package hostfns

import (
	"bytes"
	"context"
	"encoding/json"
	"encoding/json/jsontext"
	jsonv2 "encoding/json/v2"
	"errors"
	"log/slog"

	"github.com/skillhost/skillhost/internal/home"
	"github.com/skillhost/skillhost/policy"
	"github.com/skillhost/skillhost/policy/gate"
	"github.com/skillhost/skillhost/sdk/abi"
)

// Service is one thing outside the sandbox. It must be safe for concurrent
// use, and cheap to make: it connects when it is first needed. It may also be
// a [Sender], [Resolver], [Settler], [Background], [Checker] or io.Closer.
type Service interface {
	// Prepare parses a skill's request and works out its effect. It may look
	// things up, but does nothing that anyone could notice. For what no
	// setting allows, it returns an error with the code abi.Refused.
	Prepare(ctx context.Context, call *Call, op string, body []byte) (Action, error)
}

// Action is a request as the service understood it. The zero value is refused.
type Action struct {
	// Op names the operation in the audit log, if the request's own op is too
	// coarse. It comes from the service's tables, never from the skill's text.
	Op     string
	Effect abi.Effect
	// ChatsChecked says that the action reveals nothing of any chat for which
	// Call.MayRead is false. A skill with a chats list can run no other read or draft.
	ChatsChecked bool
	// Run performs a read or a draft.
	Run func(ctx context.Context) ([]byte, error)

	// Intent is a send. The service fills in Content, and Expires if it has its own rule.
	// A draft may have one too, which lets it be scheduled.
	Intent *gate.Intent
	// Hint, if set, says why this counts as a send, should policy refuse it.
	Hint string
	// Parked, if set, runs once the intent is parked, and its reply goes to the
	// skill beside the abi.Parked error. It may get an earlier, identical
	// intent. If it fails, the intent is withdrawn.
	Parked func(ctx context.Context, intent *gate.Intent) ([]byte, error)
}

// ErrDecideAgain is returned by an [Action.Run] that has done nothing but wait, if
// the config changed meanwhile. The request then starts over under the new one.
var ErrDecideAgain = errors.New("skills.toml changed while the request waited")

// Sender delivers the intents that its Prepare built, perhaps much later and in another process.
type Sender interface {
	// Deliver sends once and never retries; the reply is JSON. The error's code
	// is the outcome: abi.Unreachable if the request never left; abi.Failed,
	// abi.Usage or abi.Refused if it certainly had no effect. Every other error,
	// a plain one too, counts as unknown.
	Deliver(ctx context.Context, call *Call, intent *gate.Intent) ([]byte, error)
}

// Resolver turns a name as a person typed it into one recipient. The gateway
// serves abi.OpResolve from it, and checks --yes against it.
type Resolver interface {
	Resolve(ctx context.Context, call *Call, typed string) (abi.Recipient, error)
}

// Settler hears when a parked or scheduled intent of its own has ended, by
// whatever route, while the intent is still whole. It may hear twice.
type Settler interface {
	Settled(ctx context.Context, intent *gate.Intent) error
}

// Checker really calls the service, for "host doctor". The finding is one line;
// an error's hint is the fix. [ErrNotSetUp] is no failure.
type Checker interface {
	Check(ctx context.Context) (finding string, err error)
}

// Env is what the host gives a service when it makes it.
type Env struct {
	// Name is the service's name in skills.toml.
	Name string
	Home home.Dirs
	// ConfigDir is where the config's relative paths and secret files start.
	ConfigDir string
	// Log takes metadata only: no text, names or secrets.
	Log    *slog.Logger
	Outbox Outbox
	// Config returns the whole config as it is now.
	Config func() *policy.Config
	// Publish spools events that came outside of [Background.Serve], as [Sink.Emit] would.
	Publish func(ctx context.Context, events []Event) error
}

// Dir is the folder for what the host keeps about this service. It may not exist yet.
func (e Env) Dir() string { return e.Home.Service(e.Name) }

// Outbox is the owner's hand on the outbox, for services that carry the owner's answer.
type Outbox interface {
	// Pending lists the open intents and those with an unknown outcome, oldest first: all, or those in the given states.
	Pending(ctx context.Context, states ...abi.State) ([]*gate.Intent, error)
	Intent(ctx context.Context, id string) (*gate.Intent, error)
	// Approve sends or schedules a parked intent. Beside an error it returns
	// the intent as it then stands, if there is one.
	Approve(ctx context.Context, id, approver string) (*gate.Intent, error)
	Deny(ctx context.Context, id, approver string) (*gate.Intent, error)
	// Withdraw voids an intent on behalf of whoever made it.
	Withdraw(ctx context.Context, id, caller string) (*gate.Intent, error)
	// Changed returns a channel that closes at the next change. In the daemon
	// that includes changes by other processes.
	Changed() <-chan struct{}
}

// Decode parses a request strictly. An unknown key is refused, since the host
// cannot tell what it would do.
func Decode[T any](body []byte) (T, error) {
	var request T
	decoder := json.NewDecoder(bytes.NewReader(body))
	decoder.DisallowUnknownFields()
	if err := decoder.Decode(&request); err != nil {
		return request, UnknownRequest(err)
	}
	return request, nil
}

// UnknownRequest is the refusal of a request that does not parse.
func UnknownRequest(cause error) error {
	return abi.Errorf(abi.Refused, "the host does not know this request: %v", cause)
}

// UnknownOp is the refusal of an operation that a service does not have.
func UnknownOp(op string) error {
	return abi.Errorf(abi.Refused, "the operation %q is unknown to the host, so no setting allows it", op)
}

// Reply encodes an action's result, unless there is an error.
func Reply[T any](result T, err error) ([]byte, error) {
	if err != nil {
		return nil, err
	}
	return jsonv2.Marshal(result, json.DefaultOptionsV1(), jsontext.EscapeForHTML(false)) // escapes could make it six times as long
}
