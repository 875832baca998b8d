package main

import (
	"errors"
	"strings"
	"time"

	"github.com/skillhost/skillhost/sdk"
	"github.com/skillhost/skillhost/sdk/signalcli"
	"github.com/skillhost/skillhost/sdk/store"
)

var (
	directoryTimer = sdk.Timer[struct{}]("directory")

	directoryFeatures = sdk.On(directoryTimer, sdk.Handling{Effect: sdk.Read}, func(c *sdk.Call, _ sdk.Event[struct{}]) error { return refreshDirectory(c) })
)

// refreshDirectorySoon waits a little, so that a burst of new people costs the daemon one look-up.
func refreshDirectorySoon(c *sdk.Call) error {
	return sdk.SetTimer(c, directoryTimer, time.Now().Add(2*time.Second), "soon", struct{}{})
}

// refreshDirectory learns the names in the owner's address book, which events do not carry.
// When the daemon does not answer, the names stay as they are.
func refreshDirectory(c *sdk.Call) error { return errors.Join(refreshContacts(c), refreshGroups(c)) }

func refreshContacts(c *sdk.Call) error {
	contacts, err := signalcli.New(c).List(signalcli.ListContacts, signalcli.Lookup{})
	if err != nil {
		return nil
	}
	return rememberContacts(c, contacts, true)
}

// refreshContact is refreshContacts for one number or UUID. The daemon's own filter would fetch their profile from Signal.
func refreshContact(c *sdk.Call, id string) error {
	one, err := signalcli.New(c).List(signalcli.ListContacts, signalcli.Lookup{Among: []string{id}})
	if err != nil {
		return err
	} else if string(one) != "[]" {
		return rememberContacts(c, one, false)
	}
	db := store.Use(c)
	return db.Transaction(func() error {
		b := new(batch)
		if err := b.unname(db, `? IN (number, uuid)`, id); err != nil {
			return err
		}
		_, err := b.write(db)
		return err
	})
}

func refreshGroups(c *sdk.Call) error {
	groups, err := signalcli.New(c).List(signalcli.ListGroups, signalcli.Lookup{})
	if err != nil {
		return nil
	}
	return rememberGroups(c, groups)
}

// nameIn is SQL for the name that some fields of a listed contact make, or NULL.
func nameIn(fields ...string) string {
	return `nullif(trim(concat_ws(' ', value ->> '$.` + strings.Join(fields, `', value ->> '$.`) + `'), char(9, 10, 13, 32, 160)), '')`
}

// listedContacts makes a table of the daemon's list, the first argument.
// The store takes lists apart, since the guest needs many times as long.
var listedContacts = `WITH listed AS MATERIALIZED (SELECT key, value, value ->> 'uuid' AS uuid, value ->> 'number' AS number,
	coalesce(` + nameIn("nickName") + `, ` + nameIn("nickGivenName", "nickFamilyName") + `, ` + nameIn("name") + `, ` + nameIn("givenName", "familyName") + `) AS contact_name,
	` + nameIn("profile.givenName", "profile.familyName") + ` AS profile_name FROM jsonb_each(?1)) `

// listing is what one of the daemon's lists says of a party.
type listing struct {
	address
	ContactName, Name string
	Timer             int64
}

// rememberContacts stores what is new in a list. What an event has said of a person's timer or own name counts for more.
// If the list is the whole address book, each person who has left it loses the owner's name for them.
func rememberContacts(c *sdk.Call, list store.JSON, whole bool) error {
	db := store.Use(c)
	return db.Transaction(func() error {
		b, err := identifyListed(db, 1, listedContacts+`
			SELECT uuid, number, contact_name AS contactName, profile_name AS name, value ->> 'messageExpirationTime' AS timer FROM listed l
			WHERE NOT EXISTS (SELECT 1 FROM parties p WHERE (p.uuid = l.uuid OR l.uuid IS NULL AND p.number = l.number)
				AND (l.number IS NULL OR p.number = l.number) AND p.contact_name IS l.contact_name
				AND (profile_name IS NULL OR named_at > 0 OR name = profile_name)
				AND (timer_at > 1 OR timer_at = 1 AND timer = value ->> 'messageExpirationTime'))`, list)
		if err == nil && whole {
			err = b.unnameOthers(db, list)
		}
		if err == nil {
			_, err = b.write(db)
		}
		return err
	})
}

// rememberGroups stores what is new in the list. Each timer holds as of now, since a group's events do not say that it changed.
func rememberGroups(c *sdk.Call, whole []byte) error {
	db, now := store.Use(c), time.Now().UnixMilli()
	// Nearly all of the list is members.
	list, err := store.RawRows[signalcli.Group](db, `SELECT value ->> 'id' AS id, value ->> 'name' AS name,
		value ->> 'messageExpirationTime' AS messageExpirationTime FROM jsonb_each(?)`, store.JSON(whole))
	if err != nil {
		return err
	}
	return db.Transaction(func() error {
		b, err := identifyListed(db, now, `
			SELECT value ->> 'id' AS "group", value ->> 'name' AS contactName, value ->> 'messageExpirationTime' AS timer FROM jsonb_each(?)
			WHERE NOT EXISTS (SELECT 1 FROM parties WHERE group_id = value ->> 'id'
				AND contact_name IS nullif(value ->> 'name', '') AND timer = value ->> 'messageExpirationTime')`, store.JSON(list))
		if err == nil {
			_, err = b.write(db)
		}
		if err == nil {
			_, err = db.Exec(`UPDATE parties SET timer_at = max(timer_at, ?) WHERE group_id IN (SELECT value ->> 'id' FROM jsonb_each(?))`, now, store.JSON(list))
		}
		return err
	})
}

// identifyListed makes a batch of the listings that a query finds in a list, with their timers as of timerAt.
func identifyListed(db store.DB, timerAt int64, query string, list store.JSON) (*batch, error) {
	listings, err := store.Rows[listing](db, query, list)
	if err != nil {
		return nil, err
	}
	b := new(batch)
	for _, l := range listings {
		if p := b.party(l.address); p != nil {
			p.ContactName = &l.ContactName
			p.named(l.Name, 0)
			p.timed(l.Timer, timerAt)
		}
	}
	_, err = identify(db, b.parties)
	return b, err
}

// unnameOthers drops the owner's name for each person who is not in the list, unless that is empty.
func (b *batch) unnameOthers(db store.DB, list store.JSON) error {
	return b.unname(db, `id IN (WITH listed AS MATERIALIZED (SELECT value ->> 'uuid' AS uuid, value ->> 'number' AS number FROM jsonb_each(?))
		SELECT id FROM parties WHERE EXISTS (SELECT 1 FROM listed) AND (uuid IN (SELECT uuid FROM listed) OR number IN (SELECT number FROM listed)) IS NOT TRUE)`, list)
}

func (b *batch) unname(db store.DB, who string, args ...any) error {
	gone, err := store.Column[int64](db, `SELECT id FROM parties WHERE contact_name IS NOT NULL AND group_id IS NULL AND may_read(uuid, number) AND `+who, args...)
	for _, id := range gone {
		b.parties = append(b.parties, &party{ID: id, ContactName: new("")})
	}
	return err
}
