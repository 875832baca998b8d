package web_test

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/skillhost/skillhost/internal/standin/signalcli"
	"github.com/skillhost/skillhost/internal/standin/slack"
	"github.com/skillhost/skillhost/internal/testhost"
)

const (
	// markup is what other people might put in a name or a message, and markupShown how it must read.
	markup      = "<u>Eve</u><img src=x onerror=alert(1)>\u202egnp.exe"
	markupShown = "<u>Eve</u><img src=x onerror=alert(1)><U+202E>gnp.exe"
)

// site is a running daemon with stand-ins for signal-cli and Slack. Every Signal send is parked.
type site struct {
	*testhost.Host
	t      *testing.T
	daemon *testhost.Daemon
	signal *signalcli.Daemon
	slack  *slack.Server
}

func newSite(t *testing.T, config string, env ...string) *site {
	t.Helper()
	signal := testhost.Signal(t, signalcli.Options{})
	workspace, err := slack.Start(slack.Options{TriggerLifetime: testhost.Patience, AckTimeout: testhost.Patience})
	check(t, err)
	t.Cleanup(workspace.Close)
	self, err := os.Executable()
	check(t, err)
	s := &site{t: t, signal: signal, slack: workspace, Host: testhost.New(t, testhost.QuietSignalBlock(signal)+fmt.Sprintf(`
[skills.signal-cli]
send = "ask"
[services.slack]
url = %q
owner = %q
app_token = "env:APP"
bot_token = "env:BOT"
user_token = "env:OWN"
[services.agent]
command = [%q, "agent"]
local_only = true
[skills.slack-draft.config]
focus.enabled = false
triggers.personal_mentions.enabled = true
%s`, workspace.URL(), slack.Owner, self, config))}
	s.Env = append(env, "APP="+slack.AppToken, "BOT="+slack.BotToken, "OWN="+slack.UserToken)
	s.daemon = s.Serve()
	return s
}

// emptySite is a daemon with nothing set up.
func emptySite(t *testing.T, config string) *site {
	t.Helper()
	s := &site{t: t, Host: testhost.New(t, config)}
	s.daemon = s.Serve()
	return s
}

func (s *site) link() string {
	s.t.Helper()
	return strings.TrimSpace(s.Run("dashboard", "--print").Expect(0).Stdout)
}

// open signs a new tab in. At the end, the tab must have asked no one but the dashboard for anything.
func (s *site) open() *tab {
	s.t.Helper()
	b := newTab(s.t)
	b.visit(s.link())
	origin := s.daemon.URL("dashboard")
	s.t.Cleanup(func() {
		b.mu.Lock()
		defer b.mu.Unlock()
		if len(b.requested) == 0 {
			s.t.Error("no request of the tab was seen")
		}
		for _, address := range b.requested {
			if !strings.HasPrefix(address, origin+"/") {
				s.t.Errorf("the page asked for %s", address)
			}
		}
	})
	return b
}

// park has signal-cli ask for a send.
func (s *site) park(args ...string) {
	s.t.Helper()
	s.Run(append([]string{"run", "signal-cli"}, args...)...).Expect(4)
}

// mention writes to the owner in Slack, and waits for the draft's card.
func (s *site) mention(user, text string) slack.Message {
	s.t.Helper()
	s.daemon.AwaitConnected("slack")
	drafted := func() int {
		return s.Run("run", "slack-draft", "inbox", "--state=drafted", "--json").JSON[struct{ Total int }]().Total
	}
	before := drafted()
	m := s.slack.Post(slack.Message{Channel: slack.General, User: user, Text: "<@" + slack.Owner + "> " + text})
	testhost.Eventually(s.t, "the draft is ready", func() bool { return drafted() > before })
	return m
}

// callsVariable names the file in which the test binary, run as a desktop program, notes its arguments.
const callsVariable = "DESKTOP_CALLS"

func recordCall() {
	if file, err := os.OpenFile(os.Getenv(callsVariable), os.O_APPEND|os.O_CREATE|os.O_WRONLY, 0o600); err == nil {
		fmt.Fprintln(file, strings.Join(os.Args[1:], " "))
		_ = file.Close()
	}
}

// fakePrograms puts programs first on the PATH, and returns the variables for that and a reader of their calls.
func fakePrograms(t *testing.T, names ...string) (env []string, calls func() []string) {
	t.Helper()
	self, err := os.Executable()
	check(t, err)
	dir := t.TempDir()
	for _, name := range names {
		check(t, os.Symlink(self, filepath.Join(dir, name)))
	}
	record := filepath.Join(dir, "calls")
	return []string{"PATH=" + dir, callsVariable + "=" + record}, func() []string {
		data, _ := os.ReadFile(record)
		return strings.FieldsFunc(string(data), func(r rune) bool { return r == '\n' })
	}
}
