// Listener notes the events that it hears, and reads a chat of each service on request.
package main

import (
	"github.com/skillhost/skillhost/sdk"
	"github.com/skillhost/skillhost/sdk/abi"
	"github.com/skillhost/skillhost/sdk/cdp"
	"github.com/skillhost/skillhost/sdk/signalcli"
	"github.com/skillhost/skillhost/sdk/slack"
	"github.com/skillhost/skillhost/sdk/store"
)

type target struct {
	Chat string `json:"chat" arg:"required,positional"`
}

var skill = sdk.New(
	sdk.Info{Name: "listener", Migrations: []string{`CREATE TABLE heard (what TEXT UNIQUE)`}, Services: []sdk.Want{
		{Service: "signal-cli", Level: sdk.Send, Reason: "test"},
		{Service: "signal-desktop", Level: sdk.Read, Reason: "test"},
		{Service: "slack", Level: sdk.Read, Reason: "test"},
	}},
	note(signalcli.MessageEvent, func(m signalcli.Incoming) string { return m.Text }),
	note(cdp.ActivityEvent, func(a cdp.Activity) string { return a.ID }),
	note(slack.MentionEvent, func(m slack.Message) string { return m.Channel }),
	note(sdk.OutboxResult, func(i abi.Intent) string { return i.Tag + " " + string(i.State) }),
	sdk.Command(sdk.Spec{Name: "heard", Effect: sdk.Read}, func(c *sdk.Call, _ struct{}) ([]string, error) {
		return store.Column[string](store.Use(c), `SELECT what FROM heard ORDER BY what`)
	}),
	sdk.Command(sdk.Spec{Name: "greet", Effect: sdk.Send}, func(c *sdk.Call, t target) (signalcli.Sent, error) {
		return signalcli.New(c.Tagged("greeting")).Do(signalcli.Message{To: t.Chat, Text: "Hello"})
	}),
	sdk.Command(sdk.Spec{Name: "groups", Effect: sdk.Read}, func(c *sdk.Call, _ struct{}) ([]signalcli.Group, error) {
		return signalcli.New(c).Groups()
	}),
	sdk.Command(sdk.Spec{Name: "history", Effect: sdk.Read}, func(c *sdk.Call, t target) (slack.Page, error) {
		return slack.Use(c, "slack").History(slack.Range{Channel: t.Chat})
	}),
	sdk.Command(sdk.Spec{Name: "open", Effect: sdk.Read}, func(c *sdk.Call, t target) (cdp.Opened, error) {
		return cdp.Use(c, "signal-desktop").Open(cdp.Opening{Chat: t.Chat})
	}),
)

func note[T any](event sdk.EventType[T], describe func(T) string) sdk.Feature {
	return sdk.On(event, sdk.Handling{Effect: sdk.Read}, func(c *sdk.Call, e sdk.Event[T]) error {
		_, err := store.Use(c).Exec(`INSERT OR IGNORE INTO heard VALUES (?)`, string(event)+" "+describe(e.Data))
		return err
	})
}

func main() { skill.Main() }
