//go:build unix

package check

import (
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/skillhost/skillhost/policy"
)

// carelessServer has no guard, lists a hidden tool, runs it, and fails the read tool.
func carelessServer(w http.ResponseWriter, r *http.Request) {
	body, _ := io.ReadAll(r.Body)
	result := `{"content":[]}`
	switch {
	case r.Host == "mcp.example.org":
		w.WriteHeader(http.StatusMisdirectedRequest)
	case strings.Contains(string(body), "tools/list"):
		result = `{"tools":[{"name":"get_webhook"},{"name":"store_stats"}]}`
	case strings.Contains(string(body), readTool):
		result = `{"content":[],"isError":true}`
	}
	_, _ = io.WriteString(w, `{"jsonrpc":"2.0","id":1,"result":`+result+`}`)
}

// That they all pass against the real server is tested through the binary.
func TestEveryCheckCanFail(t *testing.T) {
	server := httptest.NewServer(http.HandlerFunc(carelessServer))
	defer server.Close()
	dir := t.TempDir()
	script := "#!/bin/sh\necho inactive\nexit 3\n"
	if err := os.WriteFile(filepath.Join(dir, "systemctl"), []byte(script), 0o700); err != nil {
		t.Fatal(err)
	}
	if err := os.Chmod(dir, 0o755); err != nil {
		t.Fatal(err)
	}
	t.Setenv("PATH", dir)
	target := Target{
		URL: server.URL + "/mcp", PublicHosts: []policy.PublicHost{"mcp.example.org"}, Hidden: []string{"get_webhook"},
		Listen: "0.0.0.0:1", DaemonURL: "http://signal.invalid", Secrets: []string{filepath.Join(dir, "systemctl")},
		Private: []string{dir}, Units: []string{"signal-cli"},
	}
	results := Run(t.Context(), target)
	if len(results) != 20 || results[0].Status != Pass {
		t.Fatalf("got %+v", results)
	}
	for _, r := range results[1:] {
		if r.Status != Fail || r.Detail == "" {
			t.Errorf("did not fail: %+v", r)
		}
	}
	server.Close()
	if r := Run(t.Context(), target)[0]; r.Status != Fail || !strings.Contains(r.Detail, "host start") {
		t.Errorf("without a server: %+v", r)
	}
}
