package slack

import (
	"fmt"
	"slices"
	"strings"
)

// Post writes m as m.User in m.Channel, sends the events that Slack would,
// and returns it with its timestamp. Text is in Slack's wire form, so a
// mention is "<@UOWNER>". Without an open socket the events are lost, as
// they are for a sleeping laptop. It panics on an unknown channel.
func (s *Server) Post(m Message) Message {
	s.mu.Lock()
	defer s.mu.Unlock()
	c := s.mustChannel(m.Channel)
	m = s.store(c, m)
	s.announce(c, m)
	return m
}

// Seed is Post without events: history from before the app listened.
func (s *Server) Seed(m Message) Message {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.store(s.mustChannel(m.Channel), m)
}

// DM writes to the app's bot as user.
func (s *Server) DM(user, text string) Message {
	s.mu.Lock()
	channel := s.directChannel(user, Bot).ID
	s.mu.Unlock()
	return s.Post(Message{Channel: channel, User: user, Text: text})
}

// Edit changes a message's text. With the same text it is the
// message_changed that a reply or a link preview causes.
func (s *Server) Edit(m Message, text string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	c := s.mustChannel(m.Channel)
	stored := c.find(m.TS)
	before := *stored
	if text != stored.Text {
		stored.Text, stored.Edited = text, &Edited{User: stored.User, TS: s.newTS()}
		s.announceMention(c, *stored)
	}
	s.announceChange(c, before, *stored)
}

// Redeliver sends m's events again, marked as that retry attempt.
func (s *Server) Redeliver(m Message, attempt int) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.firstAttempt = attempt
	s.announce(s.mustChannel(m.Channel), m)
	s.firstAttempt = 0
}

// Click presses the button with that label as user. It uses m as given, so
// an old copy of a message is a client that has not seen the update yet.
func (s *Server) Click(user string, m Message, label string) error {
	buttons := m.Buttons()
	at := slices.IndexFunc(buttons, func(b Button) bool { return b.Label == label })
	if at < 0 {
		return fmt.Errorf("no button %q among %v", label, buttons)
	}
	b := buttons[at]
	return s.interact(user, object{
		"type":      "block_actions",
		"channel":   object{"id": m.Channel},
		"container": object{"type": "message", "message_ts": m.TS, "channel_id": m.Channel},
		"message":   m,
		"actions":   []object{{"type": "button", "block_id": b.BlockID, "action_id": b.ActionID, "value": b.Value}},
	})
}

// Shortcut runs a message shortcut on m as user.
func (s *Server) Shortcut(user, callbackID string, m Message) error {
	return s.interact(user, object{"type": "message_action", "callback_id": callbackID,
		"channel": object{"id": m.Channel}, "message": m, "message_ts": m.TS})
}

// Modal returns the dialog that is open for user.
func (s *Server) Modal(user string) (Modal, bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	modal, ok := s.modals[user]
	return modal, ok
}

// Submit types values into the modal's inputs, in order, and submits it as
// user. Inputs without a value keep what they had.
func (s *Server) Submit(user string, modal Modal, values ...string) error {
	state := object{}
	for i, input := range modal.Inputs {
		if i < len(values) {
			input.Value = values[i]
		}
		state[input.BlockID] = object{input.ActionID: object{"type": "plain_text_input", "value": input.Value}}
	}
	s.mu.Lock()
	delete(s.modals, user)
	s.mu.Unlock()
	return s.interact(user, object{"type": "view_submission", "view": object{"id": modal.ID, "type": "modal",
		"callback_id": modal.CallbackID, "private_metadata": modal.PrivateMetadata, "state": object{"values": state}}})
}

func (s *Server) interact(user string, payload object) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	if len(s.sockets) == 0 {
		return fmt.Errorf("%s: the app is not connected", payload["type"])
	}
	payload["api_app_id"], payload["team"] = App, object{"id": Team}
	payload["user"] = object{"id": user, "team_id": Team}
	payload["trigger_id"] = s.newTrigger(user)
	payload["response_url"] = s.origin + "/respond/" + s.newID("R")
	s.deliver("interactive", payload, 0)
	return nil
}

func (s *Server) mustChannel(id string) *conversation {
	c := s.channel(id)
	if c == nil {
		panic("the Slack stand-in has no channel " + id)
	}
	return c
}

type messageEvent struct {
	Message
	Channel     string      `json:"channel"`
	ChannelType ChannelType `json:"channel_type,omitempty"`
	EventTS     string      `json:"event_ts"`
}

// announce sends a new message's events: a mention of the bot comes twice,
// under two event ids.
func (s *Server) announce(c *conversation, m Message) {
	s.announceMention(c, m)
	s.publish(c, messageEvent{m, c.ID, c.Type, m.TS})
}

func (s *Server) announceMention(c *conversation, m Message) {
	if c.Type != Direct && c.has(Bot) && strings.Contains(m.Text, "<@"+Bot+">") {
		m.Type = "app_mention"
		s.publish(c, messageEvent{Message: m, Channel: c.ID, EventTS: m.TS})
	}
}

func (s *Server) announceChange(c *conversation, before, after Message) {
	s.publish(c, object{"type": "message", "subtype": "message_changed", "hidden": true, "channel": c.ID,
		"channel_type": c.Type, "ts": s.newTS(), "message": after, "previous_message": before})
}

func (s *Server) remove(c *conversation, m *Message) {
	c.messages = slices.DeleteFunc(c.messages, func(other *Message) bool { return other == m })
	s.publish(c, object{"type": "message", "subtype": "message_deleted", "hidden": true, "channel": c.ID,
		"channel_type": c.Type, "ts": s.newTS(), "deleted_ts": m.TS, "previous_message": *m})
}

// publish sends an event if the bot, or the owner who installed the app, can see c.
func (s *Server) publish(c *conversation, event any) {
	viewer := Bot
	if !c.has(Bot) {
		viewer = Owner
		if s.opts.NoUserEvents || !c.has(Owner) {
			return
		}
	}
	s.deliver("events_api", object{
		"type": "event_callback", "team_id": Team, "api_app_id": App, "event_id": s.newID("Ev"), "event": event,
		"authorizations":        []object{{"team_id": Team, "user_id": viewer, "is_bot": viewer == Bot}},
		"is_ext_shared_channel": false,
	}, s.firstAttempt)
}
