// Signal-desktop is the skill that reads, sends and watches through a running Signal Desktop.
package main

import (
	"time"

	"github.com/skillhost/skillhost/sdk"
	"github.com/skillhost/skillhost/sdk/cdp"
	"github.com/skillhost/skillhost/sdk/files"
	"github.com/skillhost/skillhost/sdk/webhook"
)

const (
	service = "signal-desktop"
	// localLayout is how people see a time. JSON has exactTime.
	localLayout = "2006-01-02 15:04"
)

var skill = sdk.New(sdk.Info{
	Name:    "signal-desktop",
	Summary: "Read, send and watch chats through Signal Desktop",
	Description: "Signal Desktop must be running with --remote-debugging-port. A chat is named by its id, its service id, " +
		"its exact name in any case, or a part of its name that only it has.",
	Services: []sdk.Want{
		{Service: service, Level: sdk.Send, Reason: "to read chats, and to send what you approve"},
		{Service: files.Outbox, Level: sdk.Read, Reason: "to attach files"},
		{Service: webhook.Kind + ":*", Level: sdk.Draft, Reason: "to tell you of activity in the chats that you watch"},
	},
	Migrations: []string{createWatches},
}, pageFeatures, chatFeatures, readFeatures, sendFeatures, watchFeatures, noticeFeatures)

func main() { skill.Main() }

func app(c *sdk.Call) cdp.Client { return cdp.Use(c, service) }

// exactTime is empty for a time that Signal does not show.
func exactTime(unixMilli int64) string {
	if unixMilli == 0 {
		return ""
	}
	return time.UnixMilli(unixMilli).UTC().Format("2006-01-02T15:04:05.000Z")
}

// localTime is empty unless a person reads the result, which saves asking for the zone.
func localTime(c *sdk.Call, unixMilli int64) string {
	if unixMilli == 0 || !c.WantsText() {
		return ""
	}
	return c.Local(time.UnixMilli(unixMilli)).Format(localLayout)
}
