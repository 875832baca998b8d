// Package triage decides how much a message matters, and whether it may
// interrupt the owner now. It does no I/O.
package triage

import (
	"slices"
	"strings"

	"github.com/skillhost/skillhost/plugins/slack-draft/text"
)

// Priority is how much a message matters.
type Priority string

// The priorities.
const (
	Critical Priority = "critical"
	High     Priority = "high"
	Medium   Priority = "medium"
	Low      Priority = "low"
	Ignore   Priority = "ignore"
)

// Rank is 0 for the most urgent.
func (p Priority) Rank() int { return slices.Index([]Priority{Critical, High, Medium, Low, Ignore}, p) }

// Model gives the priority of each kind of message.
type Model struct {
	DirectMention      Priority `json:"direct_mention" default:"high" enum:"critical,high,medium,low,ignore"`
	OwnedRepoMentioned Priority `json:"owned_repo_mentioned" default:"high" enum:"critical,high,medium,low,ignore"`
	IncidentChannel    Priority `json:"incident_channel" default:"critical" enum:"critical,high,medium,low,ignore"`
	WaitingOnUser      Priority `json:"waiting_on_user" default:"high" enum:"critical,high,medium,low,ignore"`
	FYIOnly            Priority `json:"fyi_only" default:"low" enum:"critical,high,medium,low,ignore"`
	BotNoise           Priority `json:"bot_noise" default:"low" enum:"critical,high,medium,low,ignore"`
}

// Signs is what is known of a message.
type Signs struct {
	// These come from its words.
	Incident, Ask, Question, Resolved, FYI bool
	// These come from where it stands and who wrote it.
	Mention, OwnedRepo, OwnedChannel, IncidentChannel, Bot bool
}

// Read finds the signs in a message's text, as Slack writes it.
func Read(wire string) Signs {
	prose := text.Prose(wire)
	words := text.WordsOf(prose)
	return Signs{
		Incident: words.Has("incident", "prod down", "production down", "prod is down", "production is down",
			"outage", "sev1", "sev 1", "p0", "customer blocker", "data loss"),
		Ask: words.Has("waiting on you", "blocked on you", "need your input", "need your review", "need your approval",
			"can you", "could you", "please review"),
		Question: strings.ContainsAny(prose, "?？؟"),
		Resolved: words.Has("nvm", "never mind", "ignore this") || saysDone(words.List()) && !reopens(words),
		FYI:      words.Has("fyi", "thanks", "thank you", "no action", "just sharing"),
	}
}

// saysDone tells "fixed" from "once it is fixed" and "needs to be fixed".
func saysDone(words []string) bool {
	const reach = 3
	doubts := []string{"never", "be", "get", "need", "needs", "until", "once"}
	done := false
	for i, word := range words {
		if word != "fixed" && word != "resolved" {
			continue
		}
		if slices.ContainsFunc(words[max(0, i-reach):i], func(before string) bool { return slices.Contains(doubts, before) }) {
			return false
		}
		done = true
	}
	return done
}

// reopens finds what, anywhere in a message, may take back its "fixed". It errs towards
// a card, since nobody is told of an ignored message. The "t" is the end of "isn't".
func reopens(words text.Words) bool {
	return words.Has("not", "t", "isnt", "wasnt", "but", "still", "again", "yet", "please", "pls")
}

// Decision is a priority with its grounds.
type Decision struct {
	Priority Priority `json:"priority"`
	Reasons  []string `json:"reasons"`
}

// Score takes the first rule that fits. An incident comes before everything,
// and a request or a question is never dropped or batched for its manners.
func (m Model) Score(s Signs) Decision {
	wantsAnswer := s.Ask || s.Question
	switch {
	case s.Incident:
		return Decision{Critical, []string{"incident_keywords"}}
	case s.Bot:
		return Decision{m.BotNoise, []string{"bot_noise"}}
	case s.IncidentChannel:
		return Decision{m.IncidentChannel, []string{"incident_channel"}}
	case s.Resolved && !wantsAnswer:
		return Decision{Ignore, []string{"resolved_thread"}}
	case s.FYI && !wantsAnswer:
		return Decision{m.FYIOnly, []string{"fyi_or_no_action"}}
	}
	d := Decision{Priority: Ignore}
	raise := func(applies bool, to Priority, reason string) {
		if !applies {
			return
		}
		if d.Reasons = append(d.Reasons, reason); to.Rank() < d.Priority.Rank() {
			d.Priority = to
		}
	}
	raise(s.Mention, m.DirectMention, "direct_mention")
	raise(s.Ask, m.WaitingOnUser, "waiting_on_user")
	raise(s.OwnedRepo, m.OwnedRepoMentioned, "owned_repo_mentioned")
	raise(s.OwnedChannel, m.OwnedRepoMentioned, "owned_channel")
	raise(d.Reasons == nil, Medium, "discussion_likely_relevant")
	return d
}
