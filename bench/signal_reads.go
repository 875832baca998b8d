package main

import (
	"github.com/skillhost/skillhost/bench/measure"
)

func init() { register("signal-reads", signalReads) }

// signalReads compares each read, over MCP, at two sizes of the store. Filling the larger takes a minute and 550 MB.
func signalReads(b *Bench) error {
	small, err := timeReads(b, 10_000)
	if err != nil {
		return err
	}
	large, err := timeReads(b, 2_000_000)
	if err != nil {
		return err
	}
	for i, row := range large {
		row.Name = "2 million messages: " + row.Name
		row.Peer, row.PeerName = small[i].Ours, "at 10,000"
		row.Limit = Figure{Amount: 2 * row.Peer.Amount, Unit: row.Peer.Unit}
		b.Report(row)
	}
	return nil
}

func timeReads(b *Bench, messages int) ([]Row, error) {
	server, err := b.ourMCP(messages)
	if err != nil {
		return nil, err
	}
	defer server.stop()
	if err := server.start(mcpCases()[0]); err != nil {
		return nil, err
	}
	var rows []Row
	for _, c := range mcpCases() {
		if c.tool == "send_message" {
			continue
		}
		samples, err := measure.Repeat(mcpCalls, func() error { return server.call(c) })
		if err != nil {
			return nil, err
		}
		rows = append(rows, Row{Name: c.name, Ours: Took(samples.Median())})
	}
	usage, err := measure.Tree(server.process.Process.Pid)
	return append(rows, Row{Name: "memory of daemon and workers after the reads", Ours: Memory(usage.Resident)}), err
}
