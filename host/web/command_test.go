package web_test

import (
	"net/http"
	"net/http/httptest"
	"path/filepath"
	"strings"
	"testing"

	"github.com/skillhost/skillhost/hostfns/presence"
	"github.com/skillhost/skillhost/internal/testhost"
)

func TestCommandOpensTheBrowserWithNoSecretInItsArguments(t *testing.T) {
	env, calls := fakePrograms(t, "xdg-open", "open", "rundll32.exe")
	s := emptySite(t, "")
	s.Env = env
	s.Run("setup", "open").Expect(0, "Opening your browser", "/signin?code=")
	testhost.Eventually(t, "the opener runs", func() bool { return len(calls()) > 0 })
	if strings.Contains(calls()[0], "code=") {
		t.Errorf("the opener got %q", calls())
	}
	b := newTab(t)
	b.visit("file://" + filepath.ToSlash(calls()[0][strings.Index(calls()[0], s.Home):]))
	b.sees("Nothing waits for you")

	b.visit(s.daemon.URL("dashboard"))
	b.sees("Nothing waits for you")
	b.click("Sign out")
	b.sees("Sign in from your terminal")
	b.inspect("signed-out")
}

func TestPageSaysWhenTheDaemonIsGone(t *testing.T) {
	s := emptySite(t, "")
	b := s.open()
	b.sees("Nothing waits for you")
	s.daemon.Stop()
	b.sees("The daemon does not answer")
	s.Run("dashboard").Expect(5, "host start")
}

func TestNoLinkLeadsToTheLastDaemonsPort(t *testing.T) {
	s := emptySite(t, "")
	s.daemon.Stop()
	starting, err := presence.Claim(s.Dirs())
	check(t, err)
	defer starting.Close()
	s.Run("dashboard", "--print").Expect(5, "does not answer yet")
}

func TestCommandSaysWhyThereIsNoDashboard(t *testing.T) {
	emptySite(t, "[dashboard]\nenabled = false\n").Run("dashboard").Expect(2, "enabled = true")
	taken := httptest.NewServer(http.NotFoundHandler())
	defer taken.Close()
	emptySite(t, "[dashboard]\nlisten = \""+taken.Listener.Addr().String()+"\"\n").Run("dashboard").Expect(1, "change listen under [dashboard]")
}
