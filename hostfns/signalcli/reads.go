package signalcli

import (
	"context"
	"encoding/json"
	"fmt"
	"math"
	"slices"
	"strings"

	fastjson "github.com/segmentio/encoding/json"

	"github.com/skillhost/skillhost/hostfns"
	"github.com/skillhost/skillhost/sdk/abi"
	api "github.com/skillhost/skillhost/sdk/signalcli"
)

// reader serves one call's reads.
type reader struct {
	*Service
	caller *hostfns.Call
}

// prepareRead lists every read. Those that could tell of any chat are closed to a skill with a chats list.
func (s *Service) prepareRead(call *hostfns.Call, op string, body []byte) (hostfns.Action, error) {
	const chatsChecked, anyChat = true, false
	r := reader{s, call}
	switch op {
	case "account":
		return read(body, chatsChecked, func(ctx context.Context, _ api.Lookup) (api.Account, error) { return s.account(ctx) })
	case "listAccounts":
		return read(body, anyChat, s.listAccounts)
	case "listContacts":
		return read(body, chatsChecked, r.listContacts)
	case "listGroups":
		return read(body, chatsChecked, r.listGroups)
	case "listDevices":
		return read(body, anyChat, s.listAll[api.Device](op))
	case "listStickerPacks":
		return read(body, anyChat, s.listAll[api.StickerPack](op))
	case "listIdentities":
		return read(body, anyChat, r.listIdentities)
	case "getUserStatus":
		return read(body, anyChat, r.getUserStatus)
	case "getAvatar":
		return read(body, anyChat, r.getAvatar)
	case "getSticker":
		return read(body, chatsChecked, s.getSticker)
	case "getAttachment":
		return read(body, anyChat, s.fetchAttachment)
	case "listAttachments":
		return read(body, anyChat, s.listAttachments)
	case "removeAttachments":
		return read(body, chatsChecked, s.removeAttachments)
	case "openAttachment":
		return read(body, anyChat, func(_ context.Context, path string) (abi.Handle, error) { return s.openAttachment(call, path) })
	case "receive":
		return read(body, anyChat, r.receive)
	case "receiveDone":
		return read(body, anyChat, r.receiveDone)
	}
	return hostfns.Action{}, hostfns.UnknownOp(op)
}

func read[In, Out any](body []byte, chatsChecked bool, run func(context.Context, In) (Out, error)) (hostfns.Action, error) {
	request, err := hostfns.Decode[In](body)
	if err != nil {
		return hostfns.Action{}, err
	}
	return hostfns.Action{
		Effect: abi.Read, ChatsChecked: chatsChecked,
		Run: func(ctx context.Context) ([]byte, error) {
			result, err := run(ctx, request)
			if err != nil {
				return nil, err
			}
			return fastjson.Marshal(result) // a list can have thousands of entries
		},
	}, nil
}

func (s *Service) listAll[T any](method string) func(context.Context, api.Lookup) ([]T, error) {
	return func(ctx context.Context, _ api.Lookup) ([]T, error) { return s.lookUp[[]T](ctx, method, nil) }
}

func (s *Service) listAccounts(ctx context.Context, _ api.Lookup) ([]string, error) {
	loaded, err := s.loadedAccounts(ctx)
	if err != nil || loaded != nil {
		return loaded, err
	}
	owner, err := s.account(ctx)
	return []string{owner.Number}, err
}

// personID resolves someone who must not be a group.
func (r reader) personID(ctx context.Context, typed string) (string, error) {
	p := &plan{ctx: ctx, service: r.Service, call: r.caller}
	id := p.personID(p.resolve(typed))
	return id, p.err
}

// filter returns a test of whether the caller may see, and has asked for, the entry with some ids.
func (r reader) filter(request api.Lookup) func(ids ...string) bool {
	among := map[string]bool{}
	for _, id := range request.Among {
		among[id] = id != ""
	}
	return func(ids ...string) bool {
		return (len(among) == 0 || slices.ContainsFunc(ids, func(id string) bool { return among[id] })) && r.caller.MayRead(ids...)
	}
}

