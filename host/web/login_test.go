package web_test

import (
	"bufio"
	"fmt"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/skillhost/skillhost/host/setup/slacklogin"
	"github.com/skillhost/skillhost/internal/standin/slack"
)

func TestSlackLoginComesBackThroughTheDaemon(t *testing.T) {
	workspace, err := slack.Start(slack.Options{})
	check(t, err)
	t.Cleanup(workspace.Close)
	free := httptest.NewServer(nil)
	free.Close()
	s := emptySite(t, fmt.Sprintf("[services.slack]\nurl = %q\n[dashboard]\nlisten = %q\n", workspace.URL(), free.Listener.Addr()))
	b := newTab(t)
	b.visit(s.daemon.URL("dashboard") + slacklogin.CallbackPath)
	b.sees(`only during "host login slack"`)
	b.inspect("callback")

	s.Env = []string{"SLACK_CLIENT_ID=" + slack.ClientID, "SLACK_CLIENT_SECRET=" + slack.ClientSecret}
	login := s.Command("login", "slack")
	login.Stdin = strings.NewReader(slack.AppToken)
	printed, err := login.StderrPipe()
	check(t, err)
	check(t, login.Start())
	t.Cleanup(func() { _ = login.Process.Kill() })
	for lines := bufio.NewScanner(printed); lines.Scan(); {
		if t.Log(lines.Text()); strings.Contains(lines.Text(), "/oauth/v2/authorize") {
			b.visit(lines.Text())
			b.sees("skillhost has Slack's answer")
		}
	}
	check(t, login.Wait())
	s.daemon.AwaitConnected("slack") // with no restart
}
