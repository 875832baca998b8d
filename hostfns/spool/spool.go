// Package spool keeps events on disk from their arrival until a skill has
// handled them. Each skill that hears an event has its own row.
package spool

import (
	"bytes"
	"context"
	"database/sql"
	"encoding/json"
	"errors"
	"path/filepath"
	"time"

	"github.com/skillhost/skillhost/internal/beacon"
	"github.com/skillhost/skillhost/internal/sqlitedb"
	"github.com/skillhost/skillhost/sdk/abi"
)

// Limits of the spool.
const (
	// MaxTimers bounds the timers that one skill has waiting.
	MaxTimers = 10_000
	// MaxTimerBytes bounds one timer's key and data.
	MaxTimerBytes = 256 << 10
	// maxBatchBytes closes a batch early, so that it fits a guest's memory.
	maxBatchBytes = 4 << 20
)

const schemaV1 = `
CREATE TABLE events (
	id INTEGER PRIMARY KEY AUTOINCREMENT, skill TEXT NOT NULL, type TEXT NOT NULL, service TEXT NOT NULL,
	at INTEGER NOT NULL, due INTEGER NOT NULL, until INTEGER, attempts INTEGER NOT NULL DEFAULT 0, problem TEXT NOT NULL DEFAULT '',
	once TEXT NOT NULL, timer TEXT, chat TEXT NOT NULL, ceiling TEXT NOT NULL, depth INTEGER NOT NULL, data BLOB NOT NULL);
CREATE INDEX events_queue ON events (skill, type, due);
CREATE INDEX events_timers ON events (skill, type, timer) WHERE timer IS NOT NULL;
CREATE TABLE positions (service TEXT PRIMARY KEY, position TEXT NOT NULL);`

// Entry is one event for one skill.
type Entry struct {
	abi.Event
	Skill, Type string
	// Once names the happening across redeliveries by its service. It may be empty.
	Once string
	Chat []string
	// Ceiling bounds what handling the event may do.
	Ceiling  abi.Effect
	Depth    int
	Attempts int
	// Until, unless it is zero, is when the event is too old to be handled.
	Until time.Time
}

// Lapsed reports whether the event has waited too long.
func (e Entry) Lapsed() bool { return !e.Until.IsZero() && time.Now().After(e.Until) }

// Spool is the store of waiting events. Any number of processes may have it open.
type Spool struct {
	db       *sql.DB
	nextLane *sql.Stmt
	// Beacon signals when this process adds an event.
	beacon.Beacon
}

// Open opens the spool in dir.
func Open(dir string) (*Spool, error) {
	db, err := sqlitedb.Open(filepath.Join(dir, "spool.db"), schemaV1)
	if err != nil {
		return nil, err
	}
	nextLane, err := db.Prepare(`SELECT skill, type, due FROM events WHERE (skill, type) >= (?, ?) ORDER BY skill, type, due LIMIT 1`)
	if err != nil {
		return nil, errors.Join(err, db.Close())
	}
	return &Spool{db: db, nextLane: nextLane}, nil
}

// Close releases the spool.
func (s *Spool) Close() error { return errors.Join(s.nextLane.Close(), s.db.Close()) }

// DB is the database, for scrubbing it and noticing other processes' changes.
func (s *Spool) DB() *sql.DB { return s.db }

// Add stores entries, due at once, together with a service's position if that is not empty.
func (s *Spool) Add(ctx context.Context, service, position string, entries []Entry) error {
	defer s.Signal()
	return sqlitedb.Update(ctx, s.db, func(tx *sql.Tx) error {
		if position != "" {
			if _, err := tx.ExecContext(ctx, `INSERT OR REPLACE INTO positions VALUES (?, ?)`, service, position); err != nil {
				return err
			}
		}
		return insert(ctx, tx, 0, sql.NullString{}, entries...)
	})
}

// Timer is an entry that is due at its Time. A non-empty Key replaces the
// waiting timer with the same skill, type and key.
type Timer struct {
	Key string
	Entry
}

