// Package usage sets what each skill was granted beside what the audit log
// shows that it used, and works out the smaller grant that would have done.
package usage

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/skillhost/skillhost/policy"
	"github.com/skillhost/skillhost/policy/audit"
	"github.com/skillhost/skillhost/sdk/abi"
)

// None is the level of a service that is not granted, or not used.
const None abi.Effect = "none"

// Skill is one skill's grant and use.
type Skill struct {
	Name         string      `json:"skill"`
	Calls        int         `json:"calls"`
	RefusedCalls int         `json:"refused_calls"`
	LastUsed     time.Time   `json:"last_used,omitzero"`
	Send         policy.Mode `json:"send"`
	Services     []Service   `json:"services"`
	// Smaller holds the grants that can be lowered. It is empty for a skill
	// that never ran, since nothing is known of what that one needs.
	Smaller map[string]abi.Effect `json:"smaller_grant,omitempty"`
}

// Service is a skill's use of one service.
type Service struct {
	Name    string     `json:"service"`
	Granted abi.Effect `json:"granted"`
	// Used is the highest effect that was allowed or parked.
	Used     abi.Effect         `json:"used"`
	Requests map[abi.Effect]int `json:"requests"`
	Refused  map[abi.Effect]int `json:"refused"`
}

// Report covers every skill in config, by name, over the records since a time.
func Report(log *audit.Log, config *policy.Config, since time.Time) ([]Skill, error) {
	counts, err := log.Counts(audit.Filter{Since: since})
	if err != nil {
		return nil, err
	}
	bySkill := map[string][]audit.Count{}
	for _, count := range counts {
		bySkill[count.Skill] = append(bySkill[count.Skill], count)
	}
	skills := []Skill{}
	for _, name := range slices.Sorted(maps.Keys(config.Skills)) {
		skills = append(skills, compare(config, config.Skills[name], bySkill[name]))
	}
	return skills, nil
}

func compare(config *policy.Config, grant *policy.Skill, counts []audit.Count) Skill {
	skill := Skill{Name: grant.Name, Send: grant.Send, Services: []Service{}, Smaller: map[string]abi.Effect{}}
	services := map[string]*Service{}
	service := func(name string) *Service {
		if services[name] == nil {
			services[name] = &Service{name, None, None, map[abi.Effect]int{}, map[abi.Effect]int{}}
		}
		return services[name]
	}
	for name, described := range config.Services {
		if level := grant.Granted(described); level.Grantable() {
			service(name).Granted = level
		}
	}
	for _, count := range counts {
		if count.Newest.After(skill.LastUsed) {
			skill.LastUsed = count.Newest
		}
		switch {
		case count.Service == "" && count.Decision == audit.Refused:
			skill.RefusedCalls += count.Records
		case count.Service == "":
			skill.Calls += count.Records
		case count.Service != abi.HostService && count.Service != abi.StoreService: // which need no grant
			service(count.Service).add(count)
		}
	}
	for _, name := range slices.Sorted(maps.Keys(services)) {
		s := services[name]
		skill.Services = append(skill.Services, *s)
		if skill.Calls > 0 && s.Granted != None && !s.Used.Covers(s.Granted) {
			skill.Smaller[name] = s.Used
		}
	}
	return skill
}

func (s *Service) add(count audit.Count) {
	switch effect := cmp.Or(abi.Effect(count.Effect), abi.Never); count.Decision {
	case audit.Refused:
		s.Refused[effect] += count.Records
	case audit.Allowed, audit.Parked, audit.Approved:
		if count.Decision != audit.Approved { // that request was counted when it was parked
			s.Requests[effect] += count.Records
		}
		if effect.Grantable() && !s.Used.Covers(effect) {
			s.Used = effect
		}
	}
}

// Offer returns the grants line for skills.toml that has the smaller levels in
// place and the rest as they are, or "" if none can be lowered.
func (s Skill) Offer(grant *policy.Skill) string {
	if len(s.Smaller) == 0 {
		return ""
	}
	levels := maps.Clone(s.Smaller)
	for name, level := range grant.Grants {
		levels[name] = cmp.Or(levels[name], abi.Effect(level))
	}
	var entries []string
	for _, name := range slices.Sorted(maps.Keys(levels)) {
		entries = append(entries, fmt.Sprintf("%q = %q", name, levels[name]))
	}
	return "grants = { " + strings.Join(entries, ", ") + " }"
}
