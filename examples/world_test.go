package examples

import (
	"fmt"
	"testing"

	"github.com/skillhost/skillhost/internal/standin/signalcli"
	"github.com/skillhost/skillhost/internal/standin/slack"
	"github.com/skillhost/skillhost/internal/testhost"
)

const servicesConfig = `
[services.slack]
url = %q
owner = %q
app_token = "env:APP"
bot_token = "env:BOT"
user_token = "env:OWNER"

[skills.signal-cli]
enabled = false
[skills.signal-desktop]
enabled = false
[skills.slack-draft]
enabled = false
`

// world is a home with stand-ins for signal-cli and Slack, and none of the built-in skills.
type world struct {
	*testhost.Host
	signal *signalcli.Daemon
	slack  *slack.Server
}

func newWorld(t *testing.T, config string) *world {
	t.Helper()
	signal := testhost.Signal(t, signalcli.Options{})
	workspace, err := slack.Start(slack.Options{})
	check(t, err)
	t.Cleanup(workspace.Close)
	host := testhost.New(t, testhost.QuietSignalBlock(signal)+fmt.Sprintf(servicesConfig, workspace.URL(), slack.Owner)+config)
	host.Env = []string{"APP=" + slack.AppToken, "BOT=" + slack.BotToken, "OWNER=" + slack.UserToken}
	return &world{host, signal, workspace}
}

func (w *world) serve(services ...string) {
	daemon := w.Serve()
	for _, service := range services {
		daemon.AwaitConnected(service)
	}
}

func (w *world) bobWritesToTheGroup(text string) {
	w.signal.Receive(signalcli.Message{From: signalcli.Bob, Group: signalcli.Hiking, Text: text})
}

// block builds an example and gives its block in skills.toml, with rest after the source.
func block(t *testing.T, name, rest string, args ...any) string {
	t.Helper()
	return testhost.Build(t, name).Block(name) + fmt.Sprintf(rest, args...) + "\n"
}

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