// SetTimers stores timers of one skill: all of them, or none.
func (s *Spool) SetTimers(ctx context.Context, timers ...Timer) error {
	if len(timers) == 0 {
		return nil
	}
	if len(timers) > MaxTimers {
		return tooManyTimers(timers[0].Skill)
	}
	defer s.Signal()
	return sqlitedb.Update(ctx, s.db, func(tx *sql.Tx) error {
		for _, timer := range timers {
			if err := setTimer(ctx, tx, timer); err != nil {
				return err
			}
		}
		var waiting int
		err := tx.QueryRowContext(ctx, `SELECT count(*) FROM events WHERE skill = ? AND timer IS NOT NULL`, timers[0].Skill).Scan(&waiting)
		if waiting > MaxTimers {
			return tooManyTimers(timers[0].Skill)
		}
		return err
	})
}

func tooManyTimers(skill string) error {
	return abi.Errorf(abi.Refused, "%s would have over %d timers waiting, which is the limit", skill, MaxTimers)
}

func setTimer(ctx context.Context, tx *sql.Tx, timer Timer) error {
	if len(timer.Key)+len(timer.Data) > MaxTimerBytes {
		return abi.Errorf(abi.Refused, "a timer can carry at most %d KiB; keep the rest in the store", MaxTimerBytes>>10)
	}
	if timer.Key != "" {
		if _, err := tx.ExecContext(ctx, `DELETE FROM events WHERE skill = ? AND type = ? AND timer = ?`, timer.Skill, timer.Type, timer.Key); err != nil {
			return err
		}
	}
	var due int64
	if timer.Time.After(time.Now()) {
		due = timer.Time.UnixMilli()
	}
	return insert(ctx, tx, due, sql.NullString{String: timer.Key, Valid: true}, timer.Entry)
}

// KeepSchedule makes sure that one event of the entry's type waits, and that it belongs to this schedule.
// One that is due after latest was planned before the clock was set back, and is replaced.
func (s *Spool) KeepSchedule(ctx context.Context, schedule string, entry Entry, latest time.Time) error {
	return sqlitedb.Update(ctx, s.db, func(tx *sql.Tx) error {
		if _, err := tx.ExecContext(ctx, `DELETE FROM events WHERE skill = ? AND type = ? AND (timer != ? OR attempts = 0 AND due > ?)`,
			entry.Skill, entry.Type, schedule, latest.UnixMilli()); err != nil {
			return err
		}
		var waiting bool
		err := tx.QueryRowContext(ctx, `SELECT count(*) > 0 FROM events WHERE skill = ? AND type = ? AND attempts = 0`, entry.Skill, entry.Type).Scan(&waiting)
		if err != nil || waiting {
			return err
		}
		return insert(ctx, tx, entry.Time.UnixMilli(), sql.NullString{String: schedule, Valid: true}, entry)
	})
}

// insert gives what is due at once the time 0, which keeps the order whatever the clock does.
func insert(ctx context.Context, tx *sql.Tx, due int64, timer sql.NullString, entries ...Entry) error {
	statement, err := tx.PrepareContext(ctx, `INSERT INTO events (skill, type, service, at, due, until, once, timer, chat, ceiling, depth, data)
		VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)`)
	if err != nil {
		return err
	}
	defer statement.Close()
	for _, e := range entries {
		chat, _ := json.Marshal(e.Chat)
		// JSON has line breaks only between its tokens, and an event travels as one line.
		data := bytes.ReplaceAll(e.Data, []byte{'\n'}, []byte{' '})
		if len(data) == 0 {
			data = []byte("null")
		}
		until := sql.NullInt64{Int64: e.Until.UnixMilli(), Valid: !e.Until.IsZero()}
		if _, err := statement.ExecContext(ctx, e.Skill, e.Type, e.Service, e.Time.UnixMilli(), due, until, e.Once, timer, string(chat), string(e.Ceiling), e.Depth, data); err != nil {
			return err
		}
	}
	return nil
}

// Position returns the last position stored for a service.
func (s *Spool) Position(ctx context.Context, service string) (position string, err error) {
	err = s.db.QueryRowContext(ctx, `SELECT position FROM positions WHERE service = ?`, service).Scan(&position)
	if errors.Is(err, sql.ErrNoRows) {
		err = nil
	}
	return position, err
}
