package main

import (
	"fmt"
	"sync"
	"testing"
	"time"

	"github.com/skillhost/skillhost/internal/limittest"
	"github.com/skillhost/skillhost/internal/standin/desktop"
	"github.com/skillhost/skillhost/internal/testhost"
)

func numbered(word string, from, to int) (all []string) {
	for n := from; n <= to; n++ {
		all = append(all, fmt.Sprint(word, " ", n))
	}
	return all
}

func TestReadEveryKind(t *testing.T) {
	r := setUp(t, "", desktop.OpenChat(desktop.Fay))
	got := r.result[readResult]("read", "alice", "archer")
	want := desktop.Sample().Chat(desktop.Alice).Messages
	equal(t, "texts", texts(got.Messages), each(want, func(m desktop.Message) string { return m.Text }))
	m := got.Messages
	equal(t, "authors", []string{m[0].Author, m[0].Direction, m[1].Author, m[1].Direction}, []string{"Alice Archer", "in", "You", "out"})
	equal(t, "quote", m[3].Quote, &quote{"Alice Archer", "Good morning"})
	equal(t, "spoilers", m[4].Spoilers, []string{"the gardener"})
	equal(t, "flags", []bool{m[5].Truncated, m[10].Edited, m[17].Disappearing, got.More}, []bool{false, true, true, false})
	equal(t, "kinds", []string{m[11].Kind, m[12].Kind, m[13].LinkTitle, m[16].Status}, []string{"deleted", "notice", "The mountain hut", "failed"})
	for i, kind := range map[int]string{6: "image", 7: "file", 8: "voice", 14: "view-once", 15: "sticker"} {
		equal(t, "attachment", each(m[i].Attachments, func(a attachment) string { return a.Kind }), []string{kind})
	}

	club := r.result[readResult]("read", "book club", "--limit=6").Messages
	equal(t, "authors, from inside a collapsed run", each(club, func(m message) string { return m.Author }),
		[]string{"Alice Archer", "Bob Baker", "You", "Alan Abbot", "Bob Baker", "Alice Archer"})
	equal(t, "reactions", club[1].Reactions, []reaction{{"👍", 2, false}, {"😂", 1, true}})
	equal(t, "poll", club[3].Poll, &poll{"Which one?", []pollOption{{"Emma", 2}, {"Dracula", 0}}})
	equal(t, "mention", club[4].Mentions[0].Name, desktop.Owner)
	r.run("read", "alice").Expect(0, "  You\n    Shopping:\n    bread\n", "[file route.pdf 48 kB]")
	r.expectUnnoticed()
}

func TestReadLoadsHistory(t *testing.T) {
	limittest.Cap(t, "Messages in one `read`: 10,000")
	r := setUp(t, "")
	sample := desktop.Sample()
	r.show(sample, desktop.OpenChat(desktop.Fay))
	busy := r.result[readResult]("read", "busy town")
	equal(t, "the newest of 150 unread", texts(busy.Messages), numbered("busy", 131, 150))
	equal(t, "more", busy.More, true)
	equal(t, "past what Signal keeps loaded", texts(r.result[readResult]("read", "hal", "--limit=10000").Messages), numbered("history", 1, 300))
	since := time.UnixMilli(sample.Chat(desktop.Hal).Messages[199].SentAt - 1000).Format(time.RFC3339)
	equal(t, "--since", texts(r.result[readResult]("read", "hal", "--since", since).Messages), numbered("history", 200, 300))
	r.run("read", "hal", "--limit=10001").Expect(2, "limit")

	r.do(desktop.Hide(true))
	equal(t, "hidden", texts(r.result[readResult]("read", "hal", "-n", "290").Messages), numbered("history", 11, 300))
	equal(t, "unread", r.chat(desktop.BusyTown).Unread, 150)
	r.expectUnnoticed()

	sample.Chat(desktop.Hal).Messages = nil
	sample.Delays = desktop.RealDelays()
	r.show(sample, desktop.OpenChat(desktop.Fay))
	r.run("read", "hal").Expect(0, "No messages.")
	equal(t, "at Signal's own pace", texts(r.result[readResult]("read", "busy", "-n", "70").Messages), numbered("busy", 81, 150))
	equal(t, "open chat", r.view().ChatID, desktop.Fay)
}

