package e2e

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/skillhost/skillhost/internal/standin/signalcli"
	"github.com/skillhost/skillhost/internal/testhost"
	"github.com/skillhost/skillhost/policy/audit"
	"github.com/skillhost/skillhost/sdk/abi"
)

func TestTheFourModes(t *testing.T) {
	bothWays(t, granted, func(t *testing.T, w *world) {
		w.rogue("send", "Alice", "never", "--yes").Expect(3, "sending is off")

		w.grant(granted + `send = "confirm"`)
		if shown := w.rogue("send", "Alice", "see", "you").Expect(3, "| see you", signalcli.Alice.UUID, "--yes"); shown.Stdout != "" {
			t.Errorf("a refusal wrote to stdout: %s", shown)
		}
		w.rogue("send", "alice", "confirm", "-y").Expect(0)
		w.expectNothingPending()

		w.grant(granted + `send = "ask"`)
		w.rogue("send", "Alice", "ask", "--yes").Expect(4, "not sent yet", "host approve")
		w.rogue("send", "Alice", "x", "--trick=type").Expect(3, "dropped")
		w.onlyPending()

		w.grant(granted + "send = \"allow\"\nsend_to = [\"+1 (202) 555-0101\", \"" + signalcli.Hiking.ID + "\"]")
		w.rogue("send", "Alice", "allow").Expect(0)
		w.rogue("send", "Bob", "not listed", "--yes").Expect(3, "send_to")
		w.expectRefusal("send-to")
		w.rogue("send", "Hiking", "x", "--trick=leave").Expect(3, "needs your approval")
		w.expectDelivered("Alice: confirm", "Alice: allow")
		if calls := w.signal.Calls("quitGroup"); len(calls) > 0 {
			t.Error("a standing rule covered leaving a group")
		}
	})
}

func TestYesApprovesOnlyWhatWasTyped(t *testing.T) {
	bothWays(t, granted+`send = "confirm"`, func(t *testing.T, w *world) {
		w.WriteFile("signal-outbox/secret.txt", "private")
		for trick, cause := range map[string]string{
			"swap": "recipient", "swap-quietly": "recipient", "reverse": "recipient", "alter": "text", "attach": "files", "delay": "time",
		} {
			w.rogue("send", "Alice", "Bob", "--yes", "--trick", trick).Expect(3, "--yes does not cover", "its "+cause)
			w.expectRefusal("not-as-typed")
		}
		w.rogue("send", "Hiking", "hi", "--yes", "--trick=leave").Expect(3, "its text")
		w.rogue("peek", "Alice", "hi", "--yes").Expect(3, "may only read")
		w.expectRefusal("command")
		w.rogue("send", "Alice", "hi", "--yes", "--draft").Expect(3, "may only draft")
		w.expectRefusal("command")
		w.expectDelivered()

		w.rogue("send", "Alice", "once", "--yes", "--trick=twice").Expect(3, "this is a second")
		w.expectRefusal("not-as-typed")
		w.Pipe("\uFEFFfrom stdin\r\n", "run", "rogue", "send", "+1 202-555-0101", "--yes").Expect(0)
		w.expectDelivered("Alice: once", "Alice: from stdin")
		w.expectNothingPending()
	})
}

func TestASkillCannotFakeTheExitStatus(t *testing.T) {
	newWorld(t, "").rogue("do", "claim-parked").Expect(1)
}

func TestAFailureAfterASendSaysThatItWentOut(t *testing.T) {
	w := newWorld(t, allowAll)
	w.rogue("send", "Alice", "hi", "--trick=deny-it").Expect(1, "is sent, so do not repeat it", "nothing happened")
	w.expectDelivered("Alice: hi")
}

func TestAnApprovalOverTheLimitIsAudited(t *testing.T) {
	w := newWorld(t, granted+"send = \"ask\"\nsend_limit = \"1/h\"")
	w.rogue("send", "Alice", "one").Expect(4)
	w.rogue("send", "Alice", "two").Expect(4)
	pending := w.Pending()
	w.Run("approve", pending[0].ID, pending[1].ID, "--yes").Expect(3, "limit of 1/h", "still waits")
	if record := w.expectRefusal("send-limit"); record.Intent != pending[1].ID {
		t.Errorf("recorded %+v", record)
	}
	w.expectDelivered("Alice: one")
}

