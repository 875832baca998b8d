package cli

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/spf13/cobra"

	"github.com/skillhost/skillhost/host/cli/shell"
	"github.com/skillhost/skillhost/hostfns/presence"
	"github.com/skillhost/skillhost/hostfns/spool"
	"github.com/skillhost/skillhost/policy"
	"github.com/skillhost/skillhost/sdk"
	"github.com/skillhost/skillhost/sdk/abi"
)

type status struct {
	presence.Report
	Outbox map[abi.State]int `json:"outbox"`
	Events []spool.Queue     `json:"events"`

	enabled map[string]*policy.Skill
}

func statusCommand(app *shell.App) *cobra.Command {
	cmd := &cobra.Command{Use: "status", Short: "Show the daemon, its connections and what waits", Args: cobra.NoArgs}
	asJSON := shell.JSONFlag(cmd)
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		dirs, err := app.Home()
		if err != nil {
			return err
		}
		// The daemon's part is shown even if the config is broken, since it says what is still in use.
		s := status{Report: presence.Read(dirs), Outbox: map[abi.State]int{}, Events: []spool.Queue{}}
		countErr := s.count(cmd.Context(), app)
		if *asJSON {
			return cmp.Or(app.PrintJSON(s), countErr)
		}
		app.Printf("%s", s.text())
		return countErr
	}
	return cmd
}

func (s *status) count(ctx context.Context, app *shell.App) error {
	events, err := openSpool(app)
	if err != nil {
		return err
	}
	host, _ := app.Host() // it is open by now
	s.enabled = host.Config().Skills
	pending, pendingErr := host.Gateway.CountPending(ctx)
	maps.Copy(s.Outbox, pending)
	queues, err := events.Queues(ctx)
	s.Events = append(s.Events, queues...)
	return cmp.Or(pendingErr, err)
}

func (s *status) text() string {
	rows := sdk.Table{{"daemon", `not running; "host start" starts it`}}
	if s.Running {
		rows[0][1] = fmt.Sprintf("running as process %d since %s", s.PID, s.Started.Local().Format(time.DateTime))
	}
	if s.ConfigProblem != "" {
		rows.Add("config", "the last valid one stays in use: "+s.ConfigProblem)
	}
	for _, name := range slices.Sorted(maps.Keys(s.BrokenSkills)) {
		rows.Add("skill", name+" does not run: "+s.BrokenSkills[name])
	}
	rows = append(rows, doorRows(s.Report)...)
	for _, name := range slices.Sorted(maps.Keys(s.Services)) {
		switch service := s.Services[name]; {
		case service.Connected && service.Detail != "":
			rows.Add(name, "connected: "+service.Detail)
		case service.Connected:
			rows.Add(name, "connected")
		case service.Detail != "":
			rows.Add(name, "not connected: "+service.Detail)
		case !service.LastConnected.IsZero():
			rows.Add(name, "last connected "+service.LastConnected.Local().Format(time.DateTime))
		}
	}
	for _, state := range slices.Sorted(maps.Keys(s.Outbox)) {
		rows.Add("outbox", fmt.Sprintf(`%d %s; see "host pending"`, s.Outbox[state], state))
	}
	for _, queue := range s.Events {
		if queue.SetAside > 0 {
			rows.Add("events", fmt.Sprintf(`%d of %s for %s kept failing and are set aside: %s; run "host events retry" or "host events discard"`,
				queue.SetAside, queue.Type, queue.Skill, queue.Problem))
		} else if queue.Problem != "" && s.enabled[queue.Skill] != nil {
			rows.Add("events", fmt.Sprintf("%s for %s failed and will be tried again, with %d waiting: %s", queue.Type, queue.Skill, queue.Waiting, queue.Problem))
		}
	}
	return rows.String()
}

func doorRows(report presence.Report) sdk.Table {
	var rows sdk.Table
	for _, name := range slices.Sorted(maps.Keys(report.Doors)) {
		if door := report.Doors[name]; door != (presence.Door{}) {
			rows.Add(name, cmp.Or(door.URL, "not served: "+door.Problem))
		}
	}
	return rows
}

func openSpool(app *shell.App) (*spool.Spool, error) {
	host, err := app.Host()
	if err != nil {
		return nil, err
	}
	return host.Gateway.Spool()
}

func eventsCommand(app *shell.App) *cobra.Command {
	cmd := &cobra.Command{Use: "events", Short: "Retry or discard the events that kept failing"}
	add := func(use, short, done string, act func(*spool.Spool, context.Context) (int64, error)) {
		cmd.AddCommand(&cobra.Command{Use: use, Short: short, Args: cobra.NoArgs, RunE: func(cmd *cobra.Command, _ []string) error {
			events, err := openSpool(app)
			if err != nil {
				return err
			}
			count, err := act(events, cmd.Context())
			if err == nil {
				app.Printf("%s: %d", done, count)
			}
			return err
		}})
	}
	add("retry", "Hand the events that were set aside to their skills again", "Events queued again", (*spool.Spool).Retry)
	add("discard", "Erase the events that were set aside", "Events erased", (*spool.Spool).Discard)
	return cmd
}
