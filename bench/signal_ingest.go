package main

import (
	"encoding/json"
	"fmt"
	"time"

	"github.com/skillhost/skillhost/bench/history"
	"github.com/skillhost/skillhost/bench/measure"
	"github.com/skillhost/skillhost/internal/standin/signalcli"
)

func init() { register("signal-ingest", signalIngest) }

// signalIngest times a burst from its first event on the stream until store_stats counts its last.
func signalIngest(b *Bench) error {
	const count = 100_000
	home, daemon, err := b.newSignalHome()
	if err != nil {
		return err
	}
	pid, err := home.Serve()
	if err != nil {
		return err
	}
	if err := home.Work("total_messages", "run", "signal-cli", "store_stats")(); err != nil { // compiles the skill
		return err
	}
	if err := b.Await("the event stream", func() bool { return daemon.Streams() > 0 }); err != nil {
		return err
	}
	var events [][]byte
	for m := range history.Messages(count) {
		events = append(events, m.Event())
	}
	took, err := measure.Once(func() error {
		daemon.Push(events...)
		return b.Await("all messages", func() bool {
			time.Sleep(100 * time.Millisecond) // asking takes processor time from what is measured
			var stats struct {
				Total int `json:"total_messages"`
			}
			output, _ := measure.Output(home.Command("run", "signal-cli", "store_stats", "--json"))
			return json.Unmarshal(output, &stats) == nil && stats.Total == count
		})
	})
	if err != nil {
		return err
	}
	usage, err := measure.Tree(pid)
	b.Report(
		Row{Name: "ingest 100,000 signal-cli events", Ours: Rate(count, took), Limit: Rate(8000, time.Second), Peer: Rate(3200, time.Second), PeerName: "signal-mcp, recorded"},
		Row{Name: "peak memory of daemon and workers during ingest", Ours: Memory(usage.Peak)},
	)
	return err
}

// newSignalHome returns an empty home that talks to a stand-in for signal-cli, and listens on free ports.
func (b *Bench) newSignalHome() (*Home, *signalcli.Daemon, error) {
	daemon, err := signalcli.Start(signalcli.Options{})
	if err != nil {
		return nil, nil, err
	}
	b.Cleanup(daemon.Close)
	home, err := b.NewHome(fmt.Sprintf(`
		services.signal-cli = { url = %q, account = %q }
		services.signal-desktop.enabled = false
		services.slack.enabled = false
		mcp.listen = "127.0.0.1:0"
		dashboard.listen = "127.0.0.1:0"`, daemon.URL(), signalcli.Me.Number))
	return home, daemon, err
}
