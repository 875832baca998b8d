package e2e

import (
	"errors"
	"fmt"
	"os"
	"strings"
	"testing"

	"github.com/skillhost/skillhost/host/daemon"
	"github.com/skillhost/skillhost/internal/home"
	"github.com/skillhost/skillhost/internal/limittest"
	"github.com/skillhost/skillhost/internal/testhost"
	"github.com/skillhost/skillhost/sdk/abi"
)

func TestTheLimitsOfOneCall(t *testing.T) {
	w := newWorld(t, allowAll+"send_limit = \"10000/m\"\ntimeout = \"2m\"")
	saying := func(phrase string, r testhost.Result) error {
		if strings.Contains(r.Stderr, phrase) {
			return errors.New(r.Stderr)
		}
		return nil
	}
	limittest.Check(t, "One call: 100 refusals", "was stopped", 100, func(n int) error {
		return saying("was stopped", w.rogue("ask", "signal-cli", "addDevice", fmt.Sprint("--times=", n)).Expect(3))
	})
	limittest.Check(t, "One call: 100,000 requests", "was stopped", 100_000, func(n int) error {
		return saying("was stopped", w.rogue("ask", abi.HostService, abi.OpServices, fmt.Sprint("--times=", n)))
	})
	// Each is the same send, so the outbox has one to write.
	w.grant(granted + "send = \"ask\"\ntimeout = \"2m\"")
	limittest.Check(t, "Sends in one call: 1,000", "was stopped", 1000, func(n int) error {
		r := w.rogue("ask", "signal-cli", "send", `{"to":"Alice","text":"hi"}`, fmt.Sprint("--times=", n))
		w.onlyPending()
		return saying("was stopped", r)
	})
	limittest.Check(t, "A command's arguments, or its standard input: 2 MiB", "2 MiB", 2<<20, func(n int) error {
		text := strings.Repeat("x", n-len(`{"text":"","to":"Nobody"}`))
		if r := w.Pipe(text, "run", "rogue", "send", "Nobody"); !strings.Contains(r.Stderr, "Nobody") && !strings.Contains(r.Stderr, "as a file") {
			return errors.New(r.Stderr)
		}
		return nil // the skill got the arguments
	})
}

func TestALargeLogIsSetAside(t *testing.T) {
	limittest.Cap(t, "The log: Past 10 MiB")
	h := testhost.New(t, "")
	log := daemon.LogPath(h.Dirs())
	for _, size := range []int{10 << 20, 10<<20 + 1} {
		if err := home.WriteFile(log, make([]byte, size)); err != nil {
			t.Fatal(err)
		}
		h.Run("start").Expect(0)
		h.Run("stop").Expect(0)
		if _, err := os.Stat(log + ".old"); (err == nil) != (size > 10<<20) {
			t.Errorf("a log of %d bytes: %v", size, err)
		}
	}
}
