package cdp

import (
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"time"

	"github.com/skillhost/skillhost/hostfns"
	"github.com/skillhost/skillhost/internal/home"
	"github.com/skillhost/skillhost/sdk/abi"
	wire "github.com/skillhost/skillhost/sdk/cdp"
)

const (
	// heartbeatTimeout is well above the script's heartbeat, which a hidden page delays by up to a minute.
	heartbeatTimeout = 100 * time.Second
	// backlogAge is when a message that nobody was told of stops being news.
	backlogAge    = 24 * time.Hour
	reattachPause = time.Second
)

// tracker tells activity from the other changes to rows.
type tracker struct {
	// since is the time up to which a row not seen before counts as backlog, in Unix milliseconds.
	since int64
	marks map[string]*wire.Mark
	// lastAt is the time given to the newest activity of each chat, in Unix milliseconds.
	lastAt map[string]int64
}

func newTracker(since int64) *tracker {
	return &tracker{since: since, marks: map[string]*wire.Mark{}, lastAt: map[string]int64{}}
}

// news returns the activity among changed rows. No two of one chat share a
// time, since their notices could then be identical, and pass for a repeat.
func (t *tracker) news(rows []wire.Row, now time.Time) (news []wire.Activity) {
	for _, row := range rows {
		if t.observe(row, now) {
			if time.UnixMilli(t.lastAt[row.ID]).Sub(now) > time.Minute {
				delete(t.lastAt, row.ID) // the clock was set back
			}
			t.lastAt[row.ID] = max(now.UnixMilli(), t.lastAt[row.ID]+1)
			news = append(news, wire.Activity{Row: row, At: time.UnixMilli(t.lastAt[row.ID])})
		}
	}
	return news
}

func (t *tracker) observe(row wire.Row, now time.Time) bool {
	mark, known := t.marks[row.ID]
	if !known {
		// An old row that scrolls into view brings no news, however much of it is unread.
		mark = &wire.Mark{Time: t.since}
		if row.Time <= t.since || row.Draft {
			*mark = wire.MarkOf(row)
		}
		t.marks[row.ID] = mark
	}
	return mark.Advance(row, now) && (row.Draft || now.Sub(time.UnixMilli(row.Time)) < backlogAge)
}

// changes is one report from page/watch.js.
type changes struct {
	Rows   []wire.Row `json:"rows"`
	Unseen bool       `json:"unseen"`
}

// follow passes on each batch of activity until handle fails or the page is
// lost. The first batch, which may be empty, shows that the page is watched.
// It has a connection of its own and takes no turn.
func (s *Service) follow(ctx context.Context, seen *tracker, handle func(news []wire.Activity, unseen bool) error) error {
	conn, err := s.connect(ctx)
	if err != nil {
		return err
	}
	defer conn.close()
	for watcher := rand.Text(); err == nil; {
		var changed changes
		if changed, err = s.nextRows(ctx, conn, watcher); err != nil {
			break
		}
		err = handle(seen.news(changed.Rows, time.Now()), changed.Unseen)
	}
	return err
}

func (s *Service) nextRows(ctx context.Context, conn *connection, watcher string) (changed changes, err error) {
	ctx, cancel := context.WithTimeout(ctx, heartbeatTimeout)
	defer cancel()
	reply, err := conn.step(ctx, s.script(), stepRequest{Step: "nextRows", Args: watcher})
	switch {
	case err != nil:
		// Not wrapped: chromedp reports a lost connection as a cancelled context.
		return changed, abi.Errorf(abi.Unreachable, "lost Signal Desktop's page: %v", err)
	case reply.Reason != "":
		return changed, s.problem(reply.Reason, reply.Detail)
	}
	err = json.Unmarshal(reply.Value, &changed)
	return changed, err
}

