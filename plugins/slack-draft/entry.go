package main

import (
	"cmp"
	"fmt"
	"strings"
	"time"

	"github.com/skillhost/skillhost/plugins/slack-draft/text"
	"github.com/skillhost/skillhost/sdk"
	"github.com/skillhost/skillhost/sdk/slack"
)

// entry is an item as commands show it.
type entry struct {
	ID          int64    `json:"id"`
	State       string   `json:"state" enum:"new,drafting,drafted,watching,posted,unknown,dismissed,snoozed,failed"`
	Priority    string   `json:"priority" enum:"critical,high,medium,low,ignore"`
	Category    string   `json:"category"`
	Reasons     []string `json:"reasons"`
	Channel     string   `json:"channel"`
	ChannelName string   `json:"channelName,omitempty"`
	TS          string   `json:"ts"`
	ThreadTS    string   `json:"threadTs"`
	User        string   `json:"user"`
	UserName    string   `json:"userName,omitempty"`
	Summary     string   `json:"summary" help:"The start of the message, on one line"`
	Permalink   string   `json:"permalink,omitempty"`
	Held        string   `json:"held,omitempty" help:"Why the item got no card"`
	Draft       string   `json:"draft,omitempty" help:"The whole reply"`
	Confidence  *float64 `json:"confidence,omitempty"`
	Intent      string   `json:"intent,omitempty" help:"The outbox id; approving it posts a drafted reply"`
	Problem     string   `json:"problem,omitempty"`

	SnoozedUntil time.Time `json:"snoozedUntil,omitzero"`
	Created      time.Time `json:"created"`
	Updated      time.Time `json:"updated"`
}

// A snooze ends by the clock, also while no daemon runs.
const (
	sqlNow     = `unixepoch('subsec') * 1000`
	shownState = `iif(state = 'snoozed' AND wakes <= ` + sqlNow + `, 'new', state)`
	isoTime    = `strftime('%Y-%m-%dT%H:%M:%SZ', `
)

const entryColumns = `id, ` + shownState + ` AS state, priority, category, reasons AS "reasons:json",
	channel, channel_name AS "channelName?", ts, thread_ts AS threadTs, user, user_name AS "userName?",
	summary, permalink AS "permalink?", held AS "held?", card ->> 'text' AS "draft?", confidence AS "confidence?",
	intent AS "intent?", problem AS "problem?",
	iif(wakes > ` + sqlNow + `, ` + isoTime + `wakes / 1000, 'unixepoch'), NULL) AS "snoozedUntil?",
	` + isoTime + `created / 1000, 'unixepoch') AS created, ` + isoTime + `updated / 1000, 'unixepoch') AS updated`

func (e entry) origin() string {
	return cmp.Or(e.UserName, e.User, "someone") + " in " + cmp.Or(e.ChannelName, e.Channel)
}

// listing is a page of entries.
type listing struct {
	Items []entry `json:"items"`
	Total int     `json:"total" help:"How many match, on all pages"`
}

// Text lays the page out as a table.
func (l listing) Text() string {
	if l.Total == 0 {
		return "Nothing here.\n"
	}
	table := sdk.Table{{"ID", "PRIORITY", "STATE", "CATEGORY", "AGE", "FROM", "MESSAGE"}}
	for _, e := range l.Items {
		table.Add(fmt.Sprint(e.ID), e.Priority, e.State, e.Category, span(time.Since(e.Created)), e.origin(), text.Clip(e.Summary, 80))
	}
	return table.String() + l.rest()
}

func (l listing) rest() string {
	if len(l.Items) == l.Total {
		return ""
	}
	return fmt.Sprintf("%d of %d; --limit and --offset show more.\n", len(l.Items), l.Total)
}

// draftListing is a page of entries that have a draft.
type draftListing listing

// Text lays the page out as a table.
func (l draftListing) Text() string {
	if l.Total == 0 {
		return "No drafts yet.\n"
	}
	table := sdk.Table{{"ID", "STATE", "INTENT", "AGE", "FOR", "DRAFT"}}
	for _, e := range l.Items {
		table.Add(fmt.Sprint(e.ID), e.State, e.Intent, span(time.Since(e.Updated)), e.origin(), text.Line(cmp.Or(e.Draft, e.Problem), 80))
	}
	return table.String() + listing(l).rest()
}

func span(d time.Duration) string {
	switch d = d.Round(time.Minute); {
	case d < time.Hour:
		return fmt.Sprintf("%dm", max(d/time.Minute, 0))
	case d < 48*time.Hour:
		return fmt.Sprintf("%dh", d/time.Hour)
	default:
		return fmt.Sprintf("%dd", d/(24*time.Hour))
	}
}

// detail is one entry in full.
type detail struct {
	entry
	Message  string        `json:"message" help:"The whole message, as Slack writes it"`
	Readable string        `json:"readable,omitempty" help:"The whole message with names in place of ids, once they are looked up"`
	Fields   []slack.Field `json:"fields,omitempty" help:"What the card shows beside the draft"`
	Sources  string        `json:"sources,omitempty"`
}

const detailColumns = entryColumns + `, text AS message, readable AS "readable?",
	card -> 'fields' AS "fields:json?", card ->> 'sources' AS "sources?"`

// Text indents other people's words, so that they cannot pass for a label.
func (d detail) Text() string {
	var out strings.Builder
	fmt.Fprintf(&out, "%d: %s, %s priority (%s), from %s\n", d.ID, d.State, d.Priority, strings.Join(d.Reasons, ", "), text.Line(d.origin(), 200))
	fields := []slack.Field{{Label: "Link", Value: d.Permalink}, {Label: "Message", Value: cmp.Or(d.Readable, slack.Unescape(d.Message))},
		{Label: "No card because of", Value: d.Held}, {Label: "Problem", Value: d.Problem}, {Label: "Draft", Value: d.Draft}}
	for _, f := range d.Fields {
		if f.Label != "Message" && f.Label != "Why" {
			fields = append(fields, f)
		}
	}
	for _, f := range append(fields, slack.Field{Label: "Evidence", Value: d.Sources}) {
		if f.Value != "" {
			fmt.Fprintf(&out, "\n%s:\n  %s\n", f.Label, strings.ReplaceAll(f.Value, "\n", "\n  "))
		}
	}
	switch d.State {
	case stateSnoozed:
		fmt.Fprintf(&out, "\nIt wakes in %s.\n", span(time.Until(d.SnoozedUntil)))
	case stateDrafted:
		fmt.Fprintf(&out, "\nPost it from its card, or with \"host approve %s\".\n", d.Intent)
	}
	return out.String()
}

// outcome is an entry that a command has just changed.
type outcome detail

// Text names the new state.
func (o outcome) Text() string {
	if o.State == stateSnoozed {
		return fmt.Sprintf("Item %d is snoozed for %s.\n", o.ID, span(time.Until(o.SnoozedUntil)))
	}
	return fmt.Sprintf("Item %d is %s.\n", o.ID, o.State)
}
