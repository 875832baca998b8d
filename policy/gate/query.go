package gate

import (
	"context"
	"database/sql"
	"encoding/json"
	"strings"
	"time"

	"github.com/skillhost/skillhost/internal/sqlitedb"
	"github.com/skillhost/skillhost/sdk/abi"
)

// Get returns one intent. The id's letter case does not matter.
func (o *Outbox) Get(ctx context.Context, id string) (*Intent, error) { return o.get(ctx, o.db, id) }

func (o *Outbox) get(ctx context.Context, q sqlitedb.Querier, id string) (*Intent, error) {
	found, err := o.query(ctx, q, `id = ?`, strings.ToLower(strings.TrimSpace(id)))
	if err != nil {
		return nil, err
	}
	if len(found) == 0 {
		return nil, NoSuchIntent(id)
	}
	return found[0], nil
}

// NoSuchIntent is the error for an id that is unknown, or not the asker's.
func NoSuchIntent(id string) error {
	return abi.Errorf(abi.Usage, "the outbox has nothing with the id %q", id).WithHint(`"host pending" lists what is waiting`)
}

// Pending lists the open intents and those with an unknown outcome, oldest first: all, or those in the given states.
func (o *Outbox) Pending(ctx context.Context, states ...abi.State) ([]*Intent, error) {
	wanted, _ := json.Marshal(states) // strings always encode
	return o.query(ctx, o.db, isPending+` AND (? OR state IN (SELECT value FROM json_each(?))) ORDER BY +rowid`, phaseErased, len(states) == 0, string(wanted))
}

const isPending = `phase < ? AND (phase = 0 OR state = 'unknown')`

// CountPending counts what [Outbox.Pending] lists, by state.
func (o *Outbox) CountPending(ctx context.Context) (map[abi.State]int, error) {
	counts := map[abi.State]int{}
	_, err := sqlitedb.All(ctx, o.db, func(rows *sql.Rows) (state abi.State, err error) {
		var count int
		err = rows.Scan(&state, &count)
		counts[state] = count
		return state, err
	}, `SELECT state, count(*) FROM intents WHERE `+isPending+` GROUP BY +state`, phaseErased)
	return counts, err
}

// Due lists the intents in a waiting state whose time has come: to expire if parked, to leave if scheduled.
func (o *Outbox) Due(ctx context.Context, state abi.State) ([]*Intent, error) {
	return o.query(ctx, o.db, `phase = 0 AND +state = ? AND wake <= ? ORDER BY wake, rowid`, state, time.Now().UnixMilli())
}

// Untold lists the intents whose skills have not been told that they ended, more than grace ago.
func (o *Outbox) Untold(ctx context.Context, grace time.Duration) ([]*Intent, error) {
	return o.query(ctx, o.db, `phase = ? AND abs(wake - ?) > ?`, phaseUntold, time.Now().UnixMilli(), grace.Milliseconds())
}

// NextWake returns the first time after since at which an intent falls due, or the zero time.
func (o *Outbox) NextWake(ctx context.Context, since time.Time) (time.Time, error) {
	var next sql.NullInt64
	err := o.db.QueryRowContext(ctx, `SELECT min(wake) FROM intents WHERE phase = 0 AND wake > ?`, since.UnixMilli()).Scan(&next)
	if !next.Valid {
		return time.Time{}, err
	}
	return time.UnixMilli(next.Int64), err
}

func (o *Outbox) query(ctx context.Context, q sqlitedb.Querier, where string, args ...any) ([]*Intent, error) {
	return sqlitedb.All(ctx, q, func(rows *sql.Rows) (*Intent, error) {
		var body []byte
		intent := new(Intent)
		if err := rows.Scan(&body); err != nil {
			return nil, err
		}
		err := json.Unmarshal(body, intent)
		for n := range intent.Files {
			intent.Files[n].Path = o.filePath(intent, n)
		}
		return intent, err
	}, `SELECT body FROM intents WHERE `+where, args...)
}
