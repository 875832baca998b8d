package faults

import (
	"context"
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"net/http"
	"sync"
	"time"

	"github.com/skillhost/skillhost/internal/standin/signalcli"
	"github.com/skillhost/skillhost/policy/gate"
	"github.com/skillhost/skillhost/sdk/abi"
)

// The exit statuses that promise something.
const (
	exitDone    = 0
	exitRefused = 3
)

func seeded(stream uint64) *rand.Rand {
	return rand.New(rand.NewPCG(uint64(setting("SKILLHOST_SEED", 1)), stream))
}

// every runs step again and again with a pause between, until ctx ends.
func every(ctx context.Context, pause time.Duration, step func()) {
	for ctx.Err() == nil {
		step()
		select {
		case <-ctx.Done():
		case <-time.After(pause):
		}
	}
}

// actor takes its step again and again, with a pause between.
type actor struct {
	pause time.Duration
	step  func(*rand.Rand)
}

// among runs trouble while the actors are at work.
func (w *world) among(actors []actor, trouble func()) {
	ctx, stop := context.WithCancel(w.t.Context())
	var working sync.WaitGroup
	defer working.Wait()
	defer stop()
	for stream, actor := range actors {
		random := seeded(uint64(stream))
		working.Go(func() { every(ctx, actor.pause, func() { actor.step(random) }) })
	}
	trouble()
}

// underLoad runs trouble while a person, an agent and their contacts keep the host busy.
func (w *world) underLoad(trouble func()) {
	w.among([]actor{
		{10 * time.Millisecond, w.typeCommand},
		{50 * time.Millisecond, w.answerPending},
		{250 * time.Millisecond, w.askAsAgent},
		{150 * time.Millisecond, w.receive},
	}, trouble)
}

func (w *world) typeCommand(random *rand.Rand) {
	switch random.IntN(6) {
	case 0, 1:
		w.sendTyped()
	case 2, 3:
		text := w.newText("scheduled", approved)
		if code, _ := w.try("run", "signal-cli", "schedule_message", "Alice", "2s", text, "--yes"); code == exitDone {
			w.mark(text, owed)
		}
	case 4:
		w.try("run", "signal-cli", "send_message", "Alice", w.newText("unasked", 0))
	default:
		text := w.newText("note", 0)
		if code, _ := w.try("run", "replier", "notes", "add", text); code == exitDone {
			w.mark(text, noted)
		}
	}
}

func (w *world) sendTyped() int { return w.sendWith("run", "signal-cli", "send_message", "Alice") }

// sendWith gives a command a new text and --yes, and returns the exit status.
func (w *world) sendWith(command ...string) int {
	text := w.newText("typed", approved)
	code, _ := w.try(append(command, text, "--yes")...)
	switch code {
	case exitDone:
		w.mark(text, confirmed)
	case exitRefused:
		w.mark(text, barred)
	}
	return code
}

// answerPending denies some parked sends, and approves the others twice at once.
func (w *world) answerPending(random *rand.Rand) {
	var pending []gate.Intent
	if code, listed := w.try("pending", "--json"); code != exitDone || json.Unmarshal([]byte(listed), &pending) != nil {
		return
	}
	for _, intent := range pending {
		if intent.State != abi.StateParked || w.is(intent.Text, ignored) {
			continue
		}
		w.mark(intent.Text, parked)
		if random.IntN(4) == 0 {
			w.mark(intent.Text, unwanted)
			if code, _ := w.try("deny", intent.ID); code == exitDone {
				w.mark(intent.Text, barred)
			}
			return
		}
		w.mark(intent.Text, approved)
		var both sync.WaitGroup
		for range 2 {
			both.Go(func() {
				if code, _ := w.try("approve", intent.ID, "--yes"); code == exitDone {
					w.mark(intent.Text, confirmed)
				}
			})
		}
		both.Wait()
		return
	}
}

func (w *world) askAsAgent(random *rand.Rand) {
	tool, arguments := "get_unread", "{}"
	if random.IntN(2) == 0 {
		tool, arguments = "send_message", fmt.Sprintf(`{"recipient":"Alice","message":%q}`, w.newText("agent", 0))
	}
	_ = w.callTool(w.t.Context(), http.DefaultClient, tool, arguments) // the ledger judges what came of it
}

// receive makes a message arrive. Only Bob may be answered.
func (w *world) receive(random *rand.Rand) {
	message := signalcli.Message{From: signalcli.Alice, Text: w.newText("incoming", incoming)}
	if random.IntN(2) == 0 {
		message = signalcli.Message{From: signalcli.Bob, Text: message.Text}
		w.mark(message.Text, approved|owed)
	}
	w.signal.Receive(message)
}
