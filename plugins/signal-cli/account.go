package main

import (
	"strconv"
	"time"

	"github.com/skillhost/skillhost/sdk"
	"github.com/skillhost/skillhost/sdk/signalcli"
)

var accountFeatures = sdk.Group(
	sdk.Command(reading("get_own_number", "Show the owner's own Signal number", ""), func(c *sdk.Call, _ struct{}) (OwnNumber, error) {
		owner, err := signalcli.New(c).Account()
		return OwnNumber{owner.Number}, err
	}),
	sdk.Command(reading("list_accounts", "List the numbers that the signal-cli daemon serves", ""), func(c *sdk.Call, _ struct{}) ([]string, error) {
		return signalcli.New(c).Accounts()
	}),
	sdk.Command(reading("list_devices", "List the devices linked to the owner's account", "Device 1 is the phone."), listDevices),
	sdk.Command(destroying("update_profile", "Change the owner's own name, about text or picture", "Everyone who has the owner's profile sees it. "+filesNote), updateProfile),
	sdk.Command(sending("update_configuration", "Turn the account's read receipts, typing indicators or link previews on or off",
		"What is left out stays as it is. It works only if signal-cli is the account's primary device."), updateConfiguration),
	sdk.Command(sending("send_contacts_sync", "Send signal-cli's contacts to the owner's other devices", ""), func(c *sdk.Call, _ struct{}) (Outcome, error) {
		return change(c, signalcli.SendContacts{}, "contacts synced to linked devices")
	}),
	sdk.Command(sending("send_sync_request", "Ask the owner's phone to send its contacts and groups here", "Use it when names are missing. It brings no old messages."),
		func(c *sdk.Call, _ struct{}) (Outcome, error) {
			return change(c, signalcli.SyncRequest{}, "sync requested")
		}),
	sdk.Command(sending("submit_rate_limit_challenge", "Lift a rate limit with a solved captcha",
		"The owner solves it at https://signalcaptchas.org/challenge/generate.html."), submitChallenge),
)

// OwnNumber is the result of get_own_number.
type OwnNumber struct {
	Number string `json:"number"`
}

// Text is the bare number.
func (n OwnNumber) Text() string { return n.Number + "\n" }

// Device is one of the account's devices.
type Device struct {
	signalcli.Device
	created, lastSeen string
}

// Devices is a list of devices.
type Devices []Device

// Text lists the devices for people.
func (devices Devices) Text() string {
	table := sdk.Table{{"ID", "NAME", "LINKED", "LAST SEEN"}}
	for _, d := range devices {
		table.Add(strconv.Itoa(d.ID), valueOf(d.Name), d.created, d.lastSeen)
	}
	return table.String()
}

func listDevices(c *sdk.Call, _ struct{}) (Devices, error) {
	all, err := signalcli.New(c).Devices()
	day := func(ms int64) string { return c.Local(time.UnixMilli(ms)).Format(time.DateOnly) }
	devices := make(Devices, len(all))
	for i, d := range all {
		devices[i] = Device{d, day(d.Created), day(d.LastSeen)}
	}
	return devices, err
}

func updateProfile(c *sdk.Call, args struct {
	Name         *string `json:"name" arg:"text" help:"a new name"`
	About        *string `json:"about" arg:"text" help:"a new about text"`
	AvatarPath   string  `json:"avatar_path" arg:"file" help:"a new picture"`
	RemoveAvatar bool    `json:"remove_avatar" default:"false" help:"remove the picture"`
},
) (Outcome, error) {
	request := signalcli.ProfileChange{Name: args.Name, About: args.About, RemoveAvatar: args.RemoveAvatar}
	if args.AvatarPath != "" {
		var err error
		if request.Avatar, _, err = openFile(c, args.AvatarPath); err != nil {
			return Outcome{}, err
		}
	}
	return change(c, request, "profile updated")
}

func updateConfiguration(c *sdk.Call, args struct {
	ReadReceipts                   *bool `json:"read_receipts" help:"send and show read receipts"`
	TypingIndicators               *bool `json:"typing_indicators" help:"send and show typing indicators"`
	LinkPreviews                   *bool `json:"link_previews" help:"make previews of links"`
	UnidentifiedDeliveryIndicators *bool `json:"unidentified_delivery_indicators" help:"show which messages came by sealed sender"`
},
) (Outcome, error) {
	return change(c, signalcli.Configuration(args), "updated")
}

func submitChallenge(c *sdk.Call, args struct {
	Challenge string `json:"challenge" arg:"required,positional,text" help:"the token from the send that was limited"`
	Captcha   string `json:"captcha" arg:"required,positional,text" help:"the signalcaptcha:// link from the solved captcha"`
},
) (Outcome, error) {
	return change(c, signalcli.Challenge{Token: args.Challenge, Captcha: args.Captcha}, "challenge submitted")
}
