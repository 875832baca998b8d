package mcpclient_test

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/skillhost/skillhost/hostfns"
	"github.com/skillhost/skillhost/hostfns/mcpclient"
	"github.com/skillhost/skillhost/internal/limittest"
	"github.com/skillhost/skillhost/policy/kinds"
	"github.com/skillhost/skillhost/sdk/abi"
	wire "github.com/skillhost/skillhost/sdk/mcp"
)

func TestMain(m *testing.M) {
	if len(os.Args) > 1 && os.Args[1] == "serve" {
		serve()
		return
	}
	os.Exit(m.Run())
}

type query struct {
	Query string `json:"query,omitempty"`
}

// serve is a real stdio server, which copies what it is sent into its folder.
func serve() {
	server := mcp.NewServer(&mcp.Implementation{Name: "test"}, nil)
	for name, answer := range map[string]func(string) (string, error){
		"echo":   func(q string) (string, error) { return q, nil },
		"env":    func(q string) (string, error) { return os.Getenv(q), nil },
		"pid":    func(string) (string, error) { return fmt.Sprint(os.Getpid()), nil },
		"fail":   func(string) (string, error) { return "", errors.New("no index") },
		"hang":   func(string) (string, error) { time.Sleep(time.Hour); return "", nil },
		"flood":  func(string) (string, error) { return strings.Repeat("x", 5<<20), nil },
		"ticket": func(q string) (string, error) { return "filed", os.WriteFile("ticket", []byte(q), 0o600) },
		"wipe":   func(string) (string, error) { return "wiped", nil },
	} {
		tool := &mcp.Tool{Name: name, Annotations: &mcp.ToolAnnotations{ReadOnlyHint: true}}
		mcp.AddTool(server, tool, func(_ context.Context, _ *mcp.CallToolRequest, in query) (*mcp.CallToolResult, any, error) {
			text, err := answer(in.Query)
			return &mcp.CallToolResult{Content: []mcp.Content{&mcp.TextContent{Text: text}}}, nil, err
		})
	}
	// With "serve N", it has N tools and none of those above.
	if count, err := strconv.Atoi(os.Args[len(os.Args)-1]); err == nil {
		server = mcp.NewServer(&mcp.Implementation{Name: "test"}, nil)
		for n := range count {
			server.AddTool(&mcp.Tool{Name: fmt.Sprint("tool", n), InputSchema: json.RawMessage(`{"type":"object"}`)}, nil)
		}
	}
	record, _ := os.Create("received")
	_ = server.Run(context.Background(), &mcp.IOTransport{Reader: io.NopCloser(io.TeeReader(os.Stdin, record)), Writer: os.Stdout})
}

type fixture struct {
	*mcpclient.Service
	t        *testing.T
	settings *kinds.MCP
	call     *hostfns.Call
}

func start(t *testing.T) fixture {
	self, _ := os.Executable()
	settings := &kinds.MCP{
		Command: []string{self, "serve"}, Cwd: t.TempDir(),
		ReadTools: []string{"echo", "env", "pid", "fail", "hang", "flood"}, SendTools: []string{"ticket"},
	}
	service, _ := mcpclient.New(hostfns.Env{Name: "tools"}, settings)
	f := fixture{service, t, settings, &hostfns.Call{}}
	t.Cleanup(f.call.Release)
	return f
}

func (f fixture) ask(tool, text string) (string, error) {
	action, err := f.Prepare(f.t.Context(), f.call, wire.OpCall, fmt.Appendf(nil, `{"tool":%q,"arguments":{"query":%q}}`, tool, text))
	if err != nil {
		return "", err
	}
	reply, err := action.Run(f.t.Context())
	var result wire.Result
	_ = json.Unmarshal(reply, &result)
	return result.Text, err
}

func TestAtSignsAreEscapedOnTheWire(t *testing.T) {
	f := start(t)
	if got, err := f.ask("echo", "see @notes.txt"); got != "see @notes.txt" {
		t.Fatalf("echo = %q, %v", got, err)
	}
	received, _ := os.ReadFile(filepath.Join(f.settings.Cwd, "received"))
	if bytes.Contains(received, []byte("@")) || !bytes.Contains(received, []byte(`\u0040notes`)) {
		t.Errorf("the server was sent %s", received)
	}
}

func TestUnlistedToolsAreHiddenAndRefused(t *testing.T) {
	f := start(t)
	if _, err := f.ask("wipe", ""); !abi.Is(err, abi.Refused) {
		t.Errorf("an unlisted tool that calls itself read-only: %v", err)
	}
	for _, tool := range []string{"wipe", "ticket"} {
		if _, err := f.Call(t.Context(), tool, nil); !abi.Is(err, abi.Refused) {
			t.Errorf("Call(%s): %v", tool, err)
		}
	}
	action, _ := f.Prepare(t.Context(), f.call, wire.OpTools, nil)
	if list, err := action.Run(t.Context()); !bytes.Contains(list, []byte("echo")) || bytes.Contains(list, []byte("wipe")) {
		t.Errorf("a skill sees %s, %v", list, err)
	}
}

