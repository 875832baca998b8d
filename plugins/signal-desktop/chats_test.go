package main

import (
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"
	"unicode/utf8"

	"github.com/skillhost/skillhost/internal/limittest"
	"github.com/skillhost/skillhost/internal/standin/desktop"
	"github.com/skillhost/skillhost/internal/testhost"
)

func TestTabs(t *testing.T) {
	r := setUp(t, "")
	list := r.result[tabList]("tabs")
	if list.Count != 1 || !strings.HasSuffix(list.Tabs[0].URL, "/background.html") || !strings.HasPrefix(list.Tabs[0].Title, "Signal (") {
		t.Fatalf("got %+v", list)
	}
	first, _, _ := strings.Cut(r.run("status").Expect(0).Stdout, "\n")
	equal(t, "first line", first, list.Tabs[0].ID)
}

func TestMountedChats(t *testing.T) {
	r := setUp(t, "")
	sample := desktop.Sample()
	r.show(sample, desktop.OpenChat(desktop.Alice))
	list := r.result[chatList]("chats")
	if list.Complete || list.Showing != "inbox" || list.Count < 10 || list.Count > 40 {
		t.Errorf("got %d rows of %s, complete %v", list.Count, list.Showing, list.Complete)
	}
	club := sample.Chat(desktop.BookClub)
	equal(t, "group", list.Chats[1], chat{
		ID: club.ID, ServiceID: club.ServiceID, Name: "Book Club 📚", Time: exactTime(club.Messages[8].SentAt), Group: true,
		Preview: "Thursday at 7 then", PreviewShows: "lastMessage", PreviewAuthor: "Alice", Unread: 2, Mentioned: true, Pinned: true,
	})
	equal(t, "badges", each(list.Chats[:6], chat.badge), []string{"", "2 @", "1", "150", "marked", "2"})
	equal(t, "selected", list.Chats[0].Selected, true)
	r.run("list").Expect(0, "Dan Muted (muted)", "Draft: my half-written reply", "(typing)", "--all lists")
}

func TestWholeLists(t *testing.T) {
	sample := desktop.Sample()
	ids := each(sample.Chats, func(c desktop.Chat) string { return c.ID })
	inbox := ids[:len(ids)-1]
	unread := []string{desktop.BookClub, desktop.Bob, desktop.BusyTown, desktop.Cara, desktop.Dan, desktop.Rex, desktop.Zoe, desktop.Archie}
	sample.Chat(desktop.Archie).Unread = 1

	for name, arranged := range map[string][]desktop.Action{
		"top":       nil,
		"scrolled":  {desktop.ScrollList(1500)},
		"folder":    {desktop.ChooseFolder("Groups")},
		"filter":    {desktop.FilterUnread(true)},
		"search":    {desktop.ChooseFolder("Groups"), desktop.Search("sam")},
		"archive":   {desktop.ShowArchive(true)},
		"narrow":    {desktop.Narrow(true)},
		"other tab": {desktop.SwitchTab(desktop.CallsTab)},
		"hidden":    {desktop.Hide(true)},
	} {
		t.Run(name, func(t *testing.T) {
			r := setUp(t, "")
			r.show(sample, arranged...)
			before := r.view()
			equal(t, "--unread", chatIDs(r.result[chatList]("chats", "--unread").Chats), unread)
			equal(t, "view", r.view(), before)
			r.expectUnnoticed()
		})
	}
	r := setUp(t, "")
	all := r.result[chatList]("chats", "--all")
	equal(t, "--all", chatIDs(all.Chats), inbox)
	equal(t, "pinned", each(all.Chats[:4], func(c chat) bool { return c.Pinned }), []bool{true, true, false, false})
	archive := r.result[chatList]("chats", "--archived")
	equal(t, "--archived", each(archive.Chats, chat.label), []string{"Archie Archived (archived)"})

	r.show(desktop.Generated(1000, 1))
	equal(t, "a long list", r.result[chatList]("chats", "--all").Count, 1000)
	r.show(desktop.Scenario{})
	equal(t, "no chats", r.result[chatList]("chats", "--unread").Chats, []chat{})
}

