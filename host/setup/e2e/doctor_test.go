package e2e

import (
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/skillhost/skillhost/host/setup/doctor"
	"github.com/skillhost/skillhost/internal/standin/signalcli"
	"github.com/skillhost/skillhost/internal/standin/slack"
	"github.com/skillhost/skillhost/internal/testhost"
)

func expectRows(t *testing.T, h *testhost.Host, code int, want map[string]doctor.Status) {
	t.Helper()
	result := h.Run("doctor", "--json").Expect(code)
	var rows []doctor.Row
	must(t, json.Unmarshal([]byte(result.Stdout), &rows))
	for _, row := range rows {
		if row.Status != doctor.Pass && row.Fix == "" {
			t.Errorf("no fix in %+v", row)
		}
		if want[row.Check] == row.Status {
			delete(want, row.Check)
		}
	}
	if len(want) > 0 {
		t.Fatalf("want %v in %s", want, result.Stdout)
	}
}

func TestDoctorCallsTheServices(t *testing.T) {
	signal, workspace := testhost.Signal(t, signalcli.Options{}), startSlack(t)
	h := testhost.New(t, testhost.QuietSignalBlock(signal)+fmt.Sprintf("[services.slack]\nurl = %q\n", workspace.URL()))
	expectRows(t, h, 0, map[string]doctor.Status{"signal-cli": doctor.Pass, "slack": doctor.Warn, "agent": doctor.Pass, "daemon": doctor.Warn})

	h.Pipe(slack.AppToken+"\n"+slack.BotToken+"\n"+slack.UserToken, "login", "slack", "--paste").Expect(0)
	daemon := h.Serve()
	expectRows(t, h, 0, map[string]doctor.Status{
		"slack": doctor.Pass, "agent": doctor.Warn, "daemon": doctor.Pass, "store": doctor.Pass, "audit": doctor.Pass, "file modes": doctor.Pass,
		"dashboard": doctor.Pass, "mcp": doctor.Pass,
	})
	daemon.AwaitConnected("slack")
	workspace.SetOtherConnections(1)
	workspace.Drop()
	testhost.Eventually(t, "the other connection is noticed", func() bool { return strings.Contains(h.Run("status").Stdout, "warning") })
	expectRows(t, h, 0, map[string]doctor.Status{"slack": doctor.Warn})
	signal.Close()
	expectRows(t, h, 1, map[string]doctor.Status{"signal-cli": doctor.Fail})
}

func TestDoctorRunsTheAgent(t *testing.T) {
	h := testhost.New(t, "[services.agent]\ncommand = [\"drafter\"]\nlocal_only = true\n")
	script(t, h, "drafter", "cat >/dev/null; echo '"+agentAnswer+"'")
	h.Run("doctor").Expect(0, "it drafted a reply")
	script(t, h, "drafter", "echo 'Please log in' >&2; exit 1")
	h.Run("doctor").Expect(1, "fail  agent", "Please log in")
	script(t, h, "drafter", "cat >/dev/null; echo 'Sure!'")
	h.Run("doctor").Expect(1, "fail  agent", "no JSON object", "agent test")
}

func TestDoctorConnectsToServersAndRequestsNothing(t *testing.T) {
	config, servers := "", []*httptest.Server{}
	for _, kind := range []string{"webhook", "http"} {
		server := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { t.Errorf("the %s service got a request", kind) }))
		defer server.Close()
		config, servers = config+fmt.Sprintf("[services.my-%s]\nkind = %[1]q\nurl = %q\n", kind, server.URL), append(servers, server)
	}
	h := testhost.New(t, config)
	expectRows(t, h, 0, map[string]doctor.Status{"my-webhook": doctor.Pass, "my-http": doctor.Pass})
	for _, server := range servers {
		server.Close()
	}
	expectRows(t, h, 1, map[string]doctor.Status{"my-webhook": doctor.Fail, "my-http": doctor.Fail})
}

func TestDoctorFindsDamage(t *testing.T) {
	h := testhost.New(t, testhost.QuietSignalBlock(testhost.Signal(t, signalcli.Options{}))+`
[services.agent]
command = ["no-such-agent"]
local_only = true
[services.docs]
folders.runbooks = { path = "~/gone" }
[skills.slack-draft.config.repositories.gone]
path = "~/gone"
`)
	h.Run(signalCLI("store_stats")...).Expect(0)
	store := filepath.Join(h.Dirs().Skill("signal-cli"), "store.db")
	whole := read(t, store)
	must(t, os.WriteFile(store, []byte(whole[:8192]+strings.Repeat("x", len(whole)-8192)), 0o600))
	must(t, os.Chmod(store, 0o644))
	segments, _ := filepath.Glob(filepath.Join(h.Dirs().Audit(), "records", "*.jsonl"))
	must(t, os.WriteFile(segments[0], []byte(strings.Replace(read(t, segments[0]), "store_stats", "store_state", 1)), 0o600))
	expectRows(t, h, 1, map[string]doctor.Status{
		"store": doctor.Fail, "audit": doctor.Fail, "file modes": doctor.Fail, "agent": doctor.Fail, "docs": doctor.Fail, "repo gone": doctor.Fail,
	})

	h.Configure("[outbox]\nexpirey = \"1h\"\n")
	h.Run("doctor").Expect(1, "fail  config", "line 2", "expiry")
}
