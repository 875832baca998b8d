package mcp

import (
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"os"
	"strings"
	"testing"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/skillhost/skillhost/host/worker"
	"github.com/skillhost/skillhost/internal/standin/signalcli"
	"github.com/skillhost/skillhost/internal/testhost"
)

const olderRevision = "2025-11-25"

func TestMain(m *testing.M) {
	if len(os.Args) > 1 && os.Args[1] == worker.Arg {
		worker.Main()
	}
	os.Exit(m.Run())
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// withSignal makes a home whose signal-cli service is a stand-in.
func withSignal(t *testing.T, config string) (*testhost.Host, *signalcli.Daemon) {
	signal := testhost.Signal(t, signalcli.Options{})
	return testhost.New(t, testhost.QuietSignalBlock(signal)+config), signal
}

func fixture(t *testing.T, name string) string {
	return testhost.Build(t, "testdata/fixture").Block(name)
}

func stdio(h *testhost.Host, flags ...string) sdk.Transport {
	return &sdk.CommandTransport{Command: h.Command(append([]string{"mcp"}, flags...)...)}
}

type bearer string

func (b bearer) RoundTrip(r *http.Request) (*http.Response, error) {
	r = r.Clone(r.Context())
	r.Header.Set("Authorization", "Bearer "+string(b))
	return http.DefaultTransport.RoundTrip(r)
}

// newToken takes a name and flags, and returns the secret.
func newToken(h *testhost.Host, args ...string) string {
	return strings.TrimSpace(h.Run(append([]string{"token", "create"}, args...)...).Expect(0).Stdout)
}

func overHTTP(h *testhost.Host, url string, args ...string) sdk.Transport {
	return withSecret(url, newToken(h, args...))
}

func withSecret(url, secret string) sdk.Transport {
	return &sdk.StreamableClientTransport{Endpoint: url, HTTPClient: &http.Client{Transport: bearer(secret)}}
}

type session struct {
	*sdk.ClientSession
	t *testing.T
}

// connect uses the newest revision if none is named.
func connect(t *testing.T, transport sdk.Transport, revision string, options *sdk.ClientOptions) session {
	t.Helper()
	client := sdk.NewClient(&sdk.Implementation{Name: "test", Version: "1"}, options)
	s, err := client.Connect(context.Background(), transport, &sdk.ClientSessionOptions{ProtocolVersion: revision})
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = s.Close() })
	return session{s, t}
}

func (s session) tools() map[string]*sdk.Tool {
	tools := map[string]*sdk.Tool{}
	for _, tool := range must(s.ListTools(s.t.Context(), nil)).Tools {
		tools[tool.Name] = tool
	}
	return tools
}

type answer struct {
	*sdk.CallToolResult
	t *testing.T
}

func params(tool, arguments string) *sdk.CallToolParams {
	return &sdk.CallToolParams{Name: tool, Arguments: json.RawMessage(arguments)}
}

func (s session) call(tool, format string, args ...any) answer {
	s.t.Helper()
	return s.send(params(tool, fmt.Sprintf(format, args...)))
}

func (s session) send(p *sdk.CallToolParams) answer {
	s.t.Helper()
	result, err := s.CallTool(s.t.Context(), p)
	if err != nil {
		s.t.Fatalf("%s: %v", p.Name, err)
	}
	return answer{result, s.t}
}

func (a answer) text() string { return a.Content[0].(*sdk.TextContent).Text }

func (a answer) expect(isError bool, text string) answer {
	a.t.Helper()
	if a.IsError != isError || !strings.Contains(a.text(), text) {
		a.t.Fatalf("want error %v and %q, got error %v and %.2000s", isError, text, a.IsError, a.text())
	}
	return a
}

func (a answer) says(text string) answer    { a.t.Helper(); return a.expect(false, text) }
func (a answer) refuses(text string) answer { a.t.Helper(); return a.expect(true, text) }

func (a answer) notice() (n notice) {
	a.t.Helper()
	if err := json.Unmarshal([]byte(a.text()), &n); err != nil {
		a.t.Fatalf("%v in %.2000s", err, a.text())
	}
	return n
}
