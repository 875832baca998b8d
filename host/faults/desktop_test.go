package faults

import (
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"net/http"
	"net/http/httptest"
	"strconv"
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
	// ids holds the webhook ids under which each notice came, by its text or its unread count.
	ids map[string]map[string]bool
}

func (w *world) withReceiver() *receiver {
	r := &receiver{ids: map[string]map[string]bool{}}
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
		if r.ids[name] == nil {
			r.ids[name] = map[string]bool{}
		}
		r.ids[name][request.Header.Get("Webhook-Id")] = true
	}))
	w.t.Cleanup(server.Close)
	r.spoiler = newSpoiler(w.t, server.URL)
	w.extend(fmt.Sprintf(hookConfig, r.URL), nil)
	return r
}

// await waits for a notice. It may come again, but only under the same id.
func (r *receiver) await(name string) {
	r.t.Helper()
	count := func() int {
		r.mu.Lock()
		defer r.mu.Unlock()
		return len(r.ids[name])
	}
	testhost.Eventually(r.t, "the notice "+name+" arrives", func() bool { return count() > 0 })
	r.t.Cleanup(func() {
		if ids := count(); ids > 1 {
			r.t.Errorf("the notice %s came under %d ids", name, ids)
		}
	})
}

func TestAWebhooksReceiverMisbehaves(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	hook := w.withReceiver()
	w.open()
	notify := func(*rand.Rand) {
		text := w.newText("notice", 0)
		if code, _ := w.try("run", "replier", "ask", "hook", "post", fmt.Sprintf(`{"hint":%q}`, text)); code == exitDone {
			w.mark(text, queued)
		}
	}
	w.among([]actor{{100 * time.Millisecond, notify}, {300 * time.Millisecond, w.receive}}, func() {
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
	d.among([]actor{{50 * time.Millisecond, d.send}, {time.Second, unasked}}, func() {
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
