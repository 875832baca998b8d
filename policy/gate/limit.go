package gate

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"time"

	"github.com/skillhost/skillhost/policy"
	"github.com/skillhost/skillhost/sdk/abi"
)

// OverLimit reports a send that its skill's send_limit does not admit yet.
type OverLimit struct {
	Skill string
	Limit policy.Limit
	Until time.Time
}

func (e *OverLimit) Error() string {
	return fmt.Sprintf("not sent: %s has reached its limit of %s", e.Skill, e.Limit.Text)
}

// Unwrap gives the refusal's code and hint.
func (e *OverLimit) Unwrap() error {
	return abi.Errorf(abi.Refused, "%s", e.Error()).WithHint("try again in %s, or raise send_limit under [skills.%s] in skills.toml",
		time.Until(e.Until).Truncate(time.Second)+time.Second, e.Skill)
}

// count takes a delivery from the skill's allowance. The row with an empty recipient is the total.
func count(ctx context.Context, tx *sql.Tx, intent *Intent, limits policy.Limits) error {
	if intent.Local || intent.Effect == abi.Draft {
		return nil
	}
	counters := []string{""}
	for _, r := range intent.Recipients {
		counters = append(counters, r.ID)
	}
	for _, counter := range counters {
		for _, limit := range limits {
			if limit.PerRecipient != (counter != "") {
				continue
			}
			until, err := fullUntil(ctx, tx, intent.Skill, counter, limit)
			if err != nil {
				return err
			} else if !until.IsZero() {
				return &OverLimit{Skill: intent.Skill, Limit: limit, Until: until}
			}
		}
	}
	if intent.Approver == policy.RuleStanding {
		counters = append(counters, loopCounters(intent)...)
	}
	for _, counter := range counters {
		if _, err := tx.ExecContext(ctx, `INSERT INTO deliveries VALUES (?, ?, ?, ?)`, intent.Skill, counter, time.Now().UnixMilli(), intent.ID); err != nil {
			return err
		}
	}
	return nil
}

// Looping returns a limit, if there is one, that the sends which events caused
// under a standing rule have reached for one of the intent's recipients.
func (o *Outbox) Looping(ctx context.Context, intent *Intent, limits policy.Limits) (*policy.Limit, error) {
	for _, counter := range loopCounters(intent) {
		for _, limit := range limits {
			until, err := fullUntil(ctx, o.db, intent.Skill, counter, limit)
			if err != nil {
				return nil, err
			} else if !until.IsZero() {
				return &limit, nil
			}
		}
	}
	return nil, nil
}

// loopCounters is empty unless an event caused the intent, and someone could answer it.
func loopCounters(intent *Intent) (counters []string) {
	if intent.Once == "" || intent.Fleeting {
		return nil
	}
	for _, r := range intent.Recipients {
		counters = append(counters, "by event: "+r.ID)
	}
	return counters
}

type rowQuerier interface {
	QueryRowContext(ctx context.Context, query string, args ...any) *sql.Row
}

// fullUntil returns when a counter next has room under a limit, or the zero time if it has now.
func fullUntil(ctx context.Context, db rowQuerier, skill, counter string, limit policy.Limit) (time.Time, error) {
	now, window := time.Now().UnixMilli(), limit.Window.Milliseconds()
	// The upper bound keeps a clock that was set far back from blocking all sends.
	var oldest int64
	err := db.QueryRowContext(ctx, `SELECT at FROM deliveries WHERE skill = ? AND recipient = ? AND at > ? AND at <= ? ORDER BY at DESC LIMIT 1 OFFSET ?`,
		skill, counter, now-window, now+window, limit.Count-1).Scan(&oldest)
	if errors.Is(err, sql.ErrNoRows) {
		return time.Time{}, nil
	}
	return time.UnixMilli(oldest).Add(limit.Window), err
}

// uncount gives back the allowance of an intent that never left.
func uncount(ctx context.Context, tx *sql.Tx, intent *Intent) error {
	_, err := tx.ExecContext(ctx, `DELETE FROM deliveries WHERE skill = ? AND intent = ?`, intent.Skill, intent.ID)
	return err
}
