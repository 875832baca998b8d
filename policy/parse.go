package policy

import (
	"cmp"
	"encoding/hex"
	"encoding/json"
	"fmt"
	"maps"
	"net"
	"slices"
	"strings"
	"time"

	"github.com/BurntSushi/toml"

	"github.com/skillhost/skillhost/internal/nearest"
	"github.com/skillhost/skillhost/policy/kinds"
	"github.com/skillhost/skillhost/sdk/abi"
)

// MaxConfigBytes bounds skills.toml.
const MaxConfigBytes = 1 << 20

// layers are config files, the weakest first. The last is the owner's.
type layers []*layer

// ParseConfig lays the owner's skills.toml over the defaults, each of which
// lies over the one before it. Errors name the line in the owner's file.
func ParseConfig(owners string, defaults ...string) (*Config, error) {
	if len(owners) > MaxConfigBytes {
		return nil, fmt.Errorf("the file is over the limit of %d KiB", MaxConfigBytes>>10)
	}
	var all layers
	for _, text := range append(slices.Clip(defaults), owners) {
		l, err := parseLayer(text)
		if err != nil {
			return nil, err
		}
		all = append(all, l)
	}
	var version int
	if err := all.decode(&version, "version"); err != nil {
		return nil, err
	}
	if version > ConfigVersion {
		return nil, all.errorAt(toml.Key{"version"}, "the file has format %d, and this host knows only up to %d; upgrade skillhost", version, ConfigVersion)
	}
	c := &Config{Services: map[string]*Service{}, Skills: map[string]*Skill{}}
	if err := cmp.Or(all.decode(&c.Outbox, "outbox"), all.decode(&c.MCP, "mcp"), all.decode(&c.Dashboard, "dashboard")); err != nil {
		return nil, err
	}
	// A block's own faults are reported after typos, which are often their cause.
	var checks []func() error
	for _, section := range []struct {
		name string
		add  func(*Config, string) (func() error, error)
	}{{"services", all.addService}, {"skills", all.addSkill}} {
		if err := all.owners().requireTable(section.name); err != nil {
			return nil, err
		}
		for _, name := range all.names(section.name) {
			if !ValidName(name) || section.name == "services" && (name == abi.HostService || name == abi.StoreService) {
				return nil, all.errorAt(toml.Key{section.name, name}, `%q cannot be a name; use up to 64 lower-case letters, digits, "-" and "_", and not "host" or "store"`, name)
			}
			check, err := section.add(c, name)
			if err != nil {
				return nil, err
			}
			checks = append(checks, check)
		}
	}
	if err := all.owners().unknownKey([]string{"version", "services", "skills", "outbox", "mcp", "dashboard"}); err != nil {
		return nil, err
	}
	for _, check := range append(checks, func() error { return all.checkHost(c) }) {
		if err := check(); err != nil {
			return nil, err
		}
	}
	return c, nil
}

// ValidName reports whether name can be a skill's or service's, and so a file name on every system.
func ValidName(name string) bool {
	return name != "" && len(name) <= 64 && name[0] != '-' && strings.Trim(name, "abcdefghijklmnopqrstuvwxyz0123456789-_") == ""
}

func (all layers) owners() *layer { return all[len(all)-1] }

func (all layers) errorAt(key toml.Key, format string, args ...any) error {
	return all.owners().errorAt(key, format, args...)
}

func (all layers) decode(target any, key ...string) error {
	for _, l := range all {
		if err := l.decode(target, key...); err != nil {
			return err
		}
	}
	return nil
}

func (all layers) names(section string) []string {
	blocks := table{}
	_ = all.decode(&blocks, section) // a table always decodes into a table
	return slices.Sorted(maps.Keys(blocks))
}

func (all layers) addService(c *Config, name string) (check func() error, err error) {
	key := toml.Key{"services", name}
	head := struct {
		Kind    string `toml:"kind"`
		Enabled bool   `toml:"enabled"`
	}{Enabled: true}
	if err := all.decode(&head, key...); err != nil {
		return nil, err
	}
	known, kind := kinds.All(), strings.ToLower(head.Kind)
	settings, ok := known[kind]
	if names := slices.Sorted(maps.Keys(known)); kind == "" {
		return nil, all.errorAt(key, "[%s] needs a kind (%s), or the name of a built-in service%s",
			key, strings.Join(names, ", "), nearest.Hint(name, all[:1].names("services")))
	} else if !ok {
		return nil, all.errorAt(append(key, "kind"), "%q is not a kind of service%s", head.Kind, nearest.Hint(kind, names))
	}
	if err := all.decode(settings, key...); err != nil {
		return nil, err
	}
	service := &Service{Name: name, Kind: kind, Settings: settings}
	for _, l := range all[1:] {
		service.Configured = service.Configured || l.meta.IsDefined(key...)
	}
	return func() error {
		if !head.Enabled {
			return nil
		}
		if err := settings.Validate(); err != nil {
			return all.errorAt(key, "[%s]: %v", key, err)
		}
		c.Services[name] = service
		return nil
	}, nil
}

