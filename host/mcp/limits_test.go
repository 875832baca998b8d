package mcp

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"reflect"
	"strings"
	"testing"
	"time"
	"unicode/utf8"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/skillhost/skillhost/host/mcp/token"
	"github.com/skillhost/skillhost/host/skill"
	"github.com/skillhost/skillhost/internal/limittest"
	"github.com/skillhost/skillhost/internal/testhost"
	"github.com/skillhost/skillhost/sdk/abi"
)

func TestLargeResultsComeInPagesThatLoseNothing(t *testing.T) {
	limittest.Cap(t)
	h := testhost.New(t, fixture(t, "f"))
	url := h.Serve().URL("mcp")
	other := connect(t, overHTTP(h, url, "other", "--skills", "f"), "", nil)
	for _, transport := range []sdk.Transport{stdio(h), overHTTP(h, url, "agent", "--skills", "f")} {
		s := connect(t, transport, "", nil)
		const total = 2500
		var rows []string
		for a := s.call("f_rows", `{"n":%d}`, total); ; {
			n := a.says("").notice()
			var page []string
			if err := json.Unmarshal(n.Result, &page); err != nil || utf8.RuneCountInString(a.text()) > MaxResult {
				t.Fatalf("a page of %d bytes: %v", len(a.text()), err)
			}
			if rows = append(rows, page...); n.Status == "last_page" {
				break
			}
			if left := n.LeftOut[0]; left.Left != total-len(rows) {
				t.Fatalf("after %d rows: %+v", len(rows), left)
			}
			other.call(continueTool, `{"id":%q}`, n.LeftOut[0].Continue).refuses("nothing is kept")
			a = s.call(continueTool, `{"id":%q}`, n.LeftOut[0].Continue)
		}
		for i := range total {
			if !strings.HasPrefix(rows[i], fmt.Sprintf("row %d: \"<é>\"\n", i)) {
				t.Fatalf("row %d is %q", i, rows[i])
			}
		}
		if a := s.call("f_fail", `{"n":%d}`, 2*MaxResult).refuses("left_out"); len(a.text()) > MaxResult {
			t.Errorf("an error has %d bytes", len(a.text()))
		}
		s.call("f_garbage", "{}").refuses("not JSON")
	}
}

func TestSplicedResultsEqualThoseThatTheSDKEncodes(t *testing.T) {
	h := testhost.New(t, fixture(t, "f"))
	spliced := connect(t, overHTTP(h, h.Serve().URL("mcp"), "agent", "--skills", "f"), "", nil)
	want := connect(t, stdio(h), "", nil).call("f_rows", `{"n":100}`).says("row 99")
	streamed := params("f_rows", `{"n":100}`)
	streamed.SetProgressToken("p")
	for _, p := range []*sdk.CallToolParams{params("f_rows", `{"n":100}`), streamed} {
		if got := spliced.send(p); got.text() != want.text() || !reflect.DeepEqual(got.StructuredContent, want.StructuredContent) {
			t.Errorf("got %.200s and %.200v", got.text(), got.StructuredContent)
		}
	}
}

// impatient serves in this process, so that its time limits can be short.
func impatient(t *testing.T, options *sdk.ClientOptions) session {
	host := must(skill.Open(skill.Options{Home: testhost.New(t, fixture(t, "f")).Dirs()}))
	t.Cleanup(func() { _ = host.Close() })
	access := token.Access{Skills: []string{"f"}, Ceiling: abi.Read}
	if err := host.Invoke(t.Context(), skill.Request{Skill: "f", Command: "rows", Caller: access.Caller("compile")}).Err(); err != nil {
		t.Fatal(err)
	}
	server := New(t.Context(), host)
	server.callLimit, server.jobWait = 2*time.Second, 100*time.Millisecond
	serverIn, clientOut := io.Pipe()
	clientIn, serverOut := io.Pipe()
	go func() {
		_ = server.ServeStdio(t.Context(), "mcp", access, serverIn, serverOut)
		_ = serverOut.Close()
	}()
	return connect(t, &sdk.IOTransport{Reader: clientIn, Writer: clientOut}, "", options)
}

func TestCallsStopButLongOnesGoOn(t *testing.T) {
	limittest.Cap(t, "Long command: 8 at once")
	progress := make(chan string, 100)
	s := impatient(t, &sdk.ClientOptions{ProgressNotificationHandler: func(_ context.Context, r *sdk.ProgressNotificationClientRequest) {
		progress <- r.Params.Message
	}})
	n := s.call("f_import", `{"n":60}`).says(`"status":"running"`).notice()
	for {
		p := params(continueTool, fmt.Sprintf(`{"id":%q}`, n.Continue))
		p.SetProgressToken("p")
		a := s.send(p).says("")
		if a.text() == "done" {
			break
		}
		n = a.notice()
	}
	if line := <-progress; !strings.HasPrefix(line, "step") || !strings.HasPrefix(n.Progress, "step") {
		t.Errorf("the progress was %q and %q", line, n.Progress)
	}
	s.call("f_sleep", `{"n":1000}`).refuses("stopped after 2s")

	for i := range 8 {
		s.call("f_import", `{"n":%d}`, 10_000+i).says("running")
	}
	s.call("f_import", `{"n":10000}`).says("running")
	s.call("f_import", `{"n":9999}`).refuses("running already")
}

func TestKeptResultsAreBounded(t *testing.T) {
	limittest.Cap(t, "Kept for `skillhost_continue`: the newest 64 results")
	var kept keptResults
	keep := func(size int) string { return kept.add("a", size).addStep(func(call) reply { return reply{} }) }
	first, second := keep(1), keep(1)
	for range 64 - 2 {
		keep(1)
	}
	kept.step("a", first)
	if keep(1); kept.step("a", first) == nil || kept.step("a", second) != nil {
		t.Error("the least recently used did not go first")
	}
	limittest.Holds(t, "Kept for `skillhost_continue`: 128 MiB", 128<<20, func(n int) bool {
		kept.results = nil
		small := keep(1)
		return kept.step("a", keep(n-1)) != nil && kept.step("a", small) != nil
	})
}

func TestWhatIsCutToSize(t *testing.T) {
	limittest.Holds(t, "Result: 100,000 characters", 100_000, func(n int) bool {
		whole := []byte(`"` + strings.Repeat("é", n-2) + `"`)
		return bytes.Equal(new(Server).fit(new(client), reply{json: whole}).json, whole)
	})
	limittest.Holds(t, "A plugin's result with pictures or sound: 8 MiB", 8<<20, func(n int) bool {
		const result = `{"content":[{"type":"image","mimeType":"image/png","data":"AAAA"}]}`
		return mediaIn([]byte(result+strings.Repeat(" ", n-len(result)))) != nil
	})
	named := func(n int) *tool {
		return &tool{skill: &skill.Skill{Name: "s"}, command: &abi.Command{Name: strings.Repeat("n", n-len("s_"))}}
	}
	limittest.Holds(t, "A tool's name; a token's name: 64 characters", 64, func(n int) bool {
		added := named(n)
		if (&toolset{byName: map[string]*tool{}}).add(added); len(added.name) != 64 {
			t.Errorf("the name is %s", added.name)
		}
		return added.name == "s_"+added.command.Name
	})
	limittest.Keeps(t, "A line of progress: first 1,000 characters", 1000, func(n int) (kept int) {
		c := call{client: new(client), request: &sdk.CallToolRequest{Params: new(sdk.CallToolParamsRaw)}}
		c.invocation(named(3), func(line string) { kept = utf8.RuneCountInString(line) }).Progress(strings.Repeat("é", n))
		return kept
	})
}
