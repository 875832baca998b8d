package desktop

import (
	"slices"
	"strings"
	"testing"
)

const (
	items         = "[data-message-id]"
	haveNewest    = ".module-timeline__messages--have-newest"
	archiveButton = ".module-conversation-list__item--archive-button"
	farDown       = 1_000_000
)

func TestOneJumpMissesTheEndOfTheList(t *testing.T) {
	arrange(t, ScrollList(farDown))
	expect(t, "rows for Alice", count(row(Alice)), 0)
	expect(t, "archive buttons after one jump", count(archiveButton), 0)
	check(t, app.Do(slices.Repeat([]Action{ScrollList(farDown)}, 6)...))
	expect(t, "rows for Zoë", count(row(Zoe)), 1)
	drive(t, click(archiveButton))
	expect(t, "rows for Archie", count(row(Archie)), 1)
}

func TestHiddenPageIgnoresScrolling(t *testing.T) {
	arrange(t, OpenChat(Hal), Hide(true), ScrollList(farDown), ScrollTimeline(0))
	expect(t, "rows for Alice", count(row(Alice)), 1)
	expect(t, "messages", count(items), 30)
	drive(t, emulateFocus(true), until("!document.hidden"))
	expect(t, "rows for Alice under emulation", count(row(Alice)), 0)
	expect(t, "messages under emulation", count(items), 60)
}

func TestControlsNarrowTheList(t *testing.T) {
	const rows = "button[data-testid]"
	arrange(t, ChooseFolder("Groups"))
	expect(t, "rows in the folder", count(rows), 4)
	arrange(t, FilterUnread(true))
	expect(t, "unread rows", count(rows), 7)
	arrange(t, Narrow(true))
	expect(t, "search boxes when narrow", count(".module-SearchInput__input"), 0)
	arrange(t, OpenChat(Alice), SwitchTab(CallsTab))
	expect(t, "panes on another tab", count("#LeftPane, .Inbox__conversation"), 0)
	drive(t, click("[data-testid=NavTabsItem--Chats]"))
	expect(t, "messages on return", count(items), len(everyKindOfMessage()))
}

func TestSearchIsFuzzy(t *testing.T) {
	arrange(t, Search("Archie"))
	expect(t, "first hit", evaluate[string]("document.querySelector('button[data-id]').dataset.id"), Alice)
	drive(t, click(row(Archie)))
	expect(t, "view", must(app.View()), View{Tab: ChatsTab, ChatID: Archie, Search: "Archie", Archive: true})
	arrange(t, Search("oat milk"))
	expect(t, "message hits", count("button[data-id]:not([data-testid])"), 1)
	arrange(t, Search("zzzz"))
	expect(t, "no-result notes", count(".module-left-pane__no-search-results"), 1)
}

func TestChatOpensAtItsFirstUnread(t *testing.T) {
	arrange(t, OpenChat(BusyTown))
	expect(t, "messages", count(items), 31)
	clicks := 0
	for ; count(haveNewest) == 0 && clicks < 5; clicks++ {
		drive(t, click(".ScrollDownButton__unread-messages"))
	}
	expect(t, "clicks to the newest", clicks, 2)
	expect(t, "receipts", len(must(app.Record()).Receipts), 0)
}

func TestLoadingOlderDropsNewer(t *testing.T) {
	arrange(t, OpenChat(Hal))
	check(t, app.Do(slices.Repeat([]Action{ScrollTimeline(0)}, 9)...))
	expect(t, "oldest ends", count(".module-timeline__messages--have-oldest"), 1)
	expect(t, "newest ends", count(haveNewest), 0)
	expect(t, "messages", count(items), 250)
}

func TestShortcutClosesTheChat(t *testing.T) {
	arrange(t, OpenChat(Alice))
	drive(t, script("document.dispatchEvent(new KeyboardEvent('keydown', {key: 'C', shiftKey: true, ctrlKey: true, metaKey: true}))"))
	expect(t, "open chat", must(app.View()).ChatID, "")
}

func TestReadMore(t *testing.T) {
	arrange(t, OpenChat(Alice))
	for range 2 {
		expect(t, "the end shows", strings.Contains(evaluate[string]("document.body.textContent"), "The end."), false)
		drive(t, click(".MessageBody__read-more"))
	}
	expect(t, "the end shows", strings.Contains(evaluate[string]("document.body.textContent"), "The end."), true)
}

func TestReceipts(t *testing.T) {
	receipts := func() int { return len(must(app.Record()).Receipts) }
	arrange(t)
	drive(t, click(row(Bob)))
	expect(t, "without focus", receipts(), 0)
	check(t, app.Do(Focus(true)))
	expect(t, "when the owner returns", receipts(), 1)

	arrange(t, Focus(true), Idle())
	drive(t, click(row(Bob)))
	expect(t, "by a script's click, with focus", receipts(), 1)
	check(t, app.Do(Idle(), Deliver(Bob, Message{Text: "Hello?"})))
	expect(t, "unread while idle", must(app.Chat(Bob)).Unread, 1)

	arrange(t, OpenChat(Bob))
	drive(t, script("document.body.dispatchEvent(new WheelEvent('wheel', {bubbles: true}))"))
	expect(t, "by the wheel, without focus", receipts(), 1)

	arrange(t, OpenChat(Cara))
	expect(t, "marks cleared", strings.Join(must(app.Record()).MarksCleared, ","), Cara)
}
