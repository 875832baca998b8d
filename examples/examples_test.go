package examples

import (
	"os"
	"strings"
	"testing"

	"github.com/skillhost/skillhost/internal/home"
	"github.com/skillhost/skillhost/internal/limittest"
	"github.com/skillhost/skillhost/internal/standin/signalcli"
	"github.com/skillhost/skillhost/internal/standin/slack"
	"github.com/skillhost/skillhost/internal/testhost"
	"github.com/skillhost/skillhost/policy/audit"
)

func TestTheDigestComesAtTheOwnersTime(t *testing.T) {
	t.Parallel()
	const grant = "grants = { signal-cli = \"draft\" }\nschedules = { %s }"
	newWorld(t, block(t, "digest", grant, `morning = "7:30 PM"`)).Run("inspect", "digest").Expect(0, "30 19 * * *")
	newWorld(t, block(t, "digest", grant, `mornig = "7:30"`)).Run("config", "validate").Expect(2, `no cron handler "mornig"`, "morning")
	newWorld(t, block(t, "digest", grant, `morning = "early"`)).Run("config", "validate").Expect(2, "not a schedule", "7:30")

	w := newWorld(t, block(t, "digest", grant, `morning = "* * * * *"`))
	w.Run("run", "digest", "preview").Expect(0, "No new messages")
	w.serve("signal-cli")
	w.bobWritesToTheGroup("The ridge is open")
	testhost.Eventually(t, "the note arrives", func() bool { return len(w.signal.Notes()) > 0 })
	if note := w.signal.Notes()[0].Text; note != "New messages:\nHiking: 1" || len(w.signal.Deliveries()) > 0 {
		t.Errorf("the note is %q, and others got %v", note, w.signal.Deliveries())
	}
}

func forwarding(t *testing.T) *world {
	t.Parallel()
	return newWorld(t, block(t, "forwarder", `grants = { signal-cli = "read", slack = "send" }
		chats = [%q]
		send = "allow"
		send_to = [%[2]q]
		config = { chat = "Hiking", channel = %[2]q }`, signalcli.Hiking.ID, slack.General))
}

func TestAnOutageKeepsTheOrderOfEvents(t *testing.T) {
	w := forwarding(t)
	working, err := os.ReadFile(w.Dirs().ConfigFile())
	check(t, err)
	w.Configure(strings.Replace(string(working), w.slack.URL(), "http://127.0.0.1:0", 1))
	w.serve("signal-cli")
	for _, count := range []string{"1", "2", "3"} {
		w.bobWritesToTheGroup(count)
		testhost.Eventually(t, "the status shows what waits", func() bool {
			return strings.Contains(w.Run("status").Stdout, "signal.message for forwarder failed and will be tried again, with "+count+" waiting")
		})
	}
	check(t, home.WriteFile(w.Dirs().ConfigFile(), working))
	w.bobWritesToTheGroup("4")
	testhost.Eventually(t, "all are posted", func() bool { return len(w.slack.Messages(slack.General)) == 4 })
	var order string
	for _, post := range w.slack.Messages(slack.General) {
		order += post.Text[len(post.Text)-1:]
	}
	if order != "1234" {
		t.Errorf("posted in the order %s", order)
	}
}

func TestTheForwarderPostsOneChat(t *testing.T) {
	w := forwarding(t)
	w.serve("signal-cli")
	w.signal.Receive(signalcli.Message{From: signalcli.Alice, Text: "private"})
	const text = "<!channel> & <@" + slack.Sam + ">"
	w.bobWritesToTheGroup(text)
	testhost.Eventually(t, "a post", func() bool { return len(w.slack.Messages(slack.General)) > 0 })
	posts := w.slack.Messages(slack.General)
	if len(posts) != 1 || !strings.Contains(posts[0].Shown(), ": <!channel> & < @") || len(w.slack.Pings()) > 0 {
		t.Errorf("posts %+v, pings %v", posts, w.slack.Pings())
	}
}

const autoreplyGrant = `grants = { signal-cli = "send" }
	chats = [%q]
	send = "allow"
	send_to = [%[1]q]
	config = { group = "Hiking", text = "Away", quiet_minutes = %d }
`

func TestTheAutoreplyAnswersOnce(t *testing.T) {
	t.Parallel()
	w := newWorld(t, block(t, "autoreply", autoreplyGrant, signalcli.Hiking.ID, 60))
	w.serve("signal-cli")
	w.signal.Receive(signalcli.Message{From: signalcli.Alice, Text: "private"})
	w.bobWritesToTheGroup("Dinner?")
	w.bobWritesToTheGroup("At six?")
	testhost.Eventually(t, "both are handled", func() bool {
		calls := 0
		for _, record := range w.Audit(audit.Filter{Caller: "event"}) {
			if record.Service == "" {
				calls++
			}
		}
		return calls >= 2
	})
	if got := w.signal.Deliveries(); len(w.signal.Calls("send")) != 1 || got[0].GroupID != signalcli.Hiking.ID || got[0].Text != "Away" {
		t.Errorf("delivered %+v", got)
	}
}

func TestTwoAutorepliesStopAnsweringEachOther(t *testing.T) {
	t.Parallel()
	limittest.Cap(t, "Automatic sends to one recipient: more are parked")
	for limit, want := range map[string]int{"": 60, `loop_limit = "3/d"`: 3} {
		w := newWorld(t, block(t, "autoreply", autoreplyGrant+"send_limit = \"1000/m\"\n%s", signalcli.Hiking.ID, 0, limit))
		w.serve("signal-cli")
		// The test plays Bob's auto-reply, which answers each of ours.
		answered := -1
		testhost.Eventually(t, "a reply is parked", func() bool {
			sent := len(w.signal.Calls("send"))
			if sent > want {
				t.Fatalf("%d replies went out", sent)
			}
			if sent > answered {
				answered = sent
				w.bobWritesToTheGroup("I am away too")
			}
			return sent == want && len(w.Audit(audit.Filter{Decision: audit.Parked})) > 0
		})
		w.Run("pending").Expect(0, "this may be a loop", "loop_limit")
		w.Run("approve", w.Pending()[0].ID, "--yes").Expect(0)
		if sent := len(w.signal.Calls("send")); sent != want+1 {
			t.Errorf("%d replies after the approval, want %d", sent, want+1)
		}
	}
}
