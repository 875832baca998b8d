package main

import (
	"maps"
	"path"
	"slices"
	"strings"
	"time"

	"github.com/skillhost/skillhost/plugins/slack-draft/agent"
	"github.com/skillhost/skillhost/plugins/slack-draft/text"
	"github.com/skillhost/skillhost/plugins/slack-draft/triage"
)

// config is [skills.slack-draft.config]. Keys are SignalDesk's where it had them.
type config struct {
	Agent            string        `json:"agent" default:"agent" help:"The command service that drafts"`
	MaxDraftsPerHour int           `json:"max_drafts_per_hour" default:"20" min:"0" help:"Drafts in any hour, beside those you ask for"`
	RedactEmails     bool          `json:"redact_slack_user_emails" default:"true" help:"Keep e-mail addresses from the agent and tools"`
	Profile          agent.Profile `json:"profile"`

	Triggers struct {
		BotMentions struct {
			Enabled bool `json:"enabled" default:"true"`
		} `json:"bot_mentions"`
		PersonalMentions struct {
			Enabled    bool     `json:"enabled"`
			Allowed    []string `json:"allowed_channels" pattern:"^[CDG][A-Z0-9]+$" help:"If set, the only channel ids"`
			Excluded   []string `json:"excluded_channels" pattern:"^[CDG][A-Z0-9]+$" help:"Channel ids that trigger nothing and are never quoted"`
			IgnoreBots bool     `json:"ignore_bots" default:"true" help:"If false, a bot's mention of you reaches the inbox"`
			IgnoreSelf bool     `json:"ignore_self" default:"true" help:"If false, your mention of yourself reaches the inbox"`
		} `json:"personal_mentions"`
	} `json:"triggers"`

	Context struct {
		ThreadReplies    int `json:"thread_replies_limit" default:"50" min:"1" max:"1000"`
		ChannelHistory   int `json:"channel_history_before_message" default:"20" min:"0" max:"1000"`
		MaxSlackChars    int `json:"max_slack_context_chars" default:"12000" min:"200" max:"200000"`
		KeepHours        int `json:"store_slack_context_ttl_hours" default:"24" min:"0" max:"8760" help:"How long messages stay as evidence for the same channel"`
		MaxEvidenceItems int `json:"max_evidence_items" default:"24" min:"0" max:"500"`
		MaxEvidenceChars int `json:"max_evidence_chars" default:"24000" min:"200" max:"200000"`
	} `json:"context"`

	Repositories map[string]repository `json:"repositories"`
	Tools        []toolUse             `json:"tools" help:"How to ask tools that take more than one query string"`

	Inbox struct {
		Enabled       bool `json:"enabled" default:"true" help:"If false, nothing is batched and no digest is sent"`
		BatchLow      bool `json:"batch_low_priority" default:"true"`
		RetentionDays int  `json:"retention_days" default:"14" min:"1" max:"3650"`
	} `json:"inbox"`

	Watch struct {
		Enabled bool     `json:"enabled" default:"true"`
		Allowed []string `json:"allowed_channels" pattern:"^[CDG][A-Z0-9]+$" help:"If set, the only channel ids"`
		Rules   struct {
			Mentions        bool `json:"user_mentions" default:"true"`
			Waiting         bool `json:"waiting_on_user" default:"true"`
			Incident        bool `json:"incident_language" default:"true"`
			ReopenedMinutes int  `json:"reopened_after_minutes" default:"120" min:"0" max:"525600" help:"0 turns the rule off"`
		} `json:"notification_rules"`
	} `json:"watch"`

	Focus struct {
		Enabled          bool          `json:"enabled" default:"true" help:"If false, there is no interruption budget and no quiet hours"`
		Budget           triage.Budget `json:"attention_budget"`
		Model            triage.Model  `json:"priority_model"`
		IncidentChannels []string      `json:"incident_channels" pattern:"^[CDG][A-Z0-9]+$" help:"Channel ids"`
	} `json:"focus"`
}

type repository struct {
	Path     string   `json:"path" arg:"required"`
	GitHub   string   `json:"github_repo" help:"OWNER/NAME"`
	Channels []string `json:"channels" pattern:"^[CDG][A-Z0-9]+$" help:"Channel ids"`
	Anchor   string   `json:"anchor" help:"The mcp service that runs Anchor in this repository"`

	// The host's indexing commands read the rest.
	IndexLimit       int  `json:"index_limit" min:"0" help:"Pull requests to index; 0 means 200"`
	IndexAll         bool `json:"index_all"`
	IndexConcurrency int  `json:"index_concurrency" min:"0"`
	SyncOnIndex      bool `json:"sync_on_index"`
}

func (c *config) rules() triage.Rules {
	r := triage.Rules{Budget: c.Focus.Budget, MaxDraftsPerHour: c.MaxDraftsPerHour, BatchLow: c.Inbox.Enabled && c.Inbox.BatchLow}
	if !c.Focus.Enabled {
		r.MaxInterruptionsPerHour, r.QuietHours.Enabled = c.MaxDraftsPerHour, false
	}
	return r
}

func (c *config) retention() time.Duration {
	return time.Duration(c.Inbox.RetentionDays) * 24 * time.Hour
}

func (c *config) contextLife() time.Duration { return time.Duration(c.Context.KeepHours) * time.Hour }

func (c *config) excludes(channel string) bool {
	return slices.Contains(c.Triggers.PersonalMentions.Excluded, channel)
}

func (c *config) mayWatch(channel string) bool {
	return c.Watch.Enabled && allows(c.Watch.Allowed, channel) && !c.excludes(channel)
}

func allows(list []string, channel string) bool {
	return len(list) == 0 || slices.Contains(list, channel)
}

func (c *config) redact(s string) string {
	if c.RedactEmails {
		return text.RedactEmails(s)
	}
	return s
}

// repos lists the ids of the repositories that fit, in order.
func (c *config) repos(fits func(id string, r repository) bool) []string {
	ids := slices.Sorted(maps.Keys(c.Repositories))
	return slices.DeleteFunc(ids, func(id string) bool { return !fits(id, c.Repositories[id]) })
}

func (r repository) namedIn(words text.Words, id string) bool {
	return namesAny(words, id, path.Base(strings.ReplaceAll(r.Path, `\`, "/")))
}

// namesAny skips names so short that they would match by chance.
func namesAny(words text.Words, names ...string) bool {
	return slices.ContainsFunc(names, func(name string) bool {
		phrase := strings.TrimSpace(string(text.WordsOf(name)))
		return len(phrase) >= 3 && words.Has(phrase)
	})
}
