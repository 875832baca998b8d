package signalmcp

import (
	"context"
	"crypto/sha256"
	"database/sql"
	"encoding/json"
	"fmt"
	"time"

	"github.com/skillhost/skillhost/hostfns"
	"github.com/skillhost/skillhost/internal/sqlitedb"
	"github.com/skillhost/skillhost/internal/when"
	"github.com/skillhost/skillhost/sdk/abi"
	"github.com/skillhost/skillhost/sdk/signalcli"
)

const jobNote = "imported from signal-mcp, which may still send it or have sent it; stop that service before you approve"

// job is a scheduled message that signal-mcp has not sent.
type job struct {
	id                        int64
	to, text, sendAt, created string
}

func (m *importer) importJobs(ctx context.Context) error {
	const table = "scheduled_messages"
	if has, err := m.db.Has(table); !has {
		return err
	}
	ended, err := m.db.Count(table, `status != 'pending'`)
	if err != nil {
		return err
	}
	m.leaveCount(ended, "scheduled messages that were sent, failed or were cancelled")
	jobs, err := sqlitedb.All(ctx, m.db, func(rows *sql.Rows) (j job, err error) {
		err = rows.Scan(&j.id, &j.to, &j.text, &j.sendAt, &j.created)
		return j, err
	}, `SELECT id, coalesce(nullif(group_id, ''), recipient, ''), message, CAST(send_at AS BLOB), CAST(created_at AS BLOB)
		FROM scheduled_messages WHERE status = 'pending' ORDER BY send_at`)
	if err != nil {
		return err
	}
	parked := 0
	for _, j := range jobs {
		if added, err := m.park(ctx, j); err != nil {
			m.Leave("scheduled message %d, for %s: %v; mend that and import again", j.id, j.sendAt, err)
		} else if added {
			parked++
		}
	}
	if parked > 0 && m.DryRun {
		m.Carry("scheduled messages, parked for your approval: %d, less those that were imported before", parked)
	} else if parked > 0 {
		m.Carry("scheduled messages, parked for your approval: %d", parked)
		m.Next = append(m.Next, `Once the old service is stopped, approve the scheduled messages: "host pending" lists them.`)
	}
	return nil
}

func (m *importer) park(ctx context.Context, j job) (added bool, err error) {
	at, err := when.ParseAhead(j.sendAt, time.Now())
	if err != nil || m.DryRun {
		return err == nil, err
	}
	s, err := m.Host.Skill(name)
	if err != nil {
		return false, err
	}
	message := signalcli.Message{To: j.to, Text: j.text}
	body, err := json.Marshal(message)
	if err != nil {
		return false, err
	}
	call := &hostfns.Call{
		Skill: s.Name, Digest: s.Digest, Manifest: s.Manifest, Grant: s.Grant, Command: "schedule_message", Effect: abi.Send, Caller: m.App.Caller(),
		Once: fmt.Sprintf("signal-mcp/%.12x", sha256.Sum256(fmt.Append(nil, j.id, "/", j.created, "/", j.sendAt))),
	}
	defer call.Release()
	// The tag is what the skill's own jobs carry.
	_, added, err = m.Host.Gateway.Park(ctx, call, abi.Request{Service: name, Op: message.Method(), NotBefore: at.UnixMilli(), Tag: "{}"}, body, jobNote)
	return added, err
}
