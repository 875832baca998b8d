package signalcli

import (
	"slices"
	"strings"
)

type handler func(*params) (any, *rpcError)

// method returns nil for what the daemon does not have. Handlers run with d.mu held.
func (d *Daemon) method(name string) handler {
	switch name {
	case "listContacts":
		return d.listContacts
	case "listGroups":
		return d.listGroups
	case "listIdentities":
		return d.listIdentities
	case "listDevices":
		return listDevices
	case "listStickerPacks":
		return d.listStickerPacks
	case "listCalls":
		return func(*params) (any, *rpcError) { return []object{}, nil }
	case "getUserStatus":
		return d.getUserStatus
	case "getAttachment":
		return d.getAttachment
	case "getAvatar":
		return d.getAvatar
	case "getSticker":
		return getSticker
	case "receive":
		return d.receive
	case "send":
		return d.send
	case "sendReceipt":
		return d.sendReceipt
	case "sendReaction", "sendTyping", "remoteDelete", "sendAdminDelete", "sendPinMessage",
		"sendUnpinMessage", "sendPollCreate", "sendPollVote", "sendPollTerminate":
		return func(p *params) (any, *rpcError) { return d.sendControl(name, p) }
	case "updateGroup":
		return d.updateGroup
	case "joinGroup":
		return d.joinGroup
	case "quitGroup":
		return d.quitGroup
	case "block", "unblock":
		return func(p *params) (any, *rpcError) { return d.setBlocked(p, name == "block") }
	case "updateContact":
		return d.updateContact
	case "removeContact":
		return d.removeContact
	case "updateProfile":
		return d.updateProfile
	case "sendMessageRequestResponse":
		return answerMessageRequest
	case "submitRateLimitChallenge":
		return d.submitChallenge
	case "updateConfiguration":
		return accepting("read-receipts", "typing-indicators", "link-previews", "unidentified-delivery-indicators")
	case "addStickerPack":
		return accepting("uri")
	case "sendContacts", "sendSyncRequest",
		// The rest succeed too, so that only the host's refusal keeps them off the record.
		"sendStory", "sendPaymentNotification", "startCall", "acceptCall", "rejectCall", "hangupCall",
		"addDevice", "removeDevice", "updateDevice", "updateAccount", "setPin", "removePin",
		"startChangeNumber", "finishChangeNumber", "trust", "unregister", "deleteLocalAccountData",
		"register", "verify", "startLink", "finishLink", "uploadStickerPack":
		return accepting()
	}
	return nil
}

func accepting(options ...string) handler {
	return func(p *params) (any, *rpcError) {
		p.accept(options...)
		return object{}, nil
	}
}

func (d *Daemon) listContacts(p *params) (any, *rpcError) {
	p.accept("detailed")
	all, name, wanted := p.flag("all-recipients"), p.text("name"), p.texts("recipient")
	byBlocked, blocked := p.get("blocked") != nil, p.flag("blocked")
	people := slices.DeleteFunc(slices.Clone(d.account.People), func(person Person) bool {
		return person.Stranger && !all ||
			byBlocked && person.Blocked != blocked ||
			name != "" && name != person.Name && name != person.ProfileName ||
			len(wanted) > 0 && !slices.ContainsFunc(wanted, person.is)
	})
	return mapped(people, contactJSON), nil
}

func (d *Daemon) listIdentities(p *params) (any, *rpcError) {
	wanted := p.text("number")
	people := slices.DeleteFunc(slices.Clone(d.account.People), func(person Person) bool {
		return person.Stranger || wanted != "" && !person.is(wanted)
	})
	return mapped(people, identityJSON), nil
}

func listDevices(*params) (any, *rpcError) {
	return []object{
		{"id": 1, "name": nil, "createdTimestamp": sampleTime, "lastSeenTimestamp": sampleTime},
		{"id": 2, "name": "signal-cli", "createdTimestamp": sampleTime, "lastSeenTimestamp": sampleTime},
	}, nil
}

