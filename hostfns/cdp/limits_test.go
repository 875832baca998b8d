package cdp

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"testing"

	"github.com/skillhost/skillhost/hostfns"
	"github.com/skillhost/skillhost/internal/home"
	"github.com/skillhost/skillhost/internal/limittest"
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
	limittest.Check(t, "32 files", 32, func(n int) error { return attach(n, 1) })
	limittest.Check(t, "100 MiB", 100<<20, func(n int) error { return attach(1, n) })
	limittest.Check(t, "64 KiB", 64<<10, func(n int) error {
		_, err := v.prepareEval(t.Context(), strings.Repeat("1", n))
		return err
	})
	limittest.Check(t, "1000 bytes", 1000, func(n int) error {
		_, err := v.prepareChats(t.Context(), wire.ChatQuery{Search: strings.Repeat("x", n)})
		return err
	})
	limittest.Check(t, "200 fields", 200, func(n int) error {
		fields := wire.Fields{}
		for i := range n {
			fields[fmt.Sprint(i)] = wire.Field{}
		}
		return checkFields(fields)
	})
	limittest.Check(t, "4 deep", 4, func(n int) error {
		var fields wire.Fields
		for range n {
			fields = wire.Fields{"inner": {Fields: fields}}
		}
		return checkFields(fields)
	})
}

func TestTheListOfPagesIsBounded(t *testing.T) {
	const list = `[{"type":"page"}]`
	limittest.Check(t, "debugging", 4<<20, func(n int) error {
		server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
			fmt.Fprint(w, strings.Repeat(" ", n-len(list)), list)
		}))
		defer server.Close()
		s, err := New(hostfns.Env{Name: "desktop", Home: home.Under(t.TempDir())}, &kinds.CDP{URL: server.URL})
		must(t, err)
		_, err = s.findTabs(t.Context())
		return err
	})
}
