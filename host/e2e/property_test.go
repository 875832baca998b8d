package e2e

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/skillhost/skillhost/internal/standin/signalcli"
	"github.com/skillhost/skillhost/internal/testhost"
	"github.com/skillhost/skillhost/sdk/abi"
)

// Real processes park, approve, deny, expire, crash and restart in a seeded order.
func TestNoIntentGoesOutTwiceOrUnapproved(t *testing.T) {
	for seed := range uint64(3) {
		t.Run(fmt.Sprint("seed ", seed), func(t *testing.T) {
			s := &shuffle{world: newWorld(t, ""), random: rand.New(rand.NewPCG(seed, 0)), approved: map[string]bool{}, sent: map[string]bool{}, barred: map[string]bool{}}
			for step := range 70 {
				s.step(fmt.Sprint("message ", step))
			}
			s.check()
		})
	}
}

type shuffle struct {
	*world
	random *rand.Rand
	daemon *testhost.Daemon
	// ids and texts are all intents that were ever seen, so that ended ones are tried too.
	ids, texts []string
	// By text: an approval was begun, one reported success, and it was denied or expired first.
	approved, sent, barred map[string]bool
}

func (s *shuffle) step(text string) {
	switch move := s.random.IntN(10); {
	case move < 3 || len(s.ids) == 0:
		s.park(text)
	case move == 3 && s.daemon == nil:
		s.daemon = s.Serve()
	case move == 3:
		s.daemon.Kill()
		s.daemon = nil
	case move == 4:
		s.signal.FailNext("send", []signalcli.Fault{signalcli.Reset, signalcli.Garbage, signalcli.HalfAnswer}[s.random.IntN(3)])
	default:
		s.race(len(s.ids) - 1 - s.random.IntN(min(len(s.ids), 3)))
	}
}

func (s *shuffle) park(text string) {
	expiry := []string{"1h", "1h", "1h", "1ms"}[s.random.IntN(4)]
	s.grant(fmt.Sprintf("%ssend = \"ask\"\nsend_limit = \"1000/m\"\n[outbox]\nexpiry = %q", granted, expiry))
	args := []string{"send", "Alice", text}
	if s.random.IntN(3) == 0 {
		args = append(args, "--at=150ms")
	}
	_, rest, _ := strings.Cut(s.rogue(args...).Expect(4).Stderr, "approval as ")
	s.ids, s.texts, s.barred[text] = append(s.ids, strings.Fields(rest)[0]), append(s.texts, text), expiry == "1ms"
}

// race has several processes approve or deny one intent at once, and kills some part of the way.
func (s *shuffle) race(n int) {
	var racers sync.WaitGroup
	var mu sync.Mutex
	text := s.texts[n]
	for range 1 + s.random.IntN(3) {
		command := s.Command("deny", s.ids[n])
		if s.random.IntN(4) > 0 {
			command, s.approved[text] = s.Command("approve", s.ids[n], "--yes"), true
		}
		var output strings.Builder
		command.Stdout = &output
		if err := command.Start(); err != nil {
			s.t.Fatal(err)
		}
		if s.random.IntN(2) == 0 {
			time.AfterFunc(time.Duration(s.random.IntN(30_000))*time.Microsecond, func() { _ = command.Process.Kill() })
		}
		racers.Go(func() {
			_ = command.Wait()
			mu.Lock()
			defer mu.Unlock()
			s.sent[text] = s.sent[text] || strings.Contains(output.String(), " is sent.")
			s.barred[text] = s.barred[text] || strings.Contains(output.String(), " is denied.")
		})
	}
	racers.Wait()
}

func (s *shuffle) check() {
	if s.daemon == nil {
		s.Serve()
	}
	testhost.Eventually(s.t, "nothing is scheduled or being sent", func() bool {
		for _, intent := range s.Pending() {
			if intent.State == abi.StateScheduled || intent.State == abi.StateSending {
				return false
			}
		}
		return true
	})
	times := map[string]int{}
	for _, delivery := range s.signal.Deliveries() {
		times[delivery.Text]++
	}
	for _, text := range s.texts {
		if n := times[text]; n > 1 || n == 1 && (!s.approved[text] || s.barred[text]) || n == 0 && s.sent[text] {
			s.t.Errorf("%q went out %d times: approved %v, denied or expired %v, reported sent %v", text, n, s.approved[text], s.barred[text], s.sent[text])
		}
	}
	if len(times) == 0 {
		s.t.Error("nothing went out, so the run shows nothing")
	}
	s.Run("audit", "verify").Expect(0)
}
