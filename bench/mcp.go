package main

import (
	"bytes"
	"fmt"
	"io"
	"net"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"time"

	"github.com/skillhost/skillhost/bench/history"
	"github.com/skillhost/skillhost/bench/measure"
	"github.com/skillhost/skillhost/internal/standin/signalcli"
)

// The peer is not run here. Its figures were taken from signal-mcp 1.33.0 behind
// a stateless HTTP front, on two shared cores, over a history of the same shape.
const mcpPeer = "signal-mcp (recorded)"

const (
	mcpSecret = "bench"
	mcpStarts = 10
	// mcpCalls leaves every call of get_unread a full page.
	mcpCalls = history.Unread/50 - 1
)

// mcpGoal is the peer's figure, and how many times better we aim to be; 0 for no aim.
type mcpGoal struct{ peer, ratio float64 }

type mcpCase struct {
	name, tool, arguments string
	want                  string // in the reply, so that no error or empty list is timed
	small, large          mcpGoal
}

func mcpCases() []mcpCase {
	chat := func(id string) string { return fmt.Sprintf(`{"recipient":%q}`, id) }
	word := func(word string) string { return fmt.Sprintf(`{"query":%q}`, word) }
	return []mcpCase{
		{"get_conversation, typical chat", "get_conversation", chat(history.TypicalChat), `"body"`, mcpGoal{3.5, 2}, mcpGoal{33, 10}},
		{"get_conversation, busiest chat", "get_conversation", chat(history.BusiestChat), `"body"`, mcpGoal{4, 2}, mcpGoal{38, 10}},
		{"search_messages, rare word", "search_messages", word(history.RareWord), `"body"`, mcpGoal{1.9, 2}, mcpGoal{2.6, 0}},
		{"search_messages, common word", "search_messages", word(history.CommonWord), `"body"`, mcpGoal{3.2, 2}, mcpGoal{22, 10}},
		{"list_conversations", "list_conversations", "{}", history.TypicalChat, mcpGoal{29, 2}, mcpGoal{681, 10}},
		{"get_unread", "get_unread", "{}", `"body"`, mcpGoal{4.2, 2}, mcpGoal{4.5, 0}},
		{"send_message", "send_message", `{"recipient":"` + signalcli.Alice.Number + `","message":"hello"}`, `"sent"`, mcpGoal{3.6, 0}, mcpGoal{3.9, 0}},
	}
}

func init() {
	register("mcp-10k", func(b *Bench) error {
		return benchMCP(b, 10_000, func(c mcpCase) mcpGoal { return c.small }, mcpGoal{488, 4}, mcpGoal{72, 2})
	})
	register("mcp-200k", func(b *Bench) error {
		return benchMCP(b, 200_000, func(c mcpCase) mcpGoal { return c.large }, mcpGoal{553, 4}, mcpGoal{199, 2})
	})
}

func benchMCP(b *Bench, messages int, goal func(mcpCase) mcpGoal, start, memory mcpGoal) error {
	server, err := newMCPServer(b, messages)
	if err != nil {
		return err
	}
	report := func(name string, ours Figure, g mcpGoal) {
		name = fmt.Sprintf("MCP, %dk messages: %s", messages/1000, name)
		b.Report(Row{Name: name, Ours: ours, Peer: Figure{Amount: g.peer, Unit: ours.Unit}, PeerName: mcpPeer, Ratio: g.ratio})
	}
	var starts measure.Samples
	for i := range mcpStarts + 1 {
		server.stop()
		took, err := measure.Once(func() error { return server.start(mcpCases()[0]) })
		if err != nil {
			return err
		}
		if i > 0 { // the first start compiles
			starts = append(starts, took)
		}
	}
	usage, err := measure.Tree(server.process.Process.Pid)
	if err != nil {
		return err
	}
	report("start to first result", Took(starts.Median()), start)
	report("memory after it", Memory(usage.Resident), memory)
	for _, c := range mcpCases() {
		samples, err := measure.Repeat(mcpCalls, func() error { return server.call(c) })
		if err != nil {
			return err
		}
		report(c.name, Took(samples.Median()), goal(c))
	}
	return nil
}

// mcpServer is "host serve" over a filled store, and one keep-alive client.
type mcpServer struct {
	home    *Home
	url     string
	process *exec.Cmd
	reply   bytes.Buffer
}

func newMCPServer(b *Bench, messages int) (*mcpServer, error) {
	signal, err := signalcli.Start(signalcli.Options{})
	if err != nil {
		return nil, err
	}
	b.Cleanup(signal.Close)
	free, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return nil, err
	}
	defer free.Close()
	home, err := b.NewHome(fmt.Sprintf(`
services.signal-cli = { url = %q, account = %q }
services.signal-desktop.enabled = false
services.slack.enabled = false
skills.signal-cli = { send = "allow", send_to = ["*"], send_limit = "1000/m" }
mcp.listen = %q
dashboard.listen = "127.0.0.1:0"
`, signal.URL(), signalcli.Me.Number, free.Addr()))
	if err != nil {
		return nil, err
	}
	if err := os.WriteFile(filepath.Join(home.Dir, "secret"), []byte(mcpSecret), 0o600); err != nil {
		return nil, err
	}
	server := &mcpServer{home: home, url: fmt.Sprintf("http://%s/mcp", free.Addr())}
	b.Cleanup(server.stop)
	return server, history.Fill(b.Context, home.Dir, messages)
}

// start returns once the first call has been answered.
func (s *mcpServer) start(first mcpCase) error {
	s.process = s.home.Command("serve")
	err := s.process.Start()
	if err != nil {
		s.process = nil
		return err
	}
	for deadline := time.Now().Add(time.Minute); time.Now().Before(deadline); time.Sleep(time.Millisecond) {
		if err = s.call(first); err == nil {
			break
		}
	}
	return err
}

func (s *mcpServer) stop() {
	if s.process == nil {
		return
	}
	if s.home.Command("stop").Run() != nil {
		_ = s.process.Process.Kill()
	}
	_ = s.process.Wait()
	s.process = nil
}

func (s *mcpServer) call(c mcpCase) error {
	body := fmt.Sprintf(`{"jsonrpc":"2.0","id":1,"method":"tools/call","params":{"name":%q,"arguments":%s}}`, c.tool, c.arguments)
	request, err := http.NewRequestWithContext(s.home.bench.Context, http.MethodPost, s.url, strings.NewReader(body))
	if err != nil {
		return err
	}
	request.Header = http.Header{
		"Authorization": {"Bearer " + mcpSecret}, "Content-Type": {"application/json"},
		"Accept": {"application/json, text/event-stream"}, "Mcp-Protocol-Version": {"2025-06-18"},
	}
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		return err
	}
	defer response.Body.Close()
	s.reply.Reset()
	if _, err := io.Copy(&s.reply, response.Body); err != nil {
		return err
	}
	if !bytes.Contains(s.reply.Bytes(), []byte(c.want)) || bytes.Contains(s.reply.Bytes(), []byte(`"isError"`)) {
		return fmt.Errorf("%s answered %.300s", c.tool, s.reply.Bytes())
	}
	return nil
}
