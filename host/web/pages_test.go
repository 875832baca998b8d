package web_test

import (
	"bytes"
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/skillhost/skillhost/internal/limittest"
	"github.com/skillhost/skillhost/internal/standin/desktop"
	"github.com/skillhost/skillhost/internal/standin/slack"
	"github.com/skillhost/skillhost/policy/audit"
)

func TestEmptyPagesSayWhatToDo(t *testing.T) {
	s := emptySite(t, "")
	b := s.open()
	for _, page := range [][3]string{
		{"audit", "Audit log", "No records yet"}, {"skills", "Skills", "Not used yet"}, {"inbox", "Slack inbox", "Nothing wants your attention"},
		{"watches", "Watches", "No chat is watched"}, {"setup", "Setup", "host login slack"}, {"approvals", "Approvals", "Nothing waits for you"},
	} {
		b.click(page[1])
		b.sees(page[2])
		b.seesNo("Checking…")
		b.inspect(page[0] + "-empty")
	}
	s.Configure("[skills.slack-draft]\nenabled = false\n")
	b.click("Slack inbox")
	b.sees("slack-draft is turned off")
}

func TestInboxActions(t *testing.T) {
	s := newSite(t, "")
	s.slack.AddUser(slack.User{ID: "UEVE", Name: markup, RealName: markup})
	first := s.mention(slack.Alex, "could you review the release notes today?")
	escaped := strings.NewReplacer("<", "&lt;", ">", "&gt;").Replace(markup)
	second := s.mention("UEVE", "could you review "+escaped+"?")
	b := s.open()
	b.click("Slack inbox")
	b.sees("<u>Eve</u><img", "release notes today", "Yes, I will review it this afternoon.")
	b.inspect("inbox")

	b.click("Whole message and sources")
	b.sees("How the draft was made", "could you review "+markupShown, "80%", "begun ")
	b.seesNo("<@")
	b.click("Draft again")
	b.fill("note", "shorter")
	b.inspect("item")
	b.click("Draft")
	b.sees("A new draft is ready.")
	if len(s.slack.Replies(second.Channel, second.TS)) > 0 {
		t.Fatal("drafting posted")
	}
	b.click("Post this reply")
	b.sees("Sent.", "posted")
	if replies := s.slack.Replies(second.Channel, second.TS); len(replies) != 1 || replies[0].User != slack.Owner {
		t.Errorf("the thread has %+v", replies)
	}

	b.click("Back to the inbox")
	b.sees("Mentions and watched threads")
	b.seesNo("Eve")
	b.click("Watch thread")
	b.sees("Watching the thread.")
	b.click("Snooze")
	b.fill("until", "whenever")
	b.click("Snooze")
	b.sees("whenever")
	b.click("Snooze")
	b.click("Snooze")
	b.sees("Snoozed.", "Nothing wants your attention")
	b.click("Snoozed")
	b.sees("comes back")
	b.click("Dismiss")
	b.sees("Dismissed.", "Nothing is snoozed")
	b.click("Recent drafts")
	b.sees("dismissed", "posted")
	b.inspect("drafts")
	if len(s.slack.Replies(first.Channel, first.TS)) > 0 || len(s.Pending()) > 0 {
		t.Errorf("the dismissed reply lives on: %+v", s.Pending())
	}
}

func TestInboxHasPages(t *testing.T) {
	limittest.Cap(t, "A page: 25 inbox items")
	s := newSite(t, "")
	c := s.signIn()
	for n := range 26 {
		m := s.slack.Seed(slack.Message{Channel: slack.General, User: slack.Alex, Text: fmt.Sprint("Thread ", n)})
		c.send("POST", c.base+"watch-thread", "link="+slack.Permalink(m), "Origin", c.origin).expect(303)
	}
	b := s.open()
	b.click("Slack inbox")
	b.sees("1–25 of 26", "Thread 25")
	b.click("Next")
	b.sees("26–26 of 26", "Thread 0")
	c.get(c.base+"item?id=999").expect(400, "999")
}

