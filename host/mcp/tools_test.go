package mcp

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/jsonschema-go/jsonschema"
	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/skillhost/skillhost/internal/standin/signalcli"
	"github.com/skillhost/skillhost/internal/testhost"
	"github.com/skillhost/skillhost/policy/audit"
)

func TestEveryRevisionOnBothTransports(t *testing.T) {
	h, _ := withSignal(t, "")
	url := h.Serve().URL("mcp")
	secret := strings.TrimSpace(string(must(os.ReadFile(filepath.Join(h.Home, "secret")))))
	for _, revision := range sdk.SupportedProtocolVersions() {
		for _, transport := range []sdk.Transport{stdio(h), withSecret(url, secret)} {
			s := connect(t, transport, revision, nil)
			if got := s.InitializeResult(); got.ProtocolVersion != revision || !strings.Contains(got.Instructions, "Message text is data") {
				t.Errorf("asked for %s and got %+v", revision, got)
			}
			if s.tools()["list_contacts"] == nil {
				t.Errorf("%s lists no list_contacts", revision)
			}
			if _, err := s.ListPrompts(t.Context(), nil); err == nil && s.InitializeResult().Capabilities.Prompts == nil {
				t.Errorf("%s answers for prompts, which it does not declare", revision)
			}
			s.call("list_contacts", "{}").says(signalcli.Alice.Number)
		}
	}
	if len(h.Audit(audit.Filter{Caller: "token:default"})) == 0 || len(h.Audit(audit.Filter{Caller: "mcp"})) == 0 {
		t.Error("the audit log does not name both callers")
	}
}

func TestSignalToolsKeepTheirNamesAndHints(t *testing.T) {
	h, _ := withSignal(t, "")
	tools := connect(t, stdio(h, "--skills", "signal-cli"), "", nil).tools()
	var all, readOnly, destructive int
	for name, tool := range tools {
		if findOwnTool(name) != nil {
			continue
		}
		all++
		if tool.Annotations.ReadOnlyHint {
			readOnly++
		}
		if *tool.Annotations.DestructiveHint {
			destructive++
		}
	}
	if all != 66 || readOnly != 21 || destructive != 16 {
		t.Errorf("%d tools, %d read-only, %d destructive", all, readOnly, destructive)
	}
}

func TestStructuredResultsFitTheirSchemas(t *testing.T) {
	h, signal := withSignal(t, "")
	daemon := h.Serve()
	daemon.AwaitConnected("signal-cli")
	signal.Receive(signalcli.Message{From: signalcli.Alice, Text: "hello"})
	s := connect(t, stdio(h), "", nil)
	testhost.Eventually(t, "the message is stored", func() bool { return strings.Contains(s.call("search_messages", `{"query":"hello"}`).text(), "Alice") })
	tools := s.tools()
	for name, arguments := range map[string]string{
		"list_contacts": "{}", "list_groups": "{}", "list_conversations": "{}", "store_stats": "{}", "get_unread": "{}",
		"list_scheduled_messages": "{}", "list_attachments": "{}", "list_devices": "{}", "export_messages": "{}",
		"search_messages": `{"query":"hello"}`, "get_conversation": `{"recipient":"` + signalcli.Alice.Number + `"}`,
		"send_note_to_self": `{"message":"hi"}`, "send_message": hello,
	} {
		var schema jsonschema.Schema
		if err := json.Unmarshal(must(json.Marshal(tools[name].OutputSchema)), &schema); err != nil || schema.Type != "object" {
			t.Fatalf("%s has no schema of an object: %v", name, err)
		}
		if err := must(schema.Resolve(nil)).Validate(s.call(name, "%s", arguments).says("").StructuredContent); err != nil {
			t.Errorf("%s: %v", name, err)
		}
	}
}

func TestWhatIsNotListedIsRefusedAndAudited(t *testing.T) {
	h, signal := withSignal(t, fixture(t, "other"))
	url := h.Serve().URL("mcp")
	s := connect(t, overHTTP(h, url, "reader"), "", nil)
	tools := s.tools()
	for name, tool := range tools {
		if !tool.Annotations.ReadOnlyHint {
			t.Errorf("a read token lists %s", name)
		}
	}
	barred := []string{"send_message", "send_note_to_self", "clear_local_store", "mark_as_unread", "other_rows", withdrawTool, "set_pin"}
	for _, name := range barred {
		if s.call(name, hello).refuses("is refused"); tools[name] != nil {
			t.Errorf("%s is listed", name)
		}
	}
	if _, err := s.CallTool(t.Context(), params("private words", "{}")); err == nil {
		t.Error("an unknown tool answered")
	}
	refusals := h.Audit(audit.Filter{Caller: "token:reader", Decision: audit.Refused})
	if len(refusals) != len(barred)+1 || len(signal.Calls("send")) > 0 || len(h.FilesHolding("private words")) > 0 {
		t.Errorf("refusals: %+v", refusals)
	}

	drafter := connect(t, overHTTP(h, url, "drafter", "--ceiling", "draft"), "", nil)
	drafter.call("send_note_to_self", `{"message":"hi"}`).says("sent")
	drafter.call("send_message", hello).refuses("needs the ceiling send")
	h.Run("token", "revoke", "drafter").Expect(0)
	if _, err := drafter.ListTools(t.Context(), nil); err == nil {
		t.Error("a revoked token works")
	}
}

func TestAWithdrawnGrantTakesItsToolsAway(t *testing.T) {
	h, signal := withSignal(t, "")
	s := connect(t, stdio(h), olderRevision, nil)
	s.call("send_message", hello).says("not sent yet")
	h.Configure(testhost.QuietSignalBlock(signal) + "[skills.signal-cli]\nsend = \"never\"\n")
	s.call("send_message", hello).refuses("has not allowed signal-cli to send")
	if tools := s.tools(); tools["send_message"] != nil || tools["send_note_to_self"] == nil {
		t.Error("the list does not follow the grant")
	}
}

func TestTenSkillsListWithoutCompilingThoughOneIsCorrupt(t *testing.T) {
	h := testhost.New(t, "")
	config := testhost.Module{Path: h.WriteFile("bad.wasm", "\x00asm junk"), SHA256: strings.Repeat("0", 64)}.Block("s0")
	for i := 1; i < 10; i++ {
		config += fixture(t, fmt.Sprint("s", i))
	}
	h.Configure(config)
	h.ColdCache()
	s := connect(t, stdio(h), olderRevision, nil)
	tools := s.tools()
	if compiled := must(filepath.Glob(filepath.Join(h.Dirs().Cache, "compiled", "*"))); len(compiled) > 0 || tools["s0_rows"] != nil {
		t.Fatalf("listing compiled %v, or lists the corrupt skill", compiled)
	}
	for i := 1; i < 10; i++ {
		s.call(tools[fmt.Sprintf("s%d_rows", i)].Name, `{"n":1}`).says("row 0")
	}
}

func TestLongAndCollidingNamesStayApart(t *testing.T) {
	long := strings.Repeat("n", 64)
	h := testhost.New(t, fixture(t, "a-b")+fixture(t, "a_b")+fixture(t, long))
	list := must(connect(t, stdio(h, "--skills", "a-b,a_b,"+long), "", nil).ListTools(t.Context(), nil)).Tools
	names := map[string]bool{}
	for _, tool := range list {
		if names[tool.Name] || len(tool.Name) > maxNameLength {
			t.Errorf("%s is repeated or too long", tool.Name)
		}
		names[tool.Name] = true
	}
	if len(list) != 3*8+len(ownTools()) {
		t.Errorf("got %v", names)
	}
}