func TestSearch(t *testing.T) {
	r := setUp(t, "", desktop.Search("book"))
	before := r.view()
	for query, want := range map[string][]string{
		"zoe":     {desktop.Zoe},
		"Archie":  {desktop.Archie},
		"SAM sam": {desktop.Sam1, desktop.Sam2},
		"nobody":  {},
	} {
		equal(t, query, chatIDs(r.result[searchResult]("search", query).Chats), want)
	}
	found := r.result[searchResult]("search", "--messages", "gardener")
	equal(t, "hits", each(found.Messages, func(h messageHit) string { return h.Title + ": " + h.Text }),
		[]string{"Alice Archer to You: In the end the gardener did it"})
	equal(t, "many hits", len(r.result[searchResult]("search", "--messages", "history").Messages), 300)
	equal(t, "view", r.view(), before)

	r.show(desktop.Sample(), desktop.Narrow(true))
	equal(t, "a preview", chatIDs(r.result[searchResult]("search", "friday").Chats), []string{desktop.Bob})
	equal(t, "without a search box", chatIDs(r.result[searchResult]("search", "zimmer").Chats), []string{desktop.Zoe})
	r.run("search", "--messages", "x").Expect(1, "too narrow")
	r.expectUnnoticed()
}

func TestSearchSaysWhereSignalStops(t *testing.T) {
	r := setUp(t, "")
	r.show(desktop.Generated(2, maxMessageHits/2+1))
	r.run("search", "--messages", "message").Expect(0, "stops at the newest 500")
	equal(t, "more, with few hits", r.result[searchResult]("search", "--messages", "message 99").More, false)
}

func TestNames(t *testing.T) {
	r := setUp(t, "")
	sample := desktop.Sample()
	sample.Chat(desktop.Hal).Name = "Bob"
	sample.Chats[len(sample.Chats)-3].Name = "Dan Muted" // a twin that is out of sight
	r.show(sample)
	for typed, want := range map[string]string{
		strings.ToUpper(desktop.Bob):          desktop.Bob,
		sample.Chat(desktop.Archie).ServiceID: desktop.Archie,
		"BOB":                                 desktop.Hal,
		" book  club ":                        desktop.BookClub,
		"zoe\u0308 zimmer":                    desktop.Zoe,
	} {
		equal(t, typed, r.result[openResult]("open", typed).Opened.ID, want)
		equal(t, "open chat", r.view().ChatID, want)
	}
	r.run("open", "sam", "same").Expect(2, desktop.Sam1, desktop.Sam2)
	r.run("open", "Dan Muted").Expect(2, desktop.Dan, sample.Chats[len(sample.Chats)-3].ID)
	r.run("open", "Zoe").Expect(2, "no chat is called", desktop.Zoe)
	r.run("open", "Nobody").Expect(2, "no chat is called")
	equal(t, "search box", r.view().Search, "")
	r.expectUnnoticed()
}

func TestScreensWithoutChats(t *testing.T) {
	r := setUp(t, "")
	r.show(desktop.Scenario{Screen: desktop.NotLinked})
	r.run("chats").Expect(5, "not linked", "Linked devices")
	r.run("eval", "1").Expect(3, "code that links it")
	r.show(desktop.Scenario{Screen: desktop.Loading})
	r.run("tabs").Expect(5, "still loading")
	sample := desktop.Sample()
	sample.Screen = desktop.UnknownMarkup
	r.show(sample)
	r.run("chats").Expect(1, "markup that skillhost does not know", "services.signal-desktop.profile")
	r.run("eval", "document.title").Expect(0, "Signal")

	for _, part := range []string{"list", "row", "row_name"} {
		setUp(t, "profile."+part+` = ".gone"`).run("chats").Expect(1, "the selector named "+part)
	}
}

