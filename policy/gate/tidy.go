package gate

import (
	"context"
	"errors"
	"os"
	"time"

	"github.com/skillhost/skillhost/policy"
)

const (
	// remembered is how long an ended intent's state is kept. It far outlasts any redelivery of its event by a service.
	remembered = 90 * 24 * time.Hour
	// orphanAge keeps Tidy away from files whose intent is still being stored.
	orphanAge = time.Hour
)

// Tidy drops old records, and the files and locks that crashes left behind.
// What was sent since oldestEvent arrived is kept, since that event can still be handled again.
func (o *Outbox) Tidy(ctx context.Context, oldestEvent time.Time) error {
	now := time.Now()
	_, intentsErr := o.db.ExecContext(ctx, `DELETE FROM intents WHERE phase = ? AND wake < ? AND (once = '' OR wake < ?)`,
		phaseErased, now.Add(-remembered).UnixMilli(), oldestEvent.UnixMilli())
	_, deliveriesErr := o.db.ExecContext(ctx, `DELETE FROM deliveries WHERE at < ?`, now.Add(-policy.MaxWindow).UnixMilli())
	errs := []error{intentsErr, deliveriesErr}
	for _, name := range oldEntries(o.claimPath(""), now) {
		o.holderGone(name)
	}
	for _, id := range oldEntries(o.filesDir(""), now) {
		owners, err := o.query(ctx, o.db, `id = ? AND phase < ?`, id, phaseErased)
		if err == nil && len(owners) == 0 {
			err = os.RemoveAll(o.filesDir(id))
		}
		errs = append(errs, err)
	}
	return errors.Join(errs...)
}

// Rewind ends the pause of each scheduled intent that waits for another try,
// since the pause may have begun before the clock was set back.
func (o *Outbox) Rewind(ctx context.Context) error {
	_, err := o.db.ExecContext(ctx, `UPDATE intents SET body = json_remove(body, '$.retry'), wake = round(unixepoch(body ->> 'notBefore', 'subsec') * 1000)
		WHERE phase = 0 AND state = 'scheduled' AND wake > ? AND body ->> 'retry' IS NOT NULL`, time.Now().Add(time.Minute).UnixMilli())
	return err
}

func oldEntries(dir string, now time.Time) []string {
	entries, _ := os.ReadDir(dir) // no folder, no leftovers
	var names []string
	for _, entry := range entries {
		if info, err := entry.Info(); err == nil && now.Sub(info.ModTime()) > orphanAge {
			names = append(names, entry.Name())
		}
	}
	return names
}
