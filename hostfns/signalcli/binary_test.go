package signalcli_test

import (
	"bytes"
	"strings"
	"testing"

	standin "github.com/skillhost/skillhost/internal/standin/signalcli"
	"github.com/skillhost/skillhost/internal/testhost"
	"github.com/skillhost/skillhost/sdk/abi"
)

// newHost returns the real binary, with default policy, in front of a stand-in.
func newHost(t *testing.T, options standin.Options) (*testhost.Host, *standin.Daemon) {
	t.Parallel()
	signal := testhost.Signal(t, options)
	return testhost.New(t, testhost.SignalBlock(signal)+"[services.outbox]\npath = \"~/outbox\"\n"), signal
}

func TestAGroupIDThatStartsWithAPlusIsSentUnchanged(t *testing.T) {
	host, signal := newHost(t, standin.Options{})
	host.Run("run", "signal-cli", "send_group_message", standin.Hiking.ID, "hello", "--yes").Expect(0)
	if wire := signal.Calls("send")[0].Params; !bytes.Contains(wire, []byte(`"groupId":"`+standin.Hiking.ID+`"`)) || bytes.Contains(wire, []byte("recipient")) {
		t.Errorf("sent %s", wire)
	}
}

func TestOutboxFilesReachTheDaemonInlineOrByTheHostsCopy(t *testing.T) {
	host, signal := newHost(t, standin.Options{SharedFiles: true})
	small, large := host.WriteFile("outbox/report.pdf", "%PDF"), host.WriteFile("outbox/film.mp4", strings.Repeat("x", 16_000_000))
	for _, path := range []string{small, large} {
		host.Run("run", "signal-cli", "send_attachment", "Alice", "--path", path, "--yes").Expect(0)
	}
	if wire := signal.Calls("send")[0].Params; !bytes.Contains(wire, []byte(`"data:application/pdf;filename=report.pdf;base64,`)) {
		t.Errorf("sent %s", wire)
	}
	if got := signal.Deliveries()[1].Files[0]; got.Name != "film.mp4" || len(got.Data) != 16_000_000 || !strings.HasPrefix(got.Path, host.Home) {
		t.Errorf("got %s, %d bytes, from %s", got.Name, len(got.Data), got.Path)
	}
}

func TestAScheduledSendThatHitsARateLimitIsUnknownAndNotRepeated(t *testing.T) {
	host, signal := newHost(t, standin.Options{})
	signal.FailNext("send", standin.RateLimit, standin.Internal429)
	host.Run("run", "signal-cli", "store_stats").Expect(0) // compiling can take longer than the wait below
	daemon := host.Serve()
	for _, text := range []string{"one", "two"} {
		host.Run("run", "signal-cli", "schedule_message", "--recipient=Alice", "--message="+text, "--send_at=5s", "--yes").Expect(0)
	}
	testhost.Eventually(t, "both outcomes", func() bool {
		pending := host.Pending()
		return pending[0].State == abi.StateUnknown && pending[1].State == abi.StateUnknown
	})
	daemon.Stop()
	host.Serve().AwaitConnected("signal-cli")
	host.Run("run", "signal-cli", "run_scheduled_messages")
	shown := host.Run("pending").Expect(0, "may have been sent")
	if calls := signal.Calls("send"); len(calls) != 2 || strings.Contains(shown.Stdout, "token") {
		t.Errorf("%d calls; %s", len(calls), shown)
	}
}

func TestTheStreamComesBackWithTheDaemon(t *testing.T) {
	host, signal := newHost(t, standin.Options{LateHeaders: true})
	host.Serve().AwaitConnected("signal-cli")
	signal.Close()
	signal.Receive(standin.Message{From: standin.Alice, Text: "while it was down"})
	if err := signal.Resume(); err != nil {
		t.Fatal(err)
	}
	testhost.Eventually(t, "the message", func() bool {
		return strings.Contains(host.Run("run", "signal-cli", "search_messages", "down").Stdout, "while it was down")
	})
}
