package main

import (
	"encoding/json"
	"fmt"
	"os/exec"
	"slices"
	"strings"
	"time"

	"github.com/skillhost/skillhost/bench/measure"
	"github.com/skillhost/skillhost/internal/standin/desktop"
	"github.com/skillhost/skillhost/internal/standin/signalcli"
	"github.com/skillhost/skillhost/internal/standin/slack"
	"github.com/skillhost/skillhost/sdk/command"
)

func init() {
	register("slack-cards", slackCards{name: "one at a time", agent: instantAgent, rounds: 50, atOnce: 1}.run)
	register("slack-rested", slackCards{name: "with no worker running", agent: instantAgent, rounds: 20, atOnce: 1, rested: true}.run)
	register("slack-burst", slackCards{name: "burst of 100, the agent takes 20 ms", agent: waitingAgent, rounds: 1, atOnce: 100}.run)
	register("slack-flood", slackCards{name: "burst of 100, the agent is echo", agent: instantAgent, rounds: 1, atOnce: 100}.run)
	register("daemon-idle", daemonIdle)
}

const agentAnswer = `{"draft":"On it.","confidence":1}`

var (
	instantAgent = []string{"echo", agentAnswer}
	// waitingAgent waits for a model, if far less long than for a real one.
	waitingAgent = []string{"sh", "-c", `sleep 0.02; echo "$0"`, agentAnswer}
)

// slackConfig has budgets that hold nothing back.
const slackConfig = `
[services.slack]
url = %q
owner = %q
app_token = "env:APP"
bot_token = "env:BOT"
user_token = "env:OWN"
[services.agent]
command = %s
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
	return startSlackWith(b, instantAgent, others)
}

func startSlackWith(b *Bench, agent []string, others string) (*slack.Server, *Home, error) {
	argv, _ := json.Marshal(agent) // a JSON list of strings is a TOML one too
	workspace, err := slack.Start(slack.Options{})
	if err != nil {
		return nil, nil, err
	}
	b.Cleanup(workspace.Close)
	home, err := b.NewHome(fmt.Sprintf(slackConfig, workspace.URL(), slack.Owner, argv) + others)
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

// answered is the time from a mention to its card's arrival in Slack.
type answered struct{ from, to time.Time }

// mention posts n mentions at once, and waits for their cards.
func mention(b *Bench, workspace *slack.Server, n int) ([]answered, error) {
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
	var cards []answered
	for _, call := range workspace.Calls(post)[before:] {
		for link, start := range posted {
			if blocks := call.Args.Get("blocks"); strings.Contains(blocks, link) && strings.Contains(blocks, "Post as Me") {
				cards = append(cards, answered{start, call.At})
			}
		}
	}
	if len(cards) != n {
		return nil, fmt.Errorf("%d mentions gave %d cards that can be posted", n, len(cards))
	}
	return cards, nil
}

// agentTime is the least that the agent needs for this card and for those that came while it was awaited.
// The stand-in for Slack answers at once, and its time is left in ours.
func (a answered) agentTime(cards []answered, agentRun time.Duration) time.Duration {
	runs := 0
	for _, other := range cards {
		if other.to.After(a.from) && !other.to.After(a.to) {
			runs++
		}
	}
	return time.Duration((runs+command.Turns-1)/command.Turns) * agentRun
}

type slackCards struct {
	name           string
	agent          []string
	rounds, atOnce int
	// rested ends the workers before each round, as a few quiet minutes do.
	rested bool
}

func (s slackCards) run(b *Bench) error {
	agentRuns, err := measure.Repeat(20, measure.Process(func() *exec.Cmd { return exec.Command(s.agent[0], s.agent[1:]...) }, agentAnswer))
	if err != nil {
		return err
	}
	workspace, home, err := startSlackWith(b, s.agent, slackAlone)
	if err != nil {
		return err
	}
	pid, err := serveSlack(b, workspace, home)
	if err != nil {
		return err
	}
	warmUp := len(workspace.Acks())
	cards, err := s.mentions(b, workspace, pid)
	if err != nil {
		return err
	}
	var whole, ours, acks measure.Samples
	for _, card := range cards {
		took := card.to.Sub(card.from)
		whole, ours = append(whole, took), append(ours, took-card.agentTime(cards, agentRuns.Median()))
	}
	for _, ack := range workspace.Acks()[warmUp:] {
		acks = append(acks, ack.Latency)
	}
	b.Report(
		Row{Name: "Slack ack, " + s.name + ", p95", Ours: Took(acks.P95()), Limit: Took(50 * time.Millisecond)},
		Row{Name: "mention to card beyond the agent's time, " + s.name + ", p95", Ours: Took(ours.P95()), Limit: Took(200 * time.Millisecond)},
		Row{Name: "mention to card in all, " + s.name + ", p95", Ours: Took(whole.P95())},
	)
	if s.atOnce > 1 {
		b.Report(Row{Name: "cards, " + s.name, Ours: Rate(s.atOnce, slices.Max(whole))})
	}
	return nil
}

func (s slackCards) mentions(b *Bench, workspace *slack.Server, pid int) (all []answered, err error) {
	for range s.rounds {
		if s.rested {
			time.Sleep(200 * time.Millisecond) // the last draft is still being recorded
			if err := measure.EndDescendants(pid); err != nil {
				return nil, err
			}
			time.Sleep(50 * time.Millisecond)
		}
		cards, err := mention(b, workspace, s.atOnce)
		if err != nil {
			return nil, err
		}
		all = append(all, cards...)
	}
	return all, nil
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
