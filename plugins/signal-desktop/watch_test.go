package main

import (
	"bufio"
	"bytes"
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/skillhost/skillhost/internal/standin/desktop"
	"github.com/skillhost/skillhost/internal/testhost"
)

// receiver is the owner's end of the webhook called inbox.
type receiver struct {
	t       *testing.T
	config  string
	down    atomic.Bool
	mu      sync.Mutex
	notices []notice
}

func newReceiver(t *testing.T) *receiver {
	hook := &receiver{t: t}
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		var n notice
		if hook.down.Load() || r.Header.Get("Webhook-Signature") == "" || json.NewDecoder(r.Body).Decode(&n) != nil {
			w.WriteHeader(http.StatusServiceUnavailable)
			return
		}
		hook.mu.Lock()
		defer hook.mu.Unlock()
		hook.notices = append(hook.notices, n)
	}))
	t.Cleanup(server.Close)
	hook.config = fmt.Sprintf("[services.inbox]\nkind = \"webhook\"\nurl = %q\n", server.URL)
	return hook
}

func (h *receiver) got() []notice {
	h.mu.Lock()
	defer h.mu.Unlock()
	return slices.Clone(h.notices)
}

// expect waits for notices of these chats. Notices keep their order, so a wrong one shows up before a later right one.
func (h *receiver) expect(chats ...string) []notice {
	h.t.Helper()
	testhost.Eventually(h.t, "the notices arrive", func() bool { return len(h.got()) >= len(chats) })
	got := h.got()
	equal(h.t, "notices", each(got, func(n notice) string { return n.ChatID }), chats)
	return got
}

func arrives(chat string) desktop.Action {
	return desktop.Deliver(chat, desktop.Message{Text: "the secret word"})
}

func (r rig) watch(chats ...string) {
	r.t.Helper()
	for _, chat := range chats {
		r.run("watch", chat, "--webhook=inbox").Expect(0)
	}
}

func TestWatchWithDaemon(t *testing.T) {
	hook := newReceiver(t)
	r := setUp(t, hook.config, desktop.OpenChat(desktop.Alice))
	daemon := r.Serve()
	daemon.AwaitConnected(service)
	r.watch(desktop.Bob, desktop.Zoe, desktop.Eve, desktop.Fay)
	equal(t, "live", r.result[watchList]("watches").Live, true)

	mine := desktop.Message{Text: "mine", Outgoing: true}
	r.do(desktop.ScrollList(9000), desktop.ScrollList(9000), desktop.ScrollList(0),
		desktop.ContactTyping(desktop.Bob, true), desktop.Deliver(desktop.Bob, mine), desktop.ContactTyping(desktop.Bob, false),
		desktop.ReadOnPhone(desktop.Bob), desktop.OpenChat(desktop.Bob), desktop.Type("a draft"), desktop.OpenChat(desktop.Alice),
		desktop.Deliver(desktop.Eve, mine), arrives(desktop.Dan))
	r.run("read", "zimmer").Expect(0)
	r.run("send", desktop.Fay, "hello", "--yes").Expect(0)

	r.do(arrives(desktop.Bob), arrives(desktop.Bob), arrives(desktop.Zoe), desktop.Hide(true), arrives(desktop.Fay))
	got := hook.expect(desktop.Bob, desktop.Bob, desktop.Zoe, desktop.Fay)[1]
	equal(t, "payload", got, notice{
		Source: "signal-watch", WatchID: r.result[watchList]("watches").Watches[0].ID, Chat: "Bob Baker", ChatID: desktop.Bob, Unread: 2, At: got.At,
		Hint: `New activity in Signal chat "Bob Baker". Run: host run signal-desktop read "` + desktop.Bob + `"`,
	})
	equal(t, "watch-poll after the daemon", r.result[passResult]("watch-poll").Notified, []string{})
	equal(t, "open chat", r.view().ChatID, desktop.Alice)
	equal(t, "files with message text", r.FilesHolding("secret word"), nil)
}

func TestWatchSeesChatsThatAreOutOfSight(t *testing.T) {
	hook := newReceiver(t)
	r := setUp(t, hook.config, desktop.OpenChat(desktop.Alice))
	r.watch(desktop.Bob)
	r.Serve().AwaitConnected(service)
	var want []string
	for _, hiding := range []desktop.Action{desktop.ScrollList(2500), desktop.ChooseFolder("Groups"), desktop.SwitchTab(desktop.CallsTab)} {
		r.do(hiding)
		before := r.view()
		r.do(arrives(desktop.Bob))
		want = append(want, desktop.Bob)
		hook.expect(want...)
		r.run("tabs").Expect(0) // waits for the page
		equal(t, "view", r.view(), before)
	}
	r.expectUnnoticed()
}

func TestWatchReportsWhatCameBeforeTheFirstStart(t *testing.T) {
	hook := newReceiver(t)
	r := setUp(t, hook.config)
	r.watch(desktop.Bob, desktop.Dan) // both have an unread backlog
	r.do(arrives(desktop.Bob))
	r.Serve()
	hook.expect(desktop.Bob)
	r.do(arrives(desktop.Bob))
	hook.expect(desktop.Bob, desktop.Bob)
}

