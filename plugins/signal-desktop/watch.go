package main

import (
	"cmp"
	"fmt"
	"hash/crc32"
	"slices"
	"strings"
	"time"
	"unicode"

	"github.com/skillhost/skillhost/sdk"
	"github.com/skillhost/skillhost/sdk/abi"
	"github.com/skillhost/skillhost/sdk/cdp"
	"github.com/skillhost/skillhost/sdk/store"
	"github.com/skillhost/skillhost/sdk/webhook"
)

var watchFeatures = sdk.Group(
	sdk.Command(sdk.Spec{Name: "watch", Effect: sdk.Draft, Writes: true, Long: true,
		Summary:     "Tell a webhook of a chat's activity, or wait for the next",
		Description: "A notice never holds message text. Backlog, typing, drafts, reading and your own messages give none."}, startWatch),
	sdk.Command(sdk.Spec{Name: "watches", Effect: sdk.Read, Summary: "List the watches"}, listWatches),
	sdk.Command(sdk.Spec{Name: "unwatch", Effect: sdk.Draft, Writes: true, Summary: "Remove a watch, or all"}, unwatch),
)

type watchArgs struct {
	Chat    string  `json:"chat" arg:"required,rest" help:"name or id"`
	Webhook string  `json:"webhook" alias:"scoop" help:"a webhook service in skills.toml"`
	Every   float64 `json:"every" min:"0" max:"525600" help:"the least number of minutes between two notices"`
	Force   bool    `json:"force" help:"replace the chat's watch"`
	Wait    bool    `json:"wait" effect:"read" help:"store no watch; return at the chat's next activity"`
	Timeout int     `json:"timeout" min:"1" max:"31536000" help:"with --wait, fail after this many seconds"`
}

// watchView is a watch as people and programs see it.
type watchView struct {
	ID         string  `json:"id"`
	Chat       string  `json:"chat"`
	ChatID     string  `json:"convId"`
	Webhook    string  `json:"webhook"`
	Every      float64 `json:"every" help:"minutes"`
	LastNotice string  `json:"lastNotice,omitempty"`
	Owed       bool    `json:"owed,omitempty" help:"a notice is being held back"`
	Problem    string  `json:"problem,omitempty"`

	localTime string
}

func (w watch) view(c *sdk.Call) watchView {
	return watchView{
		ID: w.ID, Chat: w.Name, ChatID: w.ChatID, Webhook: w.Webhook, Every: float64(w.Every) / float64(time.Minute.Milliseconds()),
		LastNotice: exactTime(w.NotifiedAt), localTime: localTime(c, w.NotifiedAt), Owed: w.OwedSince != 0, Problem: w.Problem,
	}
}

type watchResult struct {
	OK       bool       `json:"ok"`
	Watch    *watchView `json:"watch,omitempty"`
	Live     bool       `json:"live,omitempty" help:"the daemon is listening to Signal Desktop"`
	Activity *notice    `json:"activity,omitempty" help:"with --wait"`
}

func (r watchResult) Text() string {
	if r.Activity != nil {
		return r.Activity.Hint + "\n"
	}
	return fmt.Sprintf("Watching %s for %s, as %s.\n%s", oneLine(r.Watch.Chat), r.Watch.Webhook, r.Watch.ID, liveNote(r.Live))
}

func liveNote(live bool) string {
	if live {
		return ""
	}
	return "The daemon is not listening to Signal Desktop. Run \"host start\" for notices at once, or run watch-poll now and then.\n"
}

func isLive(c *sdk.Call) bool {
	status, err := c.Status(service)
	return err == nil && status.Connected
}

func startWatch(c *sdk.Call, args watchArgs) (watchResult, error) {
	switch {
	case args.Wait && (args.Webhook != "" || args.Every != 0 || args.Force):
		return watchResult{}, abi.Errorf(abi.Usage, "--wait stores no watch, so it takes no --webhook, --every or --force")
	case args.Wait:
		return awaitActivity(c, args)
	case args.Timeout != 0:
		return watchResult{}, abi.Errorf(abi.Usage, "--timeout is for --wait")
	}
	if err := checkWebhook(c, args.Webhook); err != nil {
		return watchResult{}, err
	}
	started := time.Now()
	chat, err := app(c).Resolve(args.Chat)
	if err != nil {
		return watchResult{}, err
	}
	existing, err := watchOf(c, chat.ID)
	if err != nil {
		return watchResult{}, err
	}
	if existing != nil && !args.Force {
		return watchResult{}, abi.Errorf(abi.Usage, "%s is already watched, as %s", oneLine(chat.Name), existing.ID).WithHint("--force replaces that watch")
	}
	w := existing
	if w == nil {
		rows, err := currentRows(c, []string{chat.ID})
		if err != nil {
			return watchResult{}, err
		}
		mark := cdp.MarkOf(rows[chat.ID])
		w = &watch{ID: watchID(chat), ChatID: chat.ID, SeenTime: mark.Time, SeenUnread: mark.Unread, LookedAt: started.UnixMilli()}
	}
	w.Name, w.Webhook, w.Every = chat.Name, args.Webhook, int64(args.Every*float64(time.Minute.Milliseconds()))
	if err := w.insert(c); err != nil {
		return watchResult{}, err
	}
	if w.OwedSince != 0 {
		_, err = w.settle(c)
	}
	return watchResult{OK: true, Watch: new(w.view(c)), Live: isLive(c)}, err
}