func TestReadPutsTheViewBack(t *testing.T) {
	setUp(t, "").run("read").Expect(2, "no chat is open")
	for name, arranged := range map[string][]desktop.Action{
		"no chat":    nil,
		"scrolled":   {desktop.OpenChat(desktop.Alice), desktop.ScrollTimeline(200), desktop.ScrollList(1500)},
		"unread":     {desktop.OpenChat(desktop.Bob), desktop.FilterUnread(true)},
		"search":     {desktop.OpenChat(desktop.Zoe), desktop.ChooseFolder("Groups"), desktop.Search("sam")},
		"other tab":  {desktop.OpenChat(desktop.Eve), desktop.SwitchTab(desktop.StoriesTab)},
		"no search":  {desktop.OpenChat(desktop.Zoe), desktop.Narrow(true)},
		"same chat":  {desktop.OpenChat(desktop.Archie)},
		"in a reply": {desktop.OpenChat(desktop.Fay), desktop.StageReply(), desktop.Type("half")},
	} {
		t.Run(name, func(t *testing.T) {
			r := setUp(t, "", arranged...)
			before, chatBefore := r.view(), r.chat(desktop.Fay)
			equal(t, "text", texts(r.result[readResult]("read", "archie").Messages), []string{"Alice said to archive me"})
			equal(t, "view", r.view(), before)
			equal(t, "composer", r.chat(desktop.Fay), chatBefore)
			r.expectUnnoticed()
		})
	}
}

func TestOwnerAtWork(t *testing.T) {
	r := setUp(t, "busy_wait = \"200ms\"\nidle_after = \"1h\"", desktop.OpenChat(desktop.Fay), desktop.Focus(true))
	before := r.view()
	r.run("chats").Expect(0, "Alice Archer")
	r.run("read").Expect(0, "One moment")
	r.do(desktop.Input())
	r.run("read", desktop.Hal).Expect(1, "busy: you are working")
	r.run("chats", "--all").Expect(1, "busy")
	r.run("send", desktop.Fay, "hello", "--yes").Expect(1, "busy")
	equal(t, "view", r.view(), before)
	r.do(desktop.Focus(false))
	r.run("read", desktop.Hal).Expect(0, "history 300")
	r.expectUnnoticed()
}

func TestOwnerComesBack(t *testing.T) {
	r := setUp(t, "")
	slow := desktop.Sample()
	slow.Delays.Load = time.Second
	r.show(slow, desktop.OpenChat(desktop.Fay))
	ended := make(chan testhost.Result)
	go func() { ended <- r.run("read", "hal", "--limit=300") }()
	testhost.Eventually(t, "the chat opens", func() bool { return r.view().ChatID == desktop.Hal })
	r.do(desktop.Focus(true))
	(<-ended).Expect(1, "busy")
	equal(t, "open chat", r.view().ChatID, desktop.Fay)
	r.expectUnnoticed()
}

func TestReceiptsAreSends(t *testing.T) {
	r := setUp(t, ownerIdle, desktop.OpenChat(desktop.Fay))
	r.run("read", "cara").Expect(3, "--mark-read")
	r.run("send", "cara", "hi", "--draft").Expect(3, "would mark this chat as read")
	r.do(desktop.Focus(true), desktop.Idle())
	r.run("read", "hal").Expect(0, "history 300")
	r.run("read", "bob").Expect(3, "--mark-read")
	r.run("open", "zimmer").Expect(3, "--mark-read")
	r.run("read", "bob", "--mark-read").Expect(3, "mark it as read", "Bob Baker", "--yes")
	r.expectUnnoticed()

	r.run("read", "bob", "--mark-read", "--yes").Expect(0, "Friday")
	equal(t, "receipts", each(r.record().Receipts, func(r desktop.Receipt) string { return r.ChatID }), []string{desktop.Bob})
	r.run("read", "busy", "--mark-read", "--yes").Expect(0, "busy 150")
	equal(t, "unread", r.chat(desktop.BusyTown).Unread, 0)
	equal(t, "open chat", r.view().ChatID, desktop.Fay)

	r.do(desktop.Focus(false))
	equal(t, "without focus", r.result[readResult]("read", "dan", "--mark-read", "--yes").StillUnread, 2)
}

func TestFocusOnAnUnreadChat(t *testing.T) {
	r := setUp(t, ownerIdle, desktop.OpenChat(desktop.Hal), desktop.Focus(true), desktop.Idle(), desktop.Deliver(desktop.Hal, desktop.Message{Text: "new"}))
	r.run("read", "alice").Expect(1, "any click would mark as read")
	r.run("read", "--limit=100").Expect(3, "would mark this chat as read")
	r.do(desktop.SwitchTab(desktop.CallsTab))
	r.run("chats").Expect(1, "focus on another tab")
	r.expectUnnoticed()
	r.do(desktop.SwitchTab(desktop.ChatsTab))
	r.run("read", "hal", "--mark-read", "--yes").Expect(0, "new")
	equal(t, "unread", r.chat(desktop.Hal).Unread, 0)
}

func TestCommandsTakeTurns(t *testing.T) {
	r := setUp(t, "", desktop.OpenChat(desktop.Fay))
	before := r.view()
	var running sync.WaitGroup
	results := make([]testhost.Result, 4)
	for i := range results {
		running.Go(func() { results[i] = r.run("read", []string{"hal", "busy"}[i%2], "-n", "100", "--json") })
	}
	running.Wait()
	for i, ended := range results {
		want := [][]string{numbered("history", 201, 300), numbered("busy", 51, 150)}[i%2]
		equal(t, "texts", texts(ended.JSON[readResult]().Messages), want)
	}
	equal(t, "view", r.view(), before)
}