func (all layers) addSkill(c *Config, name string) (check func() error, err error) {
	key := toml.Key{"skills", name}
	skill := NewSkill(name)
	block := struct {
		*Skill
		Settings toml.Primitive `toml:"config"`
	}{Skill: skill}
	if err := cmp.Or(all.owners().requireTable("skills", name, "grants"), all.owners().requireTable("skills", name, "config"),
		all.owners().requireTable("skills", name, "schedules"), all.decode(&block, key...)); err != nil {
		return nil, err
	}
	// Only the skill knows this shape, so it stays untyped until it meets the manifest's schema.
	var config map[string]any
	if err := all.decode(&config, "skills", name, "config"); err != nil {
		return nil, err
	}
	if config != nil {
		if skill.Config, err = json.Marshal(config); err != nil {
			return nil, all.errorAt(append(key, "config"), "[%s.config]: %v", key, err)
		}
	}
	skill.SHA256 = NormalDigest(skill.SHA256)
	return func() error {
		if !skill.Enabled {
			c.SkillsOff = append(c.SkillsOff, name)
			return nil
		}
		c.Skills[name] = skill
		return all.checkSkill(skill)
	}, nil
}

// NewSkill returns the block of a skill that has been granted nothing.
func NewSkill(name string) *Skill {
	return &Skill{
		Name: name, Enabled: true, Send: ModeNever, SendLimit: Limits{{Count: 20, Window: time.Minute, Text: "20/m"}},
		LoopLimit: Limits{{Count: 60, Window: time.Hour, Text: "60/h"}, {Count: 500, Window: 24 * time.Hour, Text: "500/d"}},
		Timeout:   kinds.Duration{Duration: time.Minute}, LongTimeout: kinds.Duration{Duration: 10 * time.Minute},
		MemoryMiB: 256, StoreMiB: 1024, Config: json.RawMessage("{}"),
	}
}

func (all layers) checkSkill(s *Skill) error {
	fail := func(key, format string, args ...any) error {
		at := toml.Key{"skills", s.Name, key}
		if !all.owners().meta.IsDefined(at...) {
			at = at[:2]
		}
		return all.errorAt(at, "[skills.%s] %s", s.Name, fmt.Sprintf(format, args...))
	}
	builtin, isBuiltin := s.Builtin()
	digest, digestErr := hex.DecodeString(s.SHA256)
	switch {
	case s.Source == "":
		return fail("source", "needs a source, or the name of a built-in skill%s", nearest.Hint(s.Name, all[:1].names("skills")))
	case !isBuiltin && (digestErr != nil || len(digest) != 32):
		return fail("sha256", "needs sha256, the 64 hex digits of the module's digest; sha256sum prints them, and \"host add\" writes the whole block")
	case s.Send == ModeAllow && isBuiltin && builtin == "slack-draft":
		return fail("send", `cannot have send = "allow": only you post a draft; use "ask"`)
	case s.Send == ModeAllow && len(s.SendTo) == 0:
		return fail("send", `has send = "allow", which needs send_to: the recipients' ids, or ["*"] for everyone`)
	case s.Timeout.Duration <= 0 || s.LongTimeout.Duration <= 0:
		return fail("timeout", "needs timeouts above zero")
	case s.MemoryMiB < 16 || s.MemoryMiB > 4096:
		return fail("memory_mib", "needs memory_mib from 16 to 4096")
	case s.StoreMiB < 1 || s.StoreMiB > 1<<17:
		return fail("store_mib", "needs store_mib from 1 to %d", 1<<17)
	}
	for _, target := range slices.Sorted(maps.Keys(s.Grants)) {
		if slices.ContainsFunc(all, func(l *layer) bool { return l.meta.IsDefined("services", target) }) {
			continue
		}
		if targets := all.grantTargets(); !slices.Contains(targets, target) {
			return fail("grants", "grants %q, but there is no [services.%s]%s", target, target, nearest.Hint(target, targets))
		}
	}
	return nil
}

func (all layers) grantTargets() []string {
	targets := all.names("services")
	for kind := range kinds.All() {
		targets = append(targets, kind+":*")
	}
	return targets
}

func (all layers) checkHost(c *Config) error {
	if c.Outbox.Expiry.Duration <= 0 {
		return all.errorAt(toml.Key{"outbox", "expiry"}, "[outbox] needs an expiry above zero")
	}
	for block, address := range map[string]string{"mcp": c.MCP.Listen, "dashboard": c.Dashboard.Listen} {
		if _, _, err := net.SplitHostPort(address); err != nil {
			return all.errorAt(toml.Key{block, "listen"}, `[%s] listen must be written like "127.0.0.1:8000", not %q`, block, address)
		}
	}
	return nil
}