// Serve reports activity in the chat list as it happens.
func (s *Service) Serve(ctx context.Context, sink hostfns.Sink) error {
	if !sink.Wanted(string(wire.ActivityEvent)) {
		return fmt.Errorf("no skill listens to Signal Desktop: %w", hostfns.ErrNotSetUp)
	}
	// The position is the time of the newest message reported, or else of the first use: a
	// watch may be older than the daemon's first connection.
	position, err := sink.Position(ctx)
	if err != nil {
		return err
	}
	newest, err := strconv.ParseInt(position, 10, 64)
	everConnected := err == nil
	if !everConnected {
		newest = s.firstUse().UnixMilli()
	}
	newest = max(newest, s.env.Home.Restored().UnixMilli())
	if s.seen == nil {
		s.seen = newTracker(newest)
	}
	connected := false
	err = s.follow(ctx, s.seen, func(news []wire.Activity, unseen bool) error {
		if connected && len(news) == 0 && !unseen {
			return nil
		}
		events := make([]hostfns.Event, len(news))
		for i, activity := range news {
			events[i] = eventOf(activity)
			newest = max(newest, min(activity.Time, activity.At.UnixMilli()))
		}
		if unseen {
			events = append(events, hostfns.Event{Type: string(wire.UnseenEvent), Data: []byte("{}")})
		}
		if err := sink.Emit(ctx, strconv.FormatInt(newest, 10), events...); err != nil {
			s.seen = nil // so that the next connection reports these again
			return err
		}
		if !connected {
			connected, everConnected = true, true
			sink.Connected("watching the chat list")
		}
		return nil
	})
	if !everConnected && abi.Is(err, abi.Unreachable) {
		return fmt.Errorf("%w: %w", hostfns.ErrNotSetUp, err)
	}
	return err
}

// markFirstUse keeps the time as that of an empty file. If it cannot, only what comes from now on is news.
func markFirstUse(dir string) time.Time {
	path := filepath.Join(dir, "first-use")
	if info, err := os.Stat(path); err == nil {
		return info.ModTime()
	}
	now := time.Now()
	_ = home.WriteFile(path, nil)
	return now
}

func eventOf(activity wire.Activity) hostfns.Event {
	data, _ := json.Marshal(activity) // plain values always encode
	return hostfns.Event{
		Type: string(wire.ActivityEvent), Data: data, Chat: []string{activity.ID, activity.ServiceID},
		Key: fmt.Sprintf("%s/%d/%d", activity.ID, activity.Time, activity.Unread),
	}
}

func (v *visit) prepareActivity(ctx context.Context, request wire.Awaiting) (hostfns.Action, error) {
	since := time.Now()
	row, err := v.readable(ctx, request.Chat)
	return read(func(ctx context.Context) (*wire.Activity, error) {
		_ = v.Close() // others get the page meanwhile
		waitCtx := ctx
		if request.Seconds > 0 {
			var cancel context.CancelFunc
			waitCtx, cancel = context.WithTimeout(ctx, time.Duration(request.Seconds)*time.Second)
			defer cancel()
		}
		seen := newTracker(since.UnixMilli())
		seen.marks[row.ID] = new(wire.MarkOf(row))
		if found := v.await(waitCtx, seen, row.ID); found != nil {
			return found, nil
		}
		return nil, ctx.Err()
	}), err
}

// await outlasts a restart of the app. It returns nil when ctx ends.
func (v *visit) await(ctx context.Context, seen *tracker, chat string) (found *wire.Activity) {
	announced, mustLook := false, false
	for {
		_ = v.service.follow(ctx, seen, func(news []wire.Activity, unseen bool) error {
			if !announced && v.call.Progress != nil {
				v.call.Progress("waiting for activity")
			}
			announced = true
			for _, activity := range news {
				if activity.ID == chat {
					found = &activity
					return errors.New("found")
				}
			}
			if unseen || mustLook {
				// Scrolling through the inbox mounts the row, and the next batch reports it.
				_, err := v.list(ctx, chatQuery{Inbox: true})
				mustLook = wire.IsBusy(err)
				_ = v.Close()
			}
			return nil
		})
		if found != nil {
			return found
		}
		select {
		case <-ctx.Done():
			return nil
		case <-time.After(reattachPause):
		}
	}
}
