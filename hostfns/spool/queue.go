package spool

import (
	"context"
	"database/sql"
	"encoding/json"
	"errors"
	"math"
	"time"

	"github.com/skillhost/skillhost/internal/sqlitedb"
)

const (
	// MaxAttempts is how often an event may fail before it is set aside.
	MaxAttempts = 8
	// setAside is the due time of an event that waits for the owner.
	setAside = math.MaxInt64
)

// Take returns the next batch of up to most due events of one queue, leaving
// out the ids in busy. An event that has failed before comes alone, so that it
// takes no others down with it. If none is due, next is when one will be, or zero.
func (s *Spool) Take(ctx context.Context, skill, eventType string, most int, busy []int64) (batch []Entry, next time.Time, err error) {
	skipped, _ := json.Marshal(append([]int64{0}, busy...))
	rows, err := s.db.QueryContext(ctx, `SELECT id, service, at, due, until, attempts, once, chat, ceiling, depth, data FROM events
		WHERE skill = ? AND type = ? AND due < ? AND id NOT IN (SELECT value FROM json_each(?)) ORDER BY due, id LIMIT ?`,
		skill, eventType, int64(setAside), string(skipped), most)
	if err != nil {
		return nil, next, err
	}
	defer rows.Close()
	now, size := time.Now().UnixMilli(), 0
	for size < maxBatchBytes && rows.Next() {
		e := Entry{Skill: skill, Type: eventType}
		var at, due int64
		var until sql.NullInt64
		var chat []byte
		if err := rows.Scan(&e.ID, &e.Service, &at, &due, &until, &e.Attempts, &e.Once, &chat, &e.Ceiling, &e.Depth, &e.Data); err != nil {
			return nil, next, err
		}
		if due > now {
			return batch, time.UnixMilli(due), nil
		}
		if len(batch) > 0 && (e.Attempts > 0 || batch[0].Attempts > 0 || e.Ceiling != batch[0].Ceiling) {
			break
		}
		if err := json.Unmarshal(chat, &e.Chat); err != nil {
			return nil, next, err
		}
		if e.Time = time.UnixMilli(at); until.Valid {
			e.Until = time.UnixMilli(until.Int64)
		}
		batch, size = append(batch, e), size+len(e.Data)
	}
	return batch, next, rows.Err()
}

// Lane names the queue of one handler.
type Lane struct{ Skill, Type string }

// Earliest returns when the first event of each queue that is not empty is due.
// It hops from queue to queue in the index, so a backlog costs nothing.
func (s *Spool) Earliest(ctx context.Context) (map[Lane]time.Time, error) {
	earliest := map[Lane]time.Time{}
	for lane := (Lane{}); ; {
		var due int64
		err := s.nextLane.QueryRowContext(ctx, lane.Skill, lane.Type+"\x01").Scan(&lane.Skill, &lane.Type, &due)
		if errors.Is(err, sql.ErrNoRows) {
			return earliest, nil
		} else if err != nil {
			return nil, err
		}
		if due != setAside {
			earliest[lane] = time.UnixMilli(due)
		}
	}
}

// Oldest returns when the oldest event arrived, or now if there is none.
func (s *Spool) Oldest(ctx context.Context) (time.Time, error) {
	var at int64
	err := s.db.QueryRowContext(ctx, `SELECT coalesce(min(at), ?) FROM events`, time.Now().UnixMilli()).Scan(&at)
	return time.UnixMilli(at), err
}

// Done erases handled events.
func (s *Spool) Done(ctx context.Context, batch []Entry) error {
	_, err := s.db.ExecContext(ctx, `DELETE FROM events WHERE id IN (SELECT value FROM json_each(?))`, idList(batch))
	return err
}

