package web

import (
	"slices"
	"sync"
	"time"

	"github.com/skillhost/skillhost/sdk/abi"
)

type chatWatches struct {
	Live    bool
	Watches []struct {
		ID, Chat, Webhook, Problem string
		Every                      float64
		LastNotice                 time.Time
	}
}

type threadWatches struct {
	Watched []struct {
		ID                                 int64
		Channel, Permalink, Reason, LastTS string
		ChannelName, Summary               string
	}
}

// listed is one skill's part of a page, which fails on its own.
type listed[T any] struct {
	Off    bool
	Result T
	Err    error
}

func (d *dashboard) list[T any](v *visit, skillName, command string) (l listed[T]) {
	if l.Off = !d.hasSkill(skillName); !l.Off {
		l.Result, l.Err = invoke[T](v.Context(), d.host, abi.Read, skillName, command, struct{}{})
	}
	return l
}

type watchesView struct {
	Scheduled []intentCard
	Chats     listed[chatWatches]
	Threads   listed[threadWatches]
}

func (d *dashboard) watchesPage(v *visit) (any, error) {
	scheduled, err := d.cardsIn(v, abi.StateScheduled)
	view := watchesView{Scheduled: scheduled}
	slices.SortStableFunc(view.Scheduled, func(a, b intentCard) int { return a.NotBefore.Compare(b.NotBefore) })
	var both sync.WaitGroup
	both.Go(func() { view.Chats = d.list[chatWatches](v, desktopSkill, "watches") })
	both.Go(func() { view.Threads = d.list[threadWatches](v, slackSkill, "watch list") })
	both.Wait()
	return view, err
}
