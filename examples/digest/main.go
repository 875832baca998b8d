// Digest counts who wrote on Signal, and tells the owner each morning in Note to Self. It keeps no message text.
package main

import (
	"cmp"
	"fmt"
	"strings"
	"time"

	"github.com/skillhost/skillhost/sdk"
	"github.com/skillhost/skillhost/sdk/signalcli"
	"github.com/skillhost/skillhost/sdk/store"
)

var skill = sdk.New(
	sdk.Info{
		Name: "digest", Summary: "A morning note of who wrote on Signal",
		Services: []sdk.Want{{Service: signalcli.Service, Level: sdk.Draft, Reason: "to hear messages and write to Note to Self"}},
		// An event can come twice, so each message is a row with a unique key and not a step of a counter.
		Migrations: []string{`CREATE TABLE heard (id INTEGER PRIMARY KEY, sender TEXT, sent INTEGER,
			chat TEXT, name TEXT, mention INTEGER, UNIQUE (sender, sent))`},
	},
	sdk.On(signalcli.MessageEvent, sdk.Handling{Effect: sdk.Read}, hear),
	sdk.Cron("morning", sdk.Handling{Effect: sdk.Draft, Schedule: "0 8 * * *"}, send),
	sdk.Command(sdk.Spec{Name: "preview", Summary: "Show the next digest as it stands", Effect: sdk.Read},
		func(c *sdk.Call, _ struct{}) (digest, error) { return gather(c) }),
)

func main() { skill.Main() }

type digest struct {
	Chats []chat `json:"chats"`
}

type chat struct {
	Name     string `json:"name"`
	Messages int    `json:"messages"`
	Mentions int    `json:"mentions"`
	Newest   int64  `json:"newest"`
}

func (d digest) Text() string {
	if len(d.Chats) == 0 {
		return "No new messages."
	}
	text := "New messages:"
	for _, chat := range d.Chats {
		// People choose their own names, so a line break in one must not start a row.
		text += fmt.Sprintf("\n%s: %d", strings.Join(strings.Fields(chat.Name), " "), chat.Messages)
		if chat.Mentions > 0 {
			text += " (you are mentioned)"
		}
	}
	return text
}

func hear(c *sdk.Call, event sdk.Event[signalcli.Incoming]) error {
	m := event.Data
	name := cmp.Or(m.SenderName, m.SenderNumber, "Someone")
	if m.Group {
		name = cmp.Or(m.GroupName, "A group")
	}
	_, err := store.Use(c).Exec(`INSERT OR IGNORE INTO heard VALUES (NULL, ?, ?, ?, ?, ?)`, m.Sender, m.Timestamp, m.Chat, name, m.MentionsMe)
	return err
}

func gather(c *sdk.Call) (digest, error) {
	chats, err := store.Rows[chat](store.Use(c), `SELECT name, count(*) AS messages, sum(mention) AS mentions, max(id) AS newest
		FROM heard GROUP BY chat ORDER BY mentions DESC, messages DESC`)
	return digest{chats}, err
}

func send(c *sdk.Call, _ time.Time) error {
	d, err := gather(c)
	if err != nil || len(d.Chats) == 0 {
		return err
	}
	if _, err := signalcli.New(c).Do(signalcli.Message{To: signalcli.Self, Text: d.Text()}); err != nil {
		return err
	}
	// What arrived while the note was on its way belongs to the next one.
	var newest int64
	for _, chat := range d.Chats {
		newest = max(newest, chat.Newest)
	}
	_, err = store.Use(c).Exec(`DELETE FROM heard WHERE id <= ?`, newest)
	return err
}
