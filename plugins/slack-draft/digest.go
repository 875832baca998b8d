package main

import (
	"cmp"
	"fmt"
	"strconv"
	"strings"
	"time"

	"github.com/skillhost/skillhost/plugins/slack-draft/text"
	"github.com/skillhost/skillhost/sdk"
	"github.com/skillhost/skillhost/sdk/store"
)

const digestLines = 20

var digestTimer = sdk.Timer[struct{}]("digest")

var digestFeatures = on(digestTimer, sdk.Handling{Effect: sdk.Draft}, (*desk).digest)

// planDigest asks for a digest at the next turn of the interval. A timer, unlike
// a schedule, lets the skill sleep while nothing waits.
func (d *desk) planDigest() error {
	interval := time.Duration(d.config.Focus.Budget.DigestMinutes) * time.Minute
	return d.planDigestAt(time.Now().Truncate(interval).Add(interval))
}

func (d *desk) planDigestAt(at time.Time) error {
	if !d.config.Inbox.Enabled {
		return nil
	}
	if quiet := d.config.rules().QuietHours; quiet.Enabled {
		at = quiet.Over(at, d.call.Local)
	}
	return sdk.SetTimer(d.call, digestTimer, at, strconv.FormatInt(at.Unix(), 10), struct{}{})
}

// digest tells the owner, in one message, of the items that got no card.
func (d *desk) digest(sdk.Event[struct{}]) error {
	if now := time.Now(); !d.config.Inbox.Enabled || d.config.rules().QuietHours.Cover(d.call.Local(now)) {
		return d.planDigestAt(now) // the machine slept past the planned time
	}
	ids, err := store.Column[int64](d.db, `SELECT id FROM items WHERE untold ORDER BY rank, id`)
	if len(ids) == 0 {
		return err
	}
	entries, err := store.Rows[entry](d.db, `SELECT `+entryColumns+` FROM items
		WHERE id IN (SELECT value FROM json_each(?)) ORDER BY rank, id`, ids[:min(digestLines, len(ids))])
	if err != nil {
		return err
	}
	lines := []string{fmt.Sprintf("New in your inbox, without a card: %d", len(ids))}
	for _, e := range entries {
		lines = append(lines, e.digestLine())
	}
	if more := len(ids) - len(entries); more > 0 {
		lines = append(lines, fmt.Sprintf("…and %d more, in \"host run slack-draft inbox\".", more))
	}
	if err := d.tell(strings.Join(append(lines, `For a card, write "draft a reply" and the link.`), "\n")); err != nil {
		return err
	}
	_, err = d.db.Exec(`UPDATE items SET untold = 0 WHERE id IN (SELECT value FROM json_each(?))`, ids)
	return err
}

func (e entry) digestLine() string {
	why := cmp.Or(text.Line(e.Problem, 120), strings.ReplaceAll(e.Held, "_", " "), e.Priority)
	return strings.TrimSpace(fmt.Sprintf("• %d, %s: %s (%s) %s", e.ID, e.origin(), e.Summary, why, e.Permalink))
}
