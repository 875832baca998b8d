package signalcli

import (
	"bufio"
	"context"
	"encoding/base64"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/skillhost/skillhost/internal/limittest"
	standin "github.com/skillhost/skillhost/internal/standin/signalcli"
	"github.com/skillhost/skillhost/policy/gate"
	"github.com/skillhost/skillhost/sdk/abi"
	api "github.com/skillhost/skillhost/sdk/signalcli"
)

func TestLimits(t *testing.T) {
	f := newFixture(t, standin.Options{})
	f.daemon.Edit(func(a *standin.Account) {
		a.People = append(a.People, standin.Person{Number: "+12025550150", Name: strings.Repeat("n", 500)})
	})
	prepare := func(change api.Change) error {
		_, err := f.prepare(change.Method(), change)
		return err
	}
	limittest.Check(t, "Files in a message: 32", "at most 32 files", 32, func(n int) error {
		return prepare(api.Message{To: "Alice", Files: slices.Repeat([]abi.Handle{f.handle("a", "", []byte("a"))}, n)})
	})
	limittest.Check(t, "Files in a message: 100 MiB together", "100 MiB", 100<<20, func(n int) error {
		rest, err := f.caller.AddFile(gate.File{Name: "rest", Size: int64(n - 1)})
		if err != nil {
			return err
		}
		return prepare(api.Message{To: "Alice", Files: []abi.Handle{f.handle("a", "", []byte("a")), rest}})
	})
	limittest.Check(t, "People, timestamps, or styles and mentions in one request: 1,000", "1000 timestamps", 1000, func(n int) error {
		return prepare(api.Receipt{To: "Alice", Timestamps: slices.Repeat([]int64{1790000000000}, n)})
	})
	limittest.Check(t, "A poll in a chat: 10 options", "10 options", 10, func(n int) error {
		poll := api.Poll{To: "Hiking", Question: "When?"}
		for day := range n {
			poll.Options = append(poll.Options, fmt.Sprint("day ", day))
		}
		return prepare(poll)
	})
	limittest.Check(t, "A poll in a chat: 100 characters", "100 characters", 100, func(n int) error {
		return prepare(api.Poll{To: "Hiking", Question: "When?", Options: []string{"now", strings.Repeat("é", n)}})
	})
	limittest.Check(t, "A recipient's name: 500 bytes", "500 bytes", 500, func(n int) error { return prepare(api.Message{To: strings.Repeat("n", n), Text: "hi"}) })
	limittest.Check(t, "A reaction: 16 code points", "one emoji", 16, func(n int) error {
		return prepare(api.Reaction{To: "Alice", Target: api.Ref{Author: "Alice", Timestamp: someTime}, Emoji: strings.Repeat("👍", n)})
	})
	limittest.Check(t, "A fetched attachment: 150 MiB", "150 MiB", 150<<20, func(n int) error {
		answer := `:"` + base64.StdEncoding.EncodeToString(make([]byte, n)) + `"`
		return copyBase64String(io.Discard, bufio.NewReader(strings.NewReader(answer)))
	})
}

func TestTheLimitsOfAnAnswer(t *testing.T) {
	f := newFixture(t, standin.Options{})
	var answer atomic.Pointer[string]
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { _, _ = io.WriteString(w, *answer.Load()) }))
	defer server.Close()
	f.restart(server.URL, "")
	answer.Store(new(`{"result":[]}`))
	limittest.Check(t, "One poll with `receive`: 60 s", "60 seconds", 60, func(n int) error {
		_, err := f.ask[api.Received]("receive", n)
		return err
	})
	limittest.Check(t, "Any other answer from the daemon: 64 MiB", "over the limit of 64 MiB", 64<<20, func(n int) error {
		answer.Store(new(strings.Repeat(" ", n-len(`{"result":0}`)) + `{"result":0}`))
		return f.call(t.Context(), time.Minute, "version", nil, new(int))
	})
	answer.Store(new(`{"result":[{"note":` + strings.Repeat("[", 20_000) + strings.Repeat("]", 20_000) + `}]}`))
	if _, err := f.ask[[]api.Contact]("listContacts", api.Lookup{}); err == nil || !strings.Contains(err.Error(), "could not be read") {
		t.Errorf("an answer that is nested without end: %v", err)
	}
}