func TestWatchesAndScheduledMessages(t *testing.T) {
	scenario := desktop.Sample()
	scenario.Chat(desktop.Bob).Name = markup
	app, err := desktop.Start(desktop.Options{Scenario: scenario})
	check(t, err)
	t.Cleanup(app.Close)
	hook := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) {}))
	t.Cleanup(hook.Close)
	s := newSite(t, fmt.Sprintf("[services.signal-desktop]\nurl = %q\n[services.hook]\nkind = \"webhook\"\nurl = %q\n", app.URL(), hook.URL))
	s.Run("run", "signal-desktop", "watch", desktop.Bob, "--webhook=hook", "--every=5").Expect(0)
	s.park("schedule_message", "Alice", "in 2h", "Good morning "+markup)
	thread := s.slack.Seed(slack.Message{Channel: slack.General, User: slack.Alex, Text: "Rollout plan"})

	b := s.open()
	b.click("Approve for its time")
	b.sees("Approved. It goes out on")
	b.click("1 scheduled message")
	b.fill("link", slack.Permalink(thread))
	b.fill("reason", "<u>rollout</u>")
	b.click("Watch")
	b.sees("Watching the thread.", "Thread in #general", "Rollout plan", "<u>rollout</u>", "Good morning "+markupShown, "Tells hook, at most every 5 min")
	b.inspect("watches")

	b.click("Cancel this message")
	b.sees("Nothing is scheduled")
	b.click("Stop")
	b.sees("The chat is no longer watched.", "No chat is watched")
	b.click("Stop")
	b.sees("The thread is no longer watched.", "No thread is watched")
	if len(s.Pending()) > 0 || len(s.delivered()) > 0 {
		t.Errorf("the cancelled message lives on: %+v", s.Pending())
	}
}

func TestSkillsAndSetup(t *testing.T) {
	s := newSite(t, "[skills.lost]\nsource = \"lost.wasm\"\nsha256 = \""+strings.Repeat("0", 64)+"\"\n")
	s.Run("run", "signal-cli", "list_groups").Expect(0)
	s.daemon.AwaitConnected("slack")
	s.daemon.AwaitConnected("signal-cli")
	b := s.open()
	b.click("Skills")
	b.sees("Always wait for your approval", "run your drafting agent", "lost.wasm", " read")
	b.click("A smaller grant would have done so far")
	b.sees(`"signal-cli" = "read"`)
	b.inspect("skills")

	b.click("Setup")
	b.sees("connected", "host launch signal-desktop", "Checked ")
	b.seesNo("host login slack")
	b.inspect("setup")
	const signalFails = "[...document.querySelectorAll('#checks .bad strong')].some((name) => name.innerText.includes('signal-cli'))"
	if b.eval[bool](signalFails) {
		t.Errorf("signal-cli fails while it runs:\n%s", b.text())
	}
	s.signal.Close()
	b.click("Check again")
	b.await("signal-cli fails", func() bool { return b.eval[bool](signalFails) })
}

func TestSetupKnowsANamedMCPClient(t *testing.T) {
	s := emptySite(t, "")
	b := s.open()
	b.click("Setup")
	b.sees("host mcp")
	log, err := audit.Open(s.Dirs().Audit())
	check(t, err)
	check(t, errors.Join(log.Append(audit.Record{Caller: "mcp:editor", Skill: "signal-cli", Decision: audit.Allowed}), log.Close()))
	b.click("Setup")
	b.seesNo("host mcp")
}

func TestAuditFiltersPagesAndChain(t *testing.T) {
	limittest.Cap(t, "A page: 50 audit records")
	s := emptySite(t, "")
	log, err := audit.Open(s.Dirs().Audit())
	check(t, err)
	for range 52 {
		check(t, log.Append(audit.Record{Caller: "cli", Skill: "signal-cli", Command: "get_unread", Effect: "read", Decision: audit.Allowed, Outcome: "ok"}))
	}
	check(t, log.Append(audit.Record{
		Caller: "token:laptop", Skill: "weather", Command: markup, Service: "forecast", Operation: "POST", Effect: "send", Decision: audit.Refused, Reason: "grant",
	}))
	check(t, log.Close())
	b := s.open()
	rows := func(n int) {
		t.Helper()
		b.await(fmt.Sprint(n, " rows show"), func() bool { return b.eval[int]("document.querySelectorAll('tbody tr').length") == n })
	}
	b.click("Audit log")
	b.sees("The chain is intact. 53 records", "52 allowed", "1 refused", markupShown)
	rows(50)
	b.click("Older")
	rows(3)
	b.inspect("audit")

	b.eval[string]("document.querySelector('[name=decision]').value = 'refused'")
	b.fill("since", "1h")
	b.click("Filter")
	rows(1)
	b.sees("0 allowed", "token:laptop")
	b.fill("until", "2h")
	b.click("Filter")
	b.sees("No record matches")
	b.fill("until", "teatime")
	b.click("Filter")
	b.sees("Before: ", "teatime")
	b.click("Clear")
	rows(50)
	b.eval[bool]("document.querySelector('.bars a').click()")
	b.sees("No record matches")

	segments, _ := filepath.Glob(filepath.Join(s.Dirs().Audit(), "*", "*.jsonl"))
	data, err := os.ReadFile(segments[0])
	check(t, err)
	check(t, os.WriteFile(segments[0], bytes.Replace(data, []byte("get_unread"), []byte("get_unreal"), 1), 0o600))
	b.click("Check again")
	b.sees("The log is not as it was written.")
	b.inspect("audit-broken")
}
