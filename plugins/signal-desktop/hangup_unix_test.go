//go:build unix

package main

import (
	"os"
	"os/signal"
	"strings"
	"syscall"
	"testing"

	"github.com/skillhost/skillhost/internal/standin/desktop"
	"github.com/skillhost/skillhost/internal/testhost"
)

func TestClosingTheTerminalDuringASendPutsTheViewBack(t *testing.T) {
	// Under nohup the host would inherit that the signal is ignored.
	caught := make(chan os.Signal, 1)
	signal.Notify(caught, syscall.SIGHUP)
	defer signal.Stop(caught)
	r := setUp(t, "")
	sample := desktop.Sample()
	sample.Chat(desktop.Dan).SendStatus = desktop.Sending
	r.show(sample, desktop.OpenChat(desktop.Fay))

	var said strings.Builder
	send := r.Command("run", "signal-desktop", "send", "dan", "hi", "--yes")
	send.Stderr = &said
	r.check(send.Start())
	testhost.Eventually(t, "the key is pressed", func() bool { return len(r.sentTexts()) == 1 })
	r.check(send.Process.Signal(syscall.SIGHUP))
	_ = send.Wait()
	if send.ProcessState.ExitCode() != 6 || !strings.Contains(said.String(), "interrupted, before Signal Desktop showed") {
		t.Errorf("%v: %s", send.ProcessState, &said)
	}
	equal(t, "the open chat", r.result[readResult]("read").ChatID, desktop.Fay)
}
