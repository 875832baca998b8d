package cdp

import (
	"context"
	"slices"

	"github.com/skillhost/skillhost/hostfns"
	"github.com/skillhost/skillhost/sdk/abi"
	wire "github.com/skillhost/skillhost/sdk/cdp"
)

// control is an element that a skill points at, under its name in the profile.
type control struct {
	Name   string `json:"control"`
	Chat   string `json:"chat"`
	Select string `json:"select"`
	Text   string `json:"text"`
	Top    int    `json:"top"`
}

// anywhere is a read whose selector can test any part of the page, so a skill with a chats list is refused.
func anywhere(v *visit, step string, args any) hostfns.Action {
	action := passOn(v, step, args)
	action.ChatsChecked = false
	return action
}

func (v *visit) prepareExtract(_ context.Context, request wire.Extraction) (hostfns.Action, error) {
	return anywhere(v, "extract", request), checkFields(request.Fields)
}

func (v *visit) prepareWait(_ context.Context, selector string) (hostfns.Action, error) {
	return anywhere(v, "waitFor", selector), nil
}

// identify finds which of the listed controls a selector means, and refuses all else.
func (v *visit) identify(ctx context.Context, verb, selector string, listed ...string) (control, error) {
	if v.call.LimitedToChats() {
		// Even the kind of refusal would say whether the selector matched.
		return control{}, abi.Errorf(abi.Refused, "%s has a chats list, so it cannot %s by selector", v.call.Skill, verb)
	}
	found, err := v.ask[control](ctx, glance, "identify", selector)
	if err == nil && !slices.Contains(listed, found.Name) {
		err = abi.Errorf(abi.Refused, "the app's profile does not say what it means to %s there, so no setting allows it", verb)
	}
	found.Select = selector
	return found, err
}

func (v *visit) prepareClick(ctx context.Context, selector string) (hostfns.Action, error) {
	target, err := v.identify(ctx, "click", selector, "Row", "ChatsTab", "ArchiveButton", "ArchiveBack", "ReadMore")
	if err == nil && target.Name == "Row" {
		return v.prepareOpen(ctx, wire.Opening{Chat: target.Chat})
	}
	return anywhere(v, "work", target), err
}

func (v *visit) prepareType(ctx context.Context, request wire.Typing) (hostfns.Action, error) {
	target, err := v.identify(ctx, "type", request.Select, "Editor", "SearchBox")
	if err == nil && target.Name == "Editor" {
		return v.prepareDraft(ctx, wire.Message{Chat: target.Chat, Text: request.Text})
	}
	if err == nil {
		target.Text, err = searchText(request.Text)
	}
	return anywhere(v, "work", target), err
}

func (v *visit) prepareScroll(ctx context.Context, request wire.Scrolling) (hostfns.Action, error) {
	target, err := v.identify(ctx, "scroll", request.Select, "List", "Timeline")
	target.Top = request.Top
	return anywhere(v, "work", target), err
}
