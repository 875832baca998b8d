package doctor

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"

	"github.com/skillhost/skillhost/host/cli/shell"
	"github.com/skillhost/skillhost/host/setup/repos"
	"github.com/skillhost/skillhost/host/skill"
)

// tryAgent has slack-draft's agent, if it was found, answer a made-up message.
// Only that shows whether it is logged in and keeps to the contract. If a daemon
// runs, it starts the agent, so the trial has the environment that drafts have.
func tryAgent(ctx context.Context, app *shell.App, host *skill.Host, rows []Row) {
	drafter, err := host.Skill(repos.Skill)
	if err != nil {
		return // it is turned off, or has its own row
	}
	chosen := struct{ Agent string }{"agent"}
	_ = json.Unmarshal(drafter.Grant.Config, &chosen) // without settings, the default stays
	i := slices.IndexFunc(rows, func(row Row) bool { return row.Check == chosen.Agent && row.Status == Pass && !row.Unused })
	if i < 0 {
		return
	}
	if err := app.Invoke(ctx, skill.Request{Skill: repos.Skill, Command: "agent test"}).Err(); err != nil {
		rows[i] = failed(chosen.Agent, err, fmt.Sprintf(
			`log in to the agent, or correct [services.%s] in skills.toml; "host run slack-draft agent test" tries it again`, chosen.Agent))
	} else {
		rows[i].Finding += "; it drafted a reply to a made-up message"
	}
}
