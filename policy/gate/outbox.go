package gate

import (
	"context"
	"crypto/rand"
	"database/sql"
	"encoding/json"
	"errors"
	"path/filepath"
	"strings"
	"sync"
	"time"

	"github.com/gofrs/flock"

	"github.com/skillhost/skillhost/internal/sqlitedb"
	"github.com/skillhost/skillhost/policy"
	"github.com/skillhost/skillhost/sdk/abi"
)

// The most intents that one skill can have waiting.
const (
	MaxParked    = 100
	MaxScheduled = 10_000
)

// A row's phase: the intent is open, has ended but its skill is not told yet,
// is kept on show because its outcome is unknown, or is erased down to its state.
const (
	phaseOpen = iota
	phaseUntold
	phaseShown
	phaseErased
)

const schemaV1 = `
CREATE TABLE intents (
	id TEXT PRIMARY KEY, skill TEXT NOT NULL, state TEXT NOT NULL, phase INTEGER NOT NULL,
	wake INTEGER NOT NULL, fingerprint TEXT NOT NULL, once TEXT NOT NULL, claim TEXT NOT NULL, body TEXT NOT NULL);
CREATE INDEX intents_phase ON intents (phase, wake);
CREATE INDEX intents_waiting ON intents (skill, state, fingerprint) WHERE phase = 0;
CREATE INDEX intents_once ON intents (once) WHERE once != '';
CREATE TABLE deliveries (skill TEXT NOT NULL, recipient TEXT NOT NULL, at INTEGER NOT NULL, intent TEXT NOT NULL);
CREATE INDEX deliveries_recent ON deliveries (skill, recipient, at);`

// Outbox stores intents. Any number of processes may have it open.
type Outbox struct {
	dir string
	db  *sql.DB

	claimMu sync.Mutex
	claim   *flock.Flock
}

// Open opens the outbox in dir.
func Open(dir string) (*Outbox, error) {
	db, err := sqlitedb.Open(filepath.Join(dir, "outbox.db"), schemaV1)
	if err != nil {
		return nil, err
	}
	return &Outbox{dir: dir, db: db}, nil
}

// Close releases the outbox. Whatever it was still sending becomes unknown.
func (o *Outbox) Close() error { return errors.Join(o.db.Close(), o.dropClaim()) }

// DB is the database, for scrubbing it and noticing other processes' changes.
func (o *Outbox) DB() *sql.DB { return o.db }

// Add stores a new intent in the state that it has: parked, scheduled or
// sending. If its event already made one, or an identical one is parked, that
// one is returned instead, with added false.
func (o *Outbox) Add(ctx context.Context, intent *Intent, limits policy.Limits) (stored *Intent, added bool, err error) {
	intent.ID = strings.ToLower(rand.Text()[:10])
	defer func() {
		if !added {
			err = errors.Join(err, o.removeFiles(intent))
			intent.ID = ""
		}
	}()
	if err := o.copyFiles(intent); err != nil {
		return nil, false, err
	}
	err = sqlitedb.Update(ctx, o.db, func(tx *sql.Tx) error {
		if stored, err = o.earlier(ctx, tx, intent); stored != nil || err != nil {
			return err
		}
		if err := checkRoom(ctx, tx, intent); err != nil {
			return err
		}
		stored = intent
		return o.save(ctx, tx, intent, "", limits)
	})
	if err != nil {
		return nil, false, err
	}
	return stored, stored == intent, nil
}

func (o *Outbox) earlier(ctx context.Context, tx *sql.Tx, intent *Intent) (*Intent, error) {
	// A cancelled or withdrawn intent never left, so its event may try again.
	found, err := o.query(ctx, tx, `once != '' AND once = ? AND state NOT IN ('cancelled', 'withdrawn')`, intent.Once)
	if len(found) == 0 && err == nil && intent.State == abi.StateParked {
		found, err = o.query(ctx, tx, `phase = 0 AND skill = ? AND state = 'parked' AND fingerprint = ? AND wake > ?`,
			intent.Skill, intent.fingerprint(), time.Now().UnixMilli())
		if len(found) > 0 && intent.Once != "" {
			// Without this note the event could park the intent anew once the first has gone out.
			twin := *intent
			twin.State, twin.Deferred = abi.StateExpired, false
			twin.Problem = "the same as " + found[0].ID
			err = o.save(ctx, tx, &twin, "", nil)
		}
	}
	if len(found) == 0 {
		return nil, err
	}
	return found[0], err
}

