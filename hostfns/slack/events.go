package slack

import (
	"context"
	"encoding/json"
	"fmt"
	"time"

	"github.com/skillhost/skillhost/hostfns"
	"github.com/skillhost/skillhost/sdk/slack"
)

// backlogAge is the age from which a message starts no automation.
const backlogAge = 24 * time.Hour

// fromEvent returns the message that an Events API payload is news of.
func (w *workspace) fromEvent(payload []byte) (slack.Message, bool) {
	var body struct {
		Event struct {
			wireMessage
			Type     string      `json:"type"`
			Channel  string      `json:"channel"`
			Current  wireMessage `json:"message"`
			Previous wireMessage `json:"previous_message"`
		} `json:"event"`
	}
	event := &body.Event
	if json.Unmarshal(payload, &body) != nil || event.Type != "message" && event.Type != "app_mention" {
		return slack.Message{}, false
	}
	if event.Subtype != "message_changed" {
		return w.news(event.Channel, event.wireMessage)
	}
	// Replies and link previews change a message too. Only a new mention is news.
	m, ok := w.news(event.Channel, event.Current)
	before := w.message(event.Channel, event.Previous)
	return m, ok && (m.MentionsOwner && !before.MentionsOwner || m.MentionsBot && !before.MentionsBot)
}

// news marks a message for delivery, unless it is the bot's own or nobody's.
func (w *workspace) news(channel string, wire wireMessage) (slack.Message, bool) {
	m := w.message(channel, wire)
	m.OwnerDM = channel == w.ownerDM
	// What an app posted in the owner's name is no command, whatever it says.
	addressesBot := wire.BotID == "" && (m.OwnerDM || m.MentionsBot)
	m.Passive = m.Bot || m.Own && !addressesBot || w.now().Sub(slack.Time(m.TS)) > backlogAge
	return m, wire.written() && m.TS != "" && m.User != w.Bot
}

// keysOf names a message, and its present version: an edit may add a mention.
func (l *listener) keysOf(m slack.Message) (key, seenAs string) {
	key = l.w.Team + ":" + m.Channel + ":" + m.TS
	return key, fmt.Sprint(key, m.MentionsOwner, m.MentionsBot)
}

func (l *listener) hasHeard(m slack.Message) bool {
	l.heard.Lock()
	defer l.heard.Unlock()
	_, seenAs := l.keysOf(m)
	return l.heard.has(seenAs)
}

// emit stores each message once, though it may come as two events, as a retry
// and in a catch-up.
func (l *listener) emit(ctx context.Context, messages []slack.Message) error {
	l.heard.Lock()
	defer l.heard.Unlock()
	var events []hostfns.Event
	fresh, restored := map[string]bool{}, l.env.Home.Restored()
	for _, m := range messages {
		m.Passive = m.Passive || slack.Time(m.TS).Before(restored)
		key, seenAs := l.keysOf(m)
		if l.heard.has(seenAs) || fresh[seenAs] {
			continue
		}
		fresh[seenAs] = true
		data, err := json.Marshal(m)
		if err != nil {
			return err
		}
		event := hostfns.Event{Type: string(slack.MessageEvent), Data: data, Key: key, Chat: []string{m.Channel}, Passive: m.Passive}
		events = append(events, event)
		if !m.Bot && (m.MentionsBot || m.MentionsOwner && !m.Own) {
			event.Type = string(slack.MentionEvent)
			events = append(events, event)
		}
	}
	if len(events) == 0 {
		return nil
	}
	if err := l.sink.Emit(ctx, "", events...); err != nil {
		return err
	}
	for seenAs := range fresh {
		l.heard.add(seenAs)
	}
	return nil
}
