package examples

import (
	"fmt"
	"testing"

	"github.com/skillhost/skillhost/internal/standin/desktop"
	"github.com/skillhost/skillhost/internal/standin/slack"
	"github.com/skillhost/skillhost/internal/testhost"
)

func TestTheKitsClientsReachTheirServices(t *testing.T) {
	t.Parallel()
	app, err := desktop.Start(desktop.Options{Scenario: desktop.Sample()})
	check(t, err)
	t.Cleanup(app.Close)
	w := newWorld(t, fmt.Sprintf("[services.signal-desktop]\nurl = %q\n", app.URL())+testhost.Build(t, "testdata/clients").Block("clients")+
		`grants = { signal-cli = "read", signal-desktop = "draft", slack = "read" }`+"\n")

	w.Run("run", "clients", "desktop", desktop.Bob).Expect(0, desktop.Alice, desktop.Bob)
	testhost.Eventually(t, "the clicked chat holds the typed text", func() bool {
		chat, err := app.Chat(desktop.Bob)
		return err == nil && chat.Draft == "typed"
	})

	m := w.slack.Seed(slack.Message{Channel: slack.General, User: slack.Alex, Text: "hello"})
	w.Run("run", "clients", "slack", m.Channel, m.TS).Expect(0, "general", slack.Alex, slack.Permalink(m))

	w.signal.StoreAttachment("photo.jpg", []byte("12345"))
	w.Run("run", "clients", "attachments", "photo.jpg", "--json").Expect(0, `"filename": "photo.jpg"`, `"size": 5`)
}
