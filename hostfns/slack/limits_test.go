package slack

import (
	"context"
	"encoding/json"
	"fmt"
	"net"
	"net/http"
	"net/http/httptest"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/coder/websocket"

	"github.com/skillhost/skillhost/hostfns"
	"github.com/skillhost/skillhost/hostfns/slack/layout"
	"github.com/skillhost/skillhost/hostfns/slack/socket"
	"github.com/skillhost/skillhost/hostfns/slack/webapi"
	"github.com/skillhost/skillhost/internal/limittest"
	standin "github.com/skillhost/skillhost/internal/standin/slack"
	"github.com/skillhost/skillhost/sdk/slack"
)

func TestTheLimitsOfARequest(t *testing.T) {
	s := serviceOn(t, startSlack(t, standin.Options{}))
	post := func(text string, blocks ...slack.Block) error {
		body, _ := json.Marshal(slack.Post{Channel: standin.General, Text: text, Blocks: blocks})
		_, err := s.Prepare(t.Context(), &hostfns.Call{}, slack.OpPost, body)
		return err
	}
	limittest.Check(t, "Blocks in a message; people mentioned: 50 each", "the limit is 50", 50, func(n int) error {
		var text strings.Builder
		for person := range n {
			fmt.Fprintf(&text, "<@U%d> ", person)
		}
		return post(text.String())
	})
	limittest.Check(t, "Blocks in a message; people mentioned: 50 each", "limit is 50", 50, func(n int) error { return post("x", slices.Repeat([]slack.Block{{Type: "divider"}}, n)...) })
	limittest.Check(t, "A header; a card's title; its key: 150 characters", "150 characters", 150, func(n int) error { return post("x", slack.Block{Type: "header", Text: strings.Repeat("é", n)}) })
	limittest.Check(t, "Notes on a card: 20 fields", "20 fields", 20, func(n int) error { return layout.CardFits(slack.Card{Fields: make([]slack.Field, n)}) })
	limittest.Check(t, "A header; a card's title; its key: 300 characters", "300 characters", 300, func(n int) error { return layout.CardFits(slack.Card{Title: strings.Repeat("é", n)}) })
	limittest.Check(t, "Search results: 100", "100", 100, func(n int) error {
		_, err := run[json.RawMessage](s, &hostfns.Call{}, slack.OpSearch, slack.Search{Query: "x", Limit: n})
		return err
	})
}

func TestTheLimitsOfAnAnswer(t *testing.T) {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		number := func(name string) int { n, _ := strconv.Atoi(r.FormValue(name)); return n }
		padded := func(object string) []byte {
			return []byte(strings.Repeat(" ", max(number("size")-len(object), 0)) + object)
		}
		switch page := number("cursor") + 1; {
		case r.URL.Path == "/socket":
			if ws, err := websocket.Accept(w, r, nil); err == nil {
				_ = ws.Write(r.Context(), websocket.MessageText, []byte(`{"type":"hello"}`))
				_ = ws.Write(r.Context(), websocket.MessageText, padded(`{}`))
				_ = ws.Close(websocket.StatusNormalClosure, "")
			}
		case page < number("pages"):
			fmt.Fprintf(w, `{"ok":true,"response_metadata":{"next_cursor":"%d"}}`, page)
		default:
			_, _ = w.Write(padded(`{"ok":true}`))
		}
	}))
	defer server.Close()
	s := newService(t, server.URL, "", standin.BotToken, "")
	list := func(name string) func(int) error {
		return func(n int) error {
			return s.eachPage(t.Context(), webapi.Bot, "conversations.list", url.Values{name: {strconv.Itoa(n)}}, func(wirePage) bool { return true })
		}
	}
	limittest.Check(t, "Pages of one listing: 500", "500 pages", 500, list("pages"))
	limittest.Check(t, "An answer from the Web API; a frame on the socket: 32 MiB", "32 MiB", 32<<20, list("size"))
	limittest.Check(t, "An answer from the Web API; a frame on the socket: 8 MiB", "too big", 8<<20, func(n int) error {
		conn, err := socket.Dial(t.Context(), fmt.Sprint(server.URL, "/socket?size=", n))
		must(t, err)
		defer conn.Close()
		_, err = conn.Next(t.Context())
		return err
	})
}

