// Package repos finds the owner's git repositories, lists them in slack-draft's
// config, and has Anchor index their pull requests.
package repos

import (
	"encoding/json"
	"maps"
	"slices"
	"strings"

	"github.com/skillhost/skillhost/policy"
	"github.com/skillhost/skillhost/policy/kinds"
	"github.com/skillhost/skillhost/sdk/abi"
)

// Skill is the skill whose config lists the repositories.
const Skill = "slack-draft"

// Repo is one block under [skills.slack-draft.config.repositories].
type Repo struct {
	ID       string   `json:"id"`
	Path     string   `json:"path"`
	GitHub   string   `json:"github_repo"`
	Channels []string `json:"channels,omitempty"`
	// Anchor names the mcp service that answers for the repository, if any.
	Anchor string `json:"anchor,omitempty"`

	IndexLimit       int  `json:"index_limit,omitempty"`
	IndexAll         bool `json:"index_all,omitempty"`
	IndexConcurrency int  `json:"index_concurrency,omitempty"`
	SyncOnIndex      bool `json:"sync_on_index,omitempty"`
}

// Configured returns the repositories with these ids, or all of them, by id.
func Configured(config *policy.Config, ids ...string) ([]Repo, error) {
	skill, ok := config.Skills[Skill]
	if !ok {
		return nil, abi.Errorf(abi.Usage, "repositories are for %s, which is turned off", Skill).
			WithHint("set enabled = true under [skills.%s] in skills.toml", Skill)
	}
	var block struct {
		Repositories map[string]Repo `json:"repositories"`
	}
	if len(skill.Config) > 0 {
		if err := json.Unmarshal(skill.Config, &block); err != nil {
			return nil, abi.Errorf(abi.Usage, "the repositories in skills.toml: %v", err).WithHint(`run "host config validate"`)
		}
	}
	known := slices.Sorted(maps.Keys(block.Repositories))
	if len(ids) == 0 {
		ids = known
	}
	found := []Repo{}
	for _, id := range ids {
		at := slices.Index(known, id)
		if at < 0 {
			at = slices.IndexFunc(known, func(k string) bool { return strings.EqualFold(k, strings.TrimSpace(id)) })
		}
		if at < 0 {
			return nil, abi.Errorf(abi.Usage, "there is no repository %q", id).WithHint(`"host repos list" shows them, and "host repos add PATH" adds one`)
		}
		repo := block.Repositories[known[at]]
		repo.ID = known[at]
		found = append(found, repo)
	}
	return found, nil
}

// Server returns the settings of the repository's Anchor service.
func (r Repo) Server(config *policy.Config) (*kinds.MCP, error) {
	if settings, ok := config.SettingsOf[*kinds.MCP](r.Anchor); ok {
		return settings, nil
	}
	return nil, abi.Errorf(abi.Usage, "the repository %s names anchor = %q, which is not an mcp service in skills.toml", r.ID, r.Anchor)
}
