package web

import (
	"net/url"
	"slices"
	"strings"
	"time"

	"github.com/skillhost/skillhost"
	"github.com/skillhost/skillhost/host/setup/doctor"
	"github.com/skillhost/skillhost/hostfns/presence"
	"github.com/skillhost/skillhost/policy/audit"
)

// step is one thing that a newcomer may want to do.
type step struct {
	Title, Text, Command string
	Done                 bool
}

type setupView struct {
	Version, ConfigFile string
	Daemon              presence.Report
	Steps               []step
	Checks              taskState[[]doctor.Row]
}

func (d *dashboard) setupPage(*visit) (any, error) {
	view := setupView{Version: skillhost.Version, ConfigFile: d.host.ConfigFile(), Daemon: presence.Read(d.host.Home), Checks: d.check(taskLifetime)}
	log, err := d.host.Gateway.Audit()
	if err != nil {
		return nil, err
	}
	counts, err := log.Counts(audit.Filter{})
	agentCalled := slices.ContainsFunc(counts, func(c audit.Count) bool {
		return strings.HasPrefix(c.Caller, "mcp") || strings.HasPrefix(c.Caller, "token:")
	})
	view.Steps = []step{
		{"Signal Desktop", "Read and answer chats through the app that you already use.", "host launch signal-desktop", view.works("signal-desktop")},
		{"signal-cli", "Keep, search and schedule messages without the app. Start signal-cli's daemon first.", "host init --account +YOURNUMBER", view.works("signal-cli")},
		{"Slack", "Get a private draft whenever someone mentions you.", "host login slack", view.works("slack")},
		{"Your AI agent", "Let an MCP client use your skills. Give it this command as a server; its sends wait for you here.", "host mcp", agentCalled},
	}
	return view, err
}

// works reports whether a service is connected, or else passed its last check.
func (v setupView) works(service string) bool {
	return v.Daemon.Services[service].Connected || slices.ContainsFunc(v.Checks.Result, func(row doctor.Row) bool {
		return row.Check == service && row.Status == doctor.Pass && !row.Unused
	})
}

func (d *dashboard) check(maxAge time.Duration) taskState[[]doctor.Row] {
	return d.checks.view(maxAge, &d.finished, func() ([]doctor.Row, error) { return doctor.Services(d.ctx, d.host), nil })
}

func (d *dashboard) checkAgain(url.Values) (string, error) {
	d.check(0)
	return "", nil
}
