package signaldesk

import (
	"cmp"
	"encoding/json"
	"maps"
	"net"
	"slices"
	"strconv"
	"strings"

	"github.com/skillhost/skillhost/host/setup/settings"
	"github.com/skillhost/skillhost/policy/kinds"
)

// schema is as much of the skill's config schema as the translation needs.
type schema struct {
	Properties map[string]schema
	Default    any
}

// translation turns SignalDesk's config into keys of skills.toml.
type translation struct {
	*importer
	list settings.List
	// unmatched names, by reason, the keys that have no place here.
	unmatched map[string][]string
}

func skillKey(path ...string) []string {
	return slices.Concat([]string{"skills", skillName, "config"}, path)
}

func (m *importer) settings(old *config, owner string) (settings.List, error) {
	s, err := m.Host.Skill(skillName)
	if err != nil {
		return nil, err
	}
	var known schema
	if err := json.Unmarshal(s.Manifest.Config, &known); err != nil {
		return nil, err
	}
	t := &translation{importer: m, unmatched: map[string][]string{}}
	if owner != "" {
		t.list.Add(owner, "services", "slack", "owner")
	}
	t.dashboard(old)
	if err := cmp.Or(t.agent(old), t.toolServers(old), t.docs(old), t.repositories(old)); err != nil {
		return nil, err
	}
	shared := rest{"profile": old.Profile.Rest}
	maps.Copy(shared, old.Rest)
	if old.Slack.MaxDraftsPerHour != nil {
		shared["max_drafts_per_hour"] = *old.Slack.MaxDraftsPerHour
	}
	shared["redact_slack_user_emails"] = on(old.Security.RedactEmails)
	t.share(shared, known, nil)
	t.drop("slack", old.Slack.Rest)
	t.drop("slack.oauth", old.Slack.OAuth.Rest)
	t.drop("security", old.Security.Rest)
	for _, reason := range slices.Sorted(maps.Keys(t.unmatched)) {
		m.Leave("%s: %s", strings.Join(t.unmatched[reason], ", "), reason)
	}
	return t.list, nil
}

// share passes on the keys that slack-draft has under the same names, unless they have its defaults.
func (t *translation) share(values rest, known schema, path []string) {
	for _, key := range slices.Sorted(maps.Keys(values)) {
		value, inner := values[key], append(slices.Clip(path), key)
		property, isKnown := known.Properties[key]
		table, isTable := value.(rest)
		list, isList := value.([]any)
		switch {
		case isTable:
			t.share(table, property, inner)
		case value == nil || value == "" || isList && len(list) == 0 || isKnown && settings.Equal(value, cmp.Or[any](property.Default, false)):
		case isKnown:
			t.list.Add(value, skillKey(inner...)...)
		default:
			t.drop(strings.Join(path, "."), rest{key: value})
		}
	}
}

// drop reports keys that have no counterpart.
func (t *translation) drop(table string, values rest) {
	for _, key := range slices.Sorted(maps.Keys(values)) {
		if list, isList := values[key].([]any); isList && len(list) == 0 {
			continue
		}
		name, reason := strings.TrimPrefix(table+"."+key, "."), "the host has no such setting"
		switch {
		case table == "slack.oauth":
			reason = `"host login slack" has its own callback and scopes`
		case slices.Contains([]string{"draft_surface", "post_mode", "require_approval_before_posting", "allow_agent_file_writes", "local_only", "read_only"}, key):
			reason = "SignalDesk allowed only one value, and the host has no setting for it"
		case slices.Contains([]string{"timezone", "include", "exclude", "providers", "anchor_index"}, key):
			reason = "no effect in SignalDesk, and no setting here"
		}
		t.unmatched[reason] = append(t.unmatched[reason], name)
	}
}

func (t *translation) dashboard(old *config) {
	d := old.Dashboard
	if !on(d.Enabled) {
		t.list.Add(false, "dashboard", "enabled")
	}
	if d.Host != "" && !kinds.IsLoopback(d.Host) {
		t.Leave("dashboard.host: the dashboard approves sends, so it stays on 127.0.0.1")
	}
	if d.Port != 0 && d.Port != 31337 {
		t.list.Add(net.JoinHostPort("127.0.0.1", strconv.Itoa(d.Port)), "dashboard", "listen")
	}
	t.drop("dashboard", d.Rest)
}
