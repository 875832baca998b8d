package main

import (
	"encoding/json"
	"testing"

	"github.com/skillhost/skillhost/sdk/signalcli"
)

func (n *native) list(name, entries string) {
	n.HandleRaw(signalcli.Service, name, func([]byte) ([]byte, error) { return []byte("[" + entries + "]"), nil })
}

func TestEachChangeToTheDaemonsListsReachesTheStore(t *testing.T) {
	n := newNative(t)
	n.list(signalcli.ListContacts, "")
	n.receive(`{"envelope":{"sourceNumber":"` + alice.Number + `","timestamp":1790000001000,"dataMessage":{"timestamp":1790000001000,"message":"Hi"}}}`)
	contact := func(fields string) string {
		return `{"uuid":"` + alice.UUID + `","number":"` + alice.Number + `","messageExpirationTime":0,"isBlocked":false,` + fields + `}`
	}
	other := `{"uuid":"` + bob.UUID + `","name":"Bob","messageExpirationTime":0,"isBlocked":false}`
	for _, step := range [][2]string{
		{contact(`"profile":{"givenName":"A"}`), "A"},
		{contact(`"profile":{"givenName":"A","familyName":"B"}`), "A B"},
		{contact(`"name":" Al\n"`), "Al"},
		{contact(`"name":"Al","nickFamilyName":"R&D \"Zoë\""`), `R&D "Zoë"`},
		{"", `R&D "Zoë"`},
		{other, "A B"},
	} {
		n.list(signalcli.ListContacts, step[0])
		n.call[Contacts]("list_contacts", `{}`)
		equal(t, "the name after "+step[0], n.all()[0].SenderName, step[1])
	}

	n.list(signalcli.ListContacts, contact(`"name":"R&D \"Zoë\""`)+","+other)
	n.call[Contacts]("list_contacts", `{}`)
	for query, want := range map[string]int{`"ZOE" r&d`: 1, "(202) 555-0101": 1, "bob": 1, "name": 0} {
		equal(t, "matches of "+query, len(n.call[Contacts]("find_contact", `{"query":%s}`, quote(query))), want)
		equal(t, "the name after a search", n.all()[0].SenderName, `R&D "Zoë"`)
	}

	n.receive(data(bob, at(2), inGroup(hiking.ID), says("Up")))
	for _, name := range []string{"Hills", "Lakes"} {
		n.list(signalcli.ListGroups, `{"id":"`+hiking.ID+`","name":"`+name+`","messageExpirationTime":0,"isMember":true,"isBlocked":false,"members":null}`)
		contains(t, string(n.call[json.RawMessage]("list_groups", `{}`)), `"member_count":0,"members":[]`)
		contains(t, string(n.call[json.RawMessage]("list_conversations", `{}`)), name)
	}
}
