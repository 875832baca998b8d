package main

import (
	"slices"
	"strings"
	"testing"

	"github.com/skillhost/skillhost/sdk/abi"
	"github.com/skillhost/skillhost/sdk/signalcli"
	"github.com/skillhost/skillhost/sdk/skilltest"
	"github.com/skillhost/skillhost/sdk/slack"
)

func TestForward(t *testing.T) {
	long := strings.Repeat("é", slack.MaxText-len("Someone: "))
	for name, test := range map[string]struct {
		message signalcli.Incoming
		want    []string
	}{
		"text":         {signalcli.Incoming{Chat: "G1", SenderName: "Bob", Text: "Hi \uFFFC"}, []string{"Bob: Hi @someone"}},
		"another chat": {signalcli.Incoming{Chat: "G2", Text: "private"}, nil},
		"a ping":       {signalcli.Incoming{Chat: "G1", Text: "<@U1>"}, []string{"Someone: < @U1>"}},
		"disappearing": {signalcli.Incoming{Chat: "G1", Text: "secret", ExpiresIn: 60}, []string{"Someone: (a disappearing message)"}},
		"a file":       {signalcli.Incoming{Chat: "G1", Attachments: []signalcli.Attachment{{}}}, []string{"Someone: (files: 1)"}},
		"too long":     {signalcli.Incoming{Chat: "G1", Text: long + "end"}, []string{"Someone: " + long, "end"}},
	} {
		t.Run(name, func(t *testing.T) {
			host := skilltest.New(t, skill)
			host.Configure(`{"chat": "Hiking", "channel": "C1"}`)
			skilltest.Handle(host, signalcli.Service, abi.OpResolve, func(string) (abi.Recipient, error) { return abi.Recipient{ID: "G1"}, nil })
			var posted []string
			skilltest.Handle(host, "slack", slack.OpPost, func(p slack.Post) (slack.Ref, error) {
				posted = append(posted, p.Text)
				return slack.Ref{}, nil
			})
			if err := skilltest.Deliver(host, signalcli.Service, signalcli.MessageEvent, test.message); err != nil || !slices.Equal(posted, test.want) {
				t.Errorf("posted %.80q, %v", posted, err)
			}
		})
	}
}
