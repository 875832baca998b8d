package demo

import (
	"fmt"

	"github.com/skillhost/skillhost/internal/standin/desktop"
)

func startDesktop(t *tour) (part, error) {
	scenario := desktop.Sample()
	scenario.Delays = desktop.RealDelays()
	app, err := desktop.Start(desktop.Options{Scenario: scenario, Window: t.options.Window})
	if err != nil {
		return part{}, err
	}
	skill := skillCommand("signal-desktop")

	show := func(t *tour) {
		t.say("A sandboxed skill reads the app's window over its debugging port. Each skill is compiled on first use.")
		t.run(skill("chats", "--unread")...)
		t.run(skill("read", "Book Club", "--limit=4")...)

		t.say("Nothing is sent, or even typed, without your word.")
		send := skill("send", "Alice", "Did you find the hut?")
		t.runExpecting(exitRefused, send...)
		t.run(append(send, "--yes")...)

		record, err := app.Record()
		t.check(err)
		t.say("The stand-in's own count. Messages sent: %d. Read receipts sent: %d.", len(record.Sends), len(record.Receipts))
	}
	return part{
		title:  "signal-desktop",
		config: fmt.Sprintf("\n[services.signal-desktop]\nurl = %q\n", app.URL()),
		show:   show,
		toTry:  [][]string{skill("chats"), skill("read", "Alice"), skill("search", "--messages", "oat milk")},
		close:  app.Close,
	}, nil
}
