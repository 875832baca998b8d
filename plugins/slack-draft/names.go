package main

import (
	"cmp"
	"strings"

	"github.com/skillhost/skillhost/plugins/slack-draft/text"
	"github.com/skillhost/skillhost/sdk"
	"github.com/skillhost/skillhost/sdk/slack"
	"github.com/skillhost/skillhost/sdk/store"
)

// maxLookups bounds the people who are looked up for one message.
const maxLookups = 10

// names is an item as people read it. What Slack does not answer stays empty.
type names struct {
	identity                slack.Identity
	channel                 slack.Channel
	identityErr, channelErr error
	user, permalink         string
	// text is the message with names in place of ids.
	text string
	// known has the names that were looked up, by id.
	known map[string]string
}

// authorOf names who wrote a message, without asking Slack.
func (n names) authorOf(m slack.Message) string {
	if m.Own {
		return "you"
	}
	return text.Line(cmp.Or(n.known[m.User], m.Name, "someone else"), 80)
}

var describeTimer = sdk.Timer[job]("describe")

var nameFeatures = on(describeTimer, sdk.Handling{Effect: sdk.Read}, func(d *desk, e sdk.Event[job]) error {
	it, err := d.itemByID(e.Data.Item)
	if it != nil {
		_, err = d.db.Batch(d.lookUp(it.Message).update(it))
	}
	return err
})

// describeLater has the names of items without a draft looked up.
func (d *desk) describeLater(items ...*item) error { return d.queue(describeTimer, items...) }

func (d *desk) lookUp(m slack.Message) names {
	var n names
	n.channel, n.channelErr = d.slack.Channel(m.Channel)
	n.identity, n.identityErr = d.slack.Identity()
	n.permalink = m.Link(n.identity.URL)
	known := map[string]string{"": ""}
	nameOf := func(id string) string {
		if _, asked := known[id]; !asked && len(known) <= maxLookups {
			user, _ := d.slack.User(id)
			known[id] = cmp.Or(user.Name, user.Handle)
		}
		return known[id]
	}
	n.user, n.known = nameOf(m.User), known
	n.text = slack.Unescape(text.Markup(m.Whole(), func(target, label string) string {
		if id, isUser := strings.CutPrefix(target, "@"); isUser {
			return "@" + cmp.Or(nameOf(id), label, id)
		}
		switch {
		case strings.HasPrefix(target, "#") && label != "":
			return "#" + label
		case strings.HasPrefix(target, "!"):
			return cmp.Or(label, "@"+target[1:])
		case strings.HasSuffix(target, label):
			return target
		default:
			return label + " (" + target + ")"
		}
	}))
	return n
}

func (n names) update(it *item) store.Statement {
	place := ""
	switch {
	case n.channel.Direct:
		place = "a DM"
	case n.channel.Name != "":
		place = "#" + n.channel.Name
	}
	return store.SQL(`UPDATE items SET channel_name = coalesce(nullif(?, ''), channel_name), user_name = coalesce(nullif(?, ''), user_name),
		permalink = ?, summary = ?, readable = ? WHERE id = ?`,
		place, n.user, n.permalink, text.Line(n.text, summaryChars), n.text, it.ID)
}
