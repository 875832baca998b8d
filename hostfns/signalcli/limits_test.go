package signalcli

import (
	"bufio"
	"encoding/base64"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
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
	limittest.Check(t, "at most 32 files", 32, func(n int) error {
		return prepare(api.Message{To: "Alice", Files: slices.Repeat([]abi.Handle{f.handle("a", "", []byte("a"))}, n)})
	})
	limittest.Check(t, "100 MiB", 100<<20, func(n int) error {
		rest, err := f.caller.AddFile(gate.File{Name: "rest", Size: int64(n - 1)})
		if err != nil {
			return err
		}
		return prepare(api.Message{To: "Alice", Files: []abi.Handle{f.handle("a", "", []byte("a")), rest}})
	})
	limittest.Check(t, "1000 timestamps", 1000, func(n int) error {
		return prepare(api.Receipt{To: "Alice", Timestamps: slices.Repeat([]int64{1790000000000}, n)})
	})
	limittest.Check(t, "10 options", 10, func(n int) error {
		poll := api.Poll{To: "Hiking", Question: "When?"}
		for day := range n {
			poll.Options = append(poll.Options, fmt.Sprint("day ", day))
		}
		return prepare(poll)
	})
	limittest.Check(t, "100 characters", 100, func(n int) error {
		return prepare(api.Poll{To: "Hiking", Question: "When?", Options: []string{"now", strings.Repeat("é", n)}})
	})
	limittest.Check(t, "500 bytes", 500, func(n int) error { return prepare(api.Message{To: strings.Repeat("n", n), Text: "hi"}) })
	limittest.Check(t, "one emoji", 16, func(n int) error {
		return prepare(api.Reaction{To: "Alice", Target: api.Ref{Author: "Alice", Timestamp: someTime}, Emoji: strings.Repeat("👍", n)})
	})
	limittest.Check(t, "150 MiB", 150<<20, func(n int) error {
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
	limittest.Check(t, "60 seconds", 60, func(n int) error {
		_, err := ask[api.Received](f, "receive", n)
		return err
	})
	limittest.Check(t, "too large", 64<<20, func(n int) error {
		answer.Store(new(strings.Repeat(" ", n-len(`{"result":0}`)) + `{"result":0}`))
		return f.call(t.Context(), time.Minute, "version", nil, new(int))
	})
}
