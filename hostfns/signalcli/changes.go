package signalcli

import (
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/skillhost/skillhost/hostfns"
	api "github.com/skillhost/skillhost/sdk/signalcli"
)

// change reads one kind of request into a plan.
type change func(p *plan, body []byte)

// changeFor lists every method through which a skill can change anything. The
// daemon's others (linking devices, PINs, trust, changing or deleting the
// account, calls, payments, stories) are left out, and so refused.
func changeFor(method string) change {
	switch method {
	case "send":
		return planned("send a message", planMessage)
	case "sendReaction":
		return planned("react to a message", planReaction)
	case "sendReceipt":
		return planned("send a read receipt", planReceipt)
	case "sendTyping":
		return planned("show that you are typing", planTyping)
	case "remoteDelete":
		return planned("delete a message for everyone", func(p *plan, r api.Delete) {
			p.chat(r.To)
			p.ownMessage("targetTimestamp", "Message", r.Timestamp)
		})
	case "sendAdminDelete":
		return planned("delete a message for everyone, as an admin", func(p *plan, r api.AdminDelete) {
			p.group(r.To)
			p.targetMessage(r.Target)
		})
	case "sendPinMessage":
		return planned("pin a message", planPin)
	case "sendUnpinMessage":
		return planned("unpin a message", func(p *plan, r api.Unpin) {
			p.chat(r.To)
			p.targetMessage(r.Target)
		})
	case "sendPollCreate":
		return planned("create a poll", planPoll)
	case "sendPollVote":
		return planned("vote in a poll", planVote)
	case "sendPollTerminate":
		return planned("close a poll", func(p *plan, r api.ClosePoll) {
			p.chat(r.To)
			p.ownMessage("pollTimestamp", "Poll", r.Timestamp)
		})
	case "updateGroup":
		return planned("change a group", planGroupChange)
	case "joinGroup":
		return planned("join a group", func(p *plan, r api.JoinGroup) {
			p.link("a group's invite link", r.URI, "https://signal.group/#", "sgnl://signal.group/#")
		})
	case "quitGroup":
		return planned("leave a group", func(p *plan, r api.LeaveGroup) { p.group(r.Group) })
	case "updateContact":
		return planned("change a contact", planContactChange)
	case "removeContact":
		return planned("remove a contact", func(p *plan, r api.RemoveContact) { p.person(r.Who) })
	case "block":
		return planned("block", func(p *plan, r api.Block) { p.other(p.resolve(r.Who)) })
	case "unblock":
		return planned("unblock", func(p *plan, r api.Unblock) { p.other(p.resolve(r.Who)) })
	case "sendMessageRequestResponse":
		return planned("answer a message request", planRequestAnswer)
	case "updateProfile":
		return planned("change your profile", planProfileChange)
	case "updateConfiguration":
		return planned("change your account's settings", planConfiguration)
	case "addStickerPack":
		return planned("install a sticker pack", func(p *plan, r api.AddStickerPack) {
			p.link("a sticker pack's link", r.URI, "https://signal.art/addstickers", "sgnl://addstickers")
		})
	case "submitRateLimitChallenge":
		return planned("submit a captcha to lift a rate limit", func(p *plan, r api.Challenge) {
			p.text("challenge", "Challenge", r.Token)
			p.text("captcha", "Captcha", r.Captcha)
		})
	case "sendContacts":
		return planned("send your contacts to your other devices", func(*plan, api.SendContacts) {})
	case "sendSyncRequest":
		return planned("ask your phone for its contacts and groups", func(*plan, api.SyncRequest) {})
	}
	return nil
}

func planned[T api.Change](action string, describe func(*plan, T)) change {
	return func(p *plan, body []byte) {
		var request T
		if request, p.err = hostfns.Decode[T](body); p.err == nil {
			p.Action = action
			describe(p, request)
		}
	}
}

// maxEmoji is above the longest emoji sequence, which has ten code points.
const maxEmoji = 16

// isWriting is true of what no emoji holds. Unicode counts the emoji ℹ as a letter.
func isWriting(r rune) bool { return unicode.IsSpace(r) || unicode.IsLetter(r) && r != 'ℹ' }

func planReaction(p *plan, r api.Reaction) {
	p.Routine = true
	emoji := strings.TrimSpace(r.Emoji)
	length := utf8.RuneCountInString(emoji)
	p.need(length < len(emoji) && length <= maxEmoji && !strings.ContainsFunc(emoji, isWriting), "a reaction must be one emoji, such as 👍")
	p.chat(r.To)
	p.targetMessage(r.Target)
	p.text("emoji", "Emoji", emoji)
	p.flag("remove", "Take it back", r.Remove)
}

func planReceipt(p *plan, r api.Receipt) {
	p.Routine = true
	p.need(len(r.Timestamps) > 0 && len(r.Timestamps) <= maxListed, "a receipt needs 1 to %d timestamps", maxListed)
	p.person(r.To)
	p.params.with("targetTimestamp", r.Timestamps).with("type", "read")
	for _, timestamp := range r.Timestamps {
		p.show("Message", p.describeTime(timestamp))
	}
}

