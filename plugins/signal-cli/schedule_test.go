package main

import (
	"testing"

	standin "github.com/skillhost/skillhost/internal/standin/signalcli"
	"github.com/skillhost/skillhost/internal/testhost"
)

func (r *rig) jobs() Jobs {
	r.t.Helper()
	return r.result[Jobs]("list_scheduled_messages", "--include-done")
}

func (r *rig) scheduleSoon(to, text string) {
	r.t.Helper()
	testhost.Soon(func(span string) testhost.Result { return r.tool("schedule_message", to, span, text, "--yes") }).Expect(0)
}

func TestAJobWaitsForSignalAndSurvivesARestart(t *testing.T) {
	r := newRig(t, standin.Options{}, "")
	daemon := r.serve()
	r.tool("list_contacts").Expect(0)
	r.tool("get_conversation", "Alice").Expect(0) // the host now has the address book
	r.signal.Close()
	r.scheduleSoon("Alice", "good morning")
	testhost.Eventually(t, "a try has failed", func() bool { return r.jobs()[0].Error != nil })
	equal(t, "status", r.jobs()[0].Status, "pending")

	daemon.Kill()
	if err := r.signal.Resume(); err != nil {
		t.Fatal(err)
	}
	r.serve()
	r.awaitStored(1)
	contains(t, quote(r.jobs()), `"message":"good morning"`, `"status":"sent","error":null`)
	equal(t, "deliveries", len(r.signal.Deliveries()), 1)
	r.tool("cancel_scheduled_message", "1").Expect(1, "sent")
}

func TestJobsRunByHandWithoutTheDaemon(t *testing.T) {
	r := newRig(t, standin.Options{}, "")
	r.tool("schedule_message", "Alice", "in 1h", "not yet", "--yes").Expect(0, "host start")
	r.scheduleSoon("Hiking", "now")
	var run Run
	testhost.Eventually(t, "the job is due", func() bool {
		run = r.result[Run]("run_scheduled_messages")
		return run.Processed > 0
	})
	equal(t, "result", run.Results[0], JobResult{ID: 2, Status: "sent", Timestamp: r.signal.Deliveries()[0].Timestamp})
	equal(t, "stored", bodies(r.chat("Hiking")), "now")
	equal(t, "waiting", r.result[Jobs]("list_scheduled_messages")[0].Message, "not yet")
	r.tool("list_scheduled_messages").Expect(0, "STATUS   MESSAGE  PROBLEM\n1 ", "pending  not yet\n")
}

func TestTimesThatCannotBeScheduled(t *testing.T) {
	r := newRig(t, standin.Options{}, "")
	r.Env = append(r.Env, "TZ=Europe/Oslo")
	for when, why := range map[string]string{"2020-01-01 10:00": "has passed", "2034-10-29 02:30": "ambiguous", "2034-03-26 02:30": "skipped", "soon": "not a time"} {
		r.tool("schedule_message", "Alice", when, "hi", "--yes").Expect(2, why)
	}
	r.tool("schedule_message", "Alice", "in 1h", "hi").Expect(3, "--yes")
	equal(t, "jobs", len(r.jobs()), 0)
	equal(t, "local time", r.result[Scheduled]("schedule_message", "Alice", "2034-07-01T10:00Z", "hi", "--yes").SendAt, "2034-07-01T12:00:00")
	equal(t, "listed", r.jobs()[0].SendAt, "2034-07-01T12:00:00")
}

func TestParkedSendsAreStoredOnceApproved(t *testing.T) {
	r := newRig(t, standin.Options{}, `send = "ask"`)
	r.tool("schedule_message", "Alice", "in 1h", "later").Expect(4)
	equal(t, "status", r.jobs()[0].Status, "awaiting_approval")
	r.Run("deny", r.Pending()[0].ID).Expect(0)
	contains(t, quote(r.jobs()), `"status":"cancelled","error":"it was not approved"`)

	r.tool("send_message", "Alice", "approved", "--quote-author=Alice", "--quote-timestamp=1790000001000").Expect(4)
	equal(t, "before approval", len(r.chat("Alice")), 0)
	r.Run("approve", r.Pending()[0].ID, "--yes").Expect(0)
	contains(t, quote(r.chat("Alice")), `"body":"approved"`, `"quote_id":"1790000001000"`)

	r.serve()
	r.tool("send_message", "Alice", "with the daemon").Expect(4)
	r.Run("approve", r.Pending()[0].ID, "--yes").Expect(0)
	r.awaitStored(2)
}
