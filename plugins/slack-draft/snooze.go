package main

import (
	"strconv"
	"time"

	"github.com/skillhost/skillhost/sdk"
	"github.com/skillhost/skillhost/sdk/abi"
	"github.com/skillhost/skillhost/sdk/slack"
)

var wakeTimer = sdk.Timer[job]("wake")

var snoozeFeatures = sdk.Group(
	command(sdk.Spec{Name: "inbox snooze", Summary: "Hide an item, and bring it back later", Effect: sdk.Draft}, (*desk).snooze),
	on(wakeTimer, sdk.Handling{Effect: sdk.Draft}, (*desk).wake),
)

type snoozeArgs struct {
	itemArgs
	Until time.Time `json:"until" arg:"required,positional,future" help:"When it comes back, such as 2h or \"tomorrow 09:00\""`
}

func (d *desk) snooze(args snoozeArgs) (outcome, error) {
	if !args.Until.After(time.Now()) {
		return outcome{}, abi.Errorf(abi.Usage, "that time has passed").WithHint(`give a later one, such as --until 2h`)
	}
	it, err := d.typedItem(args.ID)
	if err == nil {
		it, err = d.putAway(it, slack.CloseSnoozed, ", wakes = ?4", args.Until)
	}
	if err == nil {
		err = sdk.SetTimer(d.call, wakeTimer, args.Until, strconv.FormatInt(it.ID, 10), job{Item: it.ID, Round: it.Round})
	}
	if err != nil {
		return outcome{}, err
	}
	changed, err := d.detail(it)
	return outcome(changed), err
}

// wake brings back the item's card, or reminds the owner of an item that had none.
func (d *desk) wake(e sdk.Event[job]) error {
	it, err := d.itemByID(e.Data.Item)
	if it == nil || it.Round != e.Data.Round || it.State != stateSnoozed && it.State != stateDrafting {
		return err
	}
	state := stateDrafting
	if it.Card == nil {
		state = stateNew
		woken, err := d.detail(it)
		if err == nil {
			err = d.tell("Back from snooze:\n" + woken.digestLine())
		}
		if err != nil {
			return err
		}
	}
	_, err = d.db.Exec(`UPDATE items SET state = ?, wakes = 0, updated = ? WHERE id = ? AND round = ?`, state, time.Now(), it.ID, it.Round)
	if err != nil || it.Card == nil {
		return err
	}
	return d.queue(showTimer, it)
}
