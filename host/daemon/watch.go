package daemon

import (
	"context"
	"database/sql"
	"runtime/debug"
	"runtime/metrics"
	"slices"
	"time"

	"github.com/skillhost/skillhost/host/skill"
	"github.com/skillhost/skillhost/hostfns/presence"
	"github.com/skillhost/skillhost/internal/beacon"
	"github.com/skillhost/skillhost/policy"
)

const (
	// lookEvery is how soon the daemon notices what other processes did.
	lookEvery = 400 * time.Millisecond
	// scrubEvery keeps deleted text on disk for well under a minute.
	scrubEvery = 20 * time.Second
	// tidyEvery is how often old records and leftovers are dropped.
	tidyEvery = time.Hour
)

// watch turns changes made outside this process into signals: the config, the skills' files, the outbox and the spool.
func (d *daemon) watch(ctx context.Context) {
	var config *policy.Config
	var skills []*skill.Skill
	var outboxVersion, spoolVersion int64
	last := time.Now()
	for tick := time.Tick(lookEvery); ; {
		problem := ""
		if err := d.host.ConfigProblem(); err != nil {
			problem = err.Error()
		}
		d.report.update(func(r *presence.Report) (changed bool) {
			if changed, r.ConfigProblem = r.ConfigProblem != problem, problem; changed && problem != "" {
				d.host.Log.Error(`skills.toml is invalid, so the last valid one stays in use; "host config validate" says why`)
			}
			return changed
		})
		current := d.host.Config()
		if current != config && config != nil {
			d.host.Log.Info("skills.toml was reloaded")
		}
		loaded, broken := d.host.Skills()
		d.report.skills(broken)
		if current != config || !slices.Equal(loaded, skills) {
			config, skills = current, loaded
			d.reloaded.Signal()
		}
		signalChange(ctx, d.outbox.DB(), &outboxVersion, &d.host.Gateway.Beacon)
		signalChange(ctx, d.spool.DB(), &spoolVersion, &d.spool.Beacon)
		// Go's timers stand still while the machine sleeps, and ignore a clock that is set.
		now := time.Now()
		if drift := now.Round(0).Sub(last.Round(0)) - now.Sub(last); drift.Abs() > time.Second {
			d.clockSets.Add(1)
			d.host.Gateway.Signal()
			d.spool.Signal()
		}
		last = now
		select {
		case <-ctx.Done():
			return
		case <-tick:
		}
	}
}

func signalChange(ctx context.Context, db *sql.DB, seen *int64, waiters *beacon.Beacon) {
	var version int64
	if db.QueryRowContext(ctx, "PRAGMA data_version").Scan(&version) == nil && version != *seen {
		*seen = version
		waiters.Signal()
	}
}

// tidy removes deleted text from the disk, drops old records and gives memory back after a burst.
func (d *daemon) tidy(ctx context.Context) {
	var fault complaint
	var tidied time.Time
	var allocated uint64
	for tick := time.Tick(scrubEvery); ; {
		select {
		case <-ctx.Done():
			return
		case <-tick:
		}
		err := d.host.Scrub(ctx)
		if err == nil && time.Since(tidied) > tidyEvery {
			tidied, err = time.Now(), d.tidyOutbox(ctx)
		}
		fault.note(ctx, d, "tidying failed", err)
		d.report.refresh()
		sample := []metrics.Sample{{Name: "/gc/heap/allocs:bytes"}}
		if metrics.Read(sample); sample[0].Value.Uint64()-allocated > 2<<20 {
			allocated = sample[0].Value.Uint64()
			debug.FreeOSMemory()
		}
	}
}

func (d *daemon) tidyOutbox(ctx context.Context) error {
	oldest, err := d.spool.Oldest(ctx)
	if err != nil {
		return err
	}
	return d.outbox.Tidy(ctx, oldest)
}
