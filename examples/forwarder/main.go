// Forwarder copies the messages of one Signal chat to a Slack channel.
package main

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/skillhost/skillhost/sdk"
	"github.com/skillhost/skillhost/sdk/signalcli"
	"github.com/skillhost/skillhost/sdk/slack"
)

type settings struct {
	Chat    string `json:"chat" arg:"required" help:"the Signal group or person to forward, by name or id"`
	Channel string `json:"channel" arg:"required" help:"the id of the Slack channel to post in"`
}

var skill = sdk.New(
	sdk.Info{Name: "forwarder", Summary: "Forwards a Signal chat to a Slack channel", Services: []sdk.Want{
		{Service: signalcli.Service, Level: sdk.Read, Reason: "to hear the chat"},
		{Service: "slack", Level: sdk.Send, Reason: "to post its messages"},
	}},
	sdk.Config[settings](),
	sdk.On(signalcli.MessageEvent, sdk.Handling{Effect: sdk.Send}, forward),
)

func main() { skill.Main() }

func forward(c *sdk.Call, event sdk.Event[signalcli.Incoming]) error {
	var config settings
	if err := c.Config(&config); err != nil {
		return err
	}
	chat, err := signalcli.New(c).Resolve(config.Chat)
	if err != nil || !slices.Contains(chat.IDs(), event.Data.Chat) {
		return err
	}
	for part := range slices.Chunk([]rune(describe(event.Data)), slack.MaxText) {
		if _, err := slack.Use(c, "slack").Post(slack.Post{Channel: config.Channel, Text: string(part)}); err != nil {
			return err
		}
	}
	return nil
}

func describe(m signalcli.Incoming) string {
	text := m.Text
	if m.ExpiresIn > 0 {
		text = "(a disappearing message)" // Slack would keep it for good
	}
	if len(m.Attachments) > 0 {
		text += fmt.Sprintf(" (files: %d)", len(m.Attachments))
	}
	// The host lets <@U123> ping a colleague, and nobody on Signal should be able to.
	plain := strings.NewReplacer("<@", "< @", "<#", "< #", "\uFFFC", "@someone")
	return plain.Replace(cmp.Or(m.SenderName, "Someone") + ": " + strings.TrimSpace(text))
}
