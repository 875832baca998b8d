package gate

import (
	"context"
	"crypto/rand"
	"database/sql"
	"errors"
	"os"
	"path/filepath"

	"github.com/gofrs/flock"

	"github.com/skillhost/skillhost/internal/home"
	"github.com/skillhost/skillhost/internal/sqlitedb"
)

// A process that sends holds a lock file of its own, and its claims name that
// file. The system drops the lock when the process dies, so an abandoned claim
// is told from a slow one without a timeout or a clock.

func (o *Outbox) claimPath(name string) string { return filepath.Join(o.dir, "claims", name) }

func (o *Outbox) claimName() (string, error) {
	o.claimMu.Lock()
	defer o.claimMu.Unlock()
	if o.claim == nil {
		claim := flock.New(o.claimPath(rand.Text()))
		if err := home.Make(filepath.Dir(claim.Path())); err != nil {
			return "", err
		}
		if err := claim.Lock(); err != nil {
			return "", err
		}
		o.claim = claim
	}
	return filepath.Base(o.claim.Path()), nil
}

func (o *Outbox) dropClaim() error {
	o.claimMu.Lock()
	defer o.claimMu.Unlock()
	if o.claim == nil {
		return nil
	}
	return errors.Join(o.claim.Unlock(), os.Remove(o.claim.Path()))
}

// holderGone reports whether the process behind a claim has ended, and then removes its file.
func (o *Outbox) holderGone(name string) bool {
	probe := flock.New(o.claimPath(name), flock.SetFlag(os.O_RDONLY))
	free, err := probe.TryRLock()
	if free {
		_ = errors.Join(probe.Unlock(), os.Remove(probe.Path())) // a leftover file is found again
	}
	return free || errors.Is(err, os.ErrNotExist)
}

// Abandoned lists the intents whose sender died after claiming them.
// The index holds the state, which spares reading every waiting intent.
func (o *Outbox) Abandoned(ctx context.Context) ([]*Intent, error) {
	claims, err := sqlitedb.All(ctx, o.db, func(rows *sql.Rows) (name string, err error) {
		err = rows.Scan(&name)
		return name, err
	}, `SELECT DISTINCT claim FROM intents INDEXED BY intents_waiting WHERE phase = 0 AND state = 'sending'`)
	var abandoned []*Intent
	for _, name := range claims {
		if err == nil && o.holderGone(name) {
			var found []*Intent
			found, err = o.query(ctx, o.db, `phase = 0 AND state = 'sending' AND claim = ?`, name)
			abandoned = append(abandoned, found...)
		}
	}
	return abandoned, err
}
