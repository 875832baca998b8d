package signaldesk

import (
	"errors"
	"io/fs"

	"go.yaml.in/yaml/v4"

	"github.com/skillhost/skillhost/host/setup/movein"
	"github.com/skillhost/skillhost/sdk/abi"
)

// rest holds the keys that a struct does not name. Those that slack-draft shares
// with SignalDesk pass through it untyped, and the others are reported.
type rest = map[string]any

// config is assistant.config.yaml.
type config struct {
	Version int `yaml:"config_version"`
	Profile struct {
		SlackUserID string `yaml:"slack_user_id"`
		Rest        rest   `yaml:",inline"`
	}
	Dashboard struct {
		Enabled *bool
		Host    string
		Port    int
		Rest    rest `yaml:",inline"`
	}
	Slack struct {
		MaxDraftsPerHour *int `yaml:"max_drafts_per_hour"`
		OAuth            struct {
			ClientIDEnv       string `yaml:"client_id_env"`
			ClientSecretEnv   string `yaml:"client_secret_env"`
			InstallationStore string `yaml:"installation_store"`
			Rest              rest   `yaml:",inline"`
		}
		Rest rest `yaml:",inline"`
	}
	Repositories []repository
	LocalDocs    []docsFolder `yaml:"local_docs"`
	MCP          struct {
		Enabled *bool
		Servers []toolServer
		Rest    rest `yaml:",inline"`
	}
	Agents struct {
		Default   string
		Available []agent
		Rest      rest `yaml:",inline"`
	}
	Security struct {
		AllowNetwork bool  `yaml:"allow_network_for_agents"`
		RedactEmails *bool `yaml:"redact_slack_user_emails"`
		Rest         rest  `yaml:",inline"`
	}
	Rest rest `yaml:",inline"`
}

type repository struct {
	ID, Path string
	GitHub   string `yaml:"github_repo"`
	Channels []string
	Anchor   struct {
		Enabled          *bool
		Command          []string
		IndexLimit       int      `yaml:"index_limit"`
		IndexAll         bool     `yaml:"index_all"`
		IndexConcurrency int      `yaml:"index_concurrency"`
		SyncOnIndex      bool     `yaml:"sync_on_index"`
		EnvAllowlist     []string `yaml:"env_allowlist"`
		Rest             rest     `yaml:",inline"`
	}
	Rest rest `yaml:",inline"`
}

type docsFolder struct {
	ID      string   `toml:"-"`
	Path    string   `toml:"path"`
	Repo    string   `toml:"repo,omitempty" yaml:"repo_id"`
	Include []string `toml:"include,omitempty"`
	Exclude []string `toml:"exclude,omitempty"`
	Rest    rest     `toml:"-" yaml:",inline"`
}

type toolServer struct {
	ID, Cwd      string
	Enabled      *bool
	Command      []string
	EnvAllowlist []string `yaml:"env_allowlist"`
	Timeout      int      `yaml:"timeout_seconds"`
	AllowedTools []string `yaml:"allowed_tools"`
	Rest         rest     `yaml:",inline"`
}

type agent struct {
	ID        string
	Command   []string
	LocalOnly bool `yaml:"local_only"`
	Timeout   int  `yaml:"timeout_seconds"`
	Rest      rest `yaml:",inline"`
}

// on reads a switch whose default is true.
func on(enabled *bool) bool { return enabled == nil || *enabled }

func readConfig(path string) (*config, error) {
	text, err := movein.ReadText(path)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, abi.Errorf(abi.Usage, "there is no %s", path).WithHint(`name SignalDesk's folder or config, as in "host import signaldesk ~/signaldesk"`)
	} else if err != nil {
		return nil, err
	}
	old := new(config)
	switch err := yaml.Unmarshal([]byte(text), old); {
	case err != nil:
		return nil, abi.Errorf(abi.Usage, "nothing was imported: %s: %v", path, err).WithHint("correct that line, and run this again")
	case old.Version > 2:
		return nil, abi.Errorf(abi.Usage, "%s has config_version %d, and this host knows only up to 2", path, old.Version)
	case old.Profile.SlackUserID == "" && old.Agents.Available == nil:
		return nil, abi.Errorf(abi.Usage, "%s is not SignalDesk's config: it has neither profile.slack_user_id nor agents", path)
	default:
		return old, nil
	}
}
