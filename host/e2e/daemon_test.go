package e2e

import (
	"fmt"
	"net"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/skillhost/skillhost/internal/limittest"
	"github.com/skillhost/skillhost/internal/standin/signalcli"
	"github.com/skillhost/skillhost/internal/testhost"
	"github.com/skillhost/skillhost/policy/audit"
	"github.com/skillhost/skillhost/sdk/abi"
)

const allowAll = granted + "send = \"allow\"\nsend_to = [\"*\"]\n"

func TestStartStatusStop(t *testing.T) {
	w := newWorld(t, "")
	w.Run("status").Expect(0, "not running")
	w.Serve().Kill() // leaves its socket and status behind
	w.Run("status").Expect(0, "not running")
	w.rogue("do", "say", "alone").Expect(0, "alone")

	w.Run("start").Expect(0, "The daemon runs")
	defer w.Run("stop")
	w.Run("start").Expect(0, "already runs")
	w.Run("serve").Expect(1, "already runs", "host stop")
	w.Run("status", "--json").Expect(0, `"running": true`)
	if info, err := os.Stat(filepath.Join(w.Dirs().Run, "control.sock")); err != nil || info.Mode().Perm() != 0o600 {
		t.Errorf("the socket: %v, %v", info, err)
	}
	w.Run("stop").Expect(0, "has stopped")
	w.Run("stop").Expect(0, "not running")
}

func TestATakenPortHoldsUpNothingElse(t *testing.T) {
	taken, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	defer taken.Close()
	w := newWorld(t, "[mcp]\nlisten = \""+taken.Addr().String()+"\"")
	w.Serve()
	w.Run("status").Expect(0, "not served", "change listen under [mcp]")
	w.rogue("do", "say", "fine").Expect(0, "fine")
}

func TestAnotherConfigIsNotServedByTheDaemon(t *testing.T) {
	w := newWorld(t, allowAll)
	w.Serve()
	stricter, err := os.ReadFile(w.Dirs().ConfigFile())
	if err != nil {
		t.Fatal(err)
	}
	path := w.WriteFile("other.toml", strings.Replace(string(stricter), `"allow"`, `"never"`, 1))
	w.rogue("send", "Alice", "hi", "--config", path).Expect(3, "sending is off")
}

func TestOtherSettingsInTheEnvironmentAreNotServedByTheDaemon(t *testing.T) {
	w := newWorld(t, allowAll)
	w.Serve()
	path := w.WriteFile("elsewhere/a.txt", "a")
	w.Env = []string{"SIGNAL_MCP_OUTBOX=" + filepath.Dir(path)}
	w.rogue("send", "Alice", "hi", "--attach", path).Expect(0)
}

func TestALineMeansTheSameWithTheDaemon(t *testing.T) {
	w := newWorld(t, granted)
	w.rogue("do", "say", "compiled").Expect(0)
	answers := func() (all []string) {
		for _, line := range []string{
			"ROGUE|do|say|", "rogue|--json|do|say|--|--yes", "rogue|do|say|caf\xe9", "rogue|do|say|x|--help", "rogue|help|do", "rogue", "rogue|dp", "rouge|do",
			"rogue|do|--nothing", `rogue|do|--args={"what":5}`, "rogue|send|Alice", "rogue|send|Alice|-", "rogue|send|Alice|use|--yes|here",
		} {
			r := w.Pipe("piped text", append([]string{"run"}, strings.Split(line, "|")...)...)
			all = append(all, fmt.Sprintf("%q: %d %s %s", line, r.Code, r.Stdout, r.Stderr))
		}
		return all
	}
	alone := answers()
	w.Serve()
	for i, served := range answers() {
		if served != alone[i] {
			t.Errorf("alone, %s\nwith the daemon, %s", alone[i], served)
		}
	}
	w.Configure("sned = 1\n")
	w.rogue("do", "say", "hi").Expect(2, "sned")
}

