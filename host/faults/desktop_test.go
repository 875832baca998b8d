package faults

import (
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"net/http"
	"net/http/httptest"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/skillhost/skillhost/internal/standin/desktop"
	"github.com/skillhost/skillhost/internal/testhost"
)

const (
	hookConfig = `
[services.hook]
kind = "webhook"
url = %q
`
	desktopConfig = `
[services.signal-desktop]
url = %q

[skills.signal-desktop]
send_limit = "100000/m"
`
)

// receiver is a webhook's receiver behind a spoiler.
type receiver struct {
	*spoiler
	mu sync.Mutex
	// ids holds the webhook id of each arrival of a notice, by its text or its unread count.
	ids map[string][]string
}

func (w *world) withReceiver() *receiver {
	r := &receiver{ids: map[string][]string{}}
	server := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, request *http.Request) {
		var notice struct {
			Hint   string
			Unread int
		}
		check(json.NewDecoder(request.Body).Decode(&notice))
		name := textPattern.FindString(notice.Hint)
		if notice.Unread > 0 {
			name = strconv.Itoa(notice.Unread)
		}
		r.mu.Lock()
		defer r.mu.Unlock()
		r.ids[name] = append(r.ids[name], request.Header.Get("Webhook-Id"))
	}))
	w.t.Cleanup(server.Close)
	r.spoiler = newSpoiler(w.t, server.URL)
	w.extend(fmt.Sprintf(hookConfig, r.URL), nil)
	return r
}

func (r *receiver) arrivals(name string) (ids []string) {
	r.mu.Lock()
	defer r.mu.Unlock()
	return slices.Clone(r.ids[name])
}

// await waits for a notice. It may come again, but only under the same id.
func (r *receiver) await(name string) {
	r.t.Helper()
	testhost.Eventually(r.t, "the notice "+name+" arrives", func() bool { return len(r.arrivals(name)) > 0 })
	r.t.Cleanup(func() {
		if ids := slices.Compact(r.arrivals(name)); len(ids) > 1 {
			r.t.Errorf("the notice %s came under the ids %q", name, ids)
		}
	})
}

func TestAWebhooksReceiverMisbehaves(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	hook := w.withReceiver()
	w.extend(testhost.Build(t, rogueSkill).Block("stranger"), nil) // it has no grant
	w.open().Run("run", "stranger", "notes").Expect(0)
	post := func(skill, text string) bool {
		code, _ := w.try("run", skill, "ask", "hook", "post", fmt.Sprintf(`{"hint":%q}`, text))
		return code == exitDone
	}
	notify := func(*rand.Rand) {
		if text := w.newText("notice", 0); post("replier", text) {
			w.mark(text, queued)
		}
	}
	intrude := func(*rand.Rand) { post("stranger", w.newText("ungranted", barred)) }
	w.among([]actor{{100 * time.Millisecond, notify}, {time.Second, intrude}, {300 * time.Millisecond, w.receive}}, func() {
		hook.inRounds(len(httpFaults), httpFaults, "notice-")
		// Without a daemon, each command posts for itself.
		w.killDaemon()
		hook.inRounds(len(httpFaults), httpFaults, "notice-")
		w.serve()
	})
	for _, text := range w.textsThatAre(queued) {
		hook.await(text)
	}
	w.expectPromisesKept()
	for _, text := range w.textsThatAre(barred) {
		if len(hook.arrivals(text)) > 0 {
			t.Errorf("%s was posted without a grant", text)
		}
	}
	// A notice comes again only if its answer was lost: to a fault, or once to the kill.
	repeats := 0
	for text := range w.texts {
		if !hook.hasStruck(text) {
			repeats += max(len(hook.arrivals(text))-1, 0)
		}
	}
	if repeats > 1 {
		t.Errorf("notices that were answered well came again %d times", repeats)
	}
}

// window is a world with Signal Desktop behind a spoiler. Bob's chat is watched.
type window struct {
	*world
	app  *desktop.App
	port *spoiler
	hook *receiver
}

func (w *world) withDesktop() *window {
	app := must(desktop.Start(desktop.Options{Scenario: desktop.Sample()}))
	w.t.Cleanup(app.Close)
	d := &window{w, app, newSpoiler(w.t, app.URL()), w.withReceiver()}
	w.extend(fmt.Sprintf(desktopConfig, d.port.URL), func() (texts []string) {
		for _, send := range must(app.Record()).Sends {
			texts = append(texts, send.Text)
		}
		return texts
	})
	return d
}

func (d *window) watch(flags ...string) {
	d.Run(append([]string{"run", "signal-desktop", "watch", desktop.Bob, "--webhook=hook", "--force"}, flags...)...).Expect(0)
}

// arrive makes a message arrive in the watched chat, and returns the name of its notice.
func (d *window) arrive() string {
	check(d.app.Do(desktop.Deliver(desktop.Bob, desktop.Message{Text: "hello"})))
	return strconv.Itoa(must(d.app.Chat(desktop.Bob)).Unread)
}

func (d *window) send(*rand.Rand) {
	d.sendWith("run", "signal-desktop", "send", desktop.Alice)
}

func TestSignalDesktopMisbehaves(t *testing.T) {
	t.Parallel()
	d := newWorld(t).withDesktop()
	d.watch()
	d.open().daemon.AwaitConnected("signal-desktop")
	unasked := func(*rand.Rand) { d.try("run", "signal-desktop", "send", desktop.Alice, d.newText("unasked", 0)) }
	d.token = strings.TrimSpace(d.Run("token", "create", "typist", "--skills", "signal-desktop", "--ceiling", "send").Expect(0).Stdout)
	askAsAgent := func(*rand.Rand) {
		_ = d.callTool(t.Context(), http.DefaultClient, "signal_desktop_send", fmt.Sprintf(`{"chat":%q,"text":%q}`, desktop.Alice, d.newText("agent", 0)))
	}
	actors := []actor{
		{50 * time.Millisecond, d.send}, {time.Second, unasked}, {time.Second, askAsAgent}, {200 * time.Millisecond, d.answerPending}, {time.Second, d.receive},
	}
	d.among(actors, func() {
		for _, subject := range []string{"submit", "compose"} {
			d.port.inRounds(len(socketFaults), socketFaults, subject)
		}
		// The answer that is spoiled is the one that tells of the next message.
		for round := range setting("SKILLHOST_FAULTS", len(socketFaults)) {
			var notice string
			d.port.spoil(`unseen`, socketFaults[round%len(socketFaults)], sync.OnceFunc(func() { notice = d.arrive() }))
			d.hook.await(notice)
		}
		// Without a daemon, each command finds the page and connects to it. A killed one could leave a draft behind.
		d.mcpURL.Store(nil)
		d.daemon.Stop()
		d.port.inRounds(len(httpFaults), httpFaults, "/json/list", "/devtools/page")
		d.serve()
	})
	if code := d.sendWith("run", "signal-desktop", "send", desktop.Alice); code != exitDone {
		t.Errorf("a send after the faults ended with exit status %d", code)
	}
	if record := must(d.app.Record()); len(record.Receipts)+len(record.Hazards) > 0 {
		t.Errorf("others would have noticed: %+v", record)
	}
	if view := must(d.app.View()); view.ChatID != "" {
		t.Errorf("the view was not put back: %+v", view)
	}
	d.expectPromisesKept()
}
