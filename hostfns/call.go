package hostfns

import (
	"encoding/json"
	"io"
	"slices"

	"github.com/skillhost/skillhost/policy"
	"github.com/skillhost/skillhost/policy/gate"
	"github.com/skillhost/skillhost/sdk/abi"
)

// maxHandles bounds the files that one call holds at once.
const maxHandles = 10_000

// Call is the authority of one command or event, and ends with it. A guest
// makes one request at a time, so a Call needs no lock.
type Call struct {
	Skill    string
	Digest   string
	Manifest *abi.Manifest
	// Command is the command's name, or the event's type.
	Command string
	// Effect is what the command or handler declares for these arguments.
	Effect abi.Effect
	Caller policy.Caller
	// Arguments are the command's arguments as the caller gave them.
	Arguments json.RawMessage
	// Typed is what the person wrote, and is set only with --yes.
	Typed *policy.Typed
	// Once identifies the event being handled, and Depth how many results led to it.
	Once  string
	Depth int

	// Progress and Output reach the caller. Either may be nil.
	Progress func(line string)
	Output   io.Writer

	// Grant is the skill's block in skills.toml as of the current request.
	Grant *policy.Skill
	// Trial marks a module that is not in skills.toml, and so keeps the Grant that it started with.
	Trial bool
	// Sends lists every send that the call attempted, as the host saw it end.
	Sends []Send
	// Polled is the type of the passive events that the call fetched, and that now wait for other skills.
	Polled string

	sendSteps int
	yesUsed   bool
	storeUses int
	files     []gate.File
	held      []holding
}

// Send is one attempted send.
type Send struct {
	// Intent has no ID if the send was refused.
	Intent *gate.Intent `json:"intent"`
	// Error is nil if the intent was sent or scheduled.
	Error *abi.Error `json:"error,omitempty"`
	// ClientMayApprove says that the caller may ask its own user about this parked intent.
	ClientMayApprove bool `json:"clientMayApprove,omitempty"`
}

type holding struct {
	owner any
	value io.Closer
}

// MayRead reports whether the owner lets the skill see the chat with these ids.
func (c *Call) MayRead(ids ...string) bool { return c.Grant == nil || c.Grant.MayRead(ids...) }

// LimitedToChats reports whether the grant has a chats list.
func (c *Call) LimitedToChats() bool { return c.Grant != nil && c.Grant.Chats != nil }

// AddFile keeps a file, whose Open must be set, until the call ends.
func (c *Call) AddFile(file gate.File) (abi.Handle, error) {
	if len(c.files) == maxHandles {
		return 0, abi.Errorf(abi.Refused, "one call can hold at most %d files", maxHandles)
	}
	c.files = append(c.files, file)
	return abi.Handle(len(c.files)), nil
}

// File returns the file behind a handle of this call.
func (c *Call) File(handle abi.Handle) (gate.File, error) {
	if handle < 1 || int(handle) > len(c.files) {
		return gate.File{}, abi.Errorf(abi.Refused, "%d is not a file handle of this call", handle)
	}
	return c.files[handle-1], nil
}

// Hold returns what owner holds for this call, such as a lock or a
// connection, acquiring it on first use. It is closed when the call ends,
// also if the guest is killed.
func (c *Call) Hold[T io.Closer](owner any, acquire func() (T, error)) (T, error) {
	for _, h := range c.held {
		if h.owner == owner {
			return h.value.(T), nil
		}
	}
	value, err := acquire()
	if err == nil {
		c.held = append(c.held, holding{owner, value})
	}
	return value, err
}

// Release closes what the call holds, newest first.
func (c *Call) Release() {
	for _, h := range slices.Backward(c.held) {
		_ = h.value.Close() // the result is already decided
	}
	c.held, c.files = nil, nil
}
