package main

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/skillhost/skillhost/plugins/slack-draft/agent"
	"github.com/skillhost/skillhost/plugins/slack-draft/text"
	"github.com/skillhost/skillhost/sdk/slack"
)

// fieldChars keeps all of a card's fields within what the host takes.
const fieldChars = 1800

const confidenceLabel = "Confidence"

// cardFor words what the owner sees beside a draft, or in place of one.
func (d *desk) cardFor(r *research, answer agent.Answer, problem error) slack.Card {
	it := r.item
	card := slack.Card{
		Key: it.key(), Channel: it.Channel, ThreadTS: it.Thread(), MessageTS: it.TS,
		Title: text.Line(fmt.Sprintf("%s priority, from %s", it.Priority, cmp.Or(r.names.user, it.User, "someone")), 100),
	}
	add := func(label, value string) {
		if value != "" {
			card.Fields = append(card.Fields, slack.Field{Label: label, Value: text.Clip(value, fieldChars)})
		}
	}
	add("Message", r.names.text)
	add("Why", strings.ReplaceAll(strings.Join(it.Reasons, ", "), "_", " "))
	add("Repositories", strings.Join(r.repos, ", "))
	add("Context", r.extent())
	add("Agent", d.config.Agent)
	if problem != nil {
		card.Problem, answer = text.Clip("No draft: "+explain(problem), fieldChars), agent.Answer{}
	} else {
		card.Text = answer.Draft
		confidence := fmt.Sprintf("%.0f%%", answer.Confidence*100)
		if answer.NeedsReview {
			confidence += "; the agent asks you to review it"
		}
		add(confidenceLabel, confidence)
	}
	assumptions := slices.Clone(r.Assumptions)
	for _, assumption := range answer.Assumptions {
		if !slices.Contains(r.Assumptions, assumption) {
			assumptions = append(assumptions, assumption)
		}
	}
	add("Assumptions", bullets(assumptions))
	add("Sources", bullets(answer.Sources))
	card.Sources = text.Clip(r.explainSources(answer.Sources), slack.MaxText)
	return card
}

func (r *research) extent() string {
	extent := fmt.Sprintf("messages: %d, other evidence: %d", len(r.Slack.Messages), len(r.Evidence))
	if r.Slack.Truncated {
		extent += ". The conversation was truncated: older or long messages were left out"
	}
	return extent
}

func (r *research) explainSources(named []string) string {
	var given []string
	for _, e := range r.Evidence {
		given = append(given, strings.TrimSpace(fmt.Sprintf("%s (%s) %s", e.Title, e.ProviderID, cmp.Or(e.URI, e.Path))))
	}
	if left := len(r.found) - len(r.Evidence); left > 0 {
		given = append(given, fmt.Sprintf("%d more did not fit the budget", left))
	}
	explanation := "The agent was given the conversation and:\n" + cmp.Or(bullets(given), "nothing else")
	if len(named) > 0 {
		explanation += "\n\nIt says that it used:\n" + bullets(named)
	}
	return explanation
}

func bullets(lines []string) string {
	if len(lines) == 0 {
		return ""
	}
	return "• " + strings.Join(lines, "\n• ")
}
