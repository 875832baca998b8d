package main

import (
	"cmp"
	"strconv"
	"time"

	"github.com/skillhost/skillhost/sdk"
	"github.com/skillhost/skillhost/sdk/abi"
	"github.com/skillhost/skillhost/sdk/signalcli"
	"github.com/skillhost/skillhost/sdk/store"
)

var scheduleFeatures = sdk.Group(
	sdk.Command(sending("schedule_message", "Send a text message at a later time",
		"It is approved now and leaves at its time, if the host's daemon is running. It waits while signal-cli is down."), scheduleMessage),
	sdk.Command(reading("list_scheduled_messages", "List the scheduled messages that are waiting, soonest first", ""), listScheduled),
	sdk.Command(sdk.Spec{
		Name: "cancel_scheduled_message", Effect: sdk.Draft, Destructive: true, Summary: "Cancel a scheduled message that has not left",
	}, cancelScheduled),
	sdk.Command(sending("run_scheduled_messages", "Send the approved scheduled messages whose time has come",
		"Needed only while the host's daemon is not running. It sends nothing early."), runScheduled),
	sdk.On(sdk.OutboxResult, sdk.Handling{Effect: sdk.Read}, func(c *sdk.Call, e sdk.Event[abi.Intent]) error {
		_, err := track(c, e.Data)
		return err
	}),
)

// openJob is the SQL condition that a job can still leave.
const openJob = `status IN ('pending', 'awaiting_approval')`

func jobStatus(state abi.State) string {
	switch state {
	case abi.StateScheduled, abi.StateSending:
		return "pending"
	case abi.StateParked:
		return "awaiting_approval"
	case abi.StateSent, abi.StateFailed, abi.StateUnknown:
		return string(state)
	default:
		return "cancelled"
	}
}

// JobResult is how a job stands.
type JobResult struct {
	ID        int64  `json:"id"`
	Status    string `json:"status"`
	Timestamp int64  `json:"timestamp,omitempty"`
	Error     string `json:"error,omitempty"`
}

// track stores what the outbox says of an intent: the message, if it was sent, and the job, if it was scheduled.
func track(c *sdk.Call, intent abi.Intent) (JobResult, error) {
	job := JobResult{Status: jobStatus(intent.State), Error: intent.Problem}
	var err error
	if job.Timestamp, err = recordIntent(c, intent); err != nil || intent.NotBefore.IsZero() {
		return job, err
	}
	if intent.State == abi.StateDenied || intent.State == abi.StateExpired {
		job.Error = "it was not approved"
	}
	db := store.Use(c)
	err = db.Transaction(func() error {
		if job.ID, err = jobOf(db, intent); err != nil {
			return err
		}
		// A view that was read before the job ended must not reopen it.
		_, err := db.Exec(`UPDATE jobs SET status = ?2, error = ?3, text = iif(?2 = 'sent', NULL, text), message = coalesce(?4 << 20 | 1, message)
			WHERE id = ?1 AND (`+openJob+` OR status = ?2 AND ?4)`, job.ID, job.Status, orNull(job.Error), orNull(job.Timestamp))
		return err
	})
	return job, err
}

// jobOf returns the number of an intent's job, and gives it one if it has none.
func jobOf(db store.DB, intent abi.Intent) (int64, error) {
	id, err := store.Value[int64](db, `SELECT id FROM jobs WHERE intent = ?`, intent.ID)
	if id != 0 || err != nil || len(intent.Recipients) == 0 {
		return id, err
	}
	chat := &party{address: addressOf(intent.Recipients[0])}
	if _, err := identify(db, []*party{chat}); err != nil {
		return 0, err
	}
	added, err := db.Exec(`INSERT INTO jobs (intent, chat, text, send_at, created_at, status) VALUES (?, ?, ?, ?, ?, 'pending')`,
		intent.ID, chat.ID, intent.Text, intent.NotBefore, intent.Created)
	return added.LastID, err
}

// Scheduled is the result of schedule_message.
type Scheduled struct {
	JobID  int64  `json:"job_id"`
	SendAt string `json:"send_at"`
	Outcome
}

func scheduleMessage(c *sdk.Call, args struct {
	ToChat
	SendAt  string `json:"send_at" arg:"required,positional,future" alias:"at" help:"when, such as 2027-03-14 09:30 or \"in 2h\"; local time unless a zone follows"`
	Message string `json:"message" arg:"required,rest,stdin,text" help:"the text"`
},
) (Scheduled, error) {
	at, err := parseTime(args.SendAt)
	if err != nil {
		return Scheduled{}, err
	}
	result := Scheduled{SendAt: c.Local(at).Format(isoTime), Status: "scheduled"}
	if !at.After(time.Now()) {
		return result, abi.Errorf(abi.Usage, "%s has passed", result.SendAt).WithHint(`give a time in the future, such as "in 2h"`)
	}
	if _, err := args.resolve(c); err != nil {
		return result, err
	}
	intent, sendErr := signalcli.New(c.Tagged("{}")).Schedule(at, signalcli.Message{To: args.typed(), Text: args.Message})
	if abi.Is(sendErr, abi.Parked) {
		intent, err = c.Intent(abi.AsError(sendErr).Intent)
	} else {
		err = sendErr
	}
	if err != nil {
		return result, err
	}
	job, err := track(c, intent)
	if err != nil {
		return result, err
	}
	if status, err := c.Status(signalcli.Service); err == nil && !status.Daemon {
		result.Warning = `the host's daemon is not running, so nothing will send it; start it with "host start"`
	}
	result.JobID = job.ID
	return result, sendErr
}

