package main

import (
	"slices"
	"strconv"
	"time"

	"github.com/skillhost/skillhost/sdk"
	"github.com/skillhost/skillhost/sdk/signalcli"
	"github.com/skillhost/skillhost/sdk/store"
)

var (
	upkeepTimer = sdk.Timer[struct{}]("upkeep")

	upkeepFeatures = sdk.On(upkeepTimer, sdk.Handling{Effect: sdk.Read}, func(c *sdk.Call, _ sdk.Event[struct{}]) error { return upkeep(c) })
)

// claimRetry is how soon an admin's delete is checked again when signal-cli cannot say who the admins are.
const claimRetry = 15 * time.Second

// startedAhead holds for a message whose timer started in the future, so the clock has been set back since.
// The second allows for rounding. A clock that is even before the message's sending is the one at fault,
// and a timer that it started would end at once when it is corrected.
const startedAhead = `expires_at IS NOT NULL AND expires_at - expires_in * 1000 > ` + nowMS + ` + 1000 AND id >> 20 <= ` + nowMS

// upkeep removes what has expired or been deleted, and asks to run again when there will be more.
func upkeep(c *sdk.Call) error {
	db := store.Use(c)
	work, err := store.Row[struct {
		Expiry               int64
		Ahead, Claims, Files bool
	}](db, `SELECT (SELECT min(expires_at) FROM messages WHERE expires_at IS NOT NULL) AS Expiry,
		EXISTS (SELECT 1 FROM messages WHERE `+startedAhead+`) AS "Ahead:bool",
		EXISTS (SELECT 1 FROM marks WHERE kind = 'claim') AS "Claims:bool", EXISTS (SELECT 1 FROM files WHERE message IS NULL) AS "Files:bool"`)
	if err != nil {
		return err
	}
	if work.Ahead {
		if _, err := db.Exec(`UPDATE messages SET expires_at = ` + nowMS + ` + expires_in * 1000 WHERE ` + startedAhead); err != nil {
			return err
		}
		return upkeep(c)
	}
	if now := time.Now().UnixMilli(); work.Expiry != 0 && work.Expiry <= now {
		if err := expire(db, now); err != nil {
			return err
		}
		return upkeep(c)
	}
	if work.Expiry != 0 {
		// Each time has its own key, so a call with older knowledge cannot put off an earlier timer.
		if err := sdk.SetTimer(c, upkeepTimer, time.UnixMilli(work.Expiry), strconv.FormatInt(work.Expiry, 10), struct{}{}); err != nil {
			return err
		}
	}
	if work.Claims {
		if err := judgeClaims(c); err != nil {
			return err
		}
	}
	if work.Files || work.Claims {
		return removeOrphanedFiles(c)
	}
	return nil
}

// expire deletes messages whose time is up. A mark keeps a replay or an import from bringing them back.
func expire(db store.DB, now int64) error {
	const due = `SELECT id FROM messages WHERE expires_at <= ? ORDER BY expires_at LIMIT 1000`
	_, err := db.Batch(
		store.SQL(`DELETE FROM marks WHERE message IN (`+due+`)`, now),
		store.SQL(`INSERT INTO marks SELECT id, 'expired', 0, 0, 0, NULL FROM (`+due+`)`, now),
		store.SQL(`DELETE FROM messages WHERE id IN (`+due+`)`, now),
	)
	return err
}

// judgeClaims carries out the deletes of those who are admins of the group, and drops the others.
func judgeClaims(c *sdk.Call) error {
	db := store.Use(c)
	claims, err := store.Rows[struct {
		Message, Actor      int64
		Group, UUID, Number string
	}](db, `SELECT k.message, k.actor, g.group_id AS "group", p.uuid, p.number
		FROM marks k JOIN parties g ON g.id = k.chat JOIN parties p ON p.id = k.actor WHERE k.kind = 'claim'`)
	if err != nil {
		return err
	}
	var claimed signalcli.Lookup
	for _, claim := range claims {
		claimed.Among = append(claimed.Among, claim.Group)
	}
	list, err := signalcli.New(c).List(signalcli.ListGroups, claimed)
	if err != nil {
		return sdk.SetTimer(c, upkeepTimer, time.Now().Add(claimRetry), "claims", struct{}{})
	}
	groups, err := sdk.Raw[[]signalcli.Group](list).Decode()
	if err != nil {
		return err
	}
	return db.Transaction(func() error {
		var judged []int64
		for _, claim := range claims {
			verdict := `DELETE FROM marks`
			if isAdmin(groups, claim.Group, address{UUID: claim.UUID, Number: claim.Number}) {
				verdict = `UPDATE OR REPLACE marks SET kind = 'admin'`
			}
			if _, err := db.Exec(verdict+` WHERE message = ? AND kind = 'claim' AND actor = ?`, claim.Message, claim.Actor); err != nil {
				return err
			}
			judged = append(judged, claim.Message)
		}
		return settle(db, judged)
	})
}

func isAdmin(groups []signalcli.Group, groupID string, who address) bool {
	i := slices.IndexFunc(groups, func(g signalcli.Group) bool { return g.ID == groupID })
	return i >= 0 && slices.ContainsFunc(groups[i].Members, func(m signalcli.Member) bool {
		if m.UUID != "" && who.UUID != "" {
			return m.IsAdmin && m.UUID == who.UUID
		}
		return m.IsAdmin && m.Number != "" && m.Number == who.Number
	})
}

// removeOrphanedFiles deletes the fetched copies of attachments whose message has gone.
func removeOrphanedFiles(c *sdk.Call) error {
	db := store.Use(c)
	for {
		ids, err := store.Column[string](db, `SELECT id FROM files WHERE message IS NULL LIMIT 1000`)
		if err != nil || len(ids) == 0 {
			return err
		}
		if err := signalcli.New(c).RemoveAttachments(ids); err != nil {
			return err
		}
		if _, err := db.Exec(`DELETE FROM files WHERE message IS NULL AND id IN (SELECT value FROM json_each(?))`, ids); err != nil {
			return err
		}
	}
}
