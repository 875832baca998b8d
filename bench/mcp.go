package main

import (
	"fmt"
	"os"

	"github.com/skillhost/skillhost/bench/history"
	"github.com/skillhost/skillhost/bench/measure"
	"github.com/skillhost/skillhost/internal/standin/signalcli"
)

const (
	// pythonVariable names a Python that can import signal-mcp. Without it, the peer's figures
	// are ones recorded from 1.33.0 on two shared cores, over a history of the same shape.
	pythonVariable = "SKILLHOST_BENCH_PYTHON"

	mcpStarts = 10
	// mcpCalls leaves every call of get_unread a full page.
	mcpCalls = history.Unread/50 - 1
)

// mcpGoal is the peer's recorded figure, and how many times better we aim to be; 0 for no aim.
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
		{"get_conversation, typical chat", "get_conversation", chat(history.TypicalChat), "body", mcpGoal{3.5, 2}, mcpGoal{33, 10}},
		{"get_conversation, busiest chat", "get_conversation", chat(history.BusiestChat), "body", mcpGoal{4, 2}, mcpGoal{38, 10}},
		{"search_messages, rare word", "search_messages", word(history.RareWord), "body", mcpGoal{1.9, 2}, mcpGoal{2.6, 0}},
		{"search_messages, common word", "search_messages", word(history.CommonWord), "body", mcpGoal{3.2, 2}, mcpGoal{22, 10}},
		{"list_conversations", "list_conversations", "{}", history.TypicalChat, mcpGoal{29, 2}, mcpGoal{681, 10}},
		{"get_unread", "get_unread", "{}", "body", mcpGoal{4.2, 2}, mcpGoal{4.5, 0}},
		{"send_message", "send_message", `{"recipient":"` + signalcli.Alice.Number + `","message":"hello"}`, "sent", mcpGoal{3.6, 0}, mcpGoal{3.9, 0}},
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
	names, goals := []string{"start to first result", "resident memory after it", "private memory after it"}, []mcpGoal{start, memory, {}}
	for _, c := range mcpCases() {
		names, goals = append(names, c.name), append(goals, goal(c))
	}
	server, err := b.ourMCP(messages)
	servers := []*mcpServer{server}
	if python := os.Getenv(pythonVariable); python != "" && err == nil {
		server, err = b.signalMCP(python, messages)
		servers = append(servers, server)
	}
	if err != nil {
		return err
	}
	figures, err := mcpFigures(servers)
	if err != nil {
		return err
	}
	ours := figures[0]
	for i, name := range names {
		row := Row{Name: fmt.Sprintf("MCP, %dk messages: %s", messages/1000, name), Ours: ours[i], Ratio: goals[i].ratio}
		if len(figures) > 1 {
			row.Peer, row.PeerName = figures[1][i], "signal-mcp"
		} else if goals[i].peer != 0 {
			row.Peer, row.PeerName = Figure{Amount: goals[i].peer, Unit: ours[i].Unit}, "signal-mcp, recorded"
		}
		b.Report(row)
	}
	return nil
}

// mcpFigures returns for each server the time to start, the two sizes after it, and the time of each case.
// The servers take turns at each case, since the machine's speed drifts within a minute.
func mcpFigures(servers []*mcpServer) (figures [][]Figure, err error) {
	figures = make([][]Figure, len(servers))
	for i, server := range servers {
		if figures[i], err = startFigures(server); err != nil {
			return nil, err
		}
	}
	for _, c := range mcpCases() {
		for i, server := range servers {
			samples, err := measure.Repeat(mcpCalls, func() error { return server.call(c) })
			if err != nil {
				return nil, err
			}
			figures[i] = append(figures[i], Took(samples.Median()))
		}
	}
	return figures, nil
}

// startFigures leaves the server running.
func startFigures(server *mcpServer) ([]Figure, error) {
	var starts measure.Samples
	for i := range mcpStarts + 1 {
		server.stop()
		took, err := measure.Once(func() error { return server.start(mcpCases()[0]) })
		if err != nil {
			return nil, err
		}
		if i > 0 { // the first start compiles
			starts = append(starts, took)
		}
	}
	usage, err := measure.Tree(server.process.Process.Pid)
	return []Figure{Took(starts.Median()), Memory(usage.Resident), Memory(usage.Private)}, err
}
