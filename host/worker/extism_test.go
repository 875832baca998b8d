package worker

import (
	"bytes"
	"context"
	"errors"
	"io"
	"net"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"
)

var pluginFolder = sync.OnceValues(func() (string, error) {
	dir, err := exec.Command("go", "list", "-m", "-f", "{{.Dir}}", "github.com/extism/go-sdk").Output()
	return filepath.Join(strings.TrimSpace(string(dir)), "wasm"), err
})

// plugin returns one of the plugins that come with Extism's Go SDK.
func plugin(t *testing.T, name string) Module {
	t.Helper()
	dir, err := pluginFolder()
	must(t, err)
	wasm, err := os.ReadFile(filepath.Join(dir, name+".wasm"))
	must(t, err)
	return moduleOf(name, wasm)
}

func plain(export, input string) Call {
	return Call{Export: export, Input: []byte(input), Plain: true, Timeout: 2 * time.Minute}
}

func TestExtismPluginsBehaveOrFailCleanly(t *testing.T) {
	// want is part of the output, the prints or the error.
	tests := map[string]struct{ export, input, want string }{
		"alloc":            {"run_test", "", "ok "},
		"config":           {"run_test", "", `ok {"config": "hello"}`},
		"count_vowels":     {"count_vowels", "hello world", `ok {"count":3,`},
		"count_vowels_std": {"_start", "hello world", `ok {"count": 3, "config": "hello"`},
		"exit":             {"_start", "", "crashed: module closed with exit_code(5)"},
		"fail":             {"run_test", "", "failed: Some error message"},
		"fs":               {"run_test", "", "failed with status 1"},
		"fs_std":           {"run_test", "", "failed"},
		"hello":            {"run_test", "", "ok Hello, world!"},
		"hello_haskell":    {"testing", "John", "ok Howdy, John"},
		"host":             {"run_test", "", `imports "mult" from "extism:host/user"`},
		"host_memory":      {"run_test", "", `imports "to_upper" from "host"`},
		"host_multiple":    {"say_green", "", `from "extism:host/user", which this host does not provide`},
		"http":             {"run_test", "", "no access to HTTP"},
		"http_headers":     {"http_get", `{"url":"http://127.0.0.1:0/"}`, "no access to HTTP"},
		"input_offset":     {"input_offset_length", "hello", "ok "},
		"lib":              {"absent", "", `no such export: "absent"`},
		"log":              {"run_test", "", "ok "},
		"main":             {"run_test", "", `from "lib", which this host does not provide`},
		"nested.c.instr":   {"_start", "", "which this host does not provide"},
		"noop":             {"run_test", "", "ok "},
		"println":          {"run_test", "", "printed from the plugin"},
		"read_write":       {"try_read", "", "failed: Failed to read file"},
		"replace":          {"run_test", "an apple", "ok an "},
		"sleep":            {"run_test", "", "ok slept for 0 seconds"},
		"std_command":      {"_start", "ben", "ok hello ben"},
		"var":              {"run_test", "", "ok a: "},
	}
	dir, err := pluginFolder()
	must(t, err)
	if files, _ := filepath.Glob(filepath.Join(dir, "*.wasm")); len(files) != len(tests) {
		t.Errorf("Extism has %d plugins, and %d are tested", len(files), len(tests))
	}
	pool := newPool(t, Options{})
	for name, test := range tests {
		t.Run(name, func(t *testing.T) {
			m, c := plugin(t, name), plain(test.export, test.input)
			c.Config = map[string]string{"thing": "hello", "greeting": "Howdy", "code": "5", "duration": "0", "path": "/absent"}
			// The second call finds the instance that the first one left, or a new one.
			for range 2 {
				var got bytes.Buffer
				c.Prints = &got
				if output, err := pool.Call(t.Context(), m, c); err != nil {
					got.WriteString(err.Error())
				} else {
					got.WriteString("ok " + string(output))
				}
				if !strings.Contains(got.String(), test.want) {
					t.Fatalf("got %q, want %q in it", got.String(), test.want)
				}
			}
		})
	}
}

func TestExtismVarsLastAsLongAsTheInstance(t *testing.T) {
	pool, m := newPool(t, Options{}), plugin(t, "count_vowels")
	mustCall(t, pool, m, plain("count_vowels", "aaa"))
	if got := mustCall(t, pool, m, plain("count_vowels", "ba")); !strings.Contains(got, `"count":1,"total":4`) {
		t.Errorf("got %s", got)
	}
}

func TestAMissingImportIsNamed(t *testing.T) {
	_, err := newPool(t, Options{}).Call(t.Context(), plugin(t, "host"), plain("run_test", ""))
	if missing, ok := errors.AsType[*MissingImport](err); !ok || missing.Name != "mult" {
		t.Errorf("got %v", err)
	}
}

func TestInputThatDoesNotFitIsNotDropped(t *testing.T) {
	c := plain("run_test", strings.Repeat("a", 9<<20))
	c.MemoryBytes = 8 << 20
	_, err := newPool(t, Options{}).Call(t.Context(), plugin(t, "hello"), c)
	wantStopped(t, err, Allocated)
}

func TestBuiltInHTTPGoesToTheHostAndFollowsNoRedirect(t *testing.T) {
	var requests []HTTPRequest
	c := plain("http_get", `{"url":"http://127.0.0.1:0/a?b=c","method":"put","headers":{"x-asked":"yes"}}`)
	c.HTTP = func(_ context.Context, request HTTPRequest) (HTTPResponse, error) {
		requests = append(requests, request)
		return HTTPResponse{Status: http.StatusFound, Headers: map[string]string{"location": "/elsewhere"}}, nil
	}
	wantOutput(t, newPool(t, Options{}), plugin(t, "http_headers"), c, `{"location":"/elsewhere"}`)
	if r := requests[0]; len(requests) != 1 || r.Method != http.MethodPut || r.URL != "http://127.0.0.1:0/a?b=c" || r.Headers["X-Asked"] != "yes" {
		t.Errorf("the host got %+v", requests)
	}
}

func TestANetworkBlipFailsOnlyOneCall(t *testing.T) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	must(t, err)
	address := listener.Addr().String()
	must(t, listener.Close())

	// Whatever the plugin asks for, the host fetches from the test's own server.
	pool, m, c := newPool(t, Options{}), plugin(t, "http"), plain("run_test", "")
	c.HTTP = func(context.Context, HTTPRequest) (HTTPResponse, error) {
		response, err := http.Get("http://" + address)
		if err != nil {
			return HTTPResponse{}, err
		}
		defer response.Body.Close()
		body, err := io.ReadAll(response.Body)
		return HTTPResponse{Status: response.StatusCode, Body: body}, err
	}
	_, err = pool.Call(t.Context(), m, c)
	if _, ok := errors.AsType[*net.OpError](err); !ok || strings.Contains(err.Error(), "\n") {
		t.Fatalf("got %v, want a plain connection error", err)
	}

	listener, err = net.Listen("tcp", address)
	must(t, err)
	server := &http.Server{Handler: http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		_, _ = io.WriteString(w, "back again")
	})}
	go func() { _ = server.Serve(listener) }()
	defer server.Close()
	wantOutput(t, pool, m, c, "back again")
}