// Failed puts events back, to be tried after a growing pause, and reports
// whether they were set aside instead. That never happens to a passing
// failure, such as a service that is down.
func (s *Spool) Failed(ctx context.Context, batch []Entry, problem string, passing bool) (aside bool, err error) {
	attempts := batch[0].Attempts + 1
	if passing {
		attempts = min(attempts, MaxAttempts-1)
	}
	due := time.Now().Add(PauseAfter(attempts)).UnixMilli()
	if aside = attempts >= MaxAttempts; aside {
		due = setAside
	}
	_, err = s.db.ExecContext(ctx, `UPDATE events SET attempts = ?, due = ?, problem = ? WHERE id IN (SELECT value FROM json_each(?))`,
		attempts, due, problem, idList(batch))
	return aside, err
}

// Stalled notes why events could not be handled, and leaves them their place in the queue.
func (s *Spool) Stalled(ctx context.Context, batch []Entry, problem string) error {
	_, err := s.db.ExecContext(ctx, `UPDATE events SET problem = ?1 WHERE id IN (SELECT value FROM json_each(?2)) AND problem != ?1`, problem, idList(batch))
	return err
}

// Rewind makes the failed events due whose pause began before the clock was set back.
func (s *Spool) Rewind(ctx context.Context) error {
	_, err := s.db.ExecContext(ctx, `UPDATE events SET due = 0 WHERE attempts > 0 AND due > ? AND due < ?`,
		time.Now().Add(PauseAfter(MaxAttempts)).UnixMilli(), int64(setAside))
	return err
}

// PauseAfter is the wait that follows so many failed tries.
func PauseAfter(attempts int) time.Duration { return time.Second << attempts / 4 }

func idList(batch []Entry) string {
	ids := make([]int64, len(batch))
	for i, e := range batch {
		ids[i] = e.ID
	}
	list, _ := json.Marshal(ids)
	return string(list)
}

// Queue counts one skill's events of one type.
type Queue struct {
	Skill   string `json:"skill"`
	Type    string `json:"type"`
	Waiting int    `json:"waiting"`
	// SetAside counts the events that kept failing, and Problem is how one failed, set aside or not.
	SetAside int    `json:"setAside"`
	Problem  string `json:"problem,omitempty"`
}

// Queues lists the queues that are not empty.
func (s *Spool) Queues(ctx context.Context) ([]Queue, error) {
	return sqlitedb.All(ctx, s.db, func(rows *sql.Rows) (q Queue, err error) {
		err = rows.Scan(&q.Skill, &q.Type, &q.Waiting, &q.SetAside, &q.Problem)
		return q, err
	}, `SELECT skill, type, sum(due < ?1), sum(due = ?1), max(problem) FROM events GROUP BY skill, type`, int64(setAside))
}

// Retry puts the events that were set aside back in their queues, and counts them.
func (s *Spool) Retry(ctx context.Context) (int64, error) {
	defer s.Signal()
	return affected(s.db.ExecContext(ctx, `UPDATE events SET attempts = 1, due = 0 WHERE due = ?`, int64(setAside)))
}

// Discard erases the events that were set aside, and counts them.
func (s *Spool) Discard(ctx context.Context) (int64, error) {
	return affected(s.db.ExecContext(ctx, `DELETE FROM events WHERE due = ?`, int64(setAside)))
}

// Forget erases all of a skill's events and timers, and counts them.
func (s *Spool) Forget(ctx context.Context, skill string) (int64, error) {
	return affected(s.db.ExecContext(ctx, `DELETE FROM events WHERE skill = ?`, skill))
}

func affected(result sql.Result, err error) (int64, error) {
	if err != nil {
		return 0, err
	}
	return result.RowsAffected()
}

// Subdue is for a spool from a backup, whose events may have been answered
// since. They can still be stored but answer no one, and a timer that is
// due reaches only the owner.
func (s *Spool) Subdue(ctx context.Context, now time.Time) error {
	_, err := s.db.ExecContext(ctx, `UPDATE events SET ceiling = iif(timer IS NULL OR ceiling = 'read', 'read', 'draft')
		WHERE timer IS NULL OR due <= ? OR due = ?`, now.UnixMilli(), int64(setAside))
	return err
}
