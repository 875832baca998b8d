// Package evidence chooses what an agent gets to read, within budgets. Its JSON
// is part of the agent contract. It does no I/O.
package evidence

import (
	"cmp"
	"slices"
	"strings"

	"github.com/skillhost/skillhost/plugins/slack-draft/text"
	"github.com/skillhost/skillhost/sdk/slack"
)

// The types of source.
const (
	Slack  = "slack"
	Anchor = "anchor"
	Docs   = "local_docs"
	Tool   = "mcp"
)

// maxItemChars keeps one long answer from using the whole budget.
const maxItemChars = 6000

// Item is one piece of evidence.
type Item struct {
	ID         string     `json:"id"`
	ProviderID string     `json:"providerId"`
	SourceType string     `json:"sourceType"`
	Trust      string     `json:"trust"`
	Title      string     `json:"title"`
	Text       string     `json:"text"`
	Score      int        `json:"score"`
	Citations  []Citation `json:"citations"`
	RepoID     string     `json:"repoId,omitempty"`
	Path       string     `json:"path,omitempty"`
	URI        string     `json:"uri,omitempty"`
	CreatedAt  string     `json:"createdAt,omitempty"`
}

// Citation says where an item comes from.
type Citation struct {
	Label      string `json:"label"`
	ProviderID string `json:"providerId"`
	SourceType string `json:"sourceType"`
	URI        string `json:"uri,omitempty"`
}

// Query is what evidence is ranked against.
type Query struct {
	Keywords, Repos    []string
	MaxItems, MaxChars int
}

// Rank scores items by trust, repository and shared words, and keeps the best
// that fit. It fills in each one's Trust and Citations.
func Rank(items []Item, q Query) []Item {
	const trustBonus, repoBonus, wordBonus = 15, 12, 3
	for i := range items {
		item := &items[i]
		item.Trust, item.Text = "untrusted", text.Clip(item.Text, min(maxItemChars, q.MaxChars))
		item.Citations = []Citation{{item.Title, item.ProviderID, item.SourceType, cmp.Or(item.URI, item.Path)}}
		if item.SourceType != Slack {
			item.Trust = "evidence"
			item.Score += trustBonus
		}
		if slices.Contains(q.Repos, item.RepoID) {
			item.Score += repoBonus
		}
		lower := strings.ToLower(item.Text)
		for _, word := range q.Keywords {
			if strings.Contains(lower, word) {
				item.Score += wordBonus
			}
		}
	}
	slices.SortStableFunc(items, func(a, b Item) int { return b.Score - a.Score })
	kept, room := []Item{}, q.MaxChars
	for _, item := range items {
		if size := text.Length(item.Text); len(kept) < q.MaxItems && size <= room {
			kept, room = append(kept, item), room-size
		}
	}
	return kept
}

// MayQuote reports whether text from one conversation may be evidence for a
// reply in another. Even a public channel's stays away from other organisations.
func MayQuote(from, in slack.Channel) bool {
	return from.ID == in.ID || from.ID != "" && !from.Private && !in.External
}

// Fit keeps the message to answer, the thread's parent and then the newest
// messages, within a budget of characters. It returns them oldest first, and
// whether it left anything out.
func Fit(original slack.Message, others []slack.Message, budget int) (kept []slack.Message, truncated bool) {
	order := func(m slack.Message) int { return slices.Index([]string{original.Thread(), original.TS}, m.TS) }
	all := append([]slack.Message{original}, others...)
	slices.SortStableFunc(all, func(a, b slack.Message) int { return cmp.Or(order(b)-order(a), cmp.Compare(b.TS, a.TS)) })
	all = slices.CompactFunc(all, func(a, b slack.Message) bool { return a.TS == b.TS })
	const smallestPart = 40
	room := budget
	for i, m := range all {
		share := room
		if i < len(all)-1 {
			share = min(room, max(room/2, budget/4)) // no pasted log crowds out the rest
		}
		if text.Length(m.Text) > share {
			if truncated = true; share < smallestPart {
				break
			}
			m.Text = text.Clip(m.Text, share)
		}
		kept, room = append(kept, m), room-text.Length(m.Text)
	}
	slices.SortFunc(kept, func(a, b slack.Message) int { return cmp.Compare(a.TS, b.TS) })
	return kept, truncated
}