func planTyping(p *plan, r api.Typing) {
	p.Routine, p.Fleeting = true, true
	p.other(p.resolve(r.To))
	p.flag("stop", "Stop", r.Stop)
}

func planPin(p *plan, r api.Pin) {
	const forever = -1
	p.chat(r.To)
	p.targetMessage(r.Target)
	if r.Seconds == 0 {
		p.params.with("pinDuration", forever)
		return
	}
	p.count("pinDuration", r.Seconds, 1)
	p.show("For", strconv.Itoa(r.Seconds)+" seconds")
}

const (
	maxPollOptions    = 10
	maxPollOptionSize = 100
)

func planPoll(p *plan, r api.Poll) {
	p.need(strings.TrimSpace(r.Question) != "", "a poll needs a question")
	p.need(len(r.Options) >= 2 && len(r.Options) <= maxPollOptions, "a poll needs 2 to %d options, not %d", maxPollOptions, len(r.Options))
	p.chat(r.To)
	p.text("question", "Question", r.Question)
	for i, option := range r.Options {
		p.need(option != "" && units(option) <= maxPollOptionSize, "option %d must have 1 to %d characters", i+1, maxPollOptionSize)
		p.show("Option", p.free(option))
	}
	p.params.with("option", r.Options)
	p.flag("noMulti", "One answer only", !r.Multiple)
}

func planVote(p *plan, r api.Vote) {
	outside := func(index int) bool { return index < 0 || index >= maxPollOptions }
	p.need(len(r.Options) <= maxPollOptions && !slices.ContainsFunc(r.Options, outside), "options are counted from 0 to %d", maxPollOptions-1)
	p.chat(r.To)
	p.message("pollAuthor", "pollTimestamp", "Poll", r.Poll)
	p.params.with("option", append([]int{}, r.Options...))
	p.show("Options, from 0", fmt.Sprint(r.Options))
	p.count("voteCount", r.Count, 1)
	p.show("Your vote number", strconv.Itoa(r.Count))
}

func planGroupChange(p *plan, r api.GroupChange) {
	if r.Group == "" {
		p.Action = "create a group"
		p.need(r.Name != nil && strings.TrimSpace(*r.Name) != "", "a new group needs a name")
	} else {
		p.group(r.Group)
	}
	p.optionalText("name", "Name", r.Name)
	p.optionalText("description", "Description", r.Description)
	p.people("member", "Add", r.AddMembers)
	p.people("removeMember", "Remove", r.RemoveMembers)
	p.people("admin", "Make admin", r.AddAdmins)
	p.people("removeAdmin", "No longer admin", r.RemoveAdmins)
	p.expiration(r.Expiration)
	p.avatar(r.Avatar)
	switch link := strings.ReplaceAll(fold(r.Link), "_", "-"); link {
	case "":
	case "reset":
		p.flag("resetLink", "New invite link", true)
	case "enabled", "enabled-with-approval", "disabled":
		p.params.with("link", link)
		p.show("Invite link", link)
	default:
		p.need(false, "the link must be enabled, enabled-with-approval, disabled or reset, not %q", r.Link)
	}
	p.needSomething()
}

func planContactChange(p *plan, r api.ContactChange) {
	p.person(r.Who)
	p.optionalText("name", "Name", r.Name)
	p.expiration(r.Expiration)
	p.needSomething()
}

func planRequestAnswer(p *plan, r api.RequestAnswer) {
	answer := "delete"
	if r.Accept {
		answer = "accept"
	}
	p.other(p.resolve(r.Who))
	p.params.with("type", answer)
	p.show("Answer", answer)
}

func planProfileChange(p *plan, r api.ProfileChange) {
	p.need(r.Avatar == 0 || !r.RemoveAvatar, "give a new picture or remove the old one, not both")
	p.optionalText("givenName", "Name", r.Name)
	p.optionalText("about", "About", r.About)
	p.avatar(r.Avatar)
	p.flag("removeAvatar", "Remove picture", r.RemoveAvatar)
	p.needSomething()
}

func planConfiguration(p *plan, r api.Configuration) {
	settings := map[string]*bool{
		"readReceipts": r.ReadReceipts, "typingIndicators": r.TypingIndicators,
		"linkPreviews": r.LinkPreviews, "unidentifiedDeliveryIndicators": r.UnidentifiedDeliveryIndicators,
	}
	for _, key := range slices.Sorted(maps.Keys(settings)) {
		if on := settings[key]; on != nil {
			p.params.with(key, *on)
			p.show(key, strconv.FormatBool(*on))
		}
	}
	p.needSomething()
}

func (p *plan) needSomething() { p.need(len(p.Details) > 0, "nothing to change was given") }
