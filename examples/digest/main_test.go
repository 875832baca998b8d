package main

import (
	"slices"
	"testing"

	"github.com/skillhost/skillhost/hostfns/store/storetest"
	"github.com/skillhost/skillhost/sdk"
	"github.com/skillhost/skillhost/sdk/abi"
	"github.com/skillhost/skillhost/sdk/signalcli"
	"github.com/skillhost/skillhost/sdk/skilltest"
)

func TestEachMessageIsInOneDigest(t *testing.T) {
	host := storetest.New(t, skill)
	alice := signalcli.Incoming{Chat: "A", Sender: "A", SenderName: "Alice\nArcher", Timestamp: 1}
	group := signalcli.Incoming{Chat: "G", Group: true, GroupName: "Hiking", Sender: "B", Timestamp: 2, MentionsMe: true}
	for _, message := range []signalcli.Incoming{alice, alice, group} {
		if err := skilltest.Deliver(host, signalcli.Service, signalcli.MessageEvent, message); err != nil {
			t.Fatal(err)
		}
	}
	morning := func() error {
		return skilltest.Deliver(host, abi.HostService, sdk.EventType[struct{}]("cron.morning"), struct{}{})
	}
	if morning() == nil {
		t.Fatal("no error, though nothing takes the note")
	}
	var notes []string
	skilltest.Handle(host, signalcli.Service, signalcli.Message{}.Method(), func(m signalcli.Message) (signalcli.Sent, error) {
		notes = append(notes, m.To+"/"+m.Text)
		return signalcli.Sent{}, nil
	})
	for range 2 {
		if err := morning(); err != nil {
			t.Fatal(err)
		}
	}
	if want := []string{"self/New messages:\nHiking: 1 (you are mentioned)\nAlice Archer: 1"}; !slices.Equal(notes, want) {
		t.Errorf("notes: %q", notes)
	}
}
