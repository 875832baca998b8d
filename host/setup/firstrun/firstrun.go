// Package firstrun is "host init": it looks for Signal, agents and the files of
// older tools, writes a short config and says what to do next.
package firstrun

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/skillhost/skillhost/host/cli/shell"
	"github.com/skillhost/skillhost/host/setup/settings"
	"github.com/skillhost/skillhost/host/skill"
	"github.com/skillhost/skillhost/internal/home"
	"github.com/skillhost/skillhost/policy"
	"github.com/skillhost/skillhost/policy/kinds"
	"github.com/skillhost/skillhost/sdk/abi"
)

const heading = `# These keys lie over the built-in defaults, so only what differs is here.
# After a change, run "host config validate".
`

// choices are the flags. Each becomes a key in skills.toml.
type choices struct {
	desktopURL, cliURL, slackURL string
	account                      string
	agent, model                 string
	localOnly, personalMentions  bool
	dashboard, mcp               string
}

// Command is "host init".
func Command(app *shell.App) *cobra.Command {
	cmd := &cobra.Command{
		Use: "init", Short: "Find Signal and agents, write a short config, and list the next steps", Args: cobra.NoArgs,
		Long: "Find Signal Desktop, a signal-cli daemon, agents and the files of older tools, write a short\n" +
			"skills.toml, and list the next steps. It asks nothing. An existing file only gains keys that it\n" +
			"lacks, so you can run it again after you install something.",
		Example: "  host init\n  host init --account +12025550100\n  host init --agent ollama --model llama3.2",
	}
	var c choices
	flags := cmd.Flags()
	flags.StringVar(&c.account, "account", "", "your Signal `number`, for signal-cli")
	flags.StringVar(&c.agent, "agent", "", "the `program` that drafts Slack replies: "+strings.Join(kinds.Presets(), ", ")+" or your own")
	flags.StringVar(&c.model, "model", "", "the agent's `model`")
	flags.BoolVar(&c.localOnly, "local-only", false, "the agent keeps what it reads on this machine")
	flags.BoolVar(&c.personalMentions, "personal-mentions", false, "draft when someone mentions you in Slack, not only the bot")
	flags.StringVar(&c.desktopURL, "signal-desktop-url", "", "the `URL` of Signal Desktop's debugging port")
	flags.StringVar(&c.cliURL, "signal-cli-url", "", "the `URL` of signal-cli's daemon")
	flags.StringVar(&c.slackURL, "slack-url", "", "the `URL` of Slack's Web API")
	flags.StringVar(&c.dashboard, "dashboard-listen", "", "the dashboard's `address`")
	flags.StringVar(&c.mcp, "mcp-listen", "", "the MCP server's `address`")
	dryRun := shell.DryRunFlag(cmd)
	cmd.RunE = func(cmd *cobra.Command, _ []string) error { return run(cmd.Context(), app, c, *dryRun) }
	return cmd
}

func (c choices) settings() (list settings.List, err error) {
	add := func(value string, path ...string) {
		if value = strings.TrimSpace(value); value != "" {
			list.Add(value, path...)
		}
	}
	add(c.desktopURL, "services", "signal-desktop", "url")
	add(c.cliURL, "services", "signal-cli", "url")
	add(string(policy.NormalID(c.account)), "services", "signal-cli", "account")
	add(c.slackURL, "services", "slack", "url")
	add(c.dashboard, "dashboard", "listen")
	add(c.mcp, "mcp", "listen")
	if c.personalMentions {
		list.Add(true, "skills", "slack-draft", "config", "triggers", "personal_mentions", "enabled")
	}
	switch preset := strings.ToLower(c.agent); {
	case c.agent == "" && (c.model != "" || c.localOnly):
		return nil, abi.Errorf(abi.Usage, "--model and --local-only describe an agent").WithHint("name it with --agent")
	case c.agent == "":
		return list, nil
	case slices.Contains(kinds.Presets(), preset):
		add(preset, "services", "agent", "preset")
		c.localOnly = c.localOnly || preset == "ollama" && !strings.HasSuffix(strings.ToLower(strings.TrimSpace(c.model)), "cloud")
	default:
		program, err := agentProgram(c.agent)
		if err != nil {
			return nil, err
		}
		list.Add([]string{program}, "services", "agent", "command")
	}
	add(c.model, "services", "agent", "model")
	if c.localOnly {
		list.Add(true, "services", "agent", "local_only")
	} else {
		list.Add(true, "services", "agent", "allow_network_for_agents")
	}
	return list, nil
}

func run(ctx context.Context, app *shell.App, c choices, dryRun bool) error {
	host, err := app.Host()
	if err != nil {
		return err
	}
	if c.agent != "" && agentOf(host.Config()) != "" {
		app.Notef("An agent is set already, and stays. To change it, edit [services.agent] in skills.toml.")
		c.agent, c.model, c.localOnly = "", "", false
	}
	chosen, err := c.settings()
	if err != nil {
		return err
	}
	planned, err := chosen.Apply(host, true)
	if err != nil {
		return err
	}
	found := look(ctx, host, planned.Config)
	app.Printf("%s\n", found.table)

	_, err = os.Stat(host.ConfigFile())
	if err := write(app, host, append(chosen, found.settings...), errors.Is(err, fs.ErrNotExist), dryRun); err != nil {
		return err
	}
	app.Printf("\nNext steps:")
	for i, step := range found.steps {
		app.Printf("%2d. %s\n      %s", i+1, step.why, step.command)
	}
	return nil
}

func write(app *shell.App, host *skill.Host, list settings.List, fresh, dryRun bool) error {
	if fresh && !dryRun {
		if err := home.WriteFile(host.ConfigFile(), fmt.Appendf(nil, "%sversion = %d\n", heading, policy.ConfigVersion)); err != nil {
			return err
		}
	}
	result, err := list.Apply(host, dryRun)
	switch {
	case err != nil:
		return err
	case !fresh && len(result.Added) == 0:
		app.Printf("%s exists, and is unchanged.", host.ConfigFile())
	case dryRun:
		app.Printf("Would write %s\n%s", host.ConfigFile(), result.Added)
	default:
		app.Printf("Wrote %s\n%s", host.ConfigFile(), result.Added)
	}
	for _, setting := range result.Differing {
		app.Printf("Your own %s stays; edit the file to change it.", setting.Key())
	}
	return nil
}
