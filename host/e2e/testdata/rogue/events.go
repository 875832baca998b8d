package main

import (
	"crypto/rand"
	"errors"
	"time"

	"github.com/skillhost/skillhost/sdk"
	"github.com/skillhost/skillhost/sdk/abi"
	"github.com/skillhost/skillhost/sdk/signalcli"
)

var reminder = sdk.Timer[string]("reminder")

func heard(c *sdk.Call, e sdk.Event[signalcli.Incoming]) error {
	var settings config
	if err := errors.Join(c.Config(&settings), note(c, "heard "+e.Data.Text)); err != nil {
		return err
	}
	if settings.Reply {
		// The text differs at each try, as a model's would.
		if _, err := signalcli.New(c).Do(signalcli.Message{To: e.Data.Chat, Text: "re " + e.Data.Text + " " + rand.Text()}); err != nil {
			return err
		}
	}
	if settings.Fail {
		return errors.New("told to fail")
	}
	return nil
}

func ended(c *sdk.Call, e sdk.Event[abi.Intent]) error {
	var settings config
	if err := errors.Join(c.Config(&settings), note(c, string(e.Data.State)+" "+e.Data.Tag)); err != nil || settings.Chain == "" {
		return err
	}
	_, err := signalcli.New(c).Schedule(time.Now(), signalcli.Message{To: settings.Chain, Text: "and again"})
	return err
}

type later struct {
	Text string    `json:"text" arg:"positional"`
	At   time.Time `json:"at" arg:"future"`
}

var handling = sdk.Group(
	sdk.On(signalcli.MessageEvent, sdk.Handling{Effect: sdk.Send}, heard),
	sdk.On(sdk.OutboxResult, sdk.Handling{Effect: sdk.Send}, ended),
	sdk.On(reminder, sdk.Handling{Effect: sdk.Read}, func(c *sdk.Call, e sdk.Event[string]) error { return note(c, e.Data) }),
	sdk.Command(sdk.Spec{Name: "remind", Summary: "Set the one reminder", Effect: sdk.Read}, func(c *sdk.Call, l later) (bool, error) {
		return true, sdk.SetTimer(c, reminder, l.At, "only", l.Text)
	}),
)
