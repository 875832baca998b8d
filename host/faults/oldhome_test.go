package faults

import (
	"archive/zip"
	"fmt"
	"io"
	"io/fs"
	"math"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/skillhost/skillhost/internal/home"
	"github.com/skillhost/skillhost/internal/standin/signalcli"
	"github.com/skillhost/skillhost/internal/standin/slack"
	"github.com/skillhost/skillhost/internal/testhost"
	"github.com/skillhost/skillhost/policy/audit"
	"github.com/skillhost/skillhost/sdk/abi"
)

// What every kept home holds.
const (
	keptMessage   = "a stored message"
	keptEvent     = "a spooled message"
	keptScheduled = "a scheduled message"
	keptUnknown   = "a message that may have gone out"
	keptFile      = "the way to the lake"
	keptMention   = "could you review the release notes?"
)

// surroundings are what a kept home's config points at. It names them by
// placeholders, so that it never holds a real port or path.
type surroundings struct {
	*world
	slack        *slack.Server
	placeholders *strings.Replacer
	hookUp       atomic.Bool
	notice       atomic.Pointer[string]
}

func newSurroundings(t *testing.T, desktopURL string) *surroundings {
	s := &surroundings{world: newWorld(t), slack: must(slack.Start(slack.Options{}))}
	t.Cleanup(s.slack.Close)
	hook := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		s.notice.Store(new(string(body)))
		if !s.hookUp.Load() {
			w.WriteHeader(http.StatusServiceUnavailable)
		}
	}))
	t.Cleanup(hook.Close)
	s.Env = []string{"APP=" + slack.AppToken, "BOT=" + slack.BotToken, "OWN=" + slack.UserToken}
	s.placeholders = strings.NewReplacer("$SIGNAL", s.signal.URL(), "$SLACK", s.slack.URL(), "$DESKTOP", desktopURL, "$HOOK", hook.URL,
		"$HOST", filepath.ToSlash(testhost.Binary(t)))
	return s
}

// Each archive was written by the version that names it. Once that is released, it never changes.
func TestEveryKeptHomeOpensWhole(t *testing.T) {
	archives := must(filepath.Glob("testdata/homes/*.zip"))
	if len(archives) == 0 {
		t.Fatal("there is no kept home")
	}
	for _, path := range archives {
		t.Run(filepath.Base(path), func(t *testing.T) {
			noDesktop := httptest.NewServer(http.NotFoundHandler())
			defer noDesktop.Close()
			s := newSurroundings(t, noDesktop.URL)
			written := s.unpack(path)
			// Whatever the date, it is two hours since the home was written.
			shiftTimes(s.Host, time.Until(written.Add(2*time.Hour)))
			s.expectKeptData()
			s.expectKeptWorkToGoOn()
		})
	}
}

// shiftTimes makes a home, whose daemon is stopped, look as if the clock had just
// been set by an amount: every time in its outbox and spool moves the other way.
func shiftTimes(h *testhost.Host, by time.Duration) {
	outbox := openDatabase(filepath.Join(h.Dirs().Data, "outbox", "outbox.db"))
	defer outbox.Close()
	must(outbox.Exec(`UPDATE intents SET wake = wake - ?`, by.Milliseconds()))
	must(outbox.Exec(`UPDATE deliveries SET at = at - ?`, by.Milliseconds()))
	for _, field := range []string{"$.created", "$.notBefore", "$.expires", "$.retry"} {
		must(outbox.Exec(`UPDATE intents SET body = json_replace(body, ?1, strftime('%Y-%m-%dT%H:%M:%fZ', body ->> ?1, ?2))`,
			field, fmt.Sprintf("%+f seconds", -by.Seconds())))
	}
	spool := openDatabase(filepath.Join(h.Dirs().Data, "spool.db"))
	defer spool.Close()
	must(spool.Exec(`UPDATE events SET at = at - ?1, due = iif(due IN (0, ?2), due, due - ?1)`, by.Milliseconds(), int64(math.MaxInt64)))
}

// unpack fills the home from an archive, and returns when that was written.
func (s *surroundings) unpack(path string) time.Time {
	archive := must(zip.OpenReader(path))
	defer archive.Close()
	for _, file := range archive.File {
		check(home.WriteFile(filepath.Join(s.Home, file.Name), must(fs.ReadFile(archive, file.Name))))
	}
	s.token = string(must(fs.ReadFile(archive, "client-token")))
	config := s.placeholders.Replace(string(must(os.ReadFile(s.Dirs().ConfigFile()))))
	if !strings.Contains(config, "notify = false") { // keeps notifications off the desktop of whoever runs the tests
		config = strings.Replace(config, "[dashboard]\n", "[dashboard]\nnotify = false\n", 1)
	}
	s.Configure(config)
	return must(time.Parse(time.RFC3339, archive.Comment))
}

func (s *surroundings) expectKeptData() {
	s.Run("audit", "verify").Expect(0)
	if len(s.Audit(audit.Filter{Decision: audit.Parked})) == 0 {
		s.t.Error("the audit log has lost its records")
	}
	s.Run("config", "validate").Expect(0)
	s.Run("token", "list").Expect(0, "agent")
	s.Run("pending").Expect(0, keptScheduled, keptUnknown, "map.txt", "I will review it")
	s.Run("run", "signal-cli", "search_messages", "stored").Expect(0, keptMessage)
	s.Run("run", "signal-cli", "list_scheduled_messages").Expect(0, keptScheduled)
	s.Run("run", "signal-desktop", "watches").Expect(0, "Bob", "inbox")
	s.Run("run", "slack-draft", "inbox", "--all", "--json").Expect(0, "release notes")
}

func (s *surroundings) expectKeptWorkToGoOn() {
	for _, intent := range s.Pending() {
		switch {
		case intent.State == abi.StateUnknown:
			s.Run("approve", intent.ID, "--yes").Expect(1, "never sent again")
		case intent.Skill == "slack-draft":
			s.Run("deny", intent.ID).Expect(0)
		case intent.State == abi.StateParked:
			s.Run("approve", intent.ID, "--yes").Expect(0)
		}
	}
	s.hookUp.Store(true)
	s.serve()
	testhost.Eventually(s.t, "the spooled event, the scheduled send and the notice go through", func() bool {
		return s.notice.Load() != nil && len(s.signal.Deliveries()) >= 2 &&
			strings.Contains(s.Run("run", "signal-cli", "search_messages", "spooled").Stdout, keptEvent)
	})
	if err := s.callTool(s.t.Context(), http.DefaultClient, "store_stats", "{}"); err != nil {
		s.t.Errorf("the kept token: %v", err)
	}
	s.daemon.Stop()
	var sent []string
	for _, delivery := range s.signal.Deliveries() {
		for _, file := range delivery.Files {
			delivery.Text += string(file.Data)
		}
		sent = append(sent, fmt.Sprintf("%s: %s", delivery.To.Name, delivery.Text))
	}
	if want := []string{signalcli.Alice.Name + ": " + keptFile, signalcli.Alice.Name + ": " + keptScheduled}; !slices.Equal(sent, want) {
		s.t.Errorf("sent %q, want %q", sent, want)
	}
	s.Run("audit", "verify").Expect(0)
	expectSoundDatabases(s.t, s.Dirs().Data)
}
