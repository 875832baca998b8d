package demo

import (
	"bytes"
	"fmt"

	"github.com/skillhost/skillhost/internal/standin/signalcli"
)

func startSignalCLI(*tour) (part, error) {
	daemon, err := signalcli.Start(signalcli.Options{})
	if err != nil {
		return part{}, err
	}
	skill := skillCommand("signal-cli")

	show := func(t *tour) {
		t.awaitService("signal-cli")
		t.say("Two people write. The daemon keeps their messages in the skill's own database.")
		daemon.Receive(signalcli.Message{From: signalcli.Bob, Group: signalcli.Hiking, Text: "The ridge trail is open again"})
		daemon.Receive(signalcli.Message{From: signalcli.Alice, Text: "Shall we walk the trail on Sunday?"})
		t.await("the messages to be stored", func() bool {
			found, _ := t.command(skill("search_messages", "trail")...).Output()
			return bytes.Contains(found, []byte("Sunday"))
		})
		t.run(skill("get_unread")...)
		t.run(skill("send_message", "Alice", "Sunday suits me", "--yes")...)
		for _, delivery := range daemon.Deliveries() {
			t.say("%s's phone shows: %s", delivery.To.Name, delivery.Text)
		}
	}
	return part{
		title:  "signal-cli",
		config: fmt.Sprintf("\n[services.signal-cli]\nurl = %q\naccount = %q\n", daemon.URL(), signalcli.Me.Number),
		show:   show,
		toTry:  [][]string{skill("search_messages", "trail"), skill("list_groups")},
		close:  daemon.Close,
	}, nil
}
