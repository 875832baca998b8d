package main

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"

	"github.com/skillhost/skillhost/hostfns/store/storetest"
	standin "github.com/skillhost/skillhost/internal/standin/signalcli"
	"github.com/skillhost/skillhost/sdk/abi"
	"github.com/skillhost/skillhost/sdk/signalcli"
	"github.com/skillhost/skillhost/sdk/skilltest"
)

var (
	me, alice, bob, carol = standin.Me, standin.Alice, standin.Bob, standin.Carol
	hiking                = standin.Hiking
)

// t0 lies in the past, and at(n) is n seconds after it.
const t0 = 1790000000000

func at(second int) int64 { return t0 + int64(second)*1000 }

// native runs the skill's logic without Wasm, on a real store, so that it can be replayed many times.
type native struct {
	*skilltest.Host
	t      testing.TB
	root   string
	events []json.RawMessage
	// offline makes the daemon fail to list the groups.
	offline bool
	timers  []abi.Timer
}

func newNative(t testing.TB) *native {
	root := t.TempDir()
	n := &native{Host: storetest.At(t, skill, root), t: t, root: root}
	answer := func(service, op, reply string) {
		n.HandleRaw(service, op, func([]byte) ([]byte, error) { return []byte(reply), nil })
	}
	answer(abi.HostService, abi.OpStatus, `{}`)
	answer(signalcli.Service, "receiveDone", `{}`)
	answer(signalcli.Service, "removeAttachments", `{}`)
	skilltest.Handle(n.Host, abi.HostService, abi.OpTimer, func(timers []abi.Timer) (bool, error) {
		n.timers = append(n.timers, timers...)
		return true, nil
	})
	skilltest.Handle(n.Host, signalcli.Service, "receive", func(int) (signalcli.Received, error) {
		return signalcli.Received{Events: n.events}, nil
	})
	skilltest.Handle(n.Host, signalcli.Service, "listGroups", func(signalcli.Lookup) ([]signalcli.Group, error) {
		if n.offline {
			return nil, abi.Errorf(abi.Unreachable, "offline")
		}
		return []signalcli.Group{{ID: hiking.ID, Members: []signalcli.Member{
			{UUID: alice.UUID}, {UUID: bob.UUID, IsAdmin: true},
		}}}, nil
	})
	return n
}

// receive stores events as one batch.
func (n *native) receive(events ...string) {
	n.t.Helper()
	n.events = nil
	for _, event := range events {
		n.events = append(n.events, json.RawMessage(event))
	}
	n.call[json.RawMessage]("receive_messages", `{}`)
}

func (n *native) call[R any](tool, args string, values ...any) R {
	n.t.Helper()
	result, err := skilltest.Run[R](n.Host, tool, fmt.Sprintf(args, values...))
	if err != nil {
		n.t.Fatalf("%s: %v", tool, err)
	}
	return result
}

// all returns every message, oldest first, and marks none read.
func (n *native) all() Messages {
	n.t.Helper()
	var messages Messages
	if err := json.Unmarshal([]byte(n.call[Export]("export_messages", `{}`).Data), &messages); err != nil {
		n.t.Fatal(err)
	}
	return messages
}

func bodies(messages Messages) string {
	var all []string
	for _, m := range messages {
		all = append(all, m.Body)
	}
	return strings.Join(all, "|")
}

func (n *native) search(query string) string {
	n.t.Helper()
	return bodies(n.call[Messages]("search_messages", `{"query":%s}`, quote(query)))
}

func quote(value any) string {
	encoded, _ := json.Marshal(value)
	return string(encoded)
}

// envelope writes an event around some content.
func envelope(from standin.Person, timestamp int64, content string) string {
	return fmt.Sprintf(`{"account":%q,"envelope":{"sourceNumber":%s,"sourceUuid":%s,"sourceName":%q,"sourceDevice":1,"timestamp":%d,%s}}`,
		me.Number, quote(orNull(from.Number)), quote(orNull(from.UUID)), from.ProfileName, timestamp, content)
}

// data writes a data message with these fields.
func data(from standin.Person, timestamp int64, fields ...string) string {
	return envelope(from, timestamp, fmt.Sprintf(`"dataMessage":{"timestamp":%d,%s}`, timestamp, strings.Join(fields, ",")))
}

func edited(from standin.Person, timestamp, target int64, words string) string {
	return envelope(from, timestamp, fmt.Sprintf(`"editMessage":{"targetSentTimestamp":%d,"dataMessage":{"timestamp":%d,%s}}`, target, timestamp, says(words)))
}

// fromPhone writes what the owner sent to someone from another device.
func fromPhone(to standin.Person, timestamp int64, fields ...string) string {
	return envelope(me, timestamp, fmt.Sprintf(`"syncMessage":{"sentMessage":{"destinationNumber":%s,"destinationUuid":%s,"timestamp":%d,%s}}`,
		quote(orNull(to.Number)), quote(orNull(to.UUID)), timestamp, strings.Join(fields, ",")))
}

func says(words string) string { return `"message":` + quote(words) }

func inGroup(id string) string {
	return fmt.Sprintf(`"groupInfo":{"groupId":%q,"groupName":"Hiking","revision":7,"type":"DELIVER"}`, id)
}

// aimed writes an action on the message that author sent at a time.
func aimed(action string, author standin.Person, timestamp int64, more string) string {
	return fmt.Sprintf(`%q:{"targetAuthorUuid":%q,"authorUuid":%[2]q,"targetSentTimestamp":%d%s}`, action, author.UUID, timestamp, more)
}

func deletes(timestamp int64) string {
	return fmt.Sprintf(`"remoteDelete":{"timestamp":%d}`, timestamp)
}

func equal[T comparable](t testing.TB, what string, got, want T) {
	t.Helper()
	if got != want {
		t.Errorf("%s:\n got %v\nwant %v", what, got, want)
	}
}

func contains(t testing.TB, got string, wanted ...string) {
	t.Helper()
	for _, want := range wanted {
		if !strings.Contains(got, want) {
			t.Errorf("%q is missing from:\n%s", want, got)
		}
	}
}
