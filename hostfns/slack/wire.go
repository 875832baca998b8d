package slack

import (
	"cmp"
	"context"
	"encoding/json"
	"net/url"
	"slices"
	"strings"

	"github.com/skillhost/skillhost/hostfns/slack/webapi"
	"github.com/skillhost/skillhost/sdk/abi"
	"github.com/skillhost/skillhost/sdk/slack"
)

const (
	slackbot = "USLACKBOT"
	maxPages = 500
)

// wireMessage is the part of a Slack message that skills may see. Whatever is
// not decoded here, such as a response_url, cannot reach them.
type wireMessage struct {
	Subtype     string    `json:"subtype"`
	User        string    `json:"user"`
	BotID       string    `json:"bot_id"`
	Text        string    `json:"text"`
	TS          string    `json:"ts"`
	ThreadTS    string    `json:"thread_ts"`
	ReplyCount  int       `json:"reply_count"`
	LatestReply string    `json:"latest_reply"`
	Edited      *struct{} `json:"edited"`

	// Only the words of these three are passed on.
	Blocks      json.RawMessage `json:"blocks"`
	Attachments json.RawMessage `json:"attachments"`
	Files       json.RawMessage `json:"files"`
	Username    string          `json:"username"`
	BotProfile  struct {
		Name string `json:"name"`
	} `json:"bot_profile"`
}

// written is false for what Slack itself notes, such as a join or a new topic.
func (m wireMessage) written() bool {
	return slices.Contains([]string{"", "thread_broadcast", "file_share", "me_message", "bot_message"}, m.Subtype)
}

func (w *workspace) message(channel string, m wireMessage) slack.Message {
	mentions := func(user string) bool {
		return strings.Contains(m.Text, "<@"+user+">") || strings.Contains(m.Text, "<@"+user+"|")
	}
	// A post with a user token has a bot_id too, and Slackbot has none.
	own := m.User == w.Owner
	message := slack.Message{
		Channel: channel, TS: m.TS, ThreadTS: m.ThreadTS, User: m.User, Text: m.Text,
		Replies: m.ReplyCount, Edited: m.Edited != nil, Own: own,
		Bot:           !own && (m.BotID != "" || m.Subtype == "bot_message" || m.User == slackbot || m.User == w.Bot),
		MentionsOwner: mentions(w.Owner), MentionsBot: mentions(w.Bot),
	}
	if !own {
		message.Name = cmp.Or(m.Username, m.BotProfile.Name)
	}
	if m.User != w.Bot { // a card is its own skill's business
		message.Attached = m.attached(channel)
	}
	return message
}

type wireChannel struct {
	ID       string `json:"id"`
	Name     string `json:"name"`
	User     string `json:"user"`
	Private  bool   `json:"is_private"`
	Legacy   bool   `json:"is_group"`
	IM       bool   `json:"is_im"`
	MPIM     bool   `json:"is_mpim"`
	External bool   `json:"is_ext_shared"`
}

func (c wireChannel) channel() slack.Channel {
	direct := c.IM || c.MPIM || strings.HasPrefix(c.ID, "D")
	return slack.Channel{ID: c.ID, Name: c.Name, User: c.User, Direct: direct, Private: direct || c.Private || c.Legacy, External: c.External}
}

type wireUser struct {
	ID       string `json:"id"`
	Handle   string `json:"name"`
	RealName string `json:"real_name"`
	Bot      bool   `json:"is_bot"`
	TimeZone string `json:"tz"`
}

func (u wireUser) user() slack.User {
	return slack.User{ID: u.ID, Handle: u.Handle, Name: cmp.Or(u.RealName, u.Handle), Bot: u.Bot, TimeZone: u.TimeZone}
}

// wirePage is one page of any listing.
type wirePage struct {
	Messages []wireMessage `json:"messages"`
	Channels []wireChannel `json:"channels"`
	Members  []string      `json:"members"`
	Metadata struct {
		Cursor string `json:"next_cursor"`
	} `json:"response_metadata"`
}

// eachPage follows cursors until the last page, or until take wants no more.
func (s *Service) eachPage(ctx context.Context, as webapi.Role, method string, args url.Values, take func(wirePage) (more bool)) error {
	args.Del("cursor")
	for range maxPages {
		var page wirePage
		if err := s.api.Call(ctx, as, method, args, &page); err != nil {
			return err
		}
		if !take(page) || page.Metadata.Cursor == "" {
			return nil
		}
		args.Set("cursor", page.Metadata.Cursor)
	}
	return abi.Errorf(abi.Failed, "%s has more than %d pages", method, maxPages).WithHint("ask for a shorter range")
}

// readers lists the tokens that can read, the one that sees more first.
func (w *workspace) readers() []webapi.Role {
	if w.UserToken {
		return []webapi.Role{webapi.User, webapi.Bot}
	}
	return []webapi.Role{webapi.Bot}
}

// asReader reads as the owner, and as the bot where the owner cannot.
func (w *workspace) asReader(read func(webapi.Role) error) (err error) {
	for _, role := range w.readers() {
		if err = read(role); !outOfSight(err) {
			break
		}
	}
	return err
}

func outOfSight(err error) bool {
	return slices.Contains([]string{"missing_scope", "channel_not_found", "not_in_channel"}, webapi.Code(err))
}

type wireMatch struct {
	wireMessage
	Channel   wireChannel `json:"channel"`
	Permalink string      `json:"permalink"`
}

func (s *Service) searchMessages(ctx context.Context, w *workspace, args url.Values) ([]slack.Match, error) {
	var reply struct {
		Messages struct{ Matches []wireMatch } `json:"messages"`
	}
	if err := s.api.Call(ctx, webapi.User, "search.messages", args, &reply); err != nil {
		return nil, err
	}
	matches := make([]slack.Match, len(reply.Messages.Matches))
	for i, m := range reply.Messages.Matches {
		// A match names its thread only in its link.
		if linked, err := slack.ParseLink(m.Permalink); err == nil {
			m.ThreadTS = linked.ThreadTS
		}
		matches[i] = slack.Match{Message: w.message(m.Channel.ID, m.wireMessage), In: m.Channel.channel(), Permalink: m.Permalink}
	}
	return matches, nil
}
