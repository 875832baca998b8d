package abi

import (
	"encoding/json"
	"time"
)

// Every skill has these two services, with no grant.
const (
	HostService  = "host"
	StoreService = "store"
)

// Operations of HostService, each with its request and reply.
const (
	OpConfig   = "config"   // nothing → [skills.NAME.config] as JSON
	OpZone     = "zone"     // Unix seconds → Zone
	OpProgress = "progress" // a line of text → nothing
	OpWrite    = "write"    // Handle → the bytes written; copies the file to the caller's output
	OpIntents  = "intents"  // nothing → []Intent, the skill's own
	OpIntent   = "intent"   // id → Intent
	OpWithdraw = "withdraw" // id → Intent
	OpFlush    = "flush"    // nothing → []Intent; sends the skill's scheduled intents that are due
	OpTimer    = "timer"    // []Timer → nothing; all are set, or none
	OpStatus   = "status"   // service name → Status
	OpServices = "services" // kind → []string, the granted services of that kind
)

// OpResolve is an operation of every service that sends: a typed name → Recipient.
const OpResolve = "resolve"

// Event types that the host itself raises.
const (
	EventResult = "outbox.result" // an Intent that was parked or scheduled has ended
	TimerPrefix = "timer."        // starts the type of a skill's own timers
	CronPrefix  = "cron."         // starts the type of a handler with a Schedule
)

// Handle stands for a file that the host holds. It is valid until the call ends.
type Handle int

// Recipient is a person, group or channel as the host looked it up.
type Recipient struct {
	// ID is stable; Name is for people.
	ID   string `json:"id"`
	Name string `json:"name"`
	// Aliases are other stable ids of the same recipient, such as a phone number.
	Aliases []string `json:"aliases,omitempty"`
	Group   bool     `json:"group,omitempty"`
}

// IDs returns the id and its aliases.
func (r Recipient) IDs() []string { return append([]string{r.ID}, r.Aliases...) }

// State is where an intent stands.
type State string

// The first three states are open; the rest are final.
const (
	StateParked    State = "parked"
	StateScheduled State = "scheduled"
	StateSending   State = "sending"
	StateSent      State = "sent"
	StateFailed    State = "failed"
	StateUnknown   State = "unknown"
	StateDenied    State = "denied"
	StateExpired   State = "expired"
	StateWithdrawn State = "withdrawn"
	StateCancelled State = "cancelled"
)

// Open reports whether an intent in this state can still change.
func (s State) Open() bool { return s == StateParked || s == StateScheduled || s == StateSending }

// Intent is a skill's view of one of its sends. Text, Tag, Recipients and
// Result are erased once the intent has ended and the skill has been told.
type Intent struct {
	ID         string      `json:"id"`
	State      State       `json:"state"`
	Service    string      `json:"service"`
	Recipients []Recipient `json:"recipients,omitempty"`
	Text       string      `json:"text,omitempty"`
	Tag        string      `json:"tag,omitempty"`
	Created    time.Time   `json:"created"`
	NotBefore  time.Time   `json:"notBefore,omitzero"`
	// Result is the service's reply, and Problem why there was none.
	Result  json.RawMessage `json:"result,omitempty"`
	Problem string          `json:"problem,omitempty"`
}

// Timer asks for an event to the skill itself.
type Timer struct {
	Event string    `json:"event"`
	At    time.Time `json:"at"`
	// Key, if set, makes this timer replace a waiting one with the same Event and Key.
	Key  string          `json:"key,omitempty"`
	Data json.RawMessage `json:"data"`
}

// Zone is the owner's time zone over a span of Unix seconds.
type Zone struct {
	Name   string `json:"name"`
	Offset int    `json:"offset"`
	Start  int64  `json:"start"`
	End    int64  `json:"end"`
}

// Status is how the daemon's connection to a service stands.
type Status struct {
	// Daemon is false when no daemon runs, and so no events arrive.
	Daemon    bool   `json:"daemon"`
	Connected bool   `json:"connected"`
	Detail    string `json:"detail,omitempty"`
	// LastConnected is zero if there has never been a connection.
	LastConnected time.Time `json:"lastConnected,omitzero"`
}