func TestTextsAndListsAreBounded(t *testing.T) {
	f := newFixture(t, standin.Options{})
	prepare := func(change api.Change) error {
		_, err := f.prepare(change.Method(), change)
		return err
	}
	limittest.Check(t, "Text of a message: 64 KiB", "65536 bytes", 64<<10, func(n int) error {
		return prepare(api.Message{To: "Alice", Text: strings.Repeat("x", n)})
	})
	limittest.Check(t, "People, timestamps, or styles and mentions in one request: 1,000", "1000 styles and mentions", 1000, func(n int) error {
		return prepare(api.Message{To: "Hiking", Text: "x" + strings.Repeat(" **b**", n-1), Markup: true, Mentions: []api.Mention{{Length: 1, Who: "Bob"}}})
	})
	limittest.Check(t, "People, timestamps, or styles and mentions in one request: 1,000", "1000 people", 1000, func(n int) error {
		return prepare(api.GroupChange{Group: "Hiking", AddMembers: slices.Repeat([]string{"Bob"}, n)})
	})
	limittest.Check(t, "One event: 8 MiB", "larger than 8 MiB", 8<<20, func(n int) error {
		handled := false
		err := readFrames(strings.NewReader("data: "+strings.Repeat("x", n)+"\r\n\r\n"), func(f frame) { handled = len(f.data) == n })
		if handled {
			return nil
		}
		return err
	})
	limittest.Check(t, "A file for a daemon that cannot read this machine's files: 14,990,000 bytes", "AttachmentInvalid", 14_990_000, func(n int) error {
		_, err := f.do(api.Message{To: "Alice", Files: []abi.Handle{f.handle("film.mp4", "video/mp4", make([]byte, n))}})
		return err
	})
	limittest.Keeps(t, "One poll with `receive`: 1,000 events", 1000, func(n int) int {
		for range n {
			f.daemon.Receive(standin.Message{From: standin.Alice, Text: "hi"})
		}
		polled, err := f.ask[api.Received]("receive", 0)
		if _, doneErr := f.ask[struct{}]("receiveDone", nil); err != nil || doneErr != nil {
			t.Fatal(err, doneErr)
		}
		return len(polled.Events)
	})
}

// The fixtures are made outside the fake clock, which their daemons' sockets would hold still.
func TestTheServiceWaitsOnlySoLong(t *testing.T) {
	f := newFixture(t, standin.Options{})
	send, err := f.prepare("send", api.Message{To: "Alice", Text: "hi"})
	if err != nil {
		t.Fatal(err)
	}
	limittest.Waits(t, "Wait for a look-up, and for a send: 5 minutes", "took over 5m0s", 5*time.Minute, func(t *testing.T, span time.Duration) error {
		_, err := f.Deliver(limittest.Stall(t.Context(), span), f.caller, send.Intent)
		return err
	})
	limittest.Waits(t, "Wait for a look-up, and for a send: 1 minute", "took over 1m0s", time.Minute, func(t *testing.T, span time.Duration) error {
		f.client.Transport = limittest.Slow(t, span, `{"result":0}`)
		_, err := f.lookUp[int](t.Context(), "version", nil)
		return err
	})
	limittest.Lasts(t, "Silence on the event stream: 50 s", 50*time.Second, func(t *testing.T, span time.Duration) bool {
		f.client.Transport = limittest.Serve(t, &http.Server{Handler: http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			_ = http.NewResponseController(w).Flush()
			<-r.Context().Done()
		})})
		ctx, cancel := context.WithTimeout(t.Context(), span)
		defer cancel()
		return !strings.Contains(fmt.Sprint(f.listen(ctx, daemonInfo{}, "", new(memorySink), nil)), "no keep-alive")
	})
	limittest.Lasts(t, "Age of a message that starts automation: 10 minutes", 10*time.Minute, func(t *testing.T, span time.Duration) bool {
		arrived, err := parseArrival(standin.Message{From: standin.Alice, Text: "hi", Timestamp: time.Now().UnixMilli()}.Event())
		if err != nil {
			t.Fatal(err)
		}
		time.Sleep(span)
		_, starts := arrived.messageEvent(arrived.owner(), f.automationStart())
		return starts
	})
}

func TestNotesAreRationedByTheMinute(t *testing.T) {
	limittest.Cap(t, "Approval notes on your phone: 3 a minute")
	f, outbox := withOutbox(t)
	synctest.Test(t, func(t *testing.T) {
		f.t = t
		for range 4 {
			outbox.park("waiting")
		}
		f.wantNotesAfterAnnouncing(3)
		time.Sleep(59 * time.Second)
		f.wantNotesAfterAnnouncing(3)
		time.Sleep(2 * time.Second)
		f.wantNotesAfterAnnouncing(4)
	})
}
