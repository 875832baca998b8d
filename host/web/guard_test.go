package web_test

import (
	"net/http"
	"net/http/httptest"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/skillhost/skillhost/host/setup/slacklogin"
	"github.com/skillhost/skillhost/internal/limittest"
	"github.com/skillhost/skillhost/internal/standin/slack"
	"github.com/skillhost/skillhost/internal/testhost"
)

var pages = []string{"approvals", "inbox", "watches", "skills", "audit", "setup"}

func TestEveryPageNeedsBothHalvesOfASession(t *testing.T) {
	s := emptySite(t, "")
	owner, other, stranger := s.signIn(), s.signIn(), s.stranger()
	for _, page := range append([]string{"", "item?id=1", "changes", "file", "nothing"}, pages...) {
		stranger.get("/"+page).expect(401, "host dashboard")
		stranger.get(owner.base + page).expect(401)
		other.get(owner.base + page).expect(401)
		owner.get("/" + page).expect(401)
		owner.get("/x/" + page).expect(401)
	}
	stranger.get("/templates/layout.html").expect(401)
	stranger.get("/static/../templates/layout.html").expect(400)
	for _, page := range pages {
		header := owner.get(owner.base+page, "Cookie", "skillhost=planted; "+owner.cookie).expect(200).Header
		policy := header.Get("Content-Security-Policy")
		if !strings.HasPrefix(policy, "default-src 'none'") || !strings.Contains(policy, "frame-ancestors 'none'") || strings.Contains(policy, "unsafe") ||
			header.Get("Cache-Control") != "no-store" || header.Get("Referrer-Policy") != "same-origin" {
			t.Errorf("%s has the headers %v", page, header)
		}
	}
	owner.send("POST", owner.base+"signout", "", "Origin", owner.origin).expect(303)
	owner.get(owner.base + "approvals").expect(401)
	other.get(other.base + "approvals").expect(200)
}

func TestLinkWorksOnceAndNotForLong(t *testing.T) {
	limittest.Cap(t, "A link: one use")
	s := emptySite(t, "")
	c := s.stranger()
	link := strings.TrimPrefix(s.link(), c.origin)
	c.get("/signin?code=guess").expect(401)
	c.get(link).expect(303)
	c.get(link).expect(401, "used or has expired")

	for age, status := range map[time.Duration]int{9 * time.Minute: 303, 11 * time.Minute: 401} {
		link = strings.TrimPrefix(s.link(), c.origin)
		files, _ := filepath.Glob(filepath.Join(s.Dirs().Run, "dashboard", "*"))
		check(t, os.Chtimes(files[0], time.Time{}, time.Now().Add(-age)))
		c.get(link).expect(status)
	}
	if code := link[strings.Index(link, "=")+1:]; strings.Contains(s.daemon.Log(), code) {
		t.Error("the daemon logged a link")
	}
}

func TestOnlyTheDashboardsOwnPagesChangeAnything(t *testing.T) {
	s := newSite(t, "")
	s.park("send_message", "Alice", "Hello")
	c, form := s.signIn(), "intent="+s.Pending()[0].ID
	approve := c.base + "approve"
	own, err := url.Parse(c.origin)
	check(t, err)

	for _, origin := range []string{"", "null", "https://example.com", "http://127.0.0.1:1", "http://127.0.0.1", "https://" + own.Host} {
		c.send("POST", approve, form, "Origin", origin).expect(403)
	}
	c.get(c.base+"approvals", "Origin", "http://127.0.0.1:1").expect(403)
	rebound := "example.com:" + own.Port()
	c.send("POST", approve, form, "Host", rebound, "Origin", "http://"+rebound).expect(421)
	c.get(approve + "?" + form).expect(405)
	s.stranger().send("POST", approve, form, "Origin", c.origin).expect(401)
	c.send("POST", approve, form+"&x="+strings.Repeat("x", 64<<10), "Origin", c.origin).expect(400, "64 KiB")
	if sent := s.delivered(); len(sent) > 0 {
		t.Fatalf("%q went out", sent)
	}

	for range 2 {
		got := c.send("POST", approve, form+"&x="+strings.Repeat("x", 63<<10), "Origin", c.origin, "Referer", "https://example.com//example.com/").expect(303)
		if back := got.Header.Get("Location"); back != c.base+"approvals" {
			t.Errorf("led back to %s", back)
		}
	}
	c.get(c.base+"approvals").expect(200, "is not waiting for approval")
	if sent := s.delivered(); len(sent) != 1 {
		t.Errorf("two approvals delivered %q", sent)
	}
}

func TestAnotherLocalServerGetsNothingFromTheBrowser(t *testing.T) {
	s := emptySite(t, "")
	heard := make(chan http.Header, 10)
	neighbour := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) { heard <- r.Header }))
	defer neighbour.Close()
	b := newTab(t)
	b.visit(s.link())
	b.eval[string]("location.href = %q", neighbour.URL)
	if header := <-heard; header.Get("Cookie") != "" || header.Get("Referer") != "" {
		t.Errorf("another port was told %v", header)
	}
}

func TestNoPageShowsASecret(t *testing.T) {
	s := newSite(t, "")
	s.mention(slack.Alex, "could you review this?")
	mcpSecret, err := os.ReadFile(filepath.Join(s.Dirs().Config, "secret"))
	check(t, err)
	c := s.signIn()
	testhost.Eventually(t, "the checks have run", func() bool { return strings.Contains(c.get(c.base+"setup").body, "Check again") })
	for _, page := range append([]string{"item?id=1"}, pages...) {
		body := c.get(c.base + page).expect(200).body
		for _, secret := range []string{slack.AppToken, slack.BotToken, slack.UserToken, strings.TrimSpace(string(mcpSecret))} {
			if strings.Contains(body, secret) {
				t.Errorf("%s shows %s", page, secret)
			}
		}
	}
}

func TestCallbackNeedsNoSignIn(t *testing.T) {
	c := emptySite(t, "").stranger()
	localhost := "localhost" + c.origin[strings.LastIndex(c.origin, ":"):]
	c.get(slacklogin.CallbackPath, "Host", localhost, "Sec-Fetch-Site", "cross-site").expect(400, `only during "host login slack"`)
}