func TestADaemonThatDiesDuringAnAllowedSendLeavesItUnknown(t *testing.T) {
	w := newWorld(t, allowAll)
	d := w.Serve()
	w.signal.FailNext("send", signalcli.Hang)
	sender, ended := w.Command("run", "rogue", "send", "Alice", "hi"), make(chan testhost.Result)
	go func() { ended <- w.Wait(sender) }()
	testhost.Eventually(t, "the message has left", func() bool { return len(w.delivered()) == 1 })
	d.Kill()
	(<-ended).Expect(6, "may have gone out")
}

func TestAnEventWhoseSendCouldNotBeStoredComesAgain(t *testing.T) {
	w := newWorld(t, allowAll+"config = { reply = true }")
	w.Serve().AwaitConnected("signal-cli")
	obstacle := w.WriteFile("../home/data/outbox/claims", "a file where the folder belongs")
	w.signal.Receive(signalcli.Message{From: signalcli.Alice, Text: "hello"})
	testhost.Eventually(t, "the send fails", func() bool { return len(w.Audit(audit.Filter{Decision: audit.Refused})) > 0 })
	if err := os.Remove(obstacle); err != nil {
		t.Fatal(err)
	}
	testhost.Eventually(t, "the answer goes out", func() bool { return len(w.delivered()) == 1 })
}

func TestTheDaemonFollowsTheConfig(t *testing.T) {
	w := newWorld(t, allowAll+"config = { reply = true }")
	d := w.Serve()
	d.AwaitConnected("signal-cli")
	say := func(text string) { w.signal.Receive(signalcli.Message{From: signalcli.Alice, Text: text}) }

	w.grant(allowAll + "sned = 1")
	testhost.Eventually(t, "the status names the typo", func() bool { return strings.Contains(w.Run("status").Stdout, `unknown key "sned"`) })
	say("one")
	testhost.Eventually(t, "the old config answers", func() bool { return len(w.delivered()) == 1 })

	w.grant(granted + "config = { reply = true }")
	say("two")
	w.awaitNote("heard two")
	testhost.Eventually(t, "the answer is refused", func() bool { return len(w.Audit(audit.Filter{Decision: audit.Refused})) == 1 })

	w.grant(granted + `chats = ["+1 202 555 0102"]`)
	say("three")
	w.signal.Receive(signalcli.Message{From: signalcli.Bob, Text: "four"})
	w.awaitNote("heard four")
	if notes := w.notes(); slices.Contains(notes, "heard three") || len(w.delivered()) != 1 {
		t.Errorf("heard %q and delivered %q", notes, w.delivered())
	}
}

func TestTheStatusNamesASkillThatDoesNotLoad(t *testing.T) {
	w := newWorld(t, granted+"config = { replay = true }")
	d := w.Serve()
	named := func() bool { return strings.Contains(w.Run("status").Stdout, "rogue does not run") }
	testhost.Eventually(t, "the status names it", named)
	w.Run("status").Expect(0, `unknown setting "replay"`)
	w.grant(granted)
	testhost.Eventually(t, "the status no longer does", func() bool { return !named() })
	if n := strings.Count(d.Log(), "a skill does not load"); n != 1 {
		t.Errorf("it was logged %d times", n)
	}
}

func TestAServiceThatIsDownIsLoggedOnce(t *testing.T) {
	w := newWorld(t, granted)
	w.signal.Close()
	d := w.Serve()
	testhost.Eventually(t, "the status says so", func() bool { return strings.Contains(w.Run("status").Stdout, "not connected") })
	w.rogue("remind", "others go on", "--at=1s").Expect(0)
	w.awaitNote("others go on")
	if err := w.signal.Resume(); err != nil {
		t.Fatal(err)
	}
	d.AwaitConnected("signal-cli")
	if n := strings.Count(d.Log(), "a service is down"); n != 1 {
		t.Errorf("the outage was logged %d times", n)
	}
}

func TestARedeliveredEventRepeatsNoSend(t *testing.T) {
	w := newWorld(t, allowAll+"config = { reply = true, fail = true }")
	d := w.Serve()
	d.AwaitConnected("signal-cli")
	w.signal.Receive(signalcli.Message{From: signalcli.Alice, Text: "hello"})
	testhost.Eventually(t, "the event comes again", func() bool { return len(w.notes()) >= 2 })
	d.Kill()

	w.grant(allowAll + "config = { reply = true }")
	w.Serve()
	testhost.Eventually(t, "the event is handled", func() bool { return !strings.Contains(w.Run("status", "--json").Expect(0).Stdout, `"skill": "rogue"`) })
	if got := w.delivered(); len(got) != 1 {
		t.Errorf("delivered %q", got)
	}
}

