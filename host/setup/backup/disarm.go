package backup

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/skillhost/skillhost/hostfns/spool"
	"github.com/skillhost/skillhost/internal/home"
	"github.com/skillhost/skillhost/policy/audit"
	"github.com/skillhost/skillhost/policy/gate"
	"github.com/skillhost/skillhost/sdk/abi"
)

// approvalWait is how long past its time a restored message waits for approval.
const approvalWait = 24 * time.Hour

// held counts the waiting sends of a backup by what became of them.
type held struct{ parked, unknown, ended int }

func (h held) String() string {
	var out strings.Builder
	note := func(count int, text string) {
		if count > 0 {
			fmt.Fprintf(&out, "%s: %d\n", text, count)
		}
	}
	note(h.ended, "Sends that have ended since the backup, and stay ended")
	note(h.unknown, `Sends that may have gone out since, and are never sent again (see "host pending")`)
	note(h.parked, `Sends that wait for your approval (see "host pending")`)
	return out.String() + `Next: "host start", then "host doctor".`
}

// disarm makes sure that nothing in an unpacked backup can leave by itself.
// Whatever waited when it was made may have gone out since.
func disarm(ctx context.Context, unpacked, present home.Dirs, now time.Time) (h held, err error) {
	if h, err = holdIntents(ctx, unpacked, present, now); err != nil {
		return h, err
	}
	events, err := spool.Open(unpacked.Data)
	if err != nil {
		return h, err
	}
	if err := errors.Join(events.Subdue(ctx, now), events.Close(), dropNotices(unpacked), unpacked.MarkRestored(now)); err != nil {
		return h, err
	}
	log, err := audit.Open(unpacked.Audit())
	if err != nil {
		return h, err
	}
	record := audit.Record{Caller: "cli", Service: abi.HostService, Operation: "restore", Decision: audit.Allowed}
	return h, errors.Join(log.AppendDurable(record), log.Close())
}

func dropNotices(dirs home.Dirs) error {
	queues, err := fs.Glob(os.DirFS(dirs.Data), "services/*/notices.db")
	for _, queue := range queues {
		err = cmp.Or(err, os.Remove(filepath.Join(dirs.Data, queue)))
	}
	return err
}

func holdIntents(ctx context.Context, unpacked, present home.Dirs, now time.Time) (h held, err error) {
	outbox, err := gate.Open(filepath.Join(unpacked.Data, "outbox"))
	if err != nil {
		return h, err
	}
	defer func() { err = errors.Join(err, outbox.Close()) }()
	waiting, err := outbox.Pending(ctx)
	if err != nil {
		return h, err
	}
	since := laterStates(ctx, present, waiting)
	for _, intent := range waiting {
		if !intent.State.Open() {
			continue
		}
		changed, err := outbox.Change(ctx, intent.ID, nil, func(i *gate.Intent) error {
			hold(i, since[i.ID], now)
			return nil
		})
		switch {
		case err != nil:
			return h, err
		case changed.State == abi.StateParked:
			h.parked++
		case changed.State == abi.StateUnknown:
			h.unknown++
		default:
			h.ended++
		}
	}
	return h, nil
}

// laterStates asks the outbox that is being replaced. It may be missing or damaged, and then knows nothing.
func laterStates(ctx context.Context, present home.Dirs, intents []*gate.Intent) map[string]*gate.Intent {
	dir := filepath.Join(present.Data, "outbox")
	if _, err := os.Stat(dir); err != nil {
		return nil
	}
	outbox, err := gate.Open(dir)
	if err != nil {
		return nil
	}
	defer outbox.Close()
	states := map[string]*gate.Intent{}
	for _, intent := range intents {
		if later, err := outbox.Get(ctx, intent.ID); err == nil {
			states[intent.ID] = later
		}
	}
	return states
}

// hold decides about one waiting intent. later is how it stood before the restore, if that is known.
func hold(i, later *gate.Intent, now time.Time) {
	unsent := later != nil && (later.State == abi.StateParked || later.State == abi.StateScheduled)
	due := i.State == abi.StateSending || i.State == abi.StateScheduled && !i.NotBefore.After(now)
	switch {
	case later != nil && !later.State.Open():
		i.State, i.Problem = later.State, later.Problem
	case !unsent && (due || later != nil):
		i.State, i.Problem = abi.StateUnknown, "restored from a backup; it may have gone out since"
	default:
		if i.State != abi.StateParked {
			i.Expires = now.Add(max(0, i.NotBefore.Sub(now)) + approvalWait)
		}
		// Another expiry is another wait, so an answer from the phone to the earlier one no longer counts.
		i.State, i.Approver, i.Expires = abi.StateParked, "", i.Expires.Add(time.Millisecond)
		if i.Problem = "restored from a backup"; !unsent {
			i.Problem += "; it may have been sent or cancelled since, so look at the chat first"
		}
	}
}
