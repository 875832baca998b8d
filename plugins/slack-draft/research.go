package main

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/skillhost/skillhost/plugins/slack-draft/agent"
	"github.com/skillhost/skillhost/plugins/slack-draft/evidence"
	"github.com/skillhost/skillhost/plugins/slack-draft/text"
	"github.com/skillhost/skillhost/sdk/slack"
	"github.com/skillhost/skillhost/sdk/store"
)

// How much each source may offer for ranking.
const (
	maxHistory       = 1000
	maxKeywords      = 12
	searchWords      = 2 // Slack finds only messages with all of them
	searchAsked      = 20
	searchKept       = 5
	recentMessages   = 12
	rememberedKept   = 8
	maxQuestionChars = 2000
)

// research gathers one draft's brief. A source that fails becomes an assumption.
type research struct {
	*desk
	agent.Brief
	item     *item
	names    names
	keywords []string
	repos    []string
	// question is what tools are asked.
	question string
	found    []evidence.Item
}

func (d *desk) research(it *item) (*research, error) {
	d.call.Progressf("gathering context")
	r := &research{desk: d, item: it, names: d.lookUp(it.Message)}
	r.Wish, r.Priority, r.MaxItems = d.config.redact(it.Wish), it.Decision, d.config.Context.MaxEvidenceItems
	var err error
	if r.Profile, err = d.profileFor(it.Channel); err != nil {
		return nil, err
	}
	r.failed("Your Slack identity", r.names.identityErr)
	r.Owner = r.names.identity.Owner

	r.readConversation()
	r.chooseSubject()
	if r.names.identity.UserToken {
		r.failed("Slack search", r.search())
	}
	r.failed("Earlier messages of this channel", r.recall())
	r.failed("Local docs", r.searchDocs())
	r.askAnchor()
	r.askTools()
	r.Evidence = evidence.Rank(r.found, evidence.Query{
		Keywords: r.keywords, Repos: r.repos, MaxItems: r.MaxItems, MaxChars: d.config.Context.MaxEvidenceChars,
	})
	return r, nil
}

func (r *research) assume(format string, args ...any) {
	r.Assumptions = append(r.Assumptions, text.Line(r.config.redact(fmt.Sprintf(format, args...)), 300))
}

func (r *research) failed(source string, err error) {
	if err != nil {
		r.assume("%s could not be read: %v", source, err)
	}
}

// add is the one way in for evidence, so none escapes redaction.
func (r *research) add(e evidence.Item) {
	if e.Text = strings.TrimSpace(e.Text); e.Text != "" {
		e.Text, e.Title, e.Path = r.config.redact(e.Text), r.config.redact(e.Title), r.config.redact(e.Path)
		e.ID = e.ProviderID + ":" + r.config.redact(e.ID)
		r.found = append(r.found, e)
	}
}

func (r *research) addMessage(provider, title string, m slack.Message, uri string) {
	r.add(evidence.Item{
		ID: m.Channel + ":" + m.TS, ProviderID: provider, SourceType: evidence.Slack, Title: title, Text: m.Text, URI: uri,
		CreatedAt: slack.Time(m.TS).UTC().Format(time.RFC3339),
	})
}

// fetchMessages reads the item's thread, and the channel's history up to it.
func (r *research) fetchMessages() (messages []slack.Message, truncated bool) {
	it, limits := r.item, r.config.Context
	if limits.ChannelHistory > 0 {
		history, err := r.slack.History(slack.Range{Channel: it.Channel, Latest: it.Thread(), Inclusive: true, Limit: min(limits.ChannelHistory+1, maxHistory)})
		r.failed("The channel's history", err)
		messages = history.Messages
	}
	// A message without replies is its whole thread, which spares a request to Slack.
	if slices.ContainsFunc(messages, func(m slack.Message) bool { return m.TS == it.TS && m.ThreadTS == "" && m.Replies == 0 }) {
		return messages, false
	}
	thread, err := r.slack.Thread(slack.Range{Channel: it.Channel, TS: it.Thread(), Limit: limits.ThreadReplies})
	r.failed("The Slack thread", err)
	return append(thread.Messages, messages...), thread.Truncated
}

func (r *research) readConversation() {
	it, limits, original := r.item, r.config.Context, r.item.Message
	messages, truncated := r.fetchMessages()
	if i := slices.IndexFunc(messages, func(m slack.Message) bool { return m.TS == it.TS }); i >= 0 {
		original.Text = messages[i].Whole() // it may have been edited
	}
	// Redaction comes before any cut, which could leave half an address.
	original.Text = r.config.redact(slack.Unescape(original.Text))
	for i := range messages {
		messages[i].Text = r.config.redact(slack.Unescape(messages[i].Whole()))
	}
	// The bot's DM is full of cards and digests, which quote other conversations.
	messages = slices.DeleteFunc(messages, func(m slack.Message) bool { return m.Bot && r.names.channel.Direct })
	kept, cut := evidence.Fit(original, messages, limits.MaxSlackChars)
	r.Slack = agent.SlackContext{
		Channel: it.Channel, ThreadTS: it.Thread(), OriginalTS: it.TS, OriginalUser: it.User,
		OriginalText: text.Clip(original.Text, limits.MaxSlackChars), Permalink: r.names.permalink, Truncated: cut || truncated,
	}
	for i, m := range kept {
		r.Slack.Messages = append(r.Slack.Messages, agent.Message{User: m.User, Text: m.Text, TS: m.TS, Channel: it.Channel})
		if i >= len(kept)-recentMessages && m.TS != it.TS {
			r.addMessage("slack_context", "Message from "+r.names.authorOf(m), m, "")
		}
	}
}