func checkWebhook(c *sdk.Call, name string) error {
	known, err := c.Services(webhook.Kind)
	if err != nil || slices.Contains(known, name) {
		return err
	}
	hint := fmt.Sprintf(`add [services.%s] with kind = "webhook" and a url to skills.toml`, cmp.Or(name, "NAME"))
	if len(known) > 0 {
		hint = "use " + strings.Join(known, " or ") + ", or " + hint
	}
	if name == "" {
		return abi.Errorf(abi.Usage, "watch needs --webhook=NAME or --wait").WithHint("%s", hint)
	}
	return abi.Errorf(abi.Usage, "this skill has no webhook called %q", name).WithHint("%s", hint)
}

// watchID is readable, and differs between two chats of one name.
func watchID(chat abi.Recipient) string {
	words := strings.FieldsFunc(strings.ToLower(shortened(chat.Name)), func(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsDigit(r) })
	return fmt.Sprintf("%s-%08x", cmp.Or(strings.Join(words, "-"), "chat"), crc32.ChecksumIEEE([]byte(chat.ID)))
}

func awaitActivity(c *sdk.Call, args watchArgs) (watchResult, error) {
	activity, err := app(c).Await(cdp.Awaiting{Chat: args.Chat, Seconds: args.Timeout})
	if err != nil {
		return watchResult{}, err
	} else if activity == nil {
		return watchResult{}, abi.Errorf(abi.Failed, "no activity within %d seconds", args.Timeout)
	}
	w := watch{ChatID: activity.ID, Name: activity.Name, SeenUnread: activity.Unread, OwedSince: activity.At.UnixMilli()}
	return watchResult{OK: true, Activity: new(w.notice())}, nil
}

type watchList struct {
	OK      bool        `json:"ok"`
	Count   int         `json:"count"`
	Live    bool        `json:"live" help:"the daemon is listening to Signal Desktop"`
	Watches []watchView `json:"watches"`
}

func listWatches(c *sdk.Call, _ struct{}) (watchList, error) {
	all, err := allWatches(c)
	list := watchList{OK: true, Count: len(all), Live: isLive(c), Watches: []watchView{}}
	for _, w := range all {
		list.Watches = append(list.Watches, w.view(c))
	}
	return list, err
}

func (l watchList) Text() string {
	if l.Count == 0 {
		return "No watches.\n"
	}
	table := sdk.Table{{"ID", "CHAT", "WEBHOOK", "EVERY", "LAST NOTICE"}}
	problems := ""
	for _, w := range l.Watches {
		table.Add(w.ID, w.Chat, w.Webhook, fmt.Sprintf("%g min", w.Every), w.localTime)
		if w.Problem != "" {
			problems += fmt.Sprintf("A notice of %s is held back: %s\n", w.ID, w.Problem)
		}
	}
	return table.String() + problems + liveNote(l.Live)
}

type unwatchArgs struct {
	ID string `json:"id" arg:"required,positional" help:"a watch's id, or all"`
}

type unwatched struct {
	OK      bool     `json:"ok"`
	Removed []string `json:"removed"`
}

func unwatch(c *sdk.Call, args unwatchArgs) (unwatched, error) {
	id := strings.ToLower(strings.TrimSpace(args.ID))
	removed, err := store.Column[string](store.Use(c), `DELETE FROM watches WHERE ?1 IN ('all', id, chatId) RETURNING id`, id)
	if err == nil && len(removed) == 0 && id != "all" {
		err = abi.Errorf(abi.Usage, "no watch has the id %q", args.ID).WithHint(`"watches" lists the ids`)
	}
	return unwatched{OK: true, Removed: append([]string{}, removed...)}, err
}

func (u unwatched) Text() string {
	if len(u.Removed) == 0 {
		return "No watches.\n"
	}
	return "Removed " + strings.Join(u.Removed, ", ") + ".\n"
}
