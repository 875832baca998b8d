package plugin_test

import (
	"fmt"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/skillhost/skillhost/host/skill"
	"github.com/skillhost/skillhost/internal/testhost"
	"github.com/skillhost/skillhost/policy/audit"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func block(name, path string) string {
	return testhost.Module{Path: path, SHA256: skill.Digest(must(os.ReadFile(path)))}.Block(name)
}

func buildTools(t *testing.T, tag string) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), "tools.wasm")
	build := exec.Command("go", "build", "-buildmode=c-shared", "-buildvcs=false", "-trimpath", "-tags", tag, "-o", path, "./testdata/tools")
	build.Env = append(os.Environ(), "GOOS=wasip1", "GOARCH=wasm")
	if output, err := build.CombinedOutput(); err != nil {
		t.Fatalf("%v\n%s", err, output)
	}
	return path
}

func connect(t *testing.T, h *testhost.Host, skills ...string) *mcp.ClientSession {
	transport := &mcp.CommandTransport{Command: h.Command("mcp", "--skills", strings.Join(skills, ","))}
	session := must(mcp.NewClient(&mcp.Implementation{Name: "test"}, nil).Connect(t.Context(), transport, nil))
	t.Cleanup(func() { _ = session.Close() })
	return session
}

func expectTool(t *testing.T, session *mcp.ClientSession, name string, args map[string]any, failed bool, want string) {
	t.Helper()
	result := must(session.CallTool(t.Context(), &mcp.CallToolParams{Name: name, Arguments: args}))
	if text := result.Content[0].(*mcp.TextContent).Text; result.IsError != failed || !strings.Contains(text, want) {
		t.Errorf("%s gave %q, error %t; want %q", name, text, result.IsError, want)
	}
}

func TestExtismsOwnPluginsBehaveOrFailCleanly(t *testing.T) {
	tests := map[string]struct {
		line string
		code int
		want string
	}{
		"alloc":            {"run_test", 0, ""},
		"config":           {"run_test", 0, `{"config": "hello"}`},
		"count_vowels":     {"count_vowels hello world", 0, `{"count":3,`},
		"count_vowels_std": {"_start hello world", 0, `{"count": 3, "config": "hello"`},
		"exit":             {"_start", 1, "exit_code(5)"},
		"fail":             {"run_test", 1, "Some error message"},
		"fs":               {"run_test", 1, "failed"},
		"fs_std":           {"run_test", 1, "failed"},
		"hello":            {"run_test", 0, "Hello, world!"},
		"hello_haskell":    {"testing John", 0, "Howdy, John"},
		"host":             {"run_test", 1, `imports "mult" from "extism:host/user"`},
		"host_memory":      {"run_test", 1, `imports "to_upper" from "host"`},
		"host_multiple":    {"say_green", 1, "which this host does not provide"},
		"http":             {"run_test", 3, "under no http service"},
		"http_headers":     {`http_get {"url":"http://127.0.0.1:0/"}`, 3, "under no http service"},
		"input_offset":     {"input_offset_length hello", 0, ""},
		"lib":              {"capitalize", 2, `no command "capitalize"`},
		"log":              {"run_test", 0, ""},
		"main":             {"run_test", 1, `from "lib", which this host does not provide`},
		"nested.c.instr":   {"_start", 1, "which this host does not provide"},
		"noop":             {"run_test", 0, ""},
		"println":          {"run_test", 0, "printed from the plugin"},
		"read_write":       {"try_read", 1, "Failed to read file"},
		"replace":          {"run_test an apple", 0, "an "},
		"sleep":            {"run_test", 0, "slept for 0 seconds"},
		"std_command":      {"_start ben", 0, "hello ben"},
		"var":              {"run_test", 0, "a: "},
	}
	files := must(filepath.Glob(testhost.ExtismPlugin(t, "*")))
	if len(files) != len(tests) {
		t.Errorf("Extism has %d plugins, and %d are tested", len(files), len(tests))
	}
	for _, path := range files {
		name := strings.TrimSuffix(filepath.Base(path), ".wasm")
		t.Run(name, func(t *testing.T) {
			test, name := tests[name], skill.NameFor(path)
			h := testhost.New(t, block(name, path)+`config = { thing = "hello", greeting = "Howdy", code = 5, duration = 0, path = "/absent" }`)
			h.Run(append([]string{"run", name}, strings.Fields(test.line)...)...).Expect(test.code, test.want)
		})
	}
}

func TestPlainExportsAreCommands(t *testing.T) {
	h := testhost.New(t, "")
	h.Run("add", testhost.ExtismPlugin(t, "count_vowels"), "--name", "vowels", "--yes").Expect(0, "nothing outside its sandbox")
	if got := h.Run("run", "vowels", "count_vowels", "hello world", "--json").JSON[struct{ Count int }](); got.Count != 3 {
		t.Errorf("got %+v", got)
	}
	h.Pipe("aeiou\r\n", "run", "vowels", "count-vowels").Expect(0, `"count":5`)
	expectTool(t, connect(t, h, "vowels"), "vowels_count_vowels", map[string]any{"input": "aa"}, false, `"count":2`)
	h.Run("add", testhost.ExtismPlugin(t, "host"), "--yes").Expect(2, `imports "mult"`)
}

