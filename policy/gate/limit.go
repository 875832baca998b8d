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
	now := time.Now().UnixMilli()
	counters := []string{""}
	for _, r := range intent.Recipients {
		counters = append(counters, r.ID)
	}
	for _, recipient := range counters {
		for _, limit := range limits {
			if limit.PerRecipient != (recipient != "") {
				continue
			}
			// The upper bound keeps a clock that was set far back from blocking all sends.
			var oldest int64
			err := tx.QueryRowContext(ctx, `SELECT at FROM deliveries WHERE skill = ? AND recipient = ? AND at > ? AND at <= ? ORDER BY at DESC LIMIT 1 OFFSET ?`,
				intent.Skill, recipient, now-limit.Window.Milliseconds(), now+limit.Window.Milliseconds(), limit.Count-1).Scan(&oldest)
			if err == nil {
				return &OverLimit{Skill: intent.Skill, Limit: limit, Until: time.UnixMilli(oldest).Add(limit.Window)}
			} else if !errors.Is(err, sql.ErrNoRows) {
				return err
			}
		}
		if _, err := tx.ExecContext(ctx, `INSERT INTO deliveries VALUES (?, ?, ?, ?)`, intent.Skill, recipient, now, intent.ID); err != nil {
			return err
		}
	}
	return nil
}

// uncount gives back the allowance of an intent that never left.
func uncount(ctx context.Context, tx *sql.Tx, intent *Intent) error {
	_, err := tx.ExecContext(ctx, `DELETE FROM deliveries WHERE skill = ? AND intent = ?`, intent.Skill, intent.ID)
	return err
}
