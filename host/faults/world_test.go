package faults

import (
	"context"
	"fmt"
	"io"
	"net"
	"net/http"
	"os"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/skillhost/skillhost/internal/standin/signalcli"
	"github.com/skillhost/skillhost/internal/testhost"
)

// The signal-cli skill needs approval for each send. The skill "replier" notes
// and answers every message, and has a standing rule for Bob alone.
const worldConfig = `
[skills.signal-cli]
send_limit = "100000/m"
timeout = %q

%s
grants = { signal-cli = "send", "webhook:*" = "draft" }
send = "allow"
send_to = [%q]
send_limit = "100000/m"
loop_limit = "100000/m"
timeout = %[1]q
config = { reply = true }
`

const rogueSkill = "../e2e/testdata/rogue"

// world is a home, its daemon, a signal-cli stand-in, and a ledger of what was asked of them.
type world struct {
	*testhost.Host
	ledger
	t      *testing.T
	signal *signalcli.Daemon
	daemon *testhost.Daemon
	token  string
	// mcpURL is nil while no daemon owns the port.
	mcpURL atomic.Pointer[string]
	// onDelivery takes a function to run once a message has arrived, before its sender is answered.
	onDelivery chan func()
	// commands holds the *os.Process of each command that is running.
	commands sync.Map
	// services holds the config of the further services, and outlets returns what left through each.
	services string
	outlets  []func() []string
}

func newWorld(t *testing.T) *world {
	t.Helper()
	w := &world{Host: testhost.New(t, ""), t: t, onDelivery: make(chan func())}
	// With ids, the stand-in replays what a killed daemon had read and not yet stored.
	w.signal = testhost.Signal(t, signalcli.Options{EventIDs: true, OnDelivery: func(signalcli.Delivery) {
		select {
		case act := <-w.onDelivery:
			act()
		default:
		}
	}})
	w.configure("2m", "")
	return w
}

func (w *world) configure(timeout, more string) {
	replier := testhost.Build(w.t, rogueSkill).Block("replier")
	w.Configure(testhost.QuietSignalBlock(w.signal) + fmt.Sprintf(worldConfig, timeout, replier, signalcli.Bob.Number) + w.services + more)
}

// extend adds a service. Unless outlet is nil, it returns the texts that others got through that service.
func (w *world) extend(config string, outlet func() []string) {
	if w.services += config; outlet != nil {
		w.outlets = append(w.outlets, outlet)
	}
	w.configure("2m", "")
}

// open compiles the skills, so that faults strike work and not the compiler, and starts the daemon.
func (w *world) open() *world {
	w.t.Helper()
	w.Run("run", "signal-cli", "store_stats").Expect(0)
	w.Run("run", "replier", "notes").Expect(0)
	w.token = strings.TrimSpace(w.Run("token", "create", "agent", "--skills", "signal-cli", "--ceiling", "send").Expect(0).Stdout)
	w.serve()
	w.daemon.AwaitConnected("signal-cli")
	return w
}

func (w *world) serve() {
	w.daemon = w.Serve()
	w.mcpURL.Store(new(w.daemon.URL("mcp")))
}

func (w *world) killDaemon() {
	w.mcpURL.Store(nil)
	w.daemon.Kill()
}

// try runs a command that may be killed or fail, and returns its exit status and standard output.
func (w *world) try(args ...string) (int, string) {
	var stdout, stderr strings.Builder
	command := w.Command(args...)
	command.Stdout, command.Stderr = &stdout, &stderr
	if err := command.Start(); err != nil {
		w.t.Error(err)
		return -1, ""
	}
	w.commands.Store(command.Process, nil)
	_ = command.Wait()
	w.commands.Delete(command.Process)
	if said := stderr.String(); strings.Contains(said, "goroutine ") {
		w.t.Errorf("host %q crashed:\n%s", args, said)
	}
	return command.ProcessState.ExitCode(), stdout.String()
}

// callTool makes one MCP call. The error covers a result that says it is one.
func (w *world) callTool(ctx context.Context, client *http.Client, tool, arguments string) error {
	url := w.mcpURL.Load()
	if url == nil {
		return net.ErrClosed
	}
	body := fmt.Sprintf(`{"jsonrpc":"2.0","id":1,"method":"tools/call","params":{"name":%q,"arguments":%s}}`, tool, arguments)
	request := must(http.NewRequestWithContext(ctx, http.MethodPost, *url, strings.NewReader(body)))
	request.Header = http.Header{
		"Authorization": {"Bearer " + w.token}, "Content-Type": {"application/json"},
		"Accept": {"application/json, text/event-stream"}, "Mcp-Protocol-Version": {"2025-06-18"},
	}
	response, err := client.Do(request)
	if err != nil {
		return err
	}
	defer response.Body.Close()
	reply, err := io.ReadAll(response.Body)
	if text := string(reply); err == nil && (!strings.Contains(text, `"content"`) || strings.Contains(text, `"isError":true`)) {
		return fmt.Errorf("%s answered %d: %.500s", tool, response.StatusCode, text)
	}
	return err
}

// setting reads a number from the environment.
func setting(name string, otherwise int) int {
	if text := os.Getenv(name); text != "" {
		return must(strconv.Atoi(text))
	}
	return otherwise
}

func must[T any](value T, err error) T {
	check(err)
	return value
}

func check(err error) {
	if err != nil {
		panic(err)
	}
}
