// Package settings adds keys to the owner's skills.toml, and never changes one
// that is there. Set-up, migration and the importers all write through it.
package settings

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/BurntSushi/toml"

	"github.com/skillhost/skillhost/host/skill"
	"github.com/skillhost/skillhost/internal/tomledit"
	"github.com/skillhost/skillhost/policy"
	"github.com/skillhost/skillhost/sdk/abi"
)

// Setting is one key. Value is anything that TOML can hold.
type Setting struct {
	Path  []string
	Value any
}

// Key is the dotted name.
func (s Setting) Key() string { return toml.Key(s.Path).String() }

// String is the setting as one line of TOML.
func (s Setting) String() string { return s.Key() + " = " + tomledit.Inline(s.Value) }

// List is settings in the order in which they are to be written.
type List []Setting

// String lists the settings, indented, one a line.
func (l List) String() string {
	var out strings.Builder
	for _, setting := range l {
		out.WriteString("  " + setting.String() + "\n")
	}
	return out.String()
}

// Add appends a setting.
func (l *List) Add(value any, path ...string) { *l = append(*l, Setting{slices.Clone(path), value}) }

// AddTable appends each field of a struct under a table, as the TOML encoder writes them.
func (l *List) AddTable(fields any, table ...string) error {
	text, err := toml.Marshal(fields)
	if err != nil {
		return err
	}
	return l.AddText(string(text), table...)
}

// AddText appends each value in a TOML text, under a table if one is given.
func (l *List) AddText(text string, table ...string) error {
	var values map[string]any
	meta, err := toml.Decode(text, &values)
	for _, key := range meta.Keys() {
		if meta.Type(key...) != "Hash" {
			l.Add(lookUp(values, key), slices.Concat(table, key)...)
		}
	}
	return err
}

func lookUp(value any, path []string) any {
	for _, name := range path {
		table, _ := value.(map[string]any)
		value = table[name]
	}
	return value
}

// Equal compares two values whichever decoder made them.
func Equal(a, b any) bool {
	first, _ := json.Marshal(a)
	second, _ := json.Marshal(b)
	return bytes.Equal(first, second)
}

// Result says what became of a list.
type Result struct {
	Added List
	// Differing are the settings for which the file has another value, which stays.
	Differing List
	// Config is the config with the additions.
	Config *policy.Config
}

var errDryRun = errors.New("dry run")

// Apply adds the settings that the file lacks: all of them, or none if the
// result would be invalid or a skill would refuse it. A dry run writes nothing.
func (l List) Apply(host *skill.Host, dryRun bool) (result Result, err error) {
	err = host.EditConfig(func(document *tomledit.Document) error {
		var own map[string]any
		if _, err := toml.Decode(document.String(), &own); err != nil {
			return err
		}
		for _, setting := range l {
			if value := lookUp(own, setting.Path); value == nil {
				result.Added = append(result.Added, setting)
				if err := document.Set(setting.Value, setting.Path...); err != nil {
					return fmt.Errorf("%s: %w", setting.Key(), err)
				}
			} else if !Equal(value, setting.Value) {
				result.Differing = append(result.Differing, setting)
			}
		}
		if result.Config, err = check(host, document); err == nil && dryRun {
			return errDryRun
		}
		return err
	})
	if errors.Is(err, errDryRun) {
		err = nil
	}
	return result, err
}

func check(host *skill.Host, document *tomledit.Document) (*policy.Config, error) {
	config, err := skill.ParseConfig("with these settings, skills.toml would be invalid", document.String())
	if err != nil {
		return nil, refusal(err)
	}
	for name, before := range host.Config().Skills {
		grant := config.Skills[name]
		if grant == nil || bytes.Equal(grant.Config, before.Config) {
			continue
		}
		if s, err := host.Skill(name); err == nil {
			if err := skill.CheckConfig(grant, s.Manifest); err != nil {
				return nil, refusal(fmt.Errorf("%s would refuse these settings: %w", s.Name, err))
			}
		}
	}
	return config, nil
}

func refusal(err error) error {
	return abi.Errorf(abi.Usage, "nothing was written: %v", err).WithHint("correct that value where it comes from, and run this again")
}
