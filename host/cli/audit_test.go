package cli_test

import (
	"bufio"
	"encoding/json"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/skillhost/skillhost/internal/standin/signalcli"
	"github.com/skillhost/skillhost/internal/testhost"
	"github.com/skillhost/skillhost/policy/audit"
	"github.com/skillhost/skillhost/policy/usage"
)

// homeWithSignal makes a home whose signal-cli service is a stand-in.
func homeWithSignal(t *testing.T) (h *testhost.Host, signal *signalcli.Daemon, config string) {
	signal = testhost.Signal(t, signalcli.Options{})
	config = testhost.SignalBlock(signal)
	return testhost.New(t, config), signal, config
}

func appendRecords(t *testing.T, h *testhost.Host, n int, r audit.Record) {
	log, err := audit.Open(h.Dirs().Audit())
	for ; err == nil && n > 0; n-- {
		err = log.Append(r)
	}
	if err != nil {
		t.Fatal(err)
	}
}

func TestAuditFiltersExportsAndFollows(t *testing.T) {
	h := testhost.New(t, "")
	h.Run("audit").Expect(0, "no such records")
	appendRecords(t, h, 60, audit.Record{Caller: "cli", Skill: "a", Decision: audit.Allowed})
	appendRecords(t, h, 2, audit.Record{Caller: "token:phone", Skill: "b", Decision: audit.Refused, Operation: "x\x1b[2J\nforged"})
	for flags, want := range map[string]int{
		"": 51, "--limit 0": 63, "--json": 62, "--json -n 3": 3, "--json --skill B": 2, "--json --caller token:phone": 2,
		"--json --decision Allowed": 60, "--json --since 1h": 62, "--json --until 1h": 0, "--decision refused": 3,
	} {
		out := h.Run(strings.Fields("audit " + flags)...).Expect(0).Stdout
		if got := strings.Count(out, "\n"); got != want || strings.Contains(out, "\x1b") {
			t.Errorf("%q gave %d lines, not %d:\n%s", flags, got, want, out)
		}
	}
	h.Run("audit").Expect(0, "Older records are left out")
	h.Run("audit", "--decision", "blocked").Expect(2, "refused")
	h.Run("audit", "--caller", "phone").Expect(2, "token:NAME")
	h.Run("audit", "--since", "whenever").Expect(2, "--since")

	follow := h.Command("audit", "--json", "--follow", "--skill", "b", "-n", "1")
	out, _ := follow.StdoutPipe()
	if err := follow.Start(); err != nil {
		t.Fatal(err)
	}
	defer func() { _ = follow.Process.Kill(); _ = follow.Wait() }()
	lines := bufio.NewScanner(out)
	for _, want := range []uint64{62, 63, 64} {
		var r audit.Record
		if lines.Scan(); json.Unmarshal(lines.Bytes(), &r) != nil || r.Seq != want {
			t.Fatalf("want record %d, got %s", want, lines.Bytes())
		}
		appendRecords(t, h, 1, audit.Record{Skill: "b"})
	}
}

func TestAuditVerifySaysWhereTheLogEndsUntilItIsPruned(t *testing.T) {
	h := testhost.New(t, "")
	appendRecords(t, h, 10, audit.Record{Skill: "a"})
	h.Run("audit", "verify").Expect(0, "10 records")
	path := filepath.Join(h.Dirs().Audit(), "records", "000000000001.jsonl")
	data, _ := os.ReadFile(path)
	if err := os.WriteFile(path, []byte(strings.Join(strings.SplitAfter(string(data), "\n")[:7], "")), 0o600); err != nil {
		t.Fatal(err)
	}
	h.Run("audit", "verify").Expect(1, "the log ends at record 7")
	appendRecords(t, h, 1, audit.Record{Skill: "a"})
	h.Run("audit", "verify", "--json").Expect(1, `"ok": false`, "records 8 to 10 are missing")

	h.Run("audit", "prune", "--before", "30d", "--yes").Expect(0, "Nothing is old enough")
	h.Run("audit", "prune", "--before", "tomorrow").Expect(3, "--yes", "damage")
	h.Run("audit", "prune", "--before", "tomorrow", "--dry-run").Expect(0, "Would remove 12")
	h.Run("audit", "prune", "--before", "tomorrow", "--yes").Expect(0, "Removed 12")
	h.Run("audit", "verify").Expect(0, "had found 1 problems")
}

func TestAuditReportOffersAGrantThatStillWorks(t *testing.T) {
	h, _, config := homeWithSignal(t)
	h.Run("run", "signal-cli", "list_contacts").Expect(0)
	h.Run("run", "signal-cli", "send_message", "--recipient", "Alice", "--message", "hi").Expect(3)
	report := h.Run("audit", "report", "signal-cli", "--json").JSON[[]usage.Skill]()[0]
	used := report.Services[slices.IndexFunc(report.Services, func(s usage.Service) bool { return s.Name == "signal-cli" })]
	if used.Granted != "send" || used.Used != "read" || used.Refused["send"] != 1 || report.Smaller["outbox"] != usage.None {
		t.Fatalf("got %+v", report)
	}

	text := h.Run("audit", "report").Expect(0, "1 send", "slack-draft: not used").Stdout
	offer, _, _ := strings.Cut(text[strings.Index(text, "grants = "):], "\n")
	h.Configure(config + "[skills.signal-cli]\n" + offer + "\n")
	h.Run("run", "signal-cli", "list_contacts").Expect(0)
	h.Run("run", "signal-cli", "send_message", "--recipient", "Alice", "--message", "hi", "--yes").Expect(3, "no grant")
	if again := h.Run("audit", "report").Stdout; strings.Contains(again, "grants = ") {
		t.Errorf("the smaller grant is offered again:\n%s", again)
	}
}