func TestSlackHasOnlySoLongToAnswerAPing(t *testing.T) {
	defer func(usual *http.Client) { http.DefaultClient = usual }(http.DefaultClient)
	limittest.Waits(t, "Silence on the socket: 20 seconds", "stopped answering", 20*time.Second, func(t *testing.T, span time.Duration) error {
		var far net.Conn
		pings, ended := 0, make(chan error, 2)
		// The library cannot answer late, so the pong is written by hand. A second ping shows that it counted.
		slowPong := func(_ context.Context, ping []byte) bool {
			if pings++; pings > 1 {
				ended <- nil
				return true
			}
			const finalPong = 0x8a
			frame := append([]byte{finalPong, byte(len(ping))}, ping...)
			time.AfterFunc(span, func() { _, _ = far.Write(frame) })
			return false
		}
		http.DefaultClient = &http.Client{Transport: limittest.Serve(t, &http.Server{
			ConnContext: func(ctx context.Context, conn net.Conn) context.Context { far = conn; return ctx },
			Handler: http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
				if ws, err := websocket.Accept(w, r, &websocket.AcceptOptions{OnPingReceived: slowPong}); err == nil {
					_ = ws.Write(t.Context(), websocket.MessageText, []byte(`{"type":"hello"}`))
					_, _, _ = ws.Read(t.Context())
					_ = ws.CloseNow()
				}
			}),
		})}
		conn, err := socket.Dial(t.Context(), "ws://127.0.0.1:0/")
		must(t, err)
		defer conn.Close()
		l := &listener{Service: newService(t, "http://127.0.0.1:0", "", "", "")}
		go l.read(t.Context(), conn, ended)
		return l.watch(t.Context(), conn, ended)
	})
}

func TestTheLimitsOfAText(t *testing.T) {
	for _, fits := range []func(text string) error{
		func(text string) error { return checkPost(slack.Post{Text: text}) },
		func(text string) error { return layout.CardFits(slack.Card{Text: text}) },
		func(text string) error { return layout.CardFits(slack.Card{Sources: text}) },
	} {
		limittest.Check(t, "A message, a reply, a card's sources, a card's notes: 12,000 characters", "limit is 12000", 12_000, func(n int) error {
			return fits(strings.Repeat("é", n))
		})
		limittest.Check(t, "A message, a reply, a card's sources, a card's notes: 39,000 after escaping", "limit is 39000", 39_000, func(n int) error {
			return fits(strings.Repeat("&", 7000) + strings.Repeat("x", n-7000*len("&amp;")))
		})
	}
	limittest.Check(t, "A message, a reply, a card's sources, a card's notes: 12,000 characters", "limit is 12000", 12_000, func(n int) error {
		return layout.CardFits(slack.Card{Fields: []slack.Field{{Label: "a", Value: strings.Repeat("é", n-len("a: "))}}})
	})
	limittest.Check(t, "A header; a card's title; its key: 300 bytes", "300", 300, func(n int) error {
		return layout.CardFits(slack.Card{Key: strings.Repeat("k", n)})
	})
}

func TestAReadKeepsTheNewest(t *testing.T) {
	server, seeded := startSlack(t, standin.Options{}), 0
	limittest.Keeps(t, "Messages from one read: The newest 1,000", 1000, func(n int) int {
		for ; seeded < n; seeded++ {
			server.Seed(alexSays(standin.General, fmt.Sprint(seeded+1)))
		}
		page, err := run[slack.Page](serviceOn(t, server), &hostfns.Call{}, slack.OpHistory, slack.Range{Channel: standin.General, Limit: 1000})
		must(t, err)
		if newest := page.Messages[len(page.Messages)-1].Text; newest != fmt.Sprint(n) || page.Truncated != (n > 1000) {
			t.Errorf("of %d, the newest is %s, and truncated is %v", n, newest, page.Truncated)
		}
		return len(page.Messages)
	})
	limittest.Check(t, "Messages from one read: The newest 1,000", "1000", 1000, func(n int) error {
		_, err := run[slack.Page](serviceOn(t, server), &hostfns.Call{}, slack.OpHistory, slack.Range{Channel: standin.Random, Limit: n})
		return err
	})
}

