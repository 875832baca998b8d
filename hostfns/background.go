package hostfns

import (
	"context"
	"errors"
	"time"
)

// Background is a service with work to do while the daemon runs.
type Background interface {
	// Serve holds one connection, or works a queue, until ctx ends or it fails.
	// The daemon calls it again with backoff, shows the error in its status and
	// logs it once. The backoff starts afresh after Sink.Connected.
	Serve(ctx context.Context, sink Sink) error
}

// ErrNotSetUp is wrapped by a service that the owner has not started to use.
// The daemon then tries again only now and then, and says nothing.
var ErrNotSetUp = errors.New("not set up")

// Sink takes a service's events.
type Sink interface {
	// Emit stores events for every skill that may hear them, and is durable when
	// it returns. A non-empty position is stored in the same transaction.
	Emit(ctx context.Context, position string, events ...Event) error
	// Position returns the last position that Emit stored, in any run.
	Position(ctx context.Context) (string, error)
	// Wanted reports whether any skill would get events of this type.
	Wanted(eventType string) bool
	// Connected says that events are arriving. The detail shows in "host status".
	Connected(detail string)
}

// Event is something that happened outside.
type Event struct {
	// Type is the name that handlers subscribe to, such as "signal.message".
	Type string
	// Data is JSON.
	Data []byte
	// Key identifies the happening across redeliveries by the service, so that
	// an answer to it is sent once.
	Key string
	// Chat lists the ids of the chat or channel. A skill with a chats list
	// hears the event only if one of them is on it.
	Chat []string
	// Skill, if set, is the only skill that may hear the event.
	Skill string
	// Except, if set, is a skill that has the event already.
	Except string
	// Until, if set, is when the event is too old to be handled.
	Until time.Time
	// Passive events start no automation: their handlers can only read. The
	// owner's own sends, imports and old backlog are passive.
	Passive bool
}
