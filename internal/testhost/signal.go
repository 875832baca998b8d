package testhost

import (
	"fmt"
	"testing"

	"github.com/skillhost/skillhost/internal/standin/signalcli"
)

// Signal starts a stand-in for signal-cli. It is closed when the test ends.
func Signal(t testing.TB, options signalcli.Options) *signalcli.Daemon {
	t.Helper()
	signal, err := signalcli.Start(options)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(signal.Close)
	return signal
}

// SignalBlock points the signal-cli service at a stand-in. Further keys can follow it.
func SignalBlock(signal *signalcli.Daemon) string {
	return fmt.Sprintf("[services.signal-cli]\nurl = %q\naccount = %q\n", signal.URL(), signalcli.Me.Number)
}

// QuietSignalBlock is SignalBlock with no note to the owner's phone about a parked send.
func QuietSignalBlock(signal *signalcli.Daemon) string {
	return SignalBlock(signal) + "phone_approval = false\n"
}