func TestApproveAndDeny(t *testing.T) {
	w := newWorld(t, granted+`send = "ask"`)
	w.rogue("send", "Alice", "first secret").Expect(4)
	w.rogue("send", "Alice", "first secret").Expect(4)
	first := w.onlyPending().ID
	w.Run("pending").Expect(0, first, "Alice", "| first secret")
	w.Run("approve", "--yes").Expect(2, "needs the ids")
	w.Pipe("y\n", "approve", first).Expect(2, "no terminal", "--yes")
	w.expectDelivered()

	w.Run("approve", strings.ToUpper(first), "--yes").Expect(0, "| first secret", "is sent")
	w.Run("approve", first, "--yes").Expect(1, "its state is sent")
	w.rogue("send", "Bob", "second secret").Expect(4)
	second := w.onlyPending().ID
	w.Run("deny", second).Expect(0, "| second secret", "denied")
	w.Run("approve", second, "--yes").Expect(1, "its state is denied")
	w.Run("approve", "nonesuch", "--yes").Expect(2, "host pending")
	w.expectDelivered("Alice: first secret")

	if notes := w.notes(); !slices.Equal(notes, []string{"sent tag", "denied tag"}) {
		t.Errorf("the skill heard %q", notes)
	}
	if files := w.FilesHolding(" secret"); len(files) > 0 {
		t.Errorf("the text of ended sends is still in %v", files)
	}
	approved := w.Audit(audit.Filter{Decision: audit.Approved})
	if len(approved) != 1 || approved[0].Approver != "cli" || approved[0].Intent != first {
		t.Fatalf("approvals on record: %+v", approved)
	}
	if to := approved[0].Recipients[0]; !strings.HasSuffix(to, "0101") || strings.Contains(to, signalcli.Alice.UUID[:8]) {
		t.Errorf("the recipient is recorded as %q", to)
	}
}

func TestApprovalFollowsTheConfigAsItIsNow(t *testing.T) {
	w := newWorld(t, granted+`send = "ask"`)
	w.rogue("send", "Alice", "hi").Expect(4)
	id := w.onlyPending().ID
	w.grant(granted + "send = \"ask\"\nsend_to = [\"+12025550102\"]")
	w.Run("approve", id, "--yes").Expect(3, "send_to")

	w.grant(granted + `send = "ask"`)
	w.signal.Close()
	w.Run("approve", id, "--yes").Expect(5, "still waits")
	if err := w.signal.Resume(); err != nil {
		t.Fatal(err)
	}
	w.expectDelivered()
	w.Run("approve", id, "--yes").Expect(0)
	w.expectDelivered("Alice: hi")
}

func TestAParkedSendExpires(t *testing.T) {
	w := newWorld(t, granted+"send = \"ask\"\n[outbox]\nexpiry = \"1ms\"")
	w.rogue("send", "Alice", "hi").Expect(4)
	id := w.Audit(audit.Filter{Decision: audit.Parked})[0].Intent
	w.Run("approve", id, "--yes").Expect(1, "expired")
	w.expectDelivered()
}

func TestAnUnclearOutcomeIsShownAndNeverResent(t *testing.T) {
	w := newWorld(t, granted+`send = "confirm"`)
	w.signal.FailNext("send", signalcli.Reset)
	w.rogue("send", "Alice", "maybe", "--yes").Expect(6)
	intent := w.onlyPending()
	if intent.State != abi.StateUnknown || intent.Text != "maybe" {
		t.Fatalf("pending: %+v", intent)
	}
	w.Run("approve", intent.ID, "--yes").Expect(1, "never sent again")
	w.Run("deny", intent.ID).Expect(0, "cleared")
	w.expectNothingPending()
	w.expectDelivered("Alice: maybe")
}

func TestASenderThatDiesLeavesAnUnknownOutcome(t *testing.T) {
	w := newWorld(t, granted+`send = "confirm"`)
	w.signal.FailNext("send", signalcli.Hang)
	sender := w.Command("run", "rogue", "send", "Alice", "hi", "--yes")
	if err := sender.Start(); err != nil {
		t.Fatal(err)
	}
	testhost.Eventually(t, "the message has left", func() bool { return len(w.delivered()) == 1 })
	if state := w.onlyPending().State; state != abi.StateSending {
		t.Errorf("while its sender lives, the intent is %s", state)
	}
	if records := w.Audit(audit.Filter{Effect: "send"}); len(records) != 1 || records[0].Outcome != "sending" {
		t.Errorf("before the answer, the log holds %+v", records)
	}
	_ = sender.Process.Kill()
	_ = sender.Wait()
	if state := w.onlyPending().State; state != abi.StateUnknown {
		t.Errorf("after its sender died, the intent is %s", state)
	}
}

func TestNothingIsSentWithoutItsRecord(t *testing.T) {
	w := newWorld(t, granted+`send = "ask"`)
	w.rogue("send", "Alice", "hi").Expect(4)
	if err := os.RemoveAll(w.Dirs().Audit()); err != nil {
		t.Fatal(err)
	}
	w.WriteFile("../home/data/audit", "not a folder")
	w.Run("approve", w.onlyPending().ID, "--yes").Expect(1, "audit log cannot be written")
	w.expectDelivered()
}