// syncJobs catches up with the outbox, whose results come as events only while the daemon runs.
func syncJobs(c *sdk.Call) error {
	intents, err := c.RequestRaw(abi.HostService, abi.OpIntents, nil)
	if err != nil {
		return err
	}
	openStatuses := map[abi.State]string{}
	for _, state := range []abi.State{abi.StateParked, abi.StateScheduled, abi.StateSending} {
		openStatuses[state] = jobStatus(state)
	}
	// A job that is current has the same row on both sides.
	outdated, err := store.Column[string](store.Use(c), `
		SELECT DISTINCT intent FROM (
			SELECT key AS place, value ->> 'id' AS intent, ? ->> (value ->> 'state') AS status, value ->> 'problem' AS error
				FROM jsonb_each(?) WHERE value ->> 'notBefore' IS NOT NULL AND status IS NOT NULL
			UNION ALL SELECT NULL, intent, status, error FROM jobs WHERE `+openJob+`)
		GROUP BY intent, status, error HAVING count(*) = 1 ORDER BY place`, openStatuses, store.JSON(intents))
	if err != nil {
		return err
	}
	for _, id := range outdated {
		intent, err := c.Intent(id)
		if abi.Is(err, abi.Usage) {
			intent, err = abi.Intent{ID: id, State: abi.StateUnknown, Problem: "the outbox no longer has it"}, nil
		}
		if err != nil {
			return err
		}
		intent.NotBefore = cmp.Or(intent.NotBefore, time.Now()) // an ended intent may have lost it
		if _, err := track(c, intent); err != nil {
			return err
		}
	}
	return nil
}

// Job is a scheduled message.
type Job struct {
	ID        int64   `json:"id"`
	Recipient *string `json:"recipient"`
	GroupID   *string `json:"group_id"`
	Name      string  `json:"name"`
	Message   string  `json:"message"`
	SendAt    string  `json:"send_at"`
	CreatedAt string  `json:"created_at"`
	Status    string  `json:"status" enum:"pending,awaiting_approval,sent,failed,cancelled,unknown" help:"unknown means that it may have been sent"`
	Error     *string `json:"error"`
}

// Jobs is a list of scheduled messages.
type Jobs []Job

var jobList = longList{
	`id AS JOB, ` + shortTimeOf("send_at") + ` AS "WHEN", name AS "TO", status AS STATUS, message AS MESSAGE, error AS PROBLEM`,
	"No scheduled messages.",
}

func listScheduled(c *sdk.Call, args struct {
	IncludeDone bool `json:"include_done" default:"false" alias:"all" help:"also those that were sent, failed or cancelled"`
},
) (sdk.Raw[Jobs], error) {
	if err := syncJobs(c); err != nil {
		return nil, err
	}
	return jobList.result(readHistory(c, jobList.query(c, `
		SELECT j.id, iif(p.group_id IS NULL, p.address) AS recipient, p.group_id, coalesce(p.label, 'me') AS name,
			coalesce(j.text, (SELECT body FROM messages WHERE id = j.message), '') AS message,
			local_time(send_at) AS send_at, local_time(created_at) AS created_at, status, error
		FROM jobs j JOIN parties p ON p.id = j.chat WHERE (? OR `+openJob+`) AND `+mayRead("j.chat")+` ORDER BY j.send_at, j.id`, args.IncludeDone)))
}

// Cancelled is the result of cancel_scheduled_message.
type Cancelled struct {
	Status string `json:"status"`
	JobID  int64  `json:"job_id"`
}

func cancelScheduled(c *sdk.Call, args struct {
	JobID int64 `json:"job_id" arg:"required,positional" help:"the id from list_scheduled_messages"`
},
) (Cancelled, error) {
	id, err := store.Value[string](store.Use(c), `SELECT intent FROM jobs WHERE id = ?`, args.JobID)
	if err != nil {
		return Cancelled{}, err
	}
	if id == "" {
		return Cancelled{}, abi.Errorf(abi.Usage, "there is no job %d", args.JobID).WithHint("list_scheduled_messages shows them")
	}
	if intent, err := c.Intent(id); err == nil && !intent.State.Open() {
		return Cancelled{}, abi.Errorf(abi.Failed, "job %d cannot be cancelled: its status is %s", args.JobID, jobStatus(intent.State))
	}
	withdrawn, err := c.Withdraw(id)
	if err == nil {
		_, err = track(c, withdrawn)
	}
	return Cancelled{"cancelled", args.JobID}, err
}

// Run is the result of run_scheduled_messages.
type Run struct {
	Processed int         `json:"processed"`
	Results   []JobResult `json:"results"`
}

// Text lists what became of each job.
func (r Run) Text() string {
	table := sdk.Table{{"JOB", "STATUS", "PROBLEM"}}
	for _, job := range r.Results {
		table.Add(strconv.FormatInt(job.ID, 10), job.Status, job.Error)
	}
	return tableOr(table, "No scheduled message is due.")
}

func runScheduled(c *sdk.Call, _ struct{}) (Run, error) {
	intents, err := c.Flush()
	if err != nil {
		return Run{}, err
	}
	run := Run{Processed: len(intents), Results: make([]JobResult, len(intents))}
	for i, intent := range intents {
		if run.Results[i], err = track(c, intent); err != nil {
			return run, err
		}
	}
	return run, nil
}
