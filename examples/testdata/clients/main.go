// Clients uses those requests of the kit's clients that no built-in skill makes.
package main

import (
	"cmp"
	"fmt"

	"github.com/skillhost/skillhost/sdk"
	"github.com/skillhost/skillhost/sdk/cdp"
	"github.com/skillhost/skillhost/sdk/signalcli"
	"github.com/skillhost/skillhost/sdk/slack"
)

type target struct {
	ID string `json:"id" arg:"required,positional"`
	TS string `json:"ts" arg:"positional"`
}

var skill = sdk.New(
	sdk.Info{Name: "clients", Services: []sdk.Want{
		{Service: "signal-cli", Level: sdk.Read, Reason: "test"},
		{Service: "signal-desktop", Level: sdk.Draft, Reason: "test"},
		{Service: "slack", Level: sdk.Read, Reason: "test"},
	}},
	sdk.Command(sdk.Spec{Name: "desktop", Effect: sdk.Draft}, desktop),
	sdk.Command(sdk.Spec{Name: "slack", Effect: sdk.Read}, workspace),
	sdk.Command(sdk.Spec{Name: "attachments", Effect: sdk.Read}, attachments),
)

func main() { skill.Main() }

type row struct {
	ID string `json:"id"`
}

// desktop returns the rows that are mounted after a scroll, then opens a chat and leaves a draft in it.
func desktop(c *sdk.Call, t target) ([]row, error) {
	app := cdp.Use(c, "signal-desktop")
	if err := app.Scroll(cdp.Scrolling{Select: ".module-conversation-list", Top: 0}); err != nil {
		return nil, err
	}
	rows, err := cdp.Extract[row](app, cdp.Extraction{Select: "button[data-id]", Fields: cdp.Fields{"id": {Attr: "data-id"}}})
	return rows, cmp.Or(err,
		app.Click(fmt.Sprintf("[data-id=%q]", t.ID)),
		app.Wait(".module-message"),
		app.Type(cdp.Typing{Select: ".ql-editor", Text: "typed"}))
}

type place struct {
	Channels []slack.Channel
	Members  []string
	Link     string
}

func workspace(c *sdk.Call, t target) (place, error) {
	client := slack.Use(c, "slack")
	channels, channelsErr := client.Channels()
	members, membersErr := client.Members(t.ID)
	link, linkErr := client.Permalink(t.ID, t.TS)
	return place{channels, members, link}, cmp.Or(channelsErr, membersErr, linkErr)
}

func attachments(c *sdk.Call, t target) ([]signalcli.File, error) {
	signal := signalcli.New(c)
	if _, err := signal.FetchAttachment(t.ID); err != nil {
		return nil, err
	}
	return signal.Attachments()
}