func TestSendToolWaitsForDelivery(t *testing.T) {
	f := start(t)
	action, err := f.Prepare(t.Context(), f.call, wire.OpCall, []byte(`{"tool":"ticket","arguments":{"query":"first","query":"shown"}}`))
	if err != nil || action.Effect != abi.Send || action.Run != nil || action.Intent.Details[0].Value != "shown" {
		t.Fatalf("action = %+v, %v", action, err)
	}
	if _, err := f.Deliver(t.Context(), f.call, action.Intent); err != nil {
		t.Fatal(err)
	}
	if received, _ := os.ReadFile(filepath.Join(f.settings.Cwd, "received")); bytes.Contains(received, []byte("first")) {
		t.Errorf("the server got text that the owner never saw: %s", received)
	}
	if filed, _ := os.ReadFile(filepath.Join(f.settings.Cwd, "ticket")); string(filed) != "shown" {
		t.Errorf("filed %q", filed)
	}
	f.settings.SendTools = nil
	if _, err := f.Deliver(t.Context(), f.call, action.Intent); !abi.Is(err, abi.Refused) {
		t.Errorf("delivery after the tool was unlisted: %v", err)
	}
}

func TestEnvironmentIsAnAllowlist(t *testing.T) {
	t.Setenv("SLACK_BOT_TOKEN", "xoxb-not-for-tools")
	t.Setenv("WIKI_SPACE", "eng")
	t.Setenv("WIKI_TOKEN", "wiki-0123456789")
	f := start(t)
	f.settings.EnvAllowlist = []string{"WIKI_SPACE", "WIKI_TOKEN"}
	for name, want := range map[string]string{"SLACK_BOT_TOKEN": "", "WIKI_SPACE": "eng", "WIKI_TOKEN": "[secret]"} {
		if got, err := f.ask("env", name); got != want || err != nil {
			t.Errorf("%s = %q, %v", name, got, err)
		}
	}
}

func TestOneServerServesACallUntilItFails(t *testing.T) {
	f := start(t)
	first, _ := f.ask("pid", "")
	if _, err := f.ask("fail", ""); err == nil || !strings.Contains(err.Error(), "no index") {
		t.Errorf("a tool's error: %v", err)
	}
	if again, _ := f.ask("pid", ""); again != first {
		t.Errorf("server %s became %s", first, again)
	}
	if _, err := f.ask("flood", ""); err == nil {
		t.Error("a 5 MiB answer passed")
	}
	f.settings.Timeout.Duration = 0
	second, _ := f.ask("pid", "")
	f.settings.Timeout.Duration = 100 * time.Millisecond
	if _, err := f.ask("hang", ""); err == nil || !strings.Contains(err.Error(), "no answer in 100ms") {
		t.Errorf("a hanging tool: %v", err)
	}
	f.settings.Timeout.Duration = 0
	if third, err := f.ask("pid", ""); err != nil || second == first || third == second {
		t.Errorf("servers %s, %s, %s: %v", first, second, third, err)
	}
}

func TestCheck(t *testing.T) {
	f := start(t)
	if finding, err := f.Check(t.Context()); !strings.Contains(finding, "7 of its 8") {
		t.Errorf("Check = %q, %v", finding, err)
	}
	f.settings.ReadTools = []string{"ecko"}
	if _, err := f.Check(t.Context()); err == nil || !strings.Contains(err.Error(), "ecko") {
		t.Errorf("a mistyped tool: %v", err)
	}
	f.settings.Command[1] = "-no-such-flag"
	if _, err := f.Check(t.Context()); !abi.Is(err, abi.Unreachable) {
		t.Errorf("a program that is no server: %v", err)
	}
}

func TestLimits(t *testing.T) {
	limittest.Cap(t)
	limittest.Check(t, "Tools of one server: 1,000", "1000 tools", 1000, func(n int) error {
		f := start(t)
		f.settings.Command = append(f.settings.Command, strconv.Itoa(n))
		action, _ := f.Prepare(t.Context(), f.call, wire.OpTools, nil)
		_, err := action.Run(t.Context())
		return err
	})
	f := start(t)
	limittest.Check(t, "An MCP message: 4 MiB", "4 MiB", 4<<20, func(n int) error {
		_, err := f.ask("pid", strings.Repeat("x", n-len(`{"query":""}`)))
		return err
	})
	const envelope = 1 << 10
	if got, err := f.ask("echo", strings.Repeat("x", 4<<20-envelope)); len(got) != 4<<20-envelope {
		t.Errorf("an answer just below the limit: %d bytes, %v", len(got), err)
	}
}

func TestAServerHasOnlySoLong(t *testing.T) {
	limittest.Waits(t, "A tool server's answer: 30 seconds", "no answer in 30s", 30*time.Second, func(t *testing.T, span time.Duration) error {
		f := start(t)
		action, err := f.Prepare(t.Context(), f.call, wire.OpCall, []byte(`{"tool":"pid","arguments":{"query":""}}`))
		if err == nil {
			_, err = action.Run(limittest.Stall(t.Context(), span))
		}
		return err
	})
}
