package slack

import (
	"encoding/json"
	"regexp"
	"slices"
	"strings"
	"sync"
)

// User is a member of the workspace.
type User struct {
	ID, Name, RealName, Email string
	IsBot                     bool
}

// ChannelType is a message event's channel_type.
type ChannelType string

// The kinds of conversation.
const (
	Public  ChannelType = "channel"
	Private ChannelType = "group"
	Direct  ChannelType = "im"
	Group   ChannelType = "mpim"
)

// scope names the permission for an ability such as "history" or "read".
func (t ChannelType) scope(ability string) string {
	if t == Public || t == Private {
		return string(t) + "s:" + ability
	}
	return string(t) + ":" + ability
}

// Channel is a conversation. The zero Type is Public.
type Channel struct {
	ID, Name string
	Type     ChannelType
	Members  []string
}

// Message is a message as the Web API and events show it.
type Message struct {
	Type        string          `json:"type"`
	Channel     string          `json:"-"`
	User        string          `json:"user,omitempty"`
	Text        string          `json:"text"`
	TS          string          `json:"ts"`
	ThreadTS    string          `json:"thread_ts,omitempty"`
	Subtype     string          `json:"subtype,omitempty"`
	BotID       string          `json:"bot_id,omitempty"`
	AppID       string          `json:"app_id,omitempty"`
	Blocks      json.RawMessage `json:"blocks,omitempty"`
	Attachments json.RawMessage `json:"attachments,omitempty"`
	Files       json.RawMessage `json:"files,omitempty"`
	Username    string          `json:"username,omitempty"`
	Edited      *Edited         `json:"edited,omitempty"`
	ReplyCount  int             `json:"reply_count,omitempty"`
	LatestReply string          `json:"latest_reply,omitempty"`
	Reactions   []Reaction      `json:"reactions,omitempty"`
}

// Edited marks a changed message.
type Edited struct {
	User string `json:"user"`
	TS   string `json:"ts"`
}

// Reaction is an emoji and who added it.
type Reaction struct {
	Name  string   `json:"name"`
	Users []string `json:"users"`
}

func (m *Message) isReply() bool { return m.ThreadTS != "" && m.ThreadTS != m.TS }

// Ping is a notification caused by an app's message. Target is "!channel",
// "!here", "!everyone", "!subteam^ID" or "@USERID".
type Ping struct{ Channel, TS, Target string }

type conversation struct {
	Channel
	messages []*Message // oldest first
}

func (c *conversation) has(user string) bool { return slices.Contains(c.Members, user) }

func (c *conversation) find(ts string) *Message {
	at, found := slices.BinarySearchFunc(c.messages, ts, func(m *Message, ts string) int {
		return strings.Compare(m.TS, ts)
	})
	if !found {
		return nil
	}
	return c.messages[at]
}

// AddUser adds or replaces a user.
func (s *Server) AddUser(u User) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.users[u.ID] = u
}

// AddChannel adds a conversation.
func (s *Server) AddChannel(c Channel) {
	s.mu.Lock()
	defer s.mu.Unlock()
	setDefault(&c.Type, Public)
	s.channels = append(s.channels, &conversation{Channel: c})
}

func (s *Server) channel(id string) *conversation {
	for _, c := range s.channels {
		if c.ID == id {
			return c
		}
	}
	return nil
}

// directChannel finds or opens the DM of two users.
func (s *Server) directChannel(a, b string) *conversation {
	for _, c := range s.channels {
		if c.Type == Direct && (slices.Equal(c.Members, []string{a, b}) || slices.Equal(c.Members, []string{b, a})) {
			return c
		}
	}
	c := &conversation{ID: s.newID("D"), Type: Direct, Members: []string{a, b}}
	s.channels = append(s.channels, c)
	return c
}

// store appends m to c and keeps its thread's parent up to date.
func (s *Server) store(c *conversation, m Message) Message {
	m.Type, m.Channel, m.TS = "message", c.ID, s.newTS()
	if parent := c.find(m.ThreadTS); parent != nil {
		parent.ThreadTS, parent.LatestReply = parent.TS, m.TS
		parent.ReplyCount++
	}
	c.messages = append(c.messages, &m)
	return m
}

// Messages returns a conversation with its thread replies, oldest first.
func (s *Server) Messages(channel string) []Message {
	s.mu.Lock()
	defer s.mu.Unlock()
	var all []Message
	if c := s.channel(channel); c != nil {
		for _, m := range c.messages {
			all = append(all, *m)
		}
	}
	return all
}

// Replies returns the replies under the message ts, oldest first.
func (s *Server) Replies(channel, ts string) []Message {
	return slices.DeleteFunc(s.Messages(channel), func(m Message) bool {
		return !m.isReply() || m.ThreadTS != ts
	})
}

// Pings returns the notifications that the app's messages caused.
func (s *Server) Pings() []Ping {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.Clone(s.pings)
}

// Unfurls returns the links that Slack would have fetched for a preview.
func (s *Server) Unfurls() []string {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.Clone(s.unfurls)
}

const archives = "https://example.slack.com/archives/"

// Permalink returns the link that Slack's "Copy link" gives for m.
func Permalink(m Message) string {
	link := archives + m.Channel + "/p" + strings.ReplaceAll(m.TS, ".", "")
	if m.isReply() {
		link += "?thread_ts=" + m.ThreadTS + "&cid=" + m.Channel
	}
	return link
}

var (
	markedPing = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`<(!channel|!here|!everyone|!subteam\^\w+|@\w+)(?:\|[^>]*)?>`)
	})
	barePing = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`(?:^|\s)@(channel|here|everyone)\b`) })
	link     = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`https?://[^\s|>]+`) })
)

// observe records whom mrkdwn text notifies and which links get fetched.
// With autoLink, Slack also turns a bare "@channel" into a mention.
func (s *Server) observe(m Message, text string, autoLink, unfurl bool) {
	for _, match := range markedPing().FindAllStringSubmatch(text, -1) {
		s.pings = append(s.pings, Ping{m.Channel, m.TS, match[1]})
	}
	if autoLink {
		for _, match := range barePing().FindAllStringSubmatch(text, -1) {
			s.pings = append(s.pings, Ping{m.Channel, m.TS, "!" + match[1]})
		}
	}
	for _, address := range link().FindAllString(text, -1) {
		if unfurl && !strings.HasPrefix(address, archives) { // Slack need not fetch its own messages
			s.unfurls = append(s.unfurls, address)
		}
	}
}
