package cdp

import (
	"fmt"
	"testing"

	protocol "github.com/chromedp/cdproto/cdp"
	"github.com/chromedp/cdproto/runtime"

	"github.com/skillhost/skillhost/hostfns"
	"github.com/skillhost/skillhost/internal/standin/desktop"
	"github.com/skillhost/skillhost/policy/gate"
)

func TestAKeptConnectionNeverReachesAnotherWorld(t *testing.T) {
	app, service := start(t)
	observer, err := service.connect(t.Context())
	must(t, err)
	defer observer.close()
	for _, newProcess := range []bool{true, false} {
		_, err := service.Check(t.Context())
		must(t, err)
		number, err := observer.world(t.Context(), hostWorld)
		must(t, err)
		must(t, app.Reload(newProcess))

		// These stand for the app's privileged world. In a new process, one gets the old number of the host's.
		var others []runtime.ExecutionContextID
		for len(others) == 0 || others[len(others)-1] < number {
			other, err := observer.world(t.Context(), fmt.Sprint("preload ", len(others)))
			must(t, err)
			others = append(others, other)
		}
		if newProcess && others[0] > number {
			t.Fatalf("the number %d was not given out again: %v", number, others)
		}
		if observer.enter(t.Context(), others[len(others)-1]) == nil {
			t.Errorf("new process: %v: a number from before the reload led into another world", newProcess)
		}
		if service.warm.answers(t.Context()) == nil {
			t.Errorf("new process: %v: the kept connection still reaches a world", newProcess)
		}
		_, err = service.Check(t.Context())
		must(t, err)
		for _, other := range others {
			installed, err := protocol.Call(t.Context(), observer, runtime.Evaluate, runtime.EvaluateParams{
				Expression: `Object.keys(globalThis).filter((name) => name.startsWith('skillhost')).join()`, ContextID: other,
			})
			must(t, err)
			if names := string(installed.Result.Value); names != `""` {
				t.Errorf("new process: %v: another world got %s", newProcess, names)
			}
		}
	}
}

func TestTheFirstCallAfterAReloadCanSend(t *testing.T) {
	app, service := start(t)
	_, err := service.Check(t.Context())
	must(t, err)
	must(t, app.Reload(false))
	call := &hostfns.Call{}
	defer call.Release()
	_, err = service.visit(call).send(t.Context(), outgoing{Chat: chatRef{ID: desktop.Alice}, Text: "hello", Files: []gate.File{}})
	must(t, err)
	if record, err := app.Record(); err != nil || len(record.Sends) != 1 {
		t.Errorf("got %v and the sends %+v", err, record.Sends)
	}
}

func TestAPageThatFrozeBetweenCallsHoldsUpNone(t *testing.T) {
	_, service := start(t)
	_, err := service.Check(t.Context())
	must(t, err)
	// It spins until the browser is closed, from just after it has answered.
	_, err = service.warm.call(t.Context(), `function () { setTimeout(() => { for (;;); }); }`)
	must(t, err)
	for service.warm.answers(t.Context()) == nil {
	}
	turn := &turn{service: service}
	must(t, turn.attach(t.Context()))
	defer turn.detach()
	if _, err := turn.step(t.Context(), stepRequest{Step: "title"}); err == nil {
		t.Error("a frozen page answered")
	}
}
