package main

import (
	"cmp"
	"fmt"
	"strings"
	"time"

	"github.com/skillhost/skillhost/plugins/slack-draft/triage"
	"github.com/skillhost/skillhost/sdk"
	"github.com/skillhost/skillhost/sdk/abi"
	"github.com/skillhost/skillhost/sdk/slack"
	"github.com/skillhost/skillhost/sdk/store"
)

const (
	maxWatches = 500
	// backlogAge is the age from which the host, too, starts no automation.
	backlogAge = 24 * time.Hour
)

var watchFeatures = sdk.Group(
	command(sdk.Spec{Name: "watch", Summary: "Watch a thread for asks, incidents and new life", Effect: sdk.Draft}, (*desk).watchLink),
	command(sdk.Spec{Name: "watch list", Summary: "List the watched threads", Effect: sdk.Read}, (*desk).listWatches),
	command(sdk.Spec{Name: "watch stop", Summary: "Stop watching a thread", Effect: sdk.Draft}, (*desk).stopWatch),
	on(slack.ResumedEvent, sdk.Handling{Effect: sdk.Read, Long: true}, (*desk).catchUp),
)

type watch struct {
	ID        int64  `json:"id"`
	Channel   string `json:"channel"`
	ThreadTS  string `json:"threadTs"`
	Permalink string `json:"permalink"`
	Reason    string `json:"reason"`
	SinceTS   string `json:"sinceTs" help:"Only later replies count"`
	LastTS    string `json:"lastTs" help:"The newest reply so far"`
	// These come only with the list, and only while the inbox has the thread's first message.
	ChannelName string `json:"channelName,omitempty"`
	Summary     string `json:"summary,omitempty" help:"The start of the thread's first message"`
}

const watchColumns = `id, channel, thread_ts AS threadTs, permalink, reason, since_ts AS sinceTs, last_ts AS lastTs`

// watchOf returns nil unless m is a new reply in a watched thread.
func (d *desk) watchOf(m slack.Message) (*watch, error) {
	if m.ThreadTS == "" || !d.config.mayWatch(m.Channel) {
		return nil, nil
	}
	return store.Row[watch](d.db, `SELECT `+watchColumns+` FROM watches WHERE channel = ? AND thread_ts = ? AND (since_ts < ? OR ?)`,
		m.Channel, m.ThreadTS, m.TS, m.Edited)
}

func (w *watch) heard(m slack.Message) store.Statement {
	return store.SQL(`UPDATE watches SET last_ts = max(last_ts, ?) WHERE id = ?`, m.TS, w.ID)
}

// watchRule names the rule by which a reply matters, if any does.
func (d *desk) watchRule(w *watch, m slack.Message, signs triage.Signs) string {
	rules := d.config.Watch.Rules
	quiet := slack.Time(m.TS).Sub(slack.Time(w.LastTS))
	switch {
	case rules.Mentions && m.MentionsOwner:
		return "user_mentioned"
	case rules.Waiting && signs.Ask:
		return "waiting_on_user"
	case rules.Incident && signs.Incident:
		return "incident_language"
	case rules.ReopenedMinutes > 0 && quiet >= time.Duration(rules.ReopenedMinutes)*time.Minute:
		return "thread_reopened"
	default:
		return ""
	}
}

type watchArgs struct {
	Link   string `json:"link" arg:"required,positional" help:"A link to any message of the thread"`
	Reason string `json:"reason" default:"cli" help:"A note for watch list"`
}

type started struct {
	watch
	Warning string `json:"warning,omitempty"`
}

// Text confirms the watch.
func (s started) Text() string {
	return strings.TrimSpace(fmt.Sprintf("Watching %s as watch %d.\n%s", s.Permalink, s.ID, s.Warning)) + "\n"
}

func (d *desk) watchLink(args watchArgs) (started, error) {
	link, err := slack.ParseLink(args.Link)
	if err != nil {
		return started{}, err
	}
	s, err := d.startWatch(link, args.Reason)
	if status, statusErr := d.call.Status(slackService); statusErr == nil && !status.Daemon {
		s.Warning = strings.TrimSpace(s.Warning + ` Replies are noticed only while the daemon runs: "host start".`)
	}
	return s, err
}

func (d *desk) watchAndTell(m slack.Message, reason string) error {
	s, err := d.startWatch(m, reason)
	if err != nil {
		return err
	}
	return d.tell(s.Text())
}

