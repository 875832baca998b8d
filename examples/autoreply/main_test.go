package main

import (
	"slices"
	"testing"

	"github.com/skillhost/skillhost/hostfns/store/storetest"
	"github.com/skillhost/skillhost/sdk/abi"
	"github.com/skillhost/skillhost/sdk/signalcli"
	"github.com/skillhost/skillhost/sdk/skilltest"
)

func TestOnlyTheGroupIsAnsweredAndOnlyOnce(t *testing.T) {
	host := storetest.New(t, skill)
	host.Configure(`{"group": "Family", "text": "Away"}`)
	skilltest.Handle(host, signalcli.Service, abi.OpResolve, func(string) (abi.Recipient, error) { return abi.Recipient{ID: "G1"}, nil })
	var sent []string
	skilltest.Handle(host, signalcli.Service, signalcli.Message{}.Method(), func(m signalcli.Message) (signalcli.Sent, error) {
		sent = append(sent, m.To+": "+m.Text)
		return signalcli.Sent{}, nil
	})
	for _, step := range []struct {
		chat string
		want []string
	}{{"G2", nil}, {"G1", []string{"G1: Away"}}, {"G1", []string{"G1: Away"}}} {
		err := skilltest.Deliver(host, signalcli.Service, signalcli.MessageEvent, signalcli.Incoming{Chat: step.chat, Text: "Dinner?"})
		if err != nil || !slices.Equal(sent, step.want) {
			t.Fatalf("after a message in %s: sent %q, %v", step.chat, sent, err)
		}
	}
}
