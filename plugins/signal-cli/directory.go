package main

import (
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
func refreshDirectory(c *sdk.Call) error {
	client := signalcli.New(c)
	contacts, _ := client.Contacts()
	groups, _ := client.Groups()
	return remember(c, contacts, groups)
}

// remember stores what the daemon lists. What an event has said of a person's timer or own name counts for more.
func remember(c *sdk.Call, contacts []signalcli.Contact, groups []signalcli.Group) error {
	var b batch
	for _, contact := range contacts {
		if p := b.party(address{UUID: contact.UUID, Number: contact.Number}); p != nil {
			p.ContactName = new(contactName(contact))
			p.named(profileName(contact), 0)
			p.timed(int64(contact.Expiration), 1)
		}
	}
	for _, group := range groups {
		if p := b.party(address{Group: group.ID}); p != nil {
			p.ContactName = &group.Name
			p.timed(int64(group.Expiration), time.Now().UnixMilli()) // a group's events do not say that it changed
		}
	}
	db := store.Use(c)
	return db.Transaction(func() error {
		if _, err := identify(db, b.parties); err != nil {
			return err
		}
		if len(contacts) > 0 {
			if err := b.unnameOthers(db); err != nil {
				return err
			}
		}
		_, err := b.write(db)
		return err
	})
}

// unnameOthers drops the owner's name for each person who has left the address book, which the batch holds.
func (b *batch) unnameOthers(db store.DB) error {
	listed := make([]int64, len(b.parties))
	for i, p := range b.parties {
		listed[i] = p.ID
	}
	gone, err := store.Column[int64](db, `SELECT id FROM parties WHERE contact_name IS NOT NULL AND group_id IS NULL
		AND id NOT IN (SELECT value FROM json_each(?)) AND may_read(uuid, number)`, listed)
	for _, id := range gone {
		b.parties = append(b.parties, &party{ID: id, ContactName: new("")})
	}
	return err
}

// contactName is what the owner calls a person, if anything.
func contactName(c signalcli.Contact) string {
	for _, name := range []string{c.NickName, c.NickGivenName + " " + c.NickFamilyName, c.Name, c.GivenName + " " + c.FamilyName} {
		if name = strings.TrimSpace(name); name != "" {
			return name
		}
	}
	return ""
}

func profileName(c signalcli.Contact) string {
	if c.Profile == nil {
		return ""
	}
	return strings.TrimSpace(c.Profile.GivenName + " " + c.Profile.FamilyName)
}
