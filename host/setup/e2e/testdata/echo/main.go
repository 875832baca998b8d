// The echo skill answers each Signal message with its own text.
package main

import (
	"github.com/skillhost/skillhost/sdk"
	"github.com/skillhost/skillhost/sdk/signalcli"
)

var skill = sdk.New(
	sdk.Info{
		Name: "echo", Version: "1.0.0", Summary: "Repeat what people write",
		Services: []sdk.Want{{Service: signalcli.Service, Kind: "signal-cli", Level: sdk.Send, Reason: "answer messages"}},
	},
	sdk.On(signalcli.MessageEvent, sdk.Handling{Effect: sdk.Send}, func(c *sdk.Call, e sdk.Event[signalcli.Incoming]) error {
		_, err := signalcli.New(c).Do(signalcli.Message{To: e.Data.Chat, Text: e.Data.Text})
		return err
	}),
)

func main() { skill.Main() }
