package skill

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"github.com/skillhost/skillhost/host/worker"
	"github.com/skillhost/skillhost/internal/nearest"
	"github.com/skillhost/skillhost/policy"
	"github.com/skillhost/skillhost/sdk/abi"
)

// Skill is a configured skill whose manifest has been read. It never changes.
type Skill struct {
	Name     string
	Digest   string
	Manifest *abi.Manifest
	Grant    *policy.Skill

	*module
	// misconfigured checks the owner's settings, once.
	misconfigured func() error
}

// Broken is a configured skill that cannot be loaded.
type Broken struct {
	Name string
	Err  error
}

// Skill returns a skill by name, without compiling it.
func (h *Host) Skill(name string) (*Skill, error) { return h.skillIn(h.Config(), name) }

// Describe is Skill without the check of its settings, which takes milliseconds. [Host.Invoke] makes it anyway.
func (h *Host) Describe(name string) (*Skill, error) { return h.describeIn(h.Config(), name) }

func (h *Host) skillIn(config *policy.Config, name string) (*Skill, error) {
	skill, err := h.describeIn(config, name)
	if err == nil && skill.misconfigured != nil {
		err = skill.misconfigured()
	}
	if err != nil {
		return nil, err
	}
	return skill, nil
}

func (h *Host) describeIn(config *policy.Config, name string) (*Skill, error) {
	h.mu.Lock()
	skill := h.loaded[strings.ToLower(name)]
	h.mu.Unlock()
	grant, ok := config.Skills[strings.ToLower(name)]
	if skill != nil && IsTrial(name) {
		return skill, nil
	} else if !ok {
		return nil, h.unknownSkill(name, config)
	}
	current := skill != nil && skill.Grant.Source == grant.Source && skill.Grant.SHA256 == grant.SHA256 && skill.unchanged()
	if current && skill.Grant == grant {
		return skill, nil
	}
	var loaded *module
	var err error
	if current {
		loaded = skill.module
	} else if loaded, err = h.loadModule(grant); err != nil {
		return nil, usage(fmt.Errorf("the skill %s cannot be loaded: %w", grant.Name, err))
	}
	skill = loaded.under(grant)
	skill.misconfigured = sync.OnceValue(func() error { return h.checkSettings(skill) })
	h.mu.Lock()
	h.loaded[grant.Name] = skill
	h.mu.Unlock()
	return skill, nil
}

func (h *Host) checkSettings(s *Skill) error {
	if err := s.Grant.CheckSchedules(s.Manifest); err != nil {
		return abi.Errorf(abi.Usage, "%s: [skills.%s] schedules: %v", h.ConfigFile(), s.Name, err)
	}
	if err := CheckConfig(s.Grant, s.Manifest); err != nil {
		return h.badSetting(s.Name, err)
	}
	return nil
}

// badSetting says where in the config a skill's setting is at fault.
func (h *Host) badSetting(skill string, cause error) *abi.Error {
	err := fmt.Errorf("[skills.%s.config]: %w", skill, cause)
	if fault, ok := errors.AsType[keyError](cause); ok {
		text, _ := h.config.read() // without it, the line is left out
		err = policy.AtLine(text, slices.Concat([]string{"skills", skill, "config"}, fault.path), err)
	}
	return abi.Errorf(abi.Usage, "%s: %v", h.ConfigFile(), err).WithHint(`correct the file, then check it with "host config validate"`)
}

// Skills returns every enabled skill in order of name, and those that do not load.
func (h *Host) Skills() (skills []*Skill, broken []Broken) {
	config := h.Config()
	for _, name := range slices.Sorted(maps.Keys(config.Skills)) {
		if skill, err := h.skillIn(config, name); err != nil {
			broken = append(broken, Broken{name, err})
		} else {
			skills = append(skills, skill)
		}
	}
	return skills, broken
}

// Warm starts a worker for a coming call, and returns at once.
func (h *Host) Warm(s *Skill) { h.pool.Warm(s.workerModule(), s.Grant.MemoryMiB<<20) }

func (s *Skill) workerModule() worker.Module {
	return worker.Module{Name: s.Name, Digest: s.Digest, Load: s.load}
}

func (h *Host) unknownSkill(name string, config *policy.Config) error {
	if name := strings.ToLower(name); slices.Contains(config.SkillsOff, name) {
		return abi.Errorf(abi.Usage, "the skill %s is turned off", name).WithHint("remove enabled = false under [skills.%s] in %s", name, h.ConfigFile())
	}
	err := abi.Errorf(abi.Usage, "there is no skill %q in %s or the defaults%s", name, h.ConfigFile(),
		nearest.Hint(name, slices.Collect(maps.Keys(config.Skills))))
	if here, _ := filepath.Abs("skills.toml"); here != h.ConfigFile() {
		if _, missing := os.Stat(here); missing == nil {
			return err.WithHint(`./skills.toml was not loaded; to use it, pass --config skills.toml`)
		}
	}
	return err.WithHint(`"host list" shows the skills`)
}

// usage gives an error without a code of its own the exit status of bad configuration.
func usage(err error) error {
	flat := abi.AsError(err)
	if flat.Code == abi.Failed {
		flat.Code = abi.Usage
	}
	return flat
}

// CheckConfig holds a skill's own settings against the schema in its manifest.
func CheckConfig(grant *policy.Skill, manifest *abi.Manifest) error {
	schema := manifest.Config
	if schema == nil && string(grant.Config) == "{}" {
		return nil // the usual case, and parsing a schema is much of the cost of listing a skill
	} else if schema == nil {
		schema = json.RawMessage(`{"type":"object","additionalProperties":false}`)
	}
	parsed, err := parseSchema(schema)
	if err != nil {
		return err
	}
	return parsed.check(grant.Config, "setting")
}

// Command finds a command by its name or an alias, in any spelling.
func (s *Skill) Command(name string) (*abi.Command, error) {
	var names []string
	for i, cmd := range s.Manifest.Commands {
		for _, known := range append([]string{cmd.Name}, cmd.Aliases...) {
			if known == name || len(known) == len(name) && policy.FoldName(known) == policy.FoldName(name) {
				return &s.Manifest.Commands[i], nil
			}
		}
		names = append(names, cmd.Name)
	}
	return nil, abi.Errorf(abi.Usage, "%s has no command %q%s", s.Name, name, nearest.Hint(name, names)).
		WithHint(`"host run %s --help" lists its commands`, s.Name)
}

// LowestEffect is the least authority with which a command can be run.
func LowestEffect(cmd *abi.Command) abi.Effect {
	lowest := cmd.Effect
	for _, p := range cmd.Params {
		if effect := cmp.Or(p.Effect, lowest); lowest.Covers(effect) {
			lowest = effect
		}
	}
	return lowest
}

// HighestEffect is the most that a command may do, whatever its arguments.
func HighestEffect(cmd *abi.Command) abi.Effect {
	highest := cmd.Effect
	for _, p := range cmd.Params {
		if p.Effect.Covers(highest) {
			highest = p.Effect
		}
	}
	return highest
}
