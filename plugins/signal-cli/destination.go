package main

import (
	"cmp"

	"github.com/skillhost/skillhost/sdk"
	"github.com/skillhost/skillhost/sdk/abi"
	"github.com/skillhost/skillhost/sdk/signalcli"
)

// destination is the part of a tool's arguments that names a chat.
type destination interface {
	// typed is the name as it was given. The host gets it so, to compare it with what --yes covers.
	typed() string
	resolve(*sdk.Call) (abi.Recipient, error)
}

// ToPerson names a chat by "recipient".
type ToPerson struct {
	Recipient string `json:"recipient" arg:"required,positional,recipient" alias:"to" help:"a number, UUID, username, or unique contact or group name"`
}

func (to ToPerson) typed() string { return to.Recipient }

func (to ToPerson) resolve(c *sdk.Call) (abi.Recipient, error) {
	return signalcli.New(c).Resolve(to.Recipient)
}

// ToGroup names a group by "group_id".
type ToGroup struct {
	GroupID string `json:"group_id" arg:"required,positional,recipient" alias:"group" help:"a group's id or unique name"`
}

func (to ToGroup) typed() string { return to.GroupID }

func (to ToGroup) resolve(c *sdk.Call) (abi.Recipient, error) {
	group, err := signalcli.New(c).Resolve(to.GroupID)
	if err == nil && !group.Group {
		err = abi.Errorf(abi.Usage, "%q is a person, not a group", to.GroupID).WithHint("list_groups shows the groups")
	}
	return group, err
}

// ToChat names a chat by either.
type ToChat struct {
	Recipient string `json:"recipient" arg:"positional,recipient" alias:"to" help:"a number, UUID, username, or unique contact or group name; or give group_id"`
	GroupID   string `json:"group_id" arg:"recipient" alias:"group" help:"a group's id or unique name, in place of recipient"`
}

func (to ToChat) typed() string { return cmp.Or(to.GroupID, to.Recipient) }

func (to ToChat) resolve(c *sdk.Call) (abi.Recipient, error) {
	switch {
	case (to.Recipient == "") == (to.GroupID == ""):
		return abi.Recipient{}, abi.Errorf(abi.Usage, "give either recipient or group_id")
	case to.GroupID != "":
		return ToGroup{to.GroupID}.resolve(c)
	default:
		return ToPerson{to.Recipient}.resolve(c)
	}
}

// toSelf is the owner's Note to Self.
var toSelf = ToPerson{signalcli.Self}

// shownID is the id by which results name a chat: a group's id, or a number if there is one.
func shownID(r abi.Recipient) string {
	a := addressOf(r)
	return cmp.Or(a.Group, a.Number, r.ID)
}

// sending describes a tool that others notice.
func sending(name, summary, description string) sdk.Spec {
	return sdk.Spec{Name: name, Summary: summary, Description: description, Effect: sdk.Send}
}

// destroying describes a tool that deletes, blocks, leaves or overwrites.
func destroying(name, summary, description string) sdk.Spec {
	spec := sending(name, summary, description)
	spec.Destructive = true
	return spec
}

// reading describes a tool that changes nothing.
func reading(name, summary, description string) sdk.Spec {
	return sdk.Spec{Name: name, Summary: summary, Description: description, Effect: sdk.Read}
}

// change makes a change that leaves no trace in the history.
func change(c *sdk.Call, request signalcli.Change, status string) (Outcome, error) {
	sent, err := signalcli.New(c).Do(request)
	return Outcome{status, sent.Warning}, err
}