func TestTheOwnersOwnMessagesStartNothing(t *testing.T) {
	w := newWorld(t, allowAll+"config = { reply = true }")
	w.Serve().AwaitConnected("signal-cli")
	w.signal.Receive(signalcli.Message{From: signalcli.Me, To: signalcli.Alice, Text: "mine"})
	w.signal.Receive(signalcli.Message{From: signalcli.Alice, Text: "old", Timestamp: time.Now().AddDate(0, 0, -3).UnixMilli()})
	w.signal.Receive(signalcli.Message{From: signalcli.Alice, Text: "new"})
	w.awaitNote("heard new")
	if notes := w.notes(); len(notes) != 1 {
		t.Errorf("heard %q", notes)
	}
}

func TestTimersSurviveARestartAndReplaceEachOther(t *testing.T) {
	w := newWorld(t, "")
	w.rogue("remind", "replaced").Expect(0)
	w.rogue("remind", "kept", "--at", "in 1s").Expect(0)
	w.Serve()
	w.awaitNote("kept")
	if notes := w.notes(); len(notes) != 1 {
		t.Errorf("noted %q", notes)
	}
}

func TestAScheduledSendWaitsForItsTimeAndItsService(t *testing.T) {
	w := newWorld(t, granted+`send = "confirm"`)
	w.rogue("send", "Alice", "later", "--at=1h", "--yes").Expect(0, "host start")
	w.rogue("send", "Alice", "soon", "--at=1s", "--yes").Expect(0)
	w.signal.Close()
	w.Serve()
	testhost.Eventually(t, "a try has failed", func() bool {
		soon := w.Pending()[1]
		return soon.State == abi.StateScheduled && soon.Problem != ""
	})
	if err := w.signal.Resume(); err != nil {
		t.Fatal(err)
	}
	w.awaitNote("sent tag")
	w.expectDelivered("Alice: soon")
	w.Run("deny", w.onlyPending().ID).Expect(0)
	w.awaitNote("denied tag")
}

func TestAScheduledSendIsParkedAgainWhenItsApprovalNoLongerHolds(t *testing.T) {
	w := newWorld(t, allowAll)
	w.rogue("send", "Alice", "by rule", "--at=1ms").Expect(0)
	w.grant(granted + `send = "confirm"`)
	w.rogue("send", "Alice", "too late", "--at", "25h ago", "--yes").Expect(0)
	w.Serve()
	testhost.Eventually(t, "both are parked", func() bool {
		pending := w.Pending()
		return len(pending) == 2 && pending[0].State == abi.StateParked && pending[1].State == abi.StateParked
	})
	w.Run("pending").Expect(0, "standing rule that allowed it is gone", "more than a day late")
	w.expectDelivered()
	w.Run("approve", w.Pending()[1].ID, "--yes").Expect(0)
	w.expectDelivered("Alice: too late")
}

func TestResultsCannotLeadToSendsForEver(t *testing.T) {
	limittest.Cap(t, "Results in a row that each lead to another send: 8")
	w := newWorld(t, allowAll+`config = { chain = "Alice" }`)
	w.Serve()
	w.rogue("send", "Alice", "start", "--at=1ms").Expect(0)
	testhost.Eventually(t, "the loop is cut", func() bool { return len(w.Audit(audit.Filter{Decision: audit.Refused})) > 0 })
	w.expectRefusal("loop")
	if n := len(w.delivered()); n != 8 {
		t.Errorf("%d sends went out", n)
	}
}

func TestAHomeMadeByHandServes(t *testing.T) {
	h := testhost.New(t, "")
	if err := os.Chmod(h.Home, 0o755); err != nil {
		t.Fatal(err)
	}
	h.Serve()
	h.Run("run", "signal-cli", "list_conversations").Expect(0) // though its service is turned off
}