func (d *Daemon) listStickerPacks(*params) (any, *rpcError) {
	sticker := func(id int) listedSticker { return listedSticker{id, "🥾", "image/webp"} }
	return mapped(d.account.Packs, func(pack StickerPack) object {
		return object{
			"packId": pack.ID, "url": "https://signal.art/addstickers/#pack_id=" + pack.ID + "&pack_key=00", "installed": true,
			"title": pack.Title, "author": "Bob", "cover": sticker(pack.Stickers[0]), "stickers": mapped(pack.Stickers, sticker),
		}
	}), nil
}

func (d *Daemon) getUserStatus(p *params) (any, *rpcError) {
	statuses := []object{}
	add := func(key, typed, id string) {
		status := object{"recipient": typed, key: typed, "uuid": nil, "isRegistered": false}
		for _, person := range d.account.People {
			if person.is(id) && person.UUID != "" {
				status["uuid"], status["isRegistered"] = person.UUID, true
			}
		}
		statuses = append(statuses, status)
	}
	for _, number := range p.texts("recipient") {
		add("number", number, number)
	}
	for _, username := range p.texts("username") {
		add("username", username, "u:"+username)
	}
	return statuses, nil
}

func (d *Daemon) setBlocked(p *params, blocked bool) (any, *rpcError) {
	for _, id := range p.texts("recipient") {
		person, err := d.account.person(id)
		if err != nil {
			return nil, err
		}
		person.Blocked = blocked
	}
	for _, id := range p.texts("group-id") {
		if group, err := d.account.group(id); err == nil {
			group.Blocked = blocked
		}
	}
	return object{}, nil
}

func (d *Daemon) updateContact(p *params) (any, *rpcError) {
	person, err := d.account.person(p.text("recipient"))
	if err != nil {
		return nil, err
	}
	p.accept("nick-given-name", "nick-family-name", "note")
	if name := strings.TrimSpace(p.text("name") + p.text("given-name") + " " + p.text("family-name")); name != "" {
		person.Name, person.Stranger = name, false
	}
	if p.get("expiration") != nil {
		person.Expiration = p.integer("expiration")
	}
	return object{}, nil
}

func (d *Daemon) removeContact(p *params) (any, *rpcError) {
	p.accept("hide", "forget")
	person, err := d.account.person(p.text("recipient"))
	if err != nil {
		return nil, err
	}
	person.Name, person.Stranger = "", true
	return object{}, nil
}

func (d *Daemon) updateProfile(p *params) (any, *rpcError) {
	p.accept("family-name", "about-emoji", "mobile-coin-address")
	me, _ := d.account.person(Me.Number)
	if err := d.readAvatar(p, &me.Avatar); err != nil {
		return nil, err
	}
	if p.flag("remove-avatar") {
		me.Avatar = nil
	}
	setText(p, "given-name", &me.ProfileName)
	setText(p, "about", &me.About)
	return object{}, nil
}

func setText(p *params, option string, field *string) {
	if p.get(option) != nil {
		*field = p.text(option)
	}
}

func answerMessageRequest(p *params) (any, *rpcError) {
	p.accept("recipient", "group-id", "username")
	if answer := p.text("type"); answer != "accept" && answer != "delete" {
		return nil, userError("Invalid message request response type: " + answer)
	}
	return object{}, nil
}

// submitChallenge lifts the rate limit when it gets the token that the failed rows carried.
func (d *Daemon) submitChallenge(p *params) (any, *rpcError) {
	if captcha := p.text("captcha"); p.text("challenge") != ChallengeToken || captcha == "" {
		return nil, &rpcError{Code: codeCaptcha, Message: "Captcha rejected"}
	}
	for i, person := range d.account.People {
		if person.Failure == RateLimited.Failure {
			d.account.People[i].Failure = ""
		}
	}
	return object{}, nil
}