// chooseSubject works out what to look for. "Can you look?" says little, so the thread's parent counts too.
func (r *research) chooseSubject() {
	subject, all := r.Slack.OriginalText, r.Slack.OriginalText
	for _, m := range r.Slack.Messages {
		if m.TS == r.Slack.ThreadTS && m.TS != r.Slack.OriginalTS {
			subject += "\n" + m.Text
		}
		if m.TS >= r.Slack.ThreadTS {
			all += "\n" + m.Text
		}
	}
	subject = text.Prose(withoutLabels(subject))
	r.question = text.Line(subject, maxQuestionChars/2) // servers may count UTF-16 units
	r.keywords = text.Keywords(strings.ReplaceAll(subject, text.Redacted, " "), maxKeywords)

	words := text.WordsOf(all)
	r.repos = r.config.repos(func(id string, repo repository) bool {
		return slices.Contains(repo.Channels, r.item.Channel) || repo.namedIn(words, id)
	})
	if len(r.repos) == 0 {
		r.repos = r.config.repos(func(_ string, repo repository) bool { return len(repo.Channels) == 0 })
	}
	for _, id := range r.repos {
		r.Repositories = append(r.Repositories, agent.Repository{ID: id, Path: r.config.Repositories[id].Path})
	}
}

// withoutLabels keeps "Screenshot" and "Forwarded" from being searched for as a message's longest words.
func withoutLabels(whole string) string {
	return strings.Join(slices.DeleteFunc(strings.Split(whole, "\n"), func(line string) bool {
		return strings.HasPrefix(line, slack.FileLabel) || strings.HasPrefix(line, slack.ForwardLabel)
	}), "\n")
}

func (r *research) inConversation(m slack.Message) bool {
	return m.Channel == r.item.Channel && slices.ContainsFunc(r.Slack.Messages, func(known agent.Message) bool { return known.TS == m.TS })
}

func (r *research) search() error {
	if len(r.keywords) == 0 {
		return nil
	}
	if r.names.channelErr != nil {
		return r.names.channelErr // without it, nobody knows who would read the reply
	}
	matches, err := r.slack.Search(strings.Join(r.keywords[:min(searchWords, len(r.keywords))], " "), searchAsked)
	matches = slices.DeleteFunc(matches, func(m slack.Match) bool {
		return !evidence.MayQuote(m.In, r.names.channel) || m.In.Direct && m.Bot || r.config.excludes(m.Channel) || r.inConversation(m.Message)
	})
	for _, m := range matches[:min(searchKept, len(matches))] {
		m.Text = slack.Unescape(m.Whole())
		r.addMessage("slack_search", "Search hit in #"+m.In.Name, m.Message, m.Permalink)
	}
	return err
}

// recall offers what earlier drafts read, but only in this channel.
func (r *research) recall() error {
	messages, err := store.Rows[slack.Message](r.db, `SELECT channel, ts, text FROM seen
		WHERE channel = ?1 AND read > ?2 AND ts NOT IN (SELECT value FROM json_each(?3))
			AND EXISTS (SELECT 1 FROM json_each(?4) WHERE instr(fold(seen.text), fold(value)))
		ORDER BY ts DESC LIMIT ?5`,
		r.item.Channel, time.Now().Add(-r.config.contextLife()), r.knownTimestamps(), r.keywords, rememberedKept)
	for _, m := range messages {
		r.addMessage("slack_cache", "Earlier message in this channel", m, "")
	}
	return err
}

func (r *research) knownTimestamps() []string {
	var known []string
	for _, m := range r.Slack.Messages {
		known = append(known, m.TS)
	}
	for _, e := range r.found {
		known = append(known, refOf(e.ID).TS)
	}
	return known
}

func (r *research) remember() store.Statement {
	messages := r.Slack.Messages
	if r.config.Context.KeepHours == 0 {
		messages = nil
	}
	return store.SQL(`INSERT INTO seen (channel, ts, text, read)
		SELECT value ->> 'channel', value ->> 'ts', value ->> 'text', ? FROM json_each(?) WHERE type = 'object'
		ON CONFLICT DO UPDATE SET text = excluded.text, read = excluded.read`, time.Now(), messages)
}