func TestWatchOutlastsRestarts(t *testing.T) {
	hook := newReceiver(t)
	r := setUp(t, hook.config)
	r.watch(desktop.Bob, desktop.Dan)
	daemon := r.Serve()
	daemon.AwaitConnected(service)
	standIn.Quit()
	r.run("chats").Expect(5)
	r.check(standIn.Restart())
	r.do(arrives(desktop.Bob))
	hook.expect(desktop.Bob)
	r.run("chats").Expect(0, "secret word")

	daemon.Stop()
	r.do(arrives(desktop.Dan))
	r.Serve()
	hook.expect(desktop.Bob, desktop.Dan)
}

func TestEverySpacesNotices(t *testing.T) {
	hook := newReceiver(t)
	r := setUp(t, hook.config)
	r.Serve().AwaitConnected(service)
	r.run("watch", "bob", "--scoop=inbox", "--every=60").Expect(0)
	r.watch(desktop.Dan)
	r.do(arrives(desktop.Bob), arrives(desktop.Bob), arrives(desktop.Bob), arrives(desktop.Dan))
	hook.expect(desktop.Bob, desktop.Dan)

	r.run("watch", "bob", "--webhook=inbox").Expect(2, "already watched", "--force")
	r.run("watch", "bob", "--webhook=inbox", "--every=0.05", "--force").Expect(0)
	equal(t, "unread", hook.expect(desktop.Bob, desktop.Dan, desktop.Bob)[2].Unread, 4)
	r.do(arrives(desktop.Bob))
	hook.expect(desktop.Bob, desktop.Dan, desktop.Bob, desktop.Bob)
}

func TestWatchPoll(t *testing.T) {
	hook := newReceiver(t)
	r := setUp(t, hook.config)
	r.run("watch", "bob").Expect(2, "--webhook=NAME", "use inbox")
	r.run("watch", "bob", "--webhook=other").Expect(2, `no webhook called "other"`)
	r.run("watch", "bob", "--webhook=inbox").Expect(0, "bob-baker-", "host start")
	r.watch(desktop.Archie, desktop.Sam1, desktop.Sam2)
	r.run("watch-poll").Expect(0, "New notices: 0")

	r.do(arrives(desktop.Bob), arrives(desktop.Sam2), desktop.ScrollList(2000))
	before := r.view()
	hook.down.Store(true)
	r.run("watch-poll").Expect(0, "New notices: 2", "Not delivered yet: 2", "503")
	equal(t, "view", r.view(), before)
	hook.down.Store(false)
	r.run("reinject").Expect(0, "Not delivered yet: 0", "host start")
	r.run("watch-poll").Expect(0, "New notices: 0")
	delivered := each(hook.got(), func(n notice) string { return n.ChatID })
	equal(t, "notices, in any order after a retry", slices.Sorted(slices.Values(delivered)), []string{desktop.Bob, desktop.Sam2})

	r.run("unwatch", "nothing").Expect(2, "no watch has the id")
	r.run("unwatch", r.result[watchList]("watches").Watches[0].ID).Expect(0, "archie-archived-")
	equal(t, "removed", len(r.result[unwatched]("unwatch", "all").Removed), 3)
	r.run("watches").Expect(0, "No watches")
}

func TestANoticeThatCannotBeSignedYetArrivesOnce(t *testing.T) {
	hook := newReceiver(t)
	r := setUp(t, hook.config+"secret = \"env:HOOK_SECRET\"\n")
	r.watch(desktop.Bob)
	r.do(arrives(desktop.Bob))
	r.run("watch-poll").Expect(0, "Not delivered yet: 1", "HOOK_SECRET")
	r.Env = append(r.Env, "HOOK_SECRET=whsec_c2VjcmV0")
	r.run("watch-poll").Expect(0, "Not delivered yet: 0")
	hook.expect(desktop.Bob)
}

func TestWaitLeavesThePageFree(t *testing.T) {
	r := setUp(t, "", desktop.OpenChat(desktop.Alice), desktop.ChooseFolder("Groups"))
	before := r.view()
	waiting := r.Command("run", "signal-desktop", "watch", "zimmer", "--wait", "--json")
	var output bytes.Buffer
	waiting.Stdout = &output
	progress, err := waiting.StderrPipe()
	r.check(err)
	r.check(waiting.Start())
	for lines := bufio.NewScanner(progress); lines.Scan() && !strings.Contains(lines.Text(), "waiting for activity"); {
	}
	equal(t, "view", r.view(), before)
	r.run("read", "hal").Expect(0)
	r.do(arrives(desktop.Bob), desktop.Deliver(desktop.Zoe, desktop.Message{Text: "mine", Outgoing: true}), arrives(desktop.Zoe))
	r.check(waiting.Wait())
	var got watchResult
	r.check(json.Unmarshal(output.Bytes(), &got))
	equal(t, "activity", fmt.Sprint(got.Activity.ChatID, " ", got.Activity.Unread), desktop.Zoe+" 2")
	r.run("watch", "bob", "--wait", "--timeout=1").Expect(1, "no activity")
}
