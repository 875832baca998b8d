package slack

import (
	"context"
	"encoding/json"
	"slices"
	"strconv"
	"time"

	"golang.org/x/time/rate"

	"github.com/skillhost/skillhost/hostfns"
	"github.com/skillhost/skillhost/hostfns/slack/webapi"
	"github.com/skillhost/skillhost/sdk/slack"
)

const (
	maxCatchUp = 14 * 24 * time.Hour
	// The pause after a failed catch-up doubles from the first to the longest.
	firstCatchUpPause, longestCatchUpPause = time.Second, time.Minute
	// Replies are looked for under this many of a conversation's newest messages.
	catchUpPage = "200"
	// Slack allows about 50 reads a minute. The rest is left for drafts.
	catchUpInterval = 2 * time.Second
	catchUpBurst    = 30
)

// resume makes up for the time offline. Until it has, the saved position stays where it is.
func (l *listener) resume(ctx context.Context, since time.Time) error {
	if limit := l.api.Now().Add(-maxCatchUp); since.Before(limit) {
		l.env.Log.Warn("slack: offline for over 14 days; catching up on those only", "service", l.env.Name)
		since = limit
	}
	pace := rate.NewLimiter(rate.Every(catchUpInterval), catchUpBurst)
	for pause := firstCatchUpPause; !l.caughtUp.Load(); pause = min(2*pause, longestCatchUpPause) {
		err := (&catchUp{l, slack.TS(since), pace, map[slack.Ref]bool{}}).run(ctx)
		if err == nil {
			l.caughtUp.Store(true)
			break
		}
		select {
		case <-ctx.Done():
			return nil
		case <-time.After(pause):
			l.warn("catch up", err)
		}
	}
	return nil
}

// catchUp reads what was written since a position. Slack does not replay it.
type catchUp struct {
	*listener
	since   string
	pace    *rate.Limiter
	threads map[slack.Ref]bool // those read already
}

func (c *catchUp) run(ctx context.Context) error {
	if c.sink.Wanted(string(slack.MessageEvent)) || c.sink.Wanted(string(slack.MentionEvent)) {
		if err := c.readMentions(ctx); err != nil {
			return err
		}
		if err := c.readConversations(ctx); err != nil {
			return err
		}
	}
	data, err := json.Marshal(slack.Resumed{Since: c.since})
	if err != nil {
		return err
	}
	return c.sink.Emit(ctx, "", hostfns.Event{Type: string(slack.ResumedEvent), Data: data})
}

// readMentions finds mentions by search: first, since they matter most, and
// because history does not show the replies to old threads.
func (c *catchUp) readMentions(ctx context.Context) error {
	if !c.w.UserToken {
		return nil
	}
	for _, user := range []string{c.w.Owner, c.w.Bot} {
		for page, more := 1, true; more; page++ {
			args := arguments("query", "<@"+user+">", "sort", "timestamp", "count", "100", "page", strconv.Itoa(page))
			matches, err := c.searchMessages(ctx, c.w, args)
			if err != nil && !outOfSight(err) {
				return err
			}
			more = len(matches) == 100 && page < 100 && after(matches[len(matches)-1].TS, c.since)
			for _, m := range slices.Backward(matches) {
				// Reads are few, and a catch-up that is cut short again and again must still get on.
				if after(m.TS, c.since) && !c.hasHeard(m.Message) {
					if err := c.readThread(ctx, m.Channel, m.Thread()); err != nil {
						return err
					}
				}
			}
		}
	}
	return nil
}

func (c *catchUp) readConversations(ctx context.Context) error {
	channels := []string{c.w.ownerDM}
	for _, as := range slices.Backward(c.w.readers()) {
		for _, kind := range []string{"im", "mpim", "private_channel", "public_channel"} {
			args := arguments("types", kind, "exclude_archived", "true", "limit", strconv.Itoa(pageSize))
			err := c.eachPage(ctx, as, "users.conversations", args, func(page wirePage) bool {
				for _, channel := range page.Channels {
					channels = append(channels, channel.ID)
				}
				return true
			})
			if c.warn("list conversations to catch up on", err); err != nil && !outOfSight(err) {
				return err
			}
		}
	}
	done := map[string]bool{}
	for _, channel := range channels {
		if !done[channel] {
			done[channel] = true
			if err := c.readChannel(ctx, channel); err != nil {
				return err
			}
		}
	}
	return nil
}

func (c *catchUp) readChannel(ctx context.Context, channel string) error {
	messages, err := c.read(ctx, slack.OpHistory, channel, "", "")
	for _, m := range messages {
		if err == nil && after(m.LatestReply, c.since) {
			err = c.readThread(ctx, channel, m.TS)
		}
	}
	return err
}

func (c *catchUp) readThread(ctx context.Context, channel, ts string) error {
	ref := slack.Ref{Channel: channel, TS: ts}
	if c.threads[ref] {
		return nil
	}
	c.threads[ref] = true
	_, err := c.read(ctx, slack.OpThread, channel, ts, c.since)
	return err
}

// read emits the new messages of a history or a thread, and returns all that it saw.
func (c *catchUp) read(ctx context.Context, method, channel, ts, oldest string) ([]wireMessage, error) {
	if err := c.pace.Wait(ctx); err != nil {
		return nil, err
	}
	var seen []wireMessage
	args := arguments("channel", channel, "ts", ts, "oldest", oldest, "limit", catchUpPage)
	err := c.w.asReader(func(as webapi.Role) error {
		return c.eachPage(ctx, as, method, args, func(page wirePage) bool {
			seen = append(seen, page.Messages...)
			return ts != "" || len(seen) > 0 && after(seen[len(seen)-1].TS, c.since)
		})
	})
	if code := webapi.Code(err); code != "" && code != "ratelimited" {
		// One conversation that Slack refuses must not hold up the others.
		c.warn("catch up on a conversation", err)
	} else if err != nil {
		return nil, err
	}
	slices.SortFunc(seen, func(a, b wireMessage) int { return slack.Time(a.TS).Compare(slack.Time(b.TS)) })
	var missed []slack.Message
	for _, wire := range seen {
		if m, ok := c.w.news(channel, wire); ok && after(m.TS, c.since) {
			missed = append(missed, m)
		}
	}
	return seen, c.emit(ctx, missed)
}
