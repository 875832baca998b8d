package main

import (
	"cmp"
	"strings"

	"github.com/skillhost/skillhost/sdk"
	"github.com/skillhost/skillhost/sdk/signalcli"
	"github.com/skillhost/skillhost/sdk/store"
)

var contactFeatures = sdk.Group(
	sdk.Command(reading("list_contacts", "List the owner's Signal contacts", "To look for one person, find_contact is shorter."), func(c *sdk.Call, args struct {
		Search string `json:"search" arg:"rest" help:"only those with this in a name, username or number"`
	},
	) (sdk.Raw[Contacts], error) {
		return findContacts(c, args.Search)
	}),
	sdk.Command(reading("find_contact", "Find contacts by a part of a name, username or number", "Use it to tell apart people with the same name before sending."),
		func(c *sdk.Call, args struct {
			Query string `json:"query" arg:"required,rest" help:"what to look for, whatever the case and accents"`
		},
		) (sdk.Raw[Contacts], error) {
			return findContacts(c, args.Query)
		}),
	sdk.Command(reading("get_profile", "Show one person's profile name and about text", "They need not be a contact."), getProfile),
	sdk.Command(reading("get_user_status", "Check whether numbers or usernames are on Signal", "They are not told."), getUserStatus),
	sdk.Command(reading("list_identities", "List safety numbers and how far each is trusted", ""), listIdentities),
	sdk.Command(sending("update_contact", "Save or change the name that the owner gives a person", "They do not see it."), updateContact),
	sdk.Command(destroying("remove_contact", "Remove a person from the contacts", "They can still write; block_contact stops that."),
		func(c *sdk.Call, args Person) (ContactChanged, error) {
			return args.rename(c, signalcli.RemoveContact{Who: args.Number}, "removed")
		}),
	sdk.Command(destroying("block_contact", "Block a person, so that their messages and calls stop arriving", ""),
		func(c *sdk.Call, args Person) (ContactChanged, error) {
			return args.change(c, signalcli.Block{Who: args.Number}, "blocked")
		}),
	sdk.Command(sending("unblock_contact", "Unblock a person", ""), func(c *sdk.Call, args Person) (ContactChanged, error) {
		return args.change(c, signalcli.Unblock{Who: args.Number}, "unblocked")
	}),
	sdk.Command(destroying("send_message_request_response", "Accept or delete a stranger's message request",
		"Accepting shares the owner's profile with them."), answerRequest),
)

// Contact is a person as signal-cli knows them.
type Contact struct {
	Number      *string `json:"number"`
	UUID        *string `json:"uuid"`
	Username    string  `json:"username,omitempty"`
	Name        *string `json:"name" help:"what the owner calls them"`
	GivenName   *string `json:"given_name"`
	FamilyName  *string `json:"family_name"`
	ProfileName *string `json:"profile_name" help:"what they call themselves"`
	About       *string `json:"about"`
	Blocked     bool    `json:"blocked"`
	DisplayName string  `json:"display_name"`
}

// contactRows reads one of the daemon's lists as [Contacts].
var contactRows = listedContacts + `SELECT number, uuid, nullif(value ->> 'username', '') AS "username?", contact_name AS name,
	nullif(value ->> iif(` + hasSavedParts + `, '$.givenName', '$.profile.givenName'), '') AS given_name,
	nullif(value ->> iif(` + hasSavedParts + `, '$.familyName', '$.profile.familyName'), '') AS family_name,
	profile_name, nullif(value ->> '$.profile.about', '') AS about, value ->> 'isBlocked' AS "blocked:bool",
	coalesce(contact_name, profile_name, number, value ->> 'username', uuid, '') AS display_name
	FROM listed ORDER BY fold(display_name), key`

const hasSavedParts = `value ->> 'givenName' != '' OR value ->> 'familyName' != ''`

// Contacts is a list of people.
type Contacts []Contact

var contactList = longList{`display_name AS NAME, coalesce(number, "username?") AS NUMBER, uuid AS UUID, iif("blocked:bool", 'yes') AS BLOCKED, about AS ABOUT`, "No contacts found."}

func findContacts(c *sdk.Call, query string) (sdk.Raw[Contacts], error) {
	list, err := signalcli.New(c).List(signalcli.ListContacts, signalcli.Lookup{})
	if err != nil {
		return nil, err
	}
	words := strings.Fields(query)
	if digits := strings.Map(dropNumberPunctuation, query); digits != "" && strings.Trim(digits, "0123456789") == "" {
		words = []string{digits}
	}
	if len(words) > 0 {
		list, err = store.RawColumn[signalcli.Contact](store.Use(c), `
			WITH c AS MATERIALIZED (SELECT value AS contact, fold(`+searchedFields+`) AS text FROM jsonb_each(?)),
				w AS MATERIALIZED (SELECT fold(value) AS word FROM json_each(?))
			SELECT json(contact) AS "contact:json" FROM c WHERE NOT EXISTS (SELECT 1 FROM w WHERE NOT instr(coalesce(text, ''), word))`, store.JSON(list), words)
	}
	if err == nil {
		err = rememberContacts(c, list, len(words) == 0)
	}
	if err != nil {
		return nil, err
	}
	return contactList.read(c, contactRows, store.JSON(list))
}