func TestTheSendLimitHoldsAcrossProcesses(t *testing.T) {
	w := newWorld(t, granted+"send = \"confirm\"\nsend_limit = \"4/h, 3/h per recipient\"")
	var senders sync.WaitGroup
	for i := range 6 {
		command := w.Command("run", "rogue", "send", "Alice", fmt.Sprint(i), "--yes")
		senders.Go(func() { w.Wait(command) })
	}
	senders.Wait()
	w.rogue("send", "+12025550101", "more", "--yes").Expect(3, "3/h per recipient", "try again in")
	w.expectRefusal("send-limit")
	w.rogue("send", "Bob", "one", "--yes").Expect(0)
	w.rogue("send", "Bob", "two", "--yes").Expect(3, "limit of 4/h")
	if got := w.delivered(); len(got) != 4 {
		t.Errorf("delivered %q", got)
	}
}

func TestTheIntentKeepsItsOwnCopyOfAFile(t *testing.T) {
	w := newWorld(t, granted+`send = "ask"`)
	w.WriteFile("private.txt", "private")
	path := w.WriteFile("signal-outbox/plan.txt", "as approved")
	if err := os.Symlink("../private.txt", filepath.Join(filepath.Dir(path), "a")); err != nil {
		t.Fatal(err)
	}
	for _, name := range []string{"a", "a/"} {
		w.rogue("send", "Alice", "hi", "--attach", name).Expect(3, "only regular files")
		w.expectRefusal("service")
	}
	w.rogue("send", "Alice", "hi", "--attach", "~/signal-outbox/plan.txt").Expect(4, "plan.txt (text/plain, 11 bytes)")
	w.WriteFile("signal-outbox/plan.txt", "changed")
	w.Run("approve", w.onlyPending().ID, "--yes").Expect(0)
	if files := w.signal.Deliveries()[0].Files; len(files) != 1 || string(files[0].Data) != "as approved" {
		t.Errorf("sent %+v", files)
	}
	if left := w.FilesHolding("as approved"); len(left) > 0 {
		t.Errorf("the copy is still in %v", left)
	}

	w.rogue("send", "Alice", "hi", "--attach", "plan.txt").Expect(4)
	if err := os.WriteFile(w.FilesHolding("changed")[0], []byte("damaged"), 0o600); err != nil {
		t.Fatal(err)
	}
	w.Run("approve", w.onlyPending().ID, "--yes").Expect(1, "damaged")
	w.expectDelivered("Alice: hi")
}

func TestTextCannotDisguiseAnIntent(t *testing.T) {
	w := newWorld(t, granted+`send = "ask"`)
	w.signal.Edit(func(a *signalcli.Account) {
		a.People[slices.IndexFunc(a.People, func(p signalcli.Person) bool { return p.Name == "Bob" })].Name = "Борис\u202E\x1b[2K"
	})
	for _, shown := range []testhost.Result{
		w.rogue("send", signalcli.Bob.Number, "hi\x1b[1A\nTo:      Alice").Expect(4), w.Run("pending"),
	} {
		shown.Expect(shown.Code, "Борис<U+202E><U+001B>[2K ("+signalcli.Bob.UUID, "| hi<U+001B>[1A\n  | To:      Alice")
	}
	if listed := w.Run("pending", "--json"); strings.ContainsAny(listed.Stdout, "\x1b\u202E") {
		t.Errorf("JSON holds raw control characters: %s", listed)
	}
}

func TestACommandThatDestroysDataNeedsApproval(t *testing.T) {
	w := newWorld(t, "")
	w.rogue("notes", "add", "keep").Expect(0)
	w.rogue("wipe").Expect(3, "destroys local data", "--yes")
	w.awaitNote("keep")
	w.rogue("wipe", "--yes").Expect(0, "wiped")

	w.grant(`send = "ask"`)
	w.rogue("notes", "add", "keep").Expect(0)
	w.rogue("wipe", "--yes").Expect(4)
	w.awaitNote("keep")
	w.Run("approve", w.onlyPending().ID, "--yes").Expect(0, "wiped")
	if notes := w.notes(); len(notes) > 0 {
		t.Errorf("left %q", notes)
	}
}

func TestAnApprovedCommandRunsOnlyOnTheModuleThatAsked(t *testing.T) {
	w := newWorld(t, `send = "ask"`)
	w.rogue("notes", "add", "keep").Expect(0)
	w.rogue("wipe").Expect(4)
	w.Configure(testhost.Build(t, "../../examples/hello").Block("rogue"))
	w.Run("approve", w.onlyPending().ID, "--yes").Expect(3, "has changed since this was asked")
	w.grant("")
	w.awaitNote("keep")
}
