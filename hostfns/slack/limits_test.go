package slack

import (
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"testing"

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
	limittest.Check(t, "the limit is 50", 50, func(n int) error {
		var text strings.Builder
		for person := range n {
			fmt.Fprintf(&text, "<@U%d> ", person)
		}
		return post(text.String())
	})
	limittest.Check(t, "limit is 50", 50, func(n int) error { return post("x", slices.Repeat([]slack.Block{{Type: "divider"}}, n)...) })
	limittest.Check(t, "150 characters", 150, func(n int) error { return post("x", slack.Block{Type: "header", Text: strings.Repeat("é", n)}) })
	limittest.Check(t, "20 fields", 20, func(n int) error { return layout.CardFits(slack.Card{Fields: make([]slack.Field, n)}) })
	limittest.Check(t, "300 characters", 300, func(n int) error { return layout.CardFits(slack.Card{Title: strings.Repeat("é", n)}) })
	limittest.Check(t, "100", 100, func(n int) error {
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
	limittest.Check(t, "500 pages", 500, list("pages"))
	limittest.Check(t, "32 MiB", 32<<20, list("size"))
	limittest.Check(t, "too big", 8<<20, func(n int) error {
		conn, err := socket.Dial(t.Context(), fmt.Sprint(server.URL, "/socket?size=", n))
		must(t, err)
		defer conn.Close()
		_, err = conn.Next(t.Context())
		return err
	})
}