var searchedFields = nameIn("nickName", "nickGivenName", "nickFamilyName", "name", "givenName", "familyName",
	"profile.givenName", "profile.familyName", "username", "number")

func dropNumberPunctuation(r rune) rune {
	if strings.ContainsRune("+()-./ \u00A0", r) {
		return -1
	}
	return r
}

func getProfile(c *sdk.Call, args struct {
	Number string `json:"number" arg:"required,positional" help:"a number, UUID, username or unique contact name"`
},
) (Contact, error) {
	list, err := signalcli.New(c).List(signalcli.ListContacts, signalcli.Lookup{Who: args.Number})
	if err != nil {
		return Contact{}, err
	}
	found, err := store.Row[Contact](store.Use(c), contactRows, store.JSON(list))
	if found != nil || err != nil {
		return valueOf(found), err
	}
	who, err := signalcli.New(c).Resolve(args.Number)
	a := addressOf(who)
	return Contact{Number: orNull(a.Number), UUID: orNull(a.UUID), DisplayName: cmp.Or(a.Number, a.UUID)}, err
}

// UserStatuses says who is on Signal.
type UserStatuses []signalcli.UserStatus

// Text lists the answers for people.
func (statuses UserStatuses) Text() string {
	table := sdk.Table{{"RECIPIENT", "ON SIGNAL", "UUID"}}
	for _, s := range statuses {
		registered := "no"
		if s.IsRegistered {
			registered = "yes"
		}
		table.Add(s.Recipient, registered, valueOf(s.UUID))
	}
	return table.String()
}

func getUserStatus(c *sdk.Call, args struct {
	Recipients []string `json:"recipients" arg:"required,rest" help:"numbers or usernames"`
},
) (UserStatuses, error) {
	return signalcli.New(c).UserStatus(args.Recipients)
}

// Identities is a list of safety numbers.
type Identities []signalcli.Identity

var identityList = longList{
	`coalesce(value ->> 'number', value ->> 'uuid') AS PERSON, value ->> 'trustLevel' AS TRUST, value ->> 'safetyNumber' AS "SAFETY NUMBER"`,
	"No safety numbers are known.",
}

func listIdentities(c *sdk.Call, args struct {
	Number string `json:"number" arg:"positional" help:"only this person's"`
},
) (sdk.Raw[Identities], error) {
	return identityList.relay(c, signalcli.ListIdentities, args.Number)
}

// Person names whom a change to the contacts is about.
type Person struct {
	Number string `json:"number" arg:"required,positional,recipient" help:"a number, UUID, username or unique contact name"`
}

// ContactChanged is the result of a change to the contacts.
type ContactChanged struct {
	Outcome
	Number string `json:"number"`
	Name   string `json:"name,omitempty"`
}

func (p Person) change(c *sdk.Call, request signalcli.Change, status string) (ContactChanged, error) {
	who, err := signalcli.New(c).Resolve(p.Number)
	if err != nil {
		return ContactChanged{}, err
	}
	outcome, err := change(c, request, status)
	return ContactChanged{Outcome: outcome, Number: shownID(who)}, err
}

// rename makes a change after which the person goes by another name in the store.
func (p Person) rename(c *sdk.Call, request signalcli.Change, status string) (ContactChanged, error) {
	changed, err := p.change(c, request, status)
	if err == nil {
		_ = refreshContact(c, changed.Number) // the change stands, and the next list_contacts brings the name too
	}
	return changed, err
}

func updateContact(c *sdk.Call, args struct {
	Person
	Name string `json:"name" arg:"required,rest,text" help:"the name to save"`
},
) (ContactChanged, error) {
	changed, err := args.rename(c, signalcli.ContactChange{Who: args.Number, Name: &args.Name}, "contact updated")
	changed.Name = args.Name
	return changed, err
}

// RequestAnswered is the result of send_message_request_response.
type RequestAnswered struct {
	Outcome
	Sender string `json:"sender"`
}

func answerRequest(c *sdk.Call, args struct {
	Sender string `json:"sender" arg:"required,positional,recipient" help:"who wrote"`
	Accept bool   `json:"accept" arg:"required" help:"true accepts the request, false deletes it"`
},
) (RequestAnswered, error) {
	status := "message request declined"
	if args.Accept {
		status = "message request accepted"
	}
	changed, err := Person{args.Sender}.change(c, signalcli.RequestAnswer{Who: args.Sender, Accept: args.Accept}, status)
	return RequestAnswered{changed.Outcome, changed.Number}, err
}
