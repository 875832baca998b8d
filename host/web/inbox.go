package web

import (
	"slices"
	"strconv"
	"time"

	"github.com/skillhost/skillhost/sdk/abi"
	"github.com/skillhost/skillhost/sdk/slack"
)

const inboxPageSize = 25

// item is an entry of slack-draft's inbox. Message, Readable, Fields and Sources come only with "inbox show".
type item struct {
	ID                                   int64
	State, Priority                      string
	Reasons                              []string
	Channel, ChannelName, User, UserName string
	Summary, Permalink                   string
	Held, Draft, Intent, Problem         string
	SnoozedUntil, Created                time.Time
	Message, Readable, Sources           string
	Fields                               []slack.Field

	// Reply is what Post would send. It comes from the outbox, never from the skill's word.
	Reply *intentCard `json:"-"`
}

// IsOpen reports whether the item can still be answered or put away.
func (it item) IsOpen() bool { return it.State != "posted" && it.State != "dismissed" }

// joinOutbox finds the item's reply. The skill hears a moment late that one has ended.
func (d *dashboard) joinOutbox(v *visit, it *item) {
	if it.State != "drafted" {
		return
	}
	intent, err := d.host.Gateway.Intent(v.Context(), it.Intent)
	switch {
	case err != nil || intent.Skill != slackSkill:
	case intent.State == abi.StateParked:
		it.Reply = &intentCard{intent}
	case intent.State == abi.StateSent:
		it.State = "posted"
	default:
		it.State = string(intent.State)
	}
}

type inboxArgs struct {
	Limit  int    `json:"limit"`
	Offset int    `json:"offset"`
	State  string `json:"state,omitempty"`
	All    bool   `json:"all,omitempty"`
}

type inboxTab struct {
	Name, Title, Empty string
	command            string
	args               inboxArgs
}

type inboxListing struct {
	Items []item
	Total int
}

type inboxView struct {
	inboxListing
	Off  bool
	Tabs []inboxTab
	Tab  inboxTab
	// First and Last count from one. Previous and Next are page numbers, or zero.
	First, Last, Previous, Next int
}

func (d *dashboard) inboxPage(v *visit) (any, error) {
	view := inboxView{Off: !d.hasSkill(slackSkill), Tabs: []inboxTab{
		{"open", "Open", "Nothing wants your attention", "inbox", inboxArgs{}},
		{"drafts", "Recent drafts", "No drafts yet", "drafts", inboxArgs{}},
		{"snoozed", "Snoozed", "Nothing is snoozed", "inbox", inboxArgs{State: "snoozed"}},
		{"all", "All", "No messages yet", "inbox", inboxArgs{All: true}},
	}}
	if view.Off {
		return view, nil
	}
	view.Tab = view.Tabs[max(0, slices.IndexFunc(view.Tabs, func(t inboxTab) bool { return t.Name == v.FormValue("tab") }))]
	page, _ := strconv.Atoi(v.FormValue("page"))
	page = max(page, 1)
	args := view.Tab.args
	args.Limit, args.Offset = inboxPageSize, (page-1)*inboxPageSize
	var err error
	view.inboxListing, err = invoke[inboxListing](v.Context(), d.host, abi.Read, slackSkill, view.Tab.command, args)
	for i := range view.Items {
		d.joinOutbox(v, &view.Items[i])
	}
	view.First, view.Last, view.Previous = args.Offset+1, args.Offset+len(view.Items), page-1
	if view.Last < view.Total {
		view.Next = page + 1
	}
	return view, err
}

func (d *dashboard) itemPage(v *visit) (any, error) {
	it, err := invoke[item](v.Context(), d.host, abi.Read, slackSkill, "inbox show", map[string]string{"id": v.FormValue("id")})
	d.joinOutbox(v, &it)
	it.Fields = slices.DeleteFunc(it.Fields, func(f slack.Field) bool { return f.Label == "Message" || f.Label == "Why" })
	return it, err
}
