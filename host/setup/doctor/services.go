package doctor

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/skillhost/skillhost/host/skill"
	"github.com/skillhost/skillhost/hostfns"
	"github.com/skillhost/skillhost/policy"
	"github.com/skillhost/skillhost/sdk/abi"
)

// Services calls every enabled service, and returns their rows by name.
func Services(ctx context.Context, host *skill.Host) []Row {
	config := host.Config()
	rows := together(slices.Sorted(maps.Keys(config.Services)), func(name string) Row {
		finding, err := host.Gateway.Check(ctx, name)
		return judge(config.Services[name], finding, err)
	})
	slackWorks := slices.ContainsFunc(rows, func(row Row) bool {
		return row.Check == "slack" && !row.Unused && row.Status != Fail && !row.incomplete
	})
	otherAgent := slices.ContainsFunc(rows, func(row Row) bool { return config.Services[row.Check].Kind == "command" && !row.Unused })
	if i := slices.IndexFunc(rows, func(row Row) bool { return row.Check == "agent" && row.Unused }); i >= 0 && slackWorks && !otherAgent {
		rows[i] = Row{Check: "agent", Status: Warn, Finding: "no agent is set, so Slack mentions get no drafts", Fix: rows[i].Fix}
	}
	return rows
}

func judge(service *policy.Service, finding string, err error) Row {
	notSetUp := errors.Is(err, hostfns.ErrNotSetUp)
	switch {
	case err == nil:
		if _, warning, warned := strings.Cut(finding, "; warning: "); warned {
			return Row{Check: service.Name, Status: Warn, Finding: warning, Fix: "stop the other program that uses this app, such as SignalDesk"}
		}
		return passed(service.Name, "%s", finding)
	case !service.Configured && (notSetUp || service.Kind == "cdp" && abi.Is(err, abi.Unreachable)):
		return Row{Check: service.Name, Status: Pass, Unused: true, Finding: "not in use", Fix: firstStep(service, err)}
	case notSetUp:
		return Row{Check: service.Name, Status: Warn, Finding: "named in skills.toml, but not set up", Fix: firstStep(service, err), incomplete: true}
	default:
		return failed(service.Name, err, fmt.Sprintf("correct [services.%s] in skills.toml, or set enabled = false there", service.Name))
	}
}

func firstStep(service *policy.Service, err error) string {
	return cmp.Or(map[string]string{
		"cdp":               `run "host launch signal-desktop"`,
		"signal-cli":        `start signal-cli's daemon, then run "host init --account +YOURNUMBER"`,
		"slack":             `run "host login slack"`,
		"signal-desktop-db": `install Signal Desktop, then run "host import desktop" for its history`,
		"command":           `run "host init --agent NAME", with claude, codex, gemini, llm, ollama or a program of your own`,
		"docs":              `run "host run slack-draft docs add PATH"`,
		"files":             fmt.Sprintf("create the folder that path under [services.%s] names, by default ~/signal-outbox", service.Name),
	}[service.Kind], abi.AsError(err).Hint, fmt.Sprintf("fill in [services.%s] in skills.toml", service.Name))
}
