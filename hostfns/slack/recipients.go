package slack

import (
	"cmp"
	"context"
	"strings"

	"github.com/skillhost/skillhost/hostfns"
	"github.com/skillhost/skillhost/hostfns/slack/webapi"
	"github.com/skillhost/skillhost/policy/kinds"
	"github.com/skillhost/skillhost/sdk/abi"
	"github.com/skillhost/skillhost/sdk/slack"
)

func (s *Service) lookUpChannel(ctx context.Context, w *workspace, id string) (slack.Channel, error) {
	return s.channels.get(id, func() (slack.Channel, error) {
		var reply struct{ Channel wireChannel }
		err := w.asReader(func(as webapi.Role) error {
			return s.api.Call(ctx, as, slack.OpChannel, arguments("channel", id), &reply)
		})
		return reply.Channel.channel(), err
	})
}

func (s *Service) lookUpUser(ctx context.Context, id string) (slack.User, error) {
	return s.users.get(id, func() (slack.User, error) {
		var reply struct{ User wireUser }
		err := s.api.Call(ctx, webapi.Bot, slack.OpUser, arguments("user", id), &reply)
		return reply.User.user(), err
	})
}

// recipient names a conversation or a person by id. A DM counts as its other member.
func (s *Service) recipient(ctx context.Context, w *workspace, id string) (abi.Recipient, error) {
	if kinds.IsSlackUser(id) {
		user, err := s.lookUpUser(ctx, id)
		return abi.Recipient{ID: id, Name: user.Name}, err
	}
	if !kinds.IsSlackChannel(id) {
		return abi.Recipient{}, abi.Errorf(abi.Usage, "%q is not the id of a Slack conversation or member", id).
			WithHint("an id looks like C012ABCDEF or U012ABCDEF")
	}
	channel, err := s.lookUpChannel(ctx, w, id)
	switch {
	case webapi.Code(err) == "missing_scope":
		// An app made for another tool can often post where it cannot read the name.
		return abi.Recipient{ID: id, Name: id, Group: true}, nil
	case err != nil:
		return abi.Recipient{}, err
	case kinds.IsSlackUser(channel.User):
		person, err := s.recipient(ctx, w, channel.User)
		person.Aliases = []string{id}
		return person, err
	}
	name := "#" + cmp.Or(channel.Name, id)
	if channel.External {
		name += ", shared with another organisation"
	}
	return abi.Recipient{ID: id, Name: name, Group: true}, nil
}

// Resolve takes a channel's name with or without "#", an id, or "me".
func (s *Service) Resolve(ctx context.Context, call *hostfns.Call, typed string) (abi.Recipient, error) {
	w, err := s.workspace(ctx)
	if err != nil {
		return abi.Recipient{}, err
	}
	r := request{s, ctx, call}
	name := strings.Trim(typed, "<#@> \t\r\n")
	if strings.EqualFold(typed, "me") {
		name = w.Owner
	}
	if kinds.IsSlackUser(name) || kinds.IsSlackChannel(name) && call.MayRead(name) {
		if found, err := s.recipient(ctx, w, name); !strings.HasSuffix(webapi.Code(err), "_not_found") {
			return found, err
		}
	}
	channels, err := r.channelList(w, struct{}{})
	if err != nil {
		return abi.Recipient{}, err
	}
	for _, channel := range channels {
		if strings.EqualFold(channel.Name, name) && !strings.HasPrefix(strings.TrimSpace(typed), "@") {
			return s.recipient(ctx, w, channel.ID)
		}
	}
	return abi.Recipient{}, abi.Errorf(abi.Usage, "Slack has no channel or member %q that %s can see", typed, call.Skill).
		WithHint("give a channel's name, or a member id such as U012ABCDEF")
}