func TestAClosedCardIsForgotten(t *testing.T) {
	limittest.Lasts(t, "Records of closed cards: 90 days", 90*24*time.Hour, func(t *testing.T, span time.Duration) bool {
		cards := &cardStore{dir: t.TempDir()}
		defer cards.close()
		must(t, cards.add(t.Context(), &card{Phase: layout.Dismissed}))
		time.Sleep(span)
		must(t, cards.prune(t.Context()))
		kept, err := cards.all(t.Context(), "true")
		must(t, err)
		return len(kept) > 0
	})
}

func TestCatchingUpIsBounded(t *testing.T) {
	var reads atomic.Int32
	server := httptest.NewUnstartedServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		var channels []string
		if r.FormValue("types") == "im" {
			for i := range 32 {
				channels = append(channels, fmt.Sprintf(`{"id":"D%d"}`, i))
			}
		} else if strings.HasSuffix(r.URL.Path, slack.OpHistory) {
			reads.Add(1)
		}
		fmt.Fprintf(w, `{"ok":true,"channels":[%s]}`, strings.Join(channels, ","))
	}))
	server.Config.SetKeepAlivesEnabled(false) // an open socket would hold the fake clock still
	server.Start()
	defer server.Close()
	resume := func(t *testing.T, since time.Time) *spool {
		sink := new(spool)
		l := &listener{Service: newService(t, server.URL, "", standin.BotToken, ""), sink: sink, w: &workspace{ownerDM: "D0"}}
		must(t, l.resume(t.Context(), since))
		return sink
	}
	limittest.Lasts(t, "Catch-up: 14 days", 14*24*time.Hour, func(t *testing.T, span time.Duration) bool {
		since := time.Now().Add(-span)
		return resume(t, since).heard(slack.ResumedEvent)[0].Since == slack.TS(since)
	})

	limittest.Cap(t, "Catch-up: 30 reads at once, then one every 2 seconds")
	reads.Store(0)
	synctest.Test(t, func(t *testing.T) {
		for at, want := range map[time.Duration]int32{time.Millisecond: 30, 1990 * time.Millisecond: 30, 2010 * time.Millisecond: 31, 3990 * time.Millisecond: 31} {
			time.AfterFunc(at, func() {
				if got := reads.Load(); got != want {
					t.Errorf("%d reads after %v, want %d", got, at, want)
				}
			})
		}
		resume(t, time.Now())
	})
}

func TestACatchUpLooksOnlySoFarBack(t *testing.T) {
	limittest.Holds(t, "Threads in which a catch-up finds replies without a mention: 200 newest messages", 200, func(n int) bool {
		server, sink := startSlack(t, standin.Options{}), new(spool)
		parent := server.Seed(alexSays(standin.General, "a question"))
		for range n - 1 {
			server.Seed(alexSays(standin.General, "chatter"))
		}
		sink.position = server.Seed(alexSays(standin.Random, "the last that was seen")).TS
		server.Seed(standin.Message{Channel: standin.General, ThreadTS: parent.TS, User: standin.Sam, Text: "a reply"})
		serve(t, serviceOn(t, server), sink)
		eventually(t, "caught up", func() bool { return len(sink.heard(slack.ResumedEvent)) == 1 })
		return slices.Contains(textsOf(sink.heard(slack.MessageEvent)), "a reply")
	})
}

func TestAttachedWordsAreBounded(t *testing.T) {
	limittest.Keeps(t, "Words attached to a message that is read: 12,000 characters", 12_000, func(n int) int {
		words := wireMessage{Attachments: fmt.Appendf(nil, `[{"text":%q}]`, strings.Repeat("é", n))}.attached(standin.General)
		if strings.Contains(words, "left out") != (n > 12_000) {
			t.Errorf("%d characters end in %q", n, words[len(words)-30:])
		}
		return strings.Count(words, "é")
	})
}
