package cdp

import (
	"context"
	"encoding/json"
	"slices"

	"github.com/skillhost/skillhost/hostfns"
	"github.com/skillhost/skillhost/policy/gate"
	"github.com/skillhost/skillhost/sdk/abi"
	wire "github.com/skillhost/skillhost/sdk/cdp"
)

const (
	maxFields     = 200
	maxFieldDepth = 4
	opMarkRead    = "mark-read"
)

type chatList = wire.ChatList[json.RawMessage]

type chatQuery struct {
	wire.ChatQuery
	// Only, if not nil, lists the chats whose fields are read, each apart from the page.
	Only []string `json:"only,omitzero"`
}

func (v *visit) tabs(ctx context.Context) ([]wire.Tab, error) {
	title, err := v.ask[string](ctx, glance, "title", nil)
	if err != nil {
		return nil, err
	}
	tabs, err := v.service.findTabs(ctx)
	for i := range tabs {
		if v.call.LimitedToChats() {
			tabs[i].Title = "" // it counts every chat's unread messages
		} else if i == 0 {
			tabs[i].Title = title
		}
	}
	return tabs, err
}

func checkFields(fields wire.Fields) error {
	count := 0
	var fits func(wire.Fields, int) bool
	fits = func(fields wire.Fields, depth int) bool {
		count += len(fields)
		for _, field := range fields {
			if depth > maxFieldDepth || !fits(field.Fields, depth+1) {
				return false
			}
		}
		return count <= maxFields
	}
	if !fits(fields, 1) {
		return abi.Errorf(abi.Usage, "a request can have %d fields, nested %d deep", maxFields, maxFieldDepth)
	}
	return nil
}

func (v *visit) list(ctx context.Context, query chatQuery) (chatList, error) {
	p := glance
	if query.Inbox || query.Archive || query.Search != "" {
		p = journey
	}
	return v.ask[chatList](ctx, p, "chats", query)
}

// searchText returns a query as the search box takes it.
func searchText(typed string) (string, error) {
	if len(typed) > maxQueryBytes {
		return "", abi.Errorf(abi.Usage, "a search can have at most %d bytes", maxQueryBytes)
	}
	return oneLine(typed), nil
}

func (v *visit) prepareChats(_ context.Context, query wire.ChatQuery) (_ hostfns.Action, err error) {
	if query.Search, err = searchText(query.Search); err != nil {
		return hostfns.Action{}, err
	}
	action := read(func(ctx context.Context) (chatList, error) {
		if v.call.LimitedToChats() {
			return v.listReadable(ctx, query)
		}
		return v.list(ctx, chatQuery{ChatQuery: query})
	})
	// A hit in message text does not say which chat it is from.
	action.ChatsChecked = !query.Messages
	return action, checkFields(query.Fields)
}

// listReadable first learns which rows the skill may read, so that its
// selectors never run on any other: even their cost would tell it something.
func (v *visit) listReadable(ctx context.Context, query wire.ChatQuery) (chatList, error) {
	bare := query
	bare.Fields = nil
	list, err := v.list(ctx, chatQuery{ChatQuery: bare})
	if err != nil {
		return list, err
	}
	only := []string{}
	for _, chat := range list.Chats {
		if v.call.MayRead(chat.ID, chat.ServiceID) {
			only = append(only, chat.ID)
		}
	}
	list, err = v.list(ctx, chatQuery{ChatQuery: query, Only: only})
	list.Title = ""
	list.Chats = slices.DeleteFunc(list.Chats, func(chat wire.Listed[json.RawMessage]) bool { return !slices.Contains(only, chat.ID) })
	return list, err
}

type opening struct {
	Chat chatRef `json:"chat"`
	Keep bool    `json:"keep"`
}

func (v *visit) prepareOpen(ctx context.Context, request wire.Opening) (hostfns.Action, error) {
	row, err := v.readableOrOpen(ctx, request.Chat)
	if err != nil {
		return hostfns.Action{}, err
	}
	open := opening{Chat: refOf(row), Keep: request.Keep}
	marks := request.MarkRead
	if !marks && !slices.Contains(v.mayMark, row.ID) {
		if marks, err = v.ask[bool](ctx, journey, "wouldMark", open.Chat); err != nil {
			return hostfns.Action{}, err
		}
	}
	if !marks {
		return read(func(ctx context.Context) (wire.Opened, error) { return v.ask[wire.Opened](ctx, journey, "open", open) }), nil
	}
	content := gate.Content{
		Action: "open a chat and mark it as read", Recipients: []abi.Recipient{recipientOf(row)}, Routine: true,
		Details: []gate.Detail{{Label: "Effect", Value: "read receipts, if you have them on; your other devices show the chat as read"}},
	}
	if !request.MarkRead {
		content.Details = append(content.Details, gate.Detail{
			Label: "Cause", Value: "the chat is marked unread, or is unread while Signal has focus; --mark-read asks to go ahead",
		})
	}
	content.Payload, err = json.Marshal(payload{Version: payloadVersion, MarkRead: true, Keep: request.Keep})
	return hostfns.Action{Op: opMarkRead, Effect: abi.Send, Intent: &gate.Intent{Content: content}}, err
}

// readableOrOpen takes an empty name for the open chat.
func (v *visit) readableOrOpen(ctx context.Context, typed string) (wire.Row, error) {
	if typed == "" {
		var err error
		if typed, err = v.ask[string](ctx, glance, "openChatId", nil); err != nil {
			return wire.Row{}, err
		} else if typed == "" {
			return wire.Row{}, v.service.problem("no-chat", "")
		}
	}
	return v.readable(ctx, typed)
}

func (v *visit) prepareMessages(ctx context.Context, query wire.MessageQuery) (hostfns.Action, error) {
	if query.Limit < 1 || query.Limit > wire.MaxMessages {
		return hostfns.Action{}, abi.Errorf(abi.Usage, "the limit must be from 1 to %d messages", wire.MaxMessages)
	}
	if err := checkFields(query.Fields); err != nil {
		return hostfns.Action{}, err
	}
	args := struct {
		wire.MessageQuery
		Chat   chatRef `json:"chat"`
		Detach bool    `json:"detach"`
	}{MessageQuery: query, Detach: v.call.LimitedToChats()}
	if query.Chat != "" || v.call.LimitedToChats() {
		row, err := v.readableOrOpen(ctx, query.Chat)
		if err != nil {
			return hostfns.Action{}, err
		}
		args.Chat = refOf(row)
	}
	return passOn(v, "messages", args), nil
}

// passOn is a read whose value goes to the skill as the script gave it.
func passOn(v *visit, step string, args any) hostfns.Action {
	return hostfns.Action{Effect: abi.Read, ChatsChecked: true, Run: func(ctx context.Context) ([]byte, error) {
		return v.ask[json.RawMessage](ctx, journey, step, args)
	}}
}