func (r reader) listContacts(ctx context.Context, request api.Lookup) (_ []api.Contact, err error) {
	contacts := new(list[api.Contact])
	if request.Who == "" {
		contacts, err = r.fetchList(ctx, api.ListContacts, &r.contacts)
	} else if request.Who, err = r.personID(ctx, request.Who); err == nil {
		contacts.items, err = r.fetchPerson(ctx, request.Who)
	}
	if err != nil {
		return nil, err
	}
	shows := r.filter(request)
	return contacts.where(func(c api.Contact) bool { return shows(c.UUID, c.Number) }), nil
}

func (r reader) listGroups(ctx context.Context, request api.Lookup) ([]api.Group, error) {
	groups, err := r.fetchList(ctx, api.ListGroups, &r.groups)
	if err != nil {
		return nil, err
	}
	shows := r.filter(request)
	return groups.where(func(g api.Group) bool { return shows(g.ID) }), nil
}

func (r reader) listIdentities(ctx context.Context, request api.Lookup) ([]api.Identity, error) {
	filter := params{}
	if request.Who != "" {
		id, err := r.personID(ctx, request.Who)
		if err != nil {
			return nil, err
		}
		filter.with("number", id)
	}
	return r.lookUp[[]api.Identity](ctx, "listIdentities", filter)
}

func (r reader) getUserStatus(ctx context.Context, people []string) (json.RawMessage, error) {
	if len(people) == 0 || len(people) > maxListed {
		return nil, abi.Errorf(abi.Usage, "give 1 to %d numbers or usernames", maxListed)
	}
	lists := map[string][]string{}
	for _, typed := range people {
		key, id, err := r.statusKey(ctx, typed)
		if err != nil {
			return nil, err
		}
		lists[key] = append(lists[key], id)
	}
	asked := params{}
	for key, ids := range lists {
		asked.with(key, ids)
	}
	return r.lookUp[json.RawMessage](ctx, "getUserStatus", asked)
}

// statusKey gives a number or a username, which is all that Signal's directory takes.
func (r reader) statusKey(ctx context.Context, typed string) (key, id string, err error) {
	id = normalID(typed)
	if username, ok := asUsername(id); ok {
		return "username", username, nil
	}
	if numberPattern(id) {
		return "recipient", id, nil
	}
	found, err := r.resolve(ctx, r.caller, typed)
	if id = daemonID(found.Recipient); err == nil && !numberPattern(id) {
		err = abi.Errorf(abi.Usage, "%s has no known number to look up", found.Name).WithHint("give a number or a username")
	}
	return "recipient", id, err
}

type picture struct {
	Data string `json:"data"`
}

// getAvatar tries a person's own picture, then the one in the address book.
func (r reader) getAvatar(ctx context.Context, request api.Lookup) (string, error) {
	who, err := r.resolve(ctx, r.caller, request.Who)
	if err != nil {
		return "", err
	}
	keys := []string{"profile", "contact"}
	if who.Group {
		keys = []string{"groupId"}
	}
	for _, key := range keys {
		found, err := r.lookUp[picture](ctx, "getAvatar", params{}.with(key, who.wire))
		if !hasCode(err, codeUser) {
			return found.Data, err
		}
	}
	return "", nil
}

func checkSticker(sticker *api.Sticker) error {
	if !packIDPattern(packID(sticker)) || sticker.ID < 0 || sticker.ID > math.MaxInt32 {
		return abi.Errorf(abi.Usage, "%q is not a sticker: it needs a pack's id in hex digits, and a number from 0", fmt.Sprint(sticker.PackID, ":", sticker.ID)).
			WithHint("list_sticker_packs shows both")
	}
	return nil
}

func packID(sticker *api.Sticker) string { return strings.ToLower(strings.TrimSpace(sticker.PackID)) }

func (s *Service) getSticker(ctx context.Context, sticker api.Sticker) (string, error) {
	if err := checkSticker(&sticker); err != nil {
		return "", err
	}
	found, err := s.lookUp[picture](ctx, "getSticker", params{}.with("packId", packID(&sticker)).with("stickerId", sticker.ID))
	return found.Data, err
}
