// Autoreply tells one Signal group that the owner is away, and then keeps quiet for a while.
package main

import (
	"slices"
	"time"

	"github.com/skillhost/skillhost/sdk"
	"github.com/skillhost/skillhost/sdk/signalcli"
	"github.com/skillhost/skillhost/sdk/store"
)

type settings struct {
	Group        string `json:"group" arg:"required" help:"the group to answer, by name or id"`
	Text         string `json:"text" default:"I am away and will answer later. (Automatic reply)" help:"the reply"`
	QuietMinutes int    `json:"quiet_minutes" default:"240" min:"0" max:"525600" help:"the pause after a reply"`
}

var skill = sdk.New(
	sdk.Info{
		Name: "autoreply", Summary: "Tells a Signal group that you are away",
		Services:   []sdk.Want{{Service: signalcli.Service, Level: sdk.Send, Reason: "to hear the group and answer it"}},
		Migrations: []string{`CREATE TABLE replies (chat TEXT PRIMARY KEY, at INTEGER NOT NULL)`},
	},
	sdk.Config[settings](),
	sdk.On(signalcli.MessageEvent, sdk.Handling{Effect: sdk.Send}, reply),
)

func main() { skill.Main() }

func reply(c *sdk.Call, event sdk.Event[signalcli.Incoming]) error {
	var config settings
	if err := c.Config(&config); err != nil {
		return err
	}
	signal, db := signalcli.New(c), store.Use(c)
	group, err := signal.Resolve(config.Group)
	if err != nil || !slices.Contains(group.IDs(), event.Data.Chat) {
		return err
	}
	last, err := store.Value[int64](db, `SELECT at FROM replies WHERE chat = ?`, group.ID)
	if err != nil || time.Since(time.UnixMilli(last)) < time.Duration(config.QuietMinutes)*time.Minute {
		return err
	}
	// After a crash between these two steps the event comes again, and the host does not repeat the send.
	if _, err := signal.Do(signalcli.Message{To: group.ID, Text: config.Text}); err != nil {
		return err
	}
	_, err = db.Exec(`INSERT OR REPLACE INTO replies VALUES (?, ?)`, group.ID, time.Now())
	return err
}
