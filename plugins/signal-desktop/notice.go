package main

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/skillhost/skillhost/sdk"
	"github.com/skillhost/skillhost/sdk/abi"
	"github.com/skillhost/skillhost/sdk/cdp"
	"github.com/skillhost/skillhost/sdk/webhook"
)

const (
	// noticeDue carries the id of a chat whose notice --every held back.
	noticeDue sdk.EventType[string] = abi.TimerPrefix + "notice"
	// lookAgain repeats a look at the list for which the owner was too busy.
	lookAgain      sdk.EventType[struct{}] = abi.TimerPrefix + "look"
	lookAgainAfter                         = 20 * time.Second
)

var noticeFeatures = sdk.Group(
	sdk.On(cdp.ActivityEvent, sdk.Handling{Effect: sdk.Draft, Batch: 100}, onActivity),
	sdk.On(noticeDue, sdk.Handling{Effect: sdk.Draft}, onNoticeDue),
	sdk.On(cdp.UnseenEvent, sdk.Handling{Effect: sdk.Read}, mountWatched),
	sdk.On(lookAgain, sdk.Handling{Effect: sdk.Read}, mountWatched),
	sdk.Command(sdk.Spec{Name: "watch-poll", Effect: sdk.Draft, Writes: true,
		Summary: "Check the watched chats once, without the daemon"}, pollWatches),
	sdk.Command(sdk.Spec{Name: "reinject", Effect: sdk.Draft, Writes: true,
		Summary: "Retry held-back notices, and say whether the daemon is watching"}, reinject),
)

// notice is a webhook's payload.
type notice struct {
	Source  string `json:"source"`
	WatchID string `json:"watchId,omitempty"`
	Chat    string `json:"chat"`
	ChatID  string `json:"convId"`
	Unread  int    `json:"unread"`
	At      string `json:"at"`
	Hint    string `json:"hint"`
}

// notice reads by id in its hint, so that a chat of the same name cannot stand in.
func (w watch) notice() notice {
	name := strings.ReplaceAll(shortened(oneLine(w.Name)), `"`, `'`)
	return notice{
		Source: "signal-watch", WatchID: w.ID, Chat: w.Name, ChatID: w.ChatID, Unread: w.SeenUnread, At: exactTime(w.OwedSince),
		Hint: fmt.Sprintf(`New activity in Signal chat "%s". Run: host run signal-desktop read %q`, name, w.ChatID),
	}
}

// advance takes in a row, and reports whether it shows something new.
func (w *watch) advance(row cdp.Row, now time.Time) bool {
	mark := cdp.Mark{Time: w.SeenTime, Unread: w.SeenUnread}
	arrived := mark.Advance(row, now)
	w.Name, w.SeenTime, w.SeenUnread = row.Name, mark.Time, mark.Unread
	return arrived
}

// settle posts the notice that is owed, or sets a timer if it is too soon, and
// saves the watch. The host retries a posted notice until it is delivered.
func (w *watch) settle(c *sdk.Call) (posted bool, err error) {
	now, due := time.Now(), time.UnixMilli(w.NotifiedAt+w.Every)
	switch {
	case w.OwedSince == 0:
	case w.Every > 0 && now.Before(due) && hasPassed(w.NotifiedAt):
		if err := sdk.SetTimer(c, noticeDue, due, w.ID, w.ChatID); err != nil {
			return false, err
		}
	default:
		// One watch whose webhook is gone must not hold up the others.
		if _, err := webhook.Post(c, w.Webhook, w.notice()); err != nil {
			w.Problem = err.Error()
		} else {
			posted, w.OwedSince, w.NotifiedAt, w.Problem = true, 0, now.UnixMilli(), ""
		}
	}
	return posted, saveProgress(c, *w)
}

// hasPassed is false for a time that was stored before the clock was set back.
func hasPassed(ms int64) bool { return ms <= time.Now().UnixMilli() }

func onActivity(c *sdk.Call, event sdk.Event[cdp.Activity]) error {
	activity := event.Data
	w, err := watchOf(c, activity.ID)
	if w == nil || err != nil {
		return err
	}
	// What came before the watch began, or was found by watch-poll, is known.
	sameRow := !activity.Draft && activity.Time == w.SeenTime && activity.Unread <= w.SeenUnread
	if sameRow || activity.At.UnixMilli() < w.LookedAt && hasPassed(w.LookedAt) {
		return nil
	}
	w.advance(activity.Row, activity.At)
	w.OwedSince = activity.At.UnixMilli()
	_, err = w.settle(c)
	return err
}