func checkRoom(ctx context.Context, tx *sql.Tx, intent *Intent) error {
	most, bounded := map[abi.State]int{abi.StateParked: MaxParked, abi.StateScheduled: MaxScheduled}[intent.State]
	if !bounded {
		return nil
	}
	var waiting int
	err := tx.QueryRowContext(ctx, `SELECT count(*) FROM intents WHERE phase = 0 AND skill = ? AND state = ?`, intent.Skill, intent.State).Scan(&waiting)
	if err == nil && waiting >= most {
		return abi.Errorf(abi.Refused, "%s already has %d sends %s, which is the limit", intent.Skill, most, intent.State).
			WithHint(`approve or deny some of them: "host pending" lists them`)
	}
	return err
}

// Change applies change to an intent, atomically across processes. Moving it
// to sending is the claim: it is counted against limits, and is durable on return.
func (o *Outbox) Change(ctx context.Context, id string, limits policy.Limits, change func(*Intent) error) (*Intent, error) {
	var intent *Intent
	err := sqlitedb.Update(ctx, o.db, func(tx *sql.Tx) (err error) {
		if intent, err = o.get(ctx, tx, id); err != nil {
			return err
		}
		before := intent.State
		if err := change(intent); err != nil {
			return err
		}
		return o.save(ctx, tx, intent, before, limits)
	})
	if err != nil {
		return nil, err
	}
	if intent.phase() == phaseErased {
		_ = o.removeFiles(intent) // Tidy tries again
	}
	return intent, nil
}

func (o *Outbox) save(ctx context.Context, tx *sql.Tx, intent *Intent, before abi.State, limits policy.Limits) (err error) {
	var claim string
	switch intent.State {
	case abi.StateSending:
		if claim, err = o.claimName(); err == nil {
			err = count(ctx, tx, intent, limits)
		}
	case abi.StateParked, abi.StateScheduled, abi.StateCancelled:
		if before == abi.StateSending {
			err = uncount(ctx, tx, intent)
		}
	}
	if err != nil {
		return err
	}
	kept, fingerprint := *intent, ""
	if intent.State == abi.StateParked {
		fingerprint = intent.fingerprint()
	}
	if intent.phase() == phaseErased {
		kept.Content, kept.Result, kept.Tag = Content{Action: intent.Action, Local: intent.Local}, nil, ""
	}
	body, err := json.Marshal(kept)
	if err != nil {
		return err
	}
	_, err = tx.ExecContext(ctx, `INSERT INTO intents VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?) ON CONFLICT (id) DO UPDATE
		SET state = excluded.state, phase = excluded.phase, wake = excluded.wake, fingerprint = excluded.fingerprint, claim = excluded.claim, body = excluded.body`,
		intent.ID, intent.Skill, intent.State, intent.phase(), intent.wake().UnixMilli(), fingerprint, intent.Once, claim, string(body))
	return err
}

func (i *Intent) phase() int {
	switch {
	case i.State.Open():
		return phaseOpen
	case i.Deferred:
		return phaseUntold
	case i.State == abi.StateUnknown && !i.Seen:
		return phaseShown
	default:
		return phaseErased
	}
}

// wake is when a waiting intent next needs attention, or else when the intent last changed.
func (i *Intent) wake() time.Time {
	switch {
	case i.State == abi.StateParked:
		return i.Expires
	case i.State != abi.StateScheduled:
		return time.Now()
	case i.Retry.After(i.NotBefore):
		return i.Retry
	default:
		return i.NotBefore
	}
}
