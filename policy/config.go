// Package policy says what is permitted. It parses the owner's config and
// skills' manifests, and [Decide] answers for each request. It does no I/O.
package policy

import (
	"encoding/json"
	"slices"
	"strings"

	"github.com/skillhost/skillhost/policy/kinds"
	"github.com/skillhost/skillhost/sdk/abi"
)

// ConfigVersion is the newest format of skills.toml that this host reads.
const ConfigVersion = 1

// Config is the built-in defaults with the owner's file laid over them. Only
// enabled services and skills are in it. It never changes once parsed.
type Config struct {
	Services  map[string]*Service
	Skills    map[string]*Skill
	Outbox    Outbox
	MCP       MCP
	Dashboard Dashboard
	// SkillsOff names the skills whose blocks have enabled = false.
	SkillsOff []string
}

// Service is one block under [services].
type Service struct {
	Name     string
	Kind     string
	Settings kinds.Settings
	// Configured is true if the owner's own file has a block for the service.
	Configured bool
}

// Skill is one block under [skills]: the owner's grant.
type Skill struct {
	Name    string `toml:"-"`
	Enabled bool   `toml:"enabled"`
	// Source is a Wasm file, or "builtin:NAME".
	Source string `toml:"source"`
	SHA256 string `toml:"sha256"`
	// Origin is where "host add" got the module, and where "host update" looks.
	Origin string `toml:"origin"`
	// Grants maps a service's name, or "KIND:*", to a level or "none".
	Grants map[string]Level `toml:"grants"`
	// Chats, if not nil, lists the only chats and channels that the skill hears and reads.
	Chats     []ID   `toml:"chats"`
	Send      Mode   `toml:"send"`
	SendTo    []ID   `toml:"send_to"`
	SendLimit Limits `toml:"send_limit"`
	// LoopLimit bounds, for each recipient, the sends that events cause under a standing rule.
	LoopLimit Limits `toml:"loop_limit"`
	// Schedules replaces the times of the skill's cron handlers, by their names.
	Schedules map[string]Schedule `toml:"schedules"`

	Timeout     kinds.Duration `toml:"timeout"`
	LongTimeout kinds.Duration `toml:"long_timeout"`
	MemoryMiB   int64          `toml:"memory_mib"`
	StoreMiB    int64          `toml:"store_mib"`

	// Config is [skills.NAME.config] as JSON.
	Config json.RawMessage `toml:"-"`
}

// Outbox is the [outbox] block.
type Outbox struct {
	// Expiry is how long a parked intent waits for approval.
	Expiry kinds.Duration `toml:"expiry"`
}

// Dashboard is the [dashboard] block.
type Dashboard struct {
	Enabled bool   `toml:"enabled"`
	Listen  string `toml:"listen"`
	// Notify shows a desktop notification when a send starts to wait for approval.
	Notify bool `toml:"notify"`
}

// MCP is the [mcp] block.
type MCP struct {
	Enabled     bool         `toml:"enabled"`
	Listen      string       `toml:"listen"`
	SecretFile  string       `toml:"secret_file"`
	PublicHosts []PublicHost `toml:"public_hosts"`
	// Skills are what the secret reaches. Other tokens name their own.
	Skills []string `toml:"skills"`
	// CheckUnits are the systemd user units that "host check" expects to be active.
	CheckUnits []string `toml:"check_units"`
}

// Builtin returns the name of the built-in module that the skill runs, if it is one.
func (s *Skill) Builtin() (string, bool) { return strings.CutPrefix(s.Source, "builtin:") }

// Granted returns the owner's level for a service. A grant by name beats one by kind.
func (s *Skill) Granted(service *Service) abi.Effect {
	if level, ok := s.Grants[service.Name]; ok {
		return abi.Effect(level)
	}
	return abi.Effect(s.Grants[service.Kind+":*"])
}

// MayRead reports whether the chat with these ids is open to the skill.
func (s *Skill) MayRead(ids ...string) bool { return s.Chats == nil || listed(s.Chats, ids) }

func listed(list []ID, ids []string) bool {
	return slices.Contains(list, Everyone) ||
		slices.ContainsFunc(ids, func(id string) bool { return slices.Contains(list, NormalID(id)) })
}

// ReservedAddresses lists the URLs whose servers no http service may reach: the
// host's own, and those of services of other kinds.
func (c *Config) ReservedAddresses() []string {
	addresses := []string{"http://" + c.MCP.Listen, "http://" + c.Dashboard.Listen}
	for _, host := range c.MCP.PublicHosts {
		addresses = append(addresses, "http://"+string(host), "https://"+string(host))
	}
	for _, service := range c.Services {
		if settings, ok := service.Settings.(kinds.Addressed); ok && service.Kind != "http" {
			addresses = append(addresses, settings.Address())
		}
	}
	return addresses
}

// Names reports whether send_to names the recipient with these ids.
func (s *Skill) Names(ids ...string) bool { return listed(s.SendTo, ids) }

// SettingsOf returns the block of an enabled service, if it is of the kind T.
func (c *Config) SettingsOf[T kinds.Settings](name string) (settings T, ok bool) {
	if service := c.Services[name]; service != nil {
		settings, ok = service.Settings.(T)
	}
	return settings, ok
}
