// Package abi holds the wire types that the host and its skills share: the
// manifest, the message envelope and the requests that every skill can make.
// It imports only the standard library, so that guests stay small.
package abi

import "encoding/json"

const (
	// Version is the newest ABI that this package describes.
	Version = 1
	// ManifestSection names the Wasm custom section that holds the manifest as JSON.
	ManifestSection = "skillhost.manifest"
	// Export is the one function that a skill exports.
	Export = "skillhost_call"
)

// Effect says who can notice a request. The zero value permits nothing.
type Effect string

// The effects, from harmless to forbidden.
const (
	Read  Effect = "read"  // observes
	Draft Effect = "draft" // only the owner gets it
	Send  Effect = "send"  // others see it, it changes the account, or it cannot be undone
	Never Effect = "never" // no setting allows it
)

// Covers reports whether a ceiling of e admits a request with the given effect.
func (e Effect) Covers(effect Effect) bool {
	return effect.rank() > 0 && effect.rank() <= e.rank()
}

// Grantable reports whether e is read, draft or send.
func (e Effect) Grantable() bool { return e.rank() > 0 }

func (e Effect) rank() int {
	switch e {
	case Read:
		return 1
	case Draft:
		return 2
	case Send:
		return 3
	default:
		return 0
	}
}

// Manifest is what a skill says about itself. The host reads it without
// running the module, and uses it only to narrow what the owner granted.
type Manifest struct {
	ABI         int       `json:"abi"`
	Name        string    `json:"name"`
	Version     string    `json:"version,omitempty"`
	Summary     string    `json:"summary"`
	Description string    `json:"description,omitempty"`
	Services    []Want    `json:"services,omitempty"`
	Commands    []Command `json:"commands,omitempty"`
	Handlers    []Handler `json:"handlers,omitempty"`
	// Config is the JSON Schema of [skills.NAME.config].
	Config json.RawMessage `json:"config,omitempty"`
	// Migrations are SQL scripts for the skill's store. The host runs each
	// once, in order, so a released one must never change.
	Migrations []string `json:"migrations,omitempty"`
}

// Want asks for one service.
type Want struct {
	// Service is a name in skills.toml, or "KIND:*" for every service of a kind.
	Service string `json:"service"`
	Level   Effect `json:"level"`
	Reason  string `json:"reason"`
	// Kind and URL suggest a service block to the owner when the skill is added.
	Kind string `json:"kind,omitempty"`
	URL  string `json:"url,omitempty"`
}

// Command is one thing that a person or an agent can run.
type Command struct {
	// Name may have several words, as in "inbox show".
	Name        string   `json:"name"`
	Aliases     []string `json:"aliases,omitempty"`
	Summary     string   `json:"summary"`
	Description string   `json:"description,omitempty"`
	Effect      Effect   `json:"effect"`
	// Writes marks a read command that changes the skill's own data.
	Writes bool `json:"writes,omitempty"`
	// Destructive marks a command that deletes, blocks, leaves or overwrites.
	Destructive bool `json:"destructive,omitempty"`
	// Confirm makes the host get the owner's approval before the command runs.
	Confirm bool `json:"confirm,omitempty"`
	// Long gives the command the skill's long_timeout.
	Long bool `json:"long,omitempty"`
	// CommandLineOnly keeps the command from being an MCP tool.
	CommandLineOnly bool `json:"commandLineOnly,omitempty"`
	// Params lists the properties of Input in order.
	Params []Param         `json:"params,omitempty"`
	Input  json.RawMessage `json:"input"`
	Output json.RawMessage `json:"output,omitempty"`
}

// Param says how one property of a command's input is typed and what it means.
type Param struct {
	Name    string   `json:"name"`
	Aliases []string `json:"aliases,omitempty"`
	// Positional parameters can also be given without a flag, in order.
	Positional bool `json:"positional,omitempty"`
	// Rest takes all remaining words: joined by spaces, or as a list.
	Rest bool `json:"rest,omitempty"`
	// Stdin reads the value from standard input when it is "-" or left out.
	Stdin bool `json:"stdin,omitempty"`
	Role  Role `json:"role,omitempty"`
	// Effect replaces the command's effect while this boolean is true.
	Effect Effect `json:"effect,omitempty"`
}

// Role ties an argument to a part of a send, so that --yes approves only what was typed.
type Role string

// The roles.
const (
	RoleRecipient Role = "recipient" // the send must go to just these
	RoleText      Role = "text"      // the send must carry this text
	RoleFile      Role = "file"      // the send must carry this file
	RoleTime      Role = "time"      // the host reads the time as typed and passes RFC 3339
	RoleFuture    Role = "future"    // likewise, but "2h" lies ahead; a send must be scheduled for this time
)

// Handler subscribes to one type of event.
type Handler struct {
	Event  string `json:"event"`
	Effect Effect `json:"effect"`
	// Schedule is a five-field cron line in local time, for "cron." events.
	Schedule string `json:"schedule,omitempty"`
	// Batch is the most events in one call; default 1. A batch handler cannot
	// send, because a repeated send is recognised by its one event.
	Batch int `json:"batch,omitempty"`
	// Parallel is the most calls at once; default 1, which keeps the order.
	Parallel int `json:"parallel,omitempty"`
	// Long gives the handler the skill's long_timeout.
	Long bool `json:"long,omitempty"`
}