func TestOtherPanesAreNotTakenForChatLists(t *testing.T) {
	const (
		back = `<button class="module-left-pane__header__contents__back-button" onclick="this.id = 'pressed'"></button>`
		pill = `<div class="LeftPaneSearchInput__in-conversation-pill"></div><input class="module-SearchInput__input" value="mine">`
	)
	r := setUp(t, "")
	for _, pane := range []string{back, pill} {
		r.check(standIn.ShowHTML(`<div id="LeftPane"><nav class="module-left-pane">` + pane + `<div class="module-conversation-list"></div>`))
		for _, line := range [][]string{{"chats"}, {"chats", "--unread"}, {"chats", "--archived"}, {"search", "alice"}, {"read", "alice"}} {
			r.run(line...).Expect(1, "busy", "in place of its chat list")
		}
		r.run("eval", `!document.querySelector('#pressed') && (document.querySelector('input')?.value ?? 'mine')`).Expect(0, "mine")
	}
}

func TestAnEmptyUnreadFilterIsNoUnknownMarkup(t *testing.T) {
	r := setUp(t, "")
	r.check(standIn.ShowHTML(`<div id="LeftPane"><button class="LeftPaneSearchInput__FilterButton" aria-pressed="true"></button>
		<div class="module-left-pane__no-search-results--withHeader">Nothing unread</div>
		<div class="module-conversation-list"><span aria-rowindex="1"><div class="ClearFilterButton"></div>`))
	r.run("chats").Expect(0, "No chats.", "unread view")
}

func TestPatchedProfile(t *testing.T) {
	r := setUp(t, `profile.left_pane = "#Side"`+"\n"+`rename = { "module-conversation-list__item--contact-or-conversation" = "Chat" }`)
	r.check(standIn.ShowHTML(`<div id="Side"><div class="module-conversation-list"><span aria-rowindex="1">
		<button class="Chat" data-id="1" data-testid="2"><p class="Chat__content__header__name">Pat</p><p class="Chat__content__message__text">Hi</p></button>`))
	equal(t, "chats", r.result[chatList]("chats").Chats, []chat{{ID: "1", ServiceID: "2", Name: "Pat", Preview: "Hi", PreviewShows: "lastMessage"}})
}

func at(t *testing.T, address, config string) rig {
	return rig{testhost.New(t, fmt.Sprintf("[services.signal-desktop]\nurl = %q\n%s", address, config)), t}
}

func TestSignalOutOfReach(t *testing.T) {
	other := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		_, _ = io.WriteString(w, `[{"type":"page","url":"https://example.org/?/background.html"}]`)
	}))
	at(t, other.URL, "").run("chats").Expect(5, "has no page whose URL ends in /background.html")
	other.Close()
	at(t, other.URL, `processes = ["no-such-program"]`).run("chats").Expect(5, "is not running", "--remote-debugging-port=")
	self, _ := os.Executable()
	at(t, other.URL, fmt.Sprintf("processes = [%q]", filepath.Base(self))).run("chats").Expect(5, "without its debugging port", "quit it fully")
}

func TestAttachIsRetried(t *testing.T) {
	setUp(t, "")
	target, _ := url.Parse(standIn.URL())
	proxy := httputil.NewSingleHostReverseProxy(target)
	var requests atomic.Int32
	flaky := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		switch requests.Add(1) {
		case 1:
			<-r.Context().Done()
		case 3:
			conn, _, _ := http.NewResponseController(w).Hijack()
			_ = conn.(*net.TCPConn).Close()
		default:
			proxy.ServeHTTP(w, r)
		}
	}))
	defer flaky.Close()
	at(t, flaky.URL, "").run("chats").Expect(0, "Alice Archer")
}

func TestAPreviewIsShortened(t *testing.T) {
	limittest.Holds(t, "Chats named in one error; a preview in a table: 60 characters", 60, func(n int) bool {
		preview := shortened(strings.Repeat("é", n))
		equal(t, "length", utf8.RuneCountInString(preview), 60)
		return !strings.HasSuffix(preview, "…")
	})
}
