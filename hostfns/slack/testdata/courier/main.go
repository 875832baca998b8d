// Courier is a test skill. It passes any request on to the slack service, and
// answers mentions and buttons as a drafting skill would.
package main

import (
	"encoding/json"
	"strings"

	"github.com/skillhost/skillhost/sdk"
	"github.com/skillhost/skillhost/sdk/slack"
)

type request struct {
	Op   string `json:"op" arg:"required,positional"`
	Body string `json:"body" arg:"required,positional"`
}

type message struct {
	To   string `json:"to" arg:"required,positional,recipient"`
	Text string `json:"text" arg:"required,positional,text"`
}

var skill = sdk.New(
	sdk.Info{Name: "courier", Summary: "Passes requests to Slack", Services: []sdk.Want{
		{Service: "slack", Level: sdk.Send, Reason: "to test it"},
	}},
	sdk.Command(sdk.Spec{Name: "send", Summary: "Make any request", Effect: sdk.Send}, pass),
	sdk.Command(sdk.Spec{Name: "draft", Summary: "Make a request that is no send", Effect: sdk.Draft}, pass),
	sdk.Command(sdk.Spec{Name: "say", Summary: "Post as the bot", Effect: sdk.Send}, say),
	sdk.On(slack.MentionEvent, sdk.Handling{Effect: sdk.Send}, mentioned),
	sdk.On(slack.CardEvent, sdk.Handling{Effect: sdk.Send}, answered),
)

func main() { skill.Main() }

func pass(c *sdk.Call, r request) (json.RawMessage, error) {
	return c.RequestRaw("slack", r.Op, []byte(r.Body))
}

func say(c *sdk.Call, m message) (slack.Ref, error) {
	to, err := c.Resolve("slack", m.To)
	if err != nil {
		return slack.Ref{}, err
	}
	return slack.Use(c, "slack").Post(slack.Post{Channel: to.ID, Text: m.Text})
}

func mentioned(c *sdk.Call, e sdk.Event[slack.Message]) error {
	client, m := slack.Use(c, e.Service), e.Data
	if strings.Contains(m.Text, "slowly") {
		// The test holds this request for as long as it wants the skill to be busy.
		if _, err := client.Permalink(m.Channel, m.TS); err != nil {
			return err
		}
	}
	_, err := client.ShowCard(slack.Card{Key: m.TS, Channel: m.Channel, ThreadTS: m.Thread(), Text: "On it."})
	return err
}

func answered(c *sdk.Call, e sdk.Event[slack.CardAction]) error {
	card := e.Data.Card
	if strings.HasPrefix(card.Key, "unheeded") {
		return nil
	}
	switch card.Problem = ""; e.Data.Action {
	case slack.Dismissed:
		return nil
	case slack.Edited:
		card.Text = e.Data.Text
	case slack.Regenerate:
		card.Text = "A second try."
	}
	_, err := slack.Use(c, e.Service).ShowCard(card)
	return err
}
