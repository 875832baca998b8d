package faults

import (
	"os"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/skillhost/skillhost/internal/standin/signalcli"
	"github.com/skillhost/skillhost/internal/testhost"
)

func TestSignalCLIMisbehaves(t *testing.T) {
	w := newWorld(t)
	w.DetectRaces()
	w.open()
	w.configure("3s", "") // so that some calls run out of time while the service hangs
	faults := []signalcli.Fault{signalcli.Reset, signalcli.HalfAnswer, signalcli.Garbage, signalcli.RateLimit, signalcli.Internal429, signalcli.Hang}
	random := seeded(100)
	w.underLoad(func() {
		for round := range setting("SKILLHOST_FAULTS", 2*len(faults)) {
			fault, before := faults[round%len(faults)], len(w.signal.Calls("send"))
			w.signal.FailNext("send", fault, fault)
			if fault != signalcli.Hang {
				w.signal.FailNext("listContacts", fault)
			}
			testhost.Eventually(t, "two sends meet the fault", func() bool { return len(w.signal.Calls("send")) >= before+2 })
			if random.IntN(2) == 0 {
				w.signal.Push([]byte(`{"envelope":`), []byte(`{"envelope":{"dataMessage":7}}`))
				w.signal.DropStreams()
			}
			if fault == signalcli.Hang {
				time.Sleep(time.Duration(random.IntN(5000)) * time.Millisecond)
				w.signal.Close()
				time.Sleep(time.Duration(random.IntN(1000)) * time.Millisecond)
				check(w.signal.Resume())
			}
		}
	})
	w.configure("2m", "")
	w.expectPromisesKept()
}

func TestSignalCLIsEventStreamMisbehaves(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	port := newSpoiler(t, w.signal.URL())
	w.Configure(strings.Replace(string(must(os.ReadFile(w.Dirs().ConfigFile()))), w.signal.URL(), port.URL, 1))
	w.open().settle()
	w.among([]actor{{200 * time.Millisecond, w.receive}, {300 * time.Millisecond, w.answerPending}}, func() {
		port.inRounds(len(socketFaults), socketFaults, "incoming-")
		// A new daemon connects at once, where an old one would pause longer after each fault.
		for round := range setting("SKILLHOST_FAULTS", len(httpFaults)) {
			w.killDaemon()
			port.spoil("/api/v1/events", httpFaults[round%len(httpFaults)], sync.OnceFunc(w.serve))
			w.daemon.AwaitConnected("signal-cli")
		}
	})
	w.expectPromisesKept()
}