func onNoticeDue(c *sdk.Call, event sdk.Event[string]) error {
	w, err := watchOf(c, event.Data)
	if w != nil && err == nil {
		_, err = w.settle(c)
	}
	return err
}

// mountWatched brings the watched chats' rows into sight for a moment. The host then reports their activity.
func mountWatched(c *sdk.Call, _ sdk.Event[struct{}]) error {
	ids, err := watchedChats(c)
	if err != nil {
		return err
	}
	if _, err = currentRows(c, ids); cdp.IsBusy(err) {
		return sdk.SetTimer(c, lookAgain, time.Now().Add(lookAgainAfter), "list", struct{}{})
	}
	return err
}

// currentRows scrolls only as far as it must to find the chats. Beside an error it returns what it has.
func currentRows(c *sdk.Call, ids []string) (map[string]cdp.Row, error) {
	rows := map[string]cdp.Row{}
	missing := func(id string) bool { return rows[id].ID == "" }
	for _, query := range []cdp.ChatQuery{{}, {Inbox: true}, {Archive: true}} {
		if !slices.ContainsFunc(ids, missing) {
			break
		}
		list, err := cdp.Chats[struct{}](app(c), query)
		if err != nil {
			return rows, err
		}
		for _, chat := range list.Chats {
			rows[chat.ID] = chat.Row
		}
	}
	return rows, nil
}

type passResult struct {
	OK       bool     `json:"ok"`
	Watches  int      `json:"watches"`
	Notified []string `json:"notified" help:"the watches that gave a notice"`
	Skipped  []string `json:"skipped,omitempty" help:"the watches whose chat could not be seen this time"`
	Waiting  int      `json:"waiting" help:"notices that are not delivered yet"`
	Problems []string `json:"problems,omitempty"`
	Live     bool     `json:"live" help:"the daemon is listening to Signal Desktop"`

	note string
}

func (r passResult) Text() string {
	text := fmt.Sprintf("Watches: %d. New notices: %d. Not delivered yet: %d.\n", r.Watches, len(r.Notified), r.Waiting)
	if len(r.Skipped) > 0 {
		text += "Not seen this time: " + strings.Join(r.Skipped, ", ") + ".\n"
	}
	for _, problem := range r.Problems {
		text += problem + "\n"
	}
	return text + r.note
}

func pollWatches(c *sdk.Call, _ struct{}) (passResult, error) {
	watches, err := allWatches(c)
	if err != nil {
		return passResult{}, err
	}
	var ids, skipped []string
	for _, w := range watches {
		ids = append(ids, w.ChatID)
	}
	now := time.Now()
	rows, lookErr := currentRows(c, ids)
	var quiet []watch
	for i := range watches {
		w := &watches[i]
		row, seen := rows[w.ChatID]
		if !seen {
			skipped = append(skipped, w.ID)
			continue
		}
		if w.LookedAt = now.UnixMilli(); w.advance(row, now) {
			w.OwedSince = now.UnixMilli()
		} else if w.OwedSince == 0 {
			quiet = append(quiet, *w)
		}
	}
	if err := saveProgress(c, quiet...); err != nil {
		return passResult{}, err
	}
	// Earlier notices are retried even if Signal is out of reach now.
	result, err := settleAll(c, watches)
	if result.Skipped = skipped; err == nil && !cdp.IsBusy(lookErr) {
		err = lookErr
	}
	return result, err
}

func reinject(c *sdk.Call, _ struct{}) (passResult, error) {
	watches, err := allWatches(c)
	if err != nil {
		return passResult{}, err
	}
	result, err := settleAll(c, watches)
	result.note = liveNote(result.Live)
	return result, err
}

func settleAll(c *sdk.Call, watches []watch) (passResult, error) {
	result := passResult{OK: true, Watches: len(watches), Notified: []string{}, Live: isLive(c)}
	var hooks []string
	for _, w := range watches {
		if w.OwedSince != 0 {
			switch posted, err := w.settle(c); {
			case err != nil:
				return result, err
			case posted:
				result.Notified = append(result.Notified, w.ID)
			default:
				result.Waiting++
			}
		}
		if w.Problem != "" {
			result.Problems = append(result.Problems, w.ID+": "+w.Problem)
		} else if !slices.Contains(hooks, w.Webhook) {
			hooks = append(hooks, w.Webhook)
		}
	}
	for _, hook := range hooks {
		backlog, err := webhook.Flush(c, hook)
		if result.Waiting += backlog.Waiting; err != nil {
			backlog.Problem = err.Error()
		}
		if backlog.Problem != "" {
			result.Problems = append(result.Problems, hook+": "+backlog.Problem)
		}
	}
	return result, nil
}
