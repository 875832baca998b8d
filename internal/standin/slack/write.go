package slack

import (
	"encoding/json"
	"slices"
	"time"
	"unicode/utf8"
)

const (
	postedTextLimit  = 40000 // chat.postMessage cuts longer text without an error
	updatedTextLimit = 4000
)

func (s *Server) postMessage(r request) (object, error) {
	target := r.Get("channel")
	if _, isUser := s.users[target]; isUser {
		target = s.directChannel(r.user, target).ID
	}
	c, err := s.visible(r, target)
	if err != nil {
		return nil, err
	}
	if !c.has(r.user) {
		return nil, refuse("not_in_channel")
	}
	blocks, err := r.content()
	if err != nil {
		return nil, err
	}
	text := []rune(r.Get("text"))
	m := Message{User: r.user, Text: string(text[:min(len(text), postedTextLimit)]), ThreadTS: r.Get("thread_ts"),
		Blocks: json.RawMessage(r.Get("blocks")), AppID: App, BotID: UserBots}
	if r.user == Bot {
		m.BotID = BotID
	}
	if m.ThreadTS != "" && r.flag("reply_broadcast") {
		m.Subtype = "thread_broadcast"
	}
	m = s.store(c, m)
	s.observeAll(r, m, blocks, !r.off("unfurl_links") || !r.off("unfurl_media"))
	s.announce(c, m)
	return object{"channel": c.ID, "ts": m.TS, "message": m}, nil
}

func (r request) off(name string) bool { return r.Get(name) == "false" || r.Get(name) == "0" }

// content checks that a message has text or valid blocks.
func (r request) content() ([]block, error) {
	if r.Get("text") == "" && r.Get("blocks") == "" {
		return nil, refuse("no_text")
	}
	blocks, err := parseBlocks([]byte(r.Get("blocks")), blocksPerMessage)
	if err != nil {
		return nil, refusal{code: "invalid_blocks", detail: err.Error()}
	}
	return blocks, nil
}

func (s *Server) observeAll(r request, m Message, blocks []block, unfurl bool) {
	s.observe(m, m.Text, r.flag("link_names") || r.Get("parse") == "full", unfurl)
	for _, b := range blocks {
		for _, t := range b.texts() {
			if t.Type == "mrkdwn" {
				s.observe(m, t.Text, !t.Verbatim, unfurl)
			}
		}
		if b.ImageURL != "" {
			s.unfurls = append(s.unfurls, b.ImageURL)
		}
	}
}

// addressed finds the message that the "channel" and tsKey arguments name.
func (s *Server) addressed(r request, tsKey string) (*conversation, *Message, error) {
	c, err := s.visible(r, r.Get("channel"))
	if err != nil {
		return nil, nil, err
	}
	m := c.find(r.Get(tsKey))
	if m == nil {
		return nil, nil, refuse("message_not_found")
	}
	return c, m, nil
}

func (s *Server) updateMessage(r request) (object, error) {
	c, m, err := s.addressed(r, "ts")
	if err != nil {
		return nil, err
	}
	if m.User != r.user {
		return nil, refuse("cant_update_message")
	}
	if utf8.RuneCountInString(r.Get("text")) > updatedTextLimit {
		return nil, refuse("msg_too_long")
	}
	blocks, err := r.content()
	if err != nil {
		return nil, err
	}
	before := *m
	m.Text, m.Blocks = r.Get("text"), json.RawMessage(r.Get("blocks"))
	m.Edited = &Edited{User: r.user, TS: s.newTS()}
	// chat.update documents no unfurl arguments, so assume the worst.
	s.observeAll(r, *m, blocks, true)
	s.announceChange(c, before, *m)
	return object{"channel": c.ID, "ts": m.TS, "text": m.Text}, nil
}

func (s *Server) deleteMessage(r request) (object, error) {
	c, m, err := s.addressed(r, "ts")
	if err != nil {
		return nil, err
	}
	if m.User != r.user {
		return nil, refuse("cant_delete_message")
	}
	s.remove(c, m)
	return object{"channel": c.ID, "ts": m.TS}, nil
}

func (s *Server) addReaction(r request) (object, error) {
	_, m, err := s.addressed(r, "timestamp")
	if err != nil {
		return nil, err
	}
	same := func(x Reaction) bool { return x.Name == r.Get("name") && slices.Contains(x.Users, r.user) }
	if slices.ContainsFunc(m.Reactions, same) {
		return nil, refuse("already_reacted")
	}
	m.Reactions = append(m.Reactions, Reaction{Name: r.Get("name"), Users: []string{r.user}})
	return nil, nil
}

func (s *Server) openConversation(r request) (object, error) {
	if _, ok := s.users[r.Get("users")]; !ok {
		return nil, refuse("user_not_found")
	}
	return object{"channel": object{"id": s.directChannel(r.user, r.Get("users")).ID}}, nil
}

type trigger struct {
	user    string
	expires time.Time
	used    bool
}

func (s *Server) newTrigger(user string) string {
	id := s.newID("trigger.")
	s.triggers[id] = trigger{user: user, expires: time.Now().Add(s.opts.TriggerLifetime)}
	return id
}

func (s *Server) openView(r request) (object, error) {
	t, ok := s.triggers[r.Get("trigger_id")]
	switch {
	case !ok:
		return nil, refuse("invalid_trigger_id")
	case t.used:
		return nil, refuse("exchanged_trigger_id")
	case time.Now().After(t.expires):
		return nil, refuse("expired_trigger_id")
	}
	modal, err := parseModal([]byte(r.Get("view")))
	if err != nil {
		return nil, refusal{code: "invalid_arguments", detail: err.Error()}
	}
	t.used, modal.ID = true, s.newID("V")
	s.triggers[r.Get("trigger_id")], s.modals[t.user] = t, modal
	return object{"view": object{"id": modal.ID, "type": "modal", "callback_id": modal.CallbackID}}, nil
}
