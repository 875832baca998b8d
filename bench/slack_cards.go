package main

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/skillhost/skillhost/bench/measure"
	"github.com/skillhost/skillhost/internal/standin/desktop"
	"github.com/skillhost/skillhost/internal/standin/signalcli"
	"github.com/skillhost/skillhost/internal/standin/slack"
)

func init() {
	register("slack-cards", func(b *Bench) error { return slackCards(b, "one at a time", 50, 1) })
	register("slack-burst", func(b *Bench) error { return slackCards(b, "burst of 100", 100, 100) })
	register("daemon-idle", daemonIdle)
}

// slackConfig has an agent that answers at once, and budgets that hold nothing back.
const slackConfig = `
[services.slack]
url = %q
owner = %q
app_token = "env:APP"
bot_token = "env:BOT"
user_token = "env:OWN"
[services.agent]
command = ["echo", '{"draft":"On it.","confidence":1}']
local_only = true
[skills.slack-draft.config]
max_drafts_per_hour = 1000
focus.enabled = false
`

const slackAlone = `
[services.signal-desktop]
enabled = false
[services.signal-cli]
enabled = false
[mcp]
enabled = false
[dashboard]
enabled = false
`

// startSlack starts the stand-in, and a home that reaches it and what others configures.
func startSlack(b *Bench, others string) (*slack.Server, *Home, error) {
	workspace, err := slack.Start(slack.Options{})
	if err != nil {
		return nil, nil, err
	}
	b.Cleanup(workspace.Close)
	home, err := b.NewHome(fmt.Sprintf(slackConfig, workspace.URL(), slack.Owner) + others)
	if err != nil {
		return nil, nil, err
	}
	home.Env = append(home.Env, "APP="+slack.AppToken, "BOT="+slack.BotToken, "OWN="+slack.UserToken)
	return workspace, home, nil
}

// serveSlack starts the daemon, and has it compile the skill by answering one mention.
func serveSlack(b *Bench, workspace *slack.Server, home *Home) (int, error) {
	pid, err := home.Serve()
	if err == nil {
		err = b.Await("the socket", func() bool { return workspace.Sockets() > 0 })
	}
	if err == nil {
		_, err = mention(b, workspace, 1)
	}
	return pid, err
}

// mention posts n mentions at once, and returns how long each card took to reach Slack.
func mention(b *Bench, workspace *slack.Server, n int) (measure.Samples, error) {
	const post = "chat.postMessage"
	before, posted := len(workspace.Calls(post)), map[string]time.Time{}
	for range n {
		start := time.Now()
		m := workspace.Post(slack.Message{Channel: slack.General, User: slack.Alex, Text: "<@UBOT> can you review the retry change?"})
		posted["/p"+strings.ReplaceAll(m.TS, ".", "")] = start
	}
	if err := b.Await("the cards", func() bool { return len(workspace.Calls(post)) >= before+n }); err != nil {
		return nil, err
	}
	var took measure.Samples
	for _, call := range workspace.Calls(post)[before:] {
		for link, start := range posted {
			if blocks := call.Args.Get("blocks"); strings.Contains(blocks, link) && strings.Contains(blocks, "Post as Me") {
				took = append(took, call.At.Sub(start))
			}
		}
	}
	if len(took) != n {
		return nil, fmt.Errorf("%d mentions gave %d cards that can be posted", n, len(took))
	}
	return took, nil
}

// slackCards subtracts nothing: its times include the stand-in's and the agent's.
func slackCards(b *Bench, name string, total, atOnce int) error {
	workspace, home, err := startSlack(b, slackAlone)
	if err != nil {
		return err
	}
	if _, err := serveSlack(b, workspace, home); err != nil {
		return err
	}
	var cards, acks measure.Samples
	warmUp := len(workspace.Acks())
	for len(cards) < total {
		took, err := mention(b, workspace, atOnce)
		if err != nil {
			return err
		}
		cards = append(cards, took...)
	}
	for _, ack := range workspace.Acks()[warmUp:] {
		acks = append(acks, ack.Latency)
	}
	b.Report(
		Row{Name: "Slack ack, " + name + ", p95", Ours: Took(acks.P95()), Limit: Took(50 * time.Millisecond)},
		Row{Name: "mention to card, " + name + ", p95", Ours: Took(cards.P95()), Limit: Took(200 * time.Millisecond)},
	)
	if atOnce > 1 {
		b.Report(Row{Name: "cards, " + name, Ours: Rate(atOnce, slices.Max(cards))})
	}
	return nil
}

// daemonIdle connects all three skills and opens both listeners, and lets each skill work once.
func daemonIdle(b *Bench) error {
	const halfOfSignalDesk = 52 * measure.MiB
	app, err := desktop.Start(desktop.Options{Scenario: desktop.Sample()})
	if err != nil {
		return err
	}
	b.Cleanup(app.Close)
	signal, err := signalcli.Start(signalcli.Options{})
	if err != nil {
		return err
	}
	b.Cleanup(func() { signal.Close() })
	workspace, home, err := startSlack(b, fmt.Sprintf(`
[services.signal-desktop]
url = %q
[services.signal-cli]
url = %q
account = %q
[mcp]
listen = "127.0.0.1:0"
[dashboard]
listen = "127.0.0.1:0"
`, app.URL(), signal.URL(), signalcli.Me.Number))
	if err != nil {
		return err
	}
	pid, err := serveSlack(b, workspace, home)
	if err != nil {
		return err
	}
	for _, args := range [][]string{{"run", "signal-desktop", "chats"}, {"run", "signal-cli", "list_contacts"}} {
		if err := home.Work("Alice", args...)(); err != nil {
			return err
		}
	}
	return b.ReportIdle("daemon with three skills", pid, halfOfSignalDesk)
}