// startWatch checks the thread if Slack is within reach, and otherwise trusts the link.
func (d *desk) startWatch(link slack.Message, reason string) (s started, err error) {
	if !d.config.mayWatch(link.Channel) {
		return s, abi.Errorf(abi.Refused, "your config does not allow watching in %s", link.Channel).
			WithHint("see watch.enabled, watch.allowed_channels and excluded_channels in slack-draft's config")
	}
	parent, last := slack.Message{Channel: link.Channel, TS: link.Thread(), Text: "(a watched thread)"}, slack.TS(time.Now())
	page, err := d.slack.Thread(slack.Range{Channel: link.Channel, TS: link.Thread(), Limit: 1})
	var known names
	switch {
	case abi.Is(err, abi.Unreachable), abi.Is(err, abi.Usage):
		s.Warning = fmt.Sprintf("The link was not checked: %v.", err)
	case err != nil:
		return s, err
	case len(page.Messages) > 0 && page.Messages[0].Thread() != link.Thread():
		return d.startWatch(page.Messages[0], reason) // the link named a reply without its parent
	case len(page.Messages) > 0:
		parent, last = page.Messages[0], page.Messages[len(page.Messages)-1].TS
		known = d.lookUp(parent)
	}
	permalink := cmp.Or(known.permalink, parent.Link(""))
	w, err := store.Row[watch](d.db, `INSERT INTO watches (channel, thread_ts, permalink, reason, since_ts, last_ts)
		SELECT ?1, ?2, ?3, ?4, ?5, ?5 WHERE (SELECT count(*) FROM watches WHERE (channel, thread_ts) != (?1, ?2)) < ?6
		ON CONFLICT (channel, thread_ts) DO UPDATE SET reason = ?4 RETURNING `+watchColumns,
		parent.Channel, parent.TS, permalink, reason, last, maxWatches)
	if w == nil {
		return s, cmp.Or[error](err, abi.Errorf(abi.Refused, "you watch %d threads, which is the limit", maxWatches).WithHint(`end one with "watch stop ID"`))
	}
	s.watch = *w
	known.permalink, known.text = permalink, cmp.Or(known.text, parent.Text)
	return s, d.bookmark(parent, known)
}

// bookmark puts a watched thread into the inbox.
func (d *desk) bookmark(parent slack.Message, known names) error {
	it := &item{Message: parent, Priority: triage.Low, Reasons: []string{"watched"}, Category: categoryWatched, State: stateWatching}
	insert := it.insert()
	added, err := d.db.Exec(insert.SQL, insert.Args...)
	if it.ID = added.LastID; added.Changes > 0 {
		_, err = d.db.Batch(known.update(it))
	}
	return err
}

type watchList struct {
	Watched []watch `json:"watched"`
}

// Text lays the watches out as a table.
func (l watchList) Text() string {
	if len(l.Watched) == 0 {
		return "No watched threads.\n"
	}
	table := sdk.Table{{"ID", "QUIET FOR", "REASON", "THREAD"}}
	for _, w := range l.Watched {
		table.Add(fmt.Sprint(w.ID), span(time.Since(slack.Time(w.LastTS))), w.Reason, w.Permalink)
	}
	return table.String()
}

func (d *desk) listWatches(struct{}) (watchList, error) {
	watches, err := store.Rows[watch](d.db, `SELECT w.*, coalesce(channel_name, '') AS channelName, coalesce(summary, '') AS summary
		FROM (SELECT `+watchColumns+` FROM watches) w LEFT JOIN items ON items.channel = w.channel AND ts = threadTs ORDER BY w.id`)
	return watchList{watches}, err
}

type stopArgs struct {
	ID string `json:"id" arg:"required,positional" help:"The watch's id, or a link into its thread"`
}

type stopped watch

// Text confirms the end of the watch.
func (s stopped) Text() string { return "No longer watching " + s.Permalink + "\n" }

func (d *desk) stopWatch(args stopArgs) (*stopped, error) {
	link, _ := slack.ParseLink(args.ID)
	w, err := store.Row[stopped](d.db, `DELETE FROM watches WHERE id = ? OR channel = ? AND thread_ts = ? RETURNING `+watchColumns,
		typedID(args.ID), link.Channel, link.Thread())
	if w == nil {
		return nil, cmp.Or[error](err, abi.Errorf(abi.Usage, "there is no watch %q", args.ID).WithHint(`"host run slack-draft watch list" shows the ids`))
	}
	_, err = d.db.Exec(`DELETE FROM items WHERE channel = ? AND ts = ? AND state = 'watching'`, w.Channel, w.ThreadTS)
	return w, err
}

// catchUp reads the replies that came while the daemon was away.
func (d *desk) catchUp(e sdk.Event[slack.Resumed]) error {
	list, err := d.listWatches(struct{}{})
	if err != nil {
		return err
	}
	for _, w := range list.Watched {
		if !d.config.mayWatch(w.Channel) {
			continue
		}
		since := max(e.Data.Since, w.SinceTS)
		page, err := d.slack.Thread(slack.Range{Channel: w.Channel, TS: w.ThreadTS, Oldest: since, Limit: 1000})
		if abi.Is(err, abi.Unreachable) {
			return err // any other failure, such as a deleted thread, concerns this one only
		}
		var missed []arrival
		for _, m := range page.Messages {
			if m.TS > since {
				m.Passive = m.Bot || m.Own || time.Since(slack.Time(m.TS)) > backlogAge
				missed = append(missed, arrival{m, e.ID})
			}
		}
		if err := d.hear(missed); err != nil {
			return err
		}
	}
	return d.planOwedDigest()
}