func TestToolsOnTheCommandLineAndOverMCP(t *testing.T) {
	for _, version := range []string{"v1", "v2"} {
		t.Run(version, func(t *testing.T) {
			path := buildTools(t, version)
			h := testhost.New(t, block("bare", path)+"config = { bare = true }\n")
			h.Run("add", path, "--yes").Expect(0, "say_it_2")
			h.Run("run", "tools", "add", "--a=2", "--b", "3", "--json").Expect(0, `"sum": 5`)
			h.Run("run", "tools", "add", "--a=2").Expect(2, `"b" is missing`)
			h.Run("run", "tools", "say_it", `"hi" there`).Expect(0, `"hi" there`)
			h.Run("run", "tools", "say_it_2").Expect(1, "cannot do say_it")
			h.Run("run", "tools", "picture", "--json").Expect(0, "image/png")
			h.Run("run", "bare", "add", "--a=1", "--b=1").Expect(0, "done")
			h.Run("run", "bare", "picture").Expect(2, "no command")

			session := connect(t, h, "tools")
			expectTool(t, session, "tools_add", map[string]any{"a": 1, "b": 2}, false, `{"sum":3}`)
			expectTool(t, session, "tools_say_it", map[string]any{"text": "hi"}, false, "hi")
			expectTool(t, session, "tools_say_it_2", nil, true, "cannot do")
			picture := must(session.CallTool(t.Context(), &mcp.CallToolParams{Name: "tools_picture"})).Content[0]
			if image, ok := picture.(*mcp.ImageContent); !ok || image.MIMEType != "image/png" || len(image.Data) != 3 {
				t.Errorf("the picture came as %#v", picture)
			}

			// With every cache gone, listing still compiles nothing.
			if err := os.RemoveAll(h.Dirs().Cache); err != nil {
				t.Fatal(err)
			}
			h.Run("run", "tools", "add", "--help").Expect(0, "Both are whole.")
			listed := must(connect(t, h, "tools", "bare").ListTools(t.Context(), nil))
			if !slices.ContainsFunc(listed.Tools, func(tool *mcp.Tool) bool { return tool.Name == "bare_add" }) {
				t.Errorf("bare_add is not among %d tools", len(listed.Tools))
			}
			if compiled, _ := os.ReadDir(filepath.Join(h.Dirs().Cache, "compiled")); len(compiled) > 0 {
				t.Errorf("listing compiled %v", compiled)
			}
		})
	}
}

func TestBuiltInHTTPGoesThroughPolicy(t *testing.T) {
	var requests atomic.Int32
	handler := http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		requests.Add(1)
		w.Header().Set("X-Saw", r.Method+" "+r.URL.Path)
	})
	server := httptest.NewServer(handler)
	defer func() { server.Close() }()
	h := testhost.New(t, "")
	fetch := func(path string) testhost.Result {
		return h.Run("run", "web", "http_get", fmt.Sprintf(`{"url":%q}`, server.URL+path))
	}
	configure := func(service, grant string) {
		h.Configure(fmt.Sprintf("[services.api]\nkind = 'http'\nurl = '%s/v1'\n%s\n%s%s\n", server.URL, service, block("web", testhost.ExtismPlugin(t, "http_headers")), grant))
	}
	configure("trusted = true", "")
	fetch("/v1/a").Expect(3, "no grant")
	h.Run("run", testhost.ExtismPlugin(t, "http_headers"), "http_get", fmt.Sprintf(`{"url":%q}`, server.URL+"/v1/a")).Expect(3, "has no grants")
	configure("", "grants = { api = 'send' }")
	fetch("/v1/a").Expect(3, "sending is off", "trusted = true")
	fetch("/v2").Expect(3, "under no http service", "--http")
	configure("", "grants = { api = 'send' }\nsend = 'ask'")
	fetch("/v1/a").Expect(4, "GET "+server.URL+"/v1/a")
	if refused := h.Audit(audit.Filter{Skill: "web", Decision: audit.Refused}); requests.Load() != 0 || len(refused) != 3 {
		t.Fatalf("%d requests left, and %d refusals are on record", requests.Load(), len(refused))
	}
	configure("", "grants = { api = 'send' }\nsend = 'allow'\nsend_to = ['api']")
	fetch("/v1/a").Expect(0, "GET /v1/a")

	// A network blip fails one call, and not the daemon's later ones.
	configure("trusted = true", "grants = { api = 'read' }")
	h.Serve()
	fetch("/v1/b").Expect(0, "GET /v1/b")
	server.Close()
	fetch("/v1/b").Expect(5, "cannot be reached")
	server = &httptest.Server{Listener: must(net.Listen("tcp", server.Listener.Addr().String())), Config: &http.Server{Handler: handler}}
	server.Start()
	fetch("/v1/c").Expect(0, "GET /v1/c")
}
