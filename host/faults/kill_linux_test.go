package faults

import (
	"math/rand/v2"
	"os"
	"slices"
	"testing"
	"time"

	"github.com/skillhost/skillhost/internal/proctree"
	"github.com/skillhost/skillhost/internal/testhost"
)

func TestKillsAtSeededPoints(t *testing.T) {
	w := newWorld(t)
	w.DetectRaces()
	w.open()
	random, kills := seeded(100), map[string]int{}
	w.underLoad(func() {
		for done := 0; done < setting("SKILLHOST_KILLS", 30); {
			victim := []string{"daemon", "worker", "command"}[random.IntN(3)]
			killed := false
			w.atSomePoint(random, func() { killed = w.kill(victim, random) })
			if killed {
				kills[victim]++
				done++
			}
			if victim == "daemon" {
				time.Sleep(time.Duration(random.IntN(150)) * time.Millisecond) // commands run by themselves meanwhile
				w.serve()
			}
		}
	})
	t.Logf("kills: %v", kills)
	w.expectPromisesKept()
	// The service never fails here, so only the owner can end a parked send.
	delivered, pending := w.deliveries(), w.pendingByText()
	for text, known := range w.texts {
		if _, listed := pending[text]; known&(parked|unwanted) == parked && delivered[text] == 0 && !listed {
			t.Errorf("%s was parked, and is neither sent nor listed", text)
		}
	}
}

// atSomePoint acts after a random time, or at the worst one: when a message has
// arrived and its sender does not know yet.
func (w *world) atSomePoint(random *rand.Rand, act func()) {
	if random.IntN(4) > 0 {
		time.Sleep(time.Duration(random.Int64N(int64(300 * time.Millisecond))))
		act()
		return
	}
	done := make(chan struct{})
	select {
	case w.onDelivery <- func() { act(); close(done) }:
		<-done
	case <-time.After(testhost.Patience):
		w.t.Fatal("nothing goes out any more")
	}
}

// kill ends one process of a kind, and reports whether there was one.
func (w *world) kill(victim string, random *rand.Rand) bool {
	choice := random.Int()
	var candidates []*os.Process
	for command := range w.commands.Range {
		candidates = append(candidates, command.(*os.Process))
	}
	switch victim {
	case "daemon":
		w.killDaemon()
		return true
	case "worker":
		workers := childrenOf(w.daemon.PID())
		for _, command := range candidates {
			workers = append(workers, childrenOf(command.Pid)...)
		}
		defer release(workers)
		candidates = workers
	}
	return len(candidates) > 0 && candidates[choice%len(candidates)].Kill() == nil
}

// childrenOf returns a handle on each child of a process. A child counts only if
// it is still one once the handle is open, so that no reused id is ever hit.
func childrenOf(parent int) (children []*os.Process) {
	for _, pid := range proctree.Children(parent) {
		child := must(os.FindProcess(pid))
		if slices.Contains(proctree.Children(parent), pid) {
			children = append(children, child)
		} else {
			_ = child.Release()
		}
	}
	return children
}

func release(processes []*os.Process) {
	for _, process := range processes {
		_ = process.Release()
	}
}
