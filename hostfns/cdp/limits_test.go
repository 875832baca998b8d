package cdp

import (
	"fmt"
	"io"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/skillhost/skillhost/hostfns"
	"github.com/skillhost/skillhost/internal/home"
	"github.com/skillhost/skillhost/internal/limittest"
	"github.com/skillhost/skillhost/internal/standin/desktop"
	"github.com/skillhost/skillhost/policy/gate"
	"github.com/skillhost/skillhost/policy/kinds"
	"github.com/skillhost/skillhost/sdk/abi"
	wire "github.com/skillhost/skillhost/sdk/cdp"
)

// Each of these is checked before the app is asked, so they need none.
func TestLimits(t *testing.T) {
	v := &visit{call: &hostfns.Call{}}
	attach := func(count, size int) error {
		handle, err := v.call.AddFile(gate.File{Name: "a", Size: int64(size)})
		must(t, err)
		_, err = v.checkMessage(wire.Message{Files: slices.Repeat([]abi.Handle{handle}, count)})
		return err
	}
	limittest.Check(t, "Files in a Desktop message: 32", "32 files", 32, func(n int) error { return attach(n, 1) })
	limittest.Check(t, "Files in a Desktop message: 100 MiB each", "100 MiB", 100<<20, func(n int) error { return attach(1, n) })
	limittest.Check(t, "Script: 64 KiB", "64 KiB", 64<<10, func(n int) error {
		_, err := v.prepareEval(t.Context(), strings.Repeat("1", n))
		return err
	})
	limittest.Check(t, "Name or search query: 1,000 bytes", "1000 bytes", 1000, func(n int) error {
		_, err := v.prepareChats(t.Context(), wire.ChatQuery{Search: strings.Repeat("x", n)})
		return err
	})
	limittest.Check(t, "Fields in a request: 200", "200 fields", 200, func(n int) error {
		fields := wire.Fields{}
		for i := range n {
			fields[fmt.Sprint(i)] = wire.Field{}
		}
		return checkFields(fields)
	})
	limittest.Check(t, "Fields in a request: nested 4 deep", "4 deep", 4, func(n int) error {
		var fields wire.Fields
		for range n {
			fields = wire.Fields{"inner": {Fields: fields}}
		}
		return checkFields(fields)
	})
}

func TestTheListOfPagesIsBounded(t *testing.T) {
	const list = `[{"type":"page"}]`
	limittest.Check(t, "The app's list of pages: 4 MiB", "debugging", 4<<20, func(n int) error {
		server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
			fmt.Fprint(w, strings.Repeat(" ", n-len(list)), list)
		}))
		defer server.Close()
		s := serviceAt(t, server.URL)
		s.settings.Page = ""
		_, err := s.findTabs(t.Context())
		return err
	})
}

func TestWhatIsReported(t *testing.T) {
	limittest.Keeps(t, "Chats named in one error; a preview in a table: 20", 20, func(n int) int {
		return strings.Count(named(slices.Repeat([]wire.Row{{ID: "id"}}, n)), "(id)")
	})
	limittest.Lasts(t, "Age of a message that a watch reports: 24 hours", 24*time.Hour, func(_ *testing.T, span time.Duration) bool {
		return newTracker(0).observe(wire.Row{Time: time.Now().UnixMilli(), Unread: 1}, time.Now().Add(span))
	})
}

func serviceAt(t *testing.T, url string) *Service {
	settings := kinds.NewCDP()
	settings.URL = url
	s, err := New(hostfns.Env{Name: "desktop", Home: home.Under(t.TempDir()), Log: slog.Default()}, settings)
	must(t, err)
	t.Cleanup(func() { _ = s.Close() })
	return s
}

func TestACommandWaitsOnlySoLongForAnother(t *testing.T) {
	limittest.Waits(t, "Waiting for another command: 45 s", "for 45s", 45*time.Second, func(t *testing.T, span time.Duration) error {
		s := serviceAt(t, "http://127.0.0.1:0")
		first, err := s.takeTurn(t.Context())
		must(t, err)
		defer first.lock.Close()
		time.AfterFunc(span, first.end)
		second, err := s.takeTurn(t.Context())
		if err == nil {
			second.end()
		}
		return err
	})
}

func TestTheLimitsOfAPage(t *testing.T) {
	app, err := desktop.Start(desktop.Options{Scenario: desktop.Sample()})
	must(t, err)
	defer app.Close()
	s := serviceAt(t, app.URL())
	limittest.Check(t, "A page that does not answer: 3 tries", "did not answer in 3 tries", 3, func(needed int) error {
		turn, err := s.takeTurn(t.Context())
		must(t, err)
		defer turn.end()
		return turn.retry(t.Context(), func() error {
			if needed--; needed > 0 {
				return io.EOF
			}
			return nil
		})
	})
	limittest.Waits(t, "A page that does not answer: 4 s", "deadline", 4*time.Second, func(t *testing.T, span time.Duration) error {
		_, err := s.findTabs(limittest.Stall(t.Context(), span))
		return err
	})

	limittest.Near(t, "Script: 2 s", "more than 2000 ms", 2*time.Second, func(span time.Duration) error {
		call := new(hostfns.Call)
		defer call.Release()
		action, err := s.visit(call).prepareEval(t.Context(), fmt.Sprintf("(() => { for (const end = Date.now() + %d; Date.now() < end;); })()", span.Milliseconds()))
		must(t, err)
		_, err = action.Run(t.Context())
		return err
	})

	// extract reads an attribute of each <i> so many times, and then that of each <b> once.
	extract := func(times int, html string) error {
		must(t, app.ShowHTML(`<div id="LeftPane"><p hidden>`+html))
		fields := wire.Fields{"last": {Select: "b", All: true, Attr: "a"}}
		for i := range times {
			fields[fmt.Sprint(i)] = wire.Field{Select: "i", All: true, Attr: "a"}
		}
		call := new(hostfns.Call)
		defer call.Release()
		action, err := s.visit(call).prepareExtract(t.Context(), wire.Extraction{Select: "p", Fields: fields})
		must(t, err)
		_, err = action.Run(t.Context())
		return err
	}
	limittest.Check(t, "Fields in a request: 1,000,000 values", "1,000,000 values", 1_000_000, func(n int) error {
		return extract(199, strings.Repeat("<i></i>", 5000)+strings.Repeat("<b></b>", n-199*5000))
	})
	limittest.Check(t, "Fields in a request: 32 MiB of text", "32 MiB", 32<<20, func(n int) error {
		const part = 256 << 10
		return extract(127, fmt.Sprintf(`<i a="%s"></i><b a="%s"></b>`, strings.Repeat("x", part), strings.Repeat("x", n-127*part)))
	})
}

func TestAnIdleCallLosesThePage(t *testing.T) {
	limittest.Lasts(t, "A call that holds the page without using it: 2 s", 2*time.Second, func(t *testing.T, span time.Duration) bool {
		v := serviceAt(t, "http://127.0.0.1:0").visit(new(hostfns.Call))
		defer v.Close()
		var turns []*turn
		for range 2 {
			must(t, v.use(t.Context(), func(held *turn) error { turns = append(turns, held); return nil }))
			time.Sleep(span)
		}
		return turns[0] == turns[1]
	})
}
