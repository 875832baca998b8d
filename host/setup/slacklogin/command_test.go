package slacklogin

import (
	"bufio"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	standin "github.com/skillhost/skillhost/internal/standin/slack"
	"github.com/skillhost/skillhost/internal/testhost"
)

func newHost(t *testing.T) *testhost.Host {
	s, server, _ := newSession(t, standin.Options{})
	return testhost.New(t, fmt.Sprintf("[services.slack]\nurl = %q\n[dashboard]\nlisten = %q\n", server.URL(), s.Listen))
}

func TestPasteStatusAndLogout(t *testing.T) {
	h := newHost(t)
	h.Run("login", "slack", "status").Expect(2, "host login slack")
	login := h.Pipe(standin.AppToken+"\r\n"+standin.BotToken+"\r\n"+standin.UserToken, "login", "slack", "--paste").Expect(0, "as UOWNER", "only the daemon listens to Slack")
	status := h.Run("login", "slack", "status").Expect(0, "morgan (UOWNER) in Example")
	if printed := login.String() + status.String(); strings.Contains(printed, "standin-") {
		t.Errorf("a token was printed: %s", printed)
	}
	files := h.FilesHolding(standin.UserToken)
	if len(files) != 1 {
		t.Fatalf("the token is in %v", files)
	}
	for _, path := range []string{files[0], filepath.Dir(files[0])} {
		if info, err := os.Stat(path); err != nil || info.Mode().Perm()&0o077 != 0 {
			t.Errorf("others can read %s (%v)", path, err)
		}
	}
	h.Run("login", "slack", "logout").Expect(0, "Logged out")
	if files := h.FilesHolding(standin.UserToken); len(files) > 0 {
		t.Errorf("after logout, the token is in %v", files)
	}
	h.Run("login", "slack", "--manifest").Expect(0, `"socket_mode_enabled": true`)
}

func TestOAuthThroughTheCommand(t *testing.T) {
	h := newHost(t)
	h.Env = []string{"SLACK_CLIENT_ID=" + standin.ClientID, "SLACK_CLIENT_SECRET=" + standin.ClientSecret}
	login := h.Command("login", "slack")
	login.Stdin = strings.NewReader(standin.AppToken)
	printed, err := login.StderrPipe()
	must(t, err)
	must(t, login.Start())
	for lines := bufio.NewScanner(printed); lines.Scan(); {
		if t.Log(lines.Text()); strings.Contains(lines.Text(), "/oauth/v2/authorize") {
			get(t, lines.Text())
		}
	}
	must(t, login.Wait())
	h.Run("login", "slack", "status", "--json").Expect(0, "morgan (UOWNER)")
}
