package gate

import (
	"context"
	"errors"
	"os"
	"time"

	"github.com/skillhost/skillhost/policy"
)

const (
	// remembered is how long an ended intent's state is kept. It far outlasts any redelivery of its event.
	remembered = 90 * 24 * time.Hour
	// orphanAge keeps Tidy away from files whose intent is still being stored.
	orphanAge = time.Hour
)

// Tidy drops old records, and the files and locks that crashes left behind.
func (o *Outbox) Tidy(ctx context.Context) error {
	now := time.Now()
	_, intentsErr := o.db.ExecContext(ctx, `DELETE FROM intents WHERE phase = ? AND wake < ?`, phaseErased, now.Add(-remembered).UnixMilli())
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
