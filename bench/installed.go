package main

import (
	"bufio"
	"cmp"
	"errors"
	"fmt"
	"io"
	"os/exec"
	"path/filepath"
	"strings"
	"time"

	"github.com/skillhost/skillhost/bench/measure"
)

const (
	installedMany   = 50
	installedRounds = 100
	// installedSlack is how much longer many skills may take than three.
	installedSlack = 1.2
)

func init() { register("installed", benchInstalled) }

// benchInstalled compares a home with 3 skills to one with 50.
func benchInstalled(b *Bench) error {
	hello := filepath.Join(b.Dir, "hello.wasm")
	if _, err := measure.Output(exec.Command("go", "run", "./examples/hello", "-o", hello)); err != nil {
		return err
	}
	few, err := homeWithSkills(b, hello, 3)
	if err != nil {
		return err
	}
	many, err := homeWithSkills(b, hello, installedMany)
	if err != nil {
		return err
	}
	for _, c := range []struct {
		name string
		work func(*Home) (time.Duration, error)
		// slack is zero for no target: a list of more tools is more work.
		slack float64
	}{
		{"host run", func(h *Home) (time.Duration, error) { return measure.Once(h.Work("Hello", "run", "hello0", "greet")) }, installedSlack},
		{"MCP handshake", func(h *Home) (time.Duration, error) { return handshake(h.Command("mcp"), false) }, installedSlack},
		{"MCP handshake and tool list", func(h *Home) (time.Duration, error) { return handshake(h.Command("mcp"), true) }, 0},
	} {
		// Taking turns spreads the machine's noise over both.
		var samples [2]measure.Samples
		for round := range 2 * installedRounds {
			took, err := c.work([]*Home{few, many}[round%2])
			if err != nil {
				return err
			}
			samples[round%2] = append(samples[round%2], took)
		}
		base := samples[0].Median()
		row := Row{Name: fmt.Sprintf("%s, %d skills", c.name, installedMany), Ours: Took(samples[1].Median()), Peer: Took(base), PeerName: "3 skills"}
		if c.slack > 0 {
			row.Limit = Took(time.Duration(float64(base) * c.slack))
		}
		b.Report(row)
	}
	return nil
}

// homeWithSkills has two built-in skills, and copies of module for the rest.
func homeWithSkills(b *Bench, module string, count int) (*Home, error) {
	home, err := b.NewHome("skills.slack-draft.enabled = false\n")
	for i := 0; err == nil && i < count-2; i++ {
		err = home.Work("Added", "add", module, "--yes", "--name", fmt.Sprint("hello", i))()
	}
	return home, err
}

// handshake times "host mcp" from its start to its answer.
func handshake(server *exec.Cmd, list bool) (time.Duration, error) {
	requests := [][2]string{{`{"jsonrpc":"2.0","id":1,"method":"initialize","params":{"protocolVersion":"2025-06-18",` +
		`"capabilities":{},"clientInfo":{"name":"bench","version":"1"}}}`, "serverInfo"}}
	if list {
		requests = append(requests, [2]string{`{"jsonrpc":"2.0","method":"notifications/initialized"}` + "\n" +
			`{"jsonrpc":"2.0","id":2,"method":"tools/list"}`, "hello0_greet"})
	}
	in, inErr := server.StdinPipe()
	out, outErr := server.StdoutPipe()
	started := time.Now()
	if err := cmp.Or(inErr, outErr, server.Start()); err != nil {
		return 0, err
	}
	defer func() { _, _ = in.Close(), server.Wait() }()
	replies := bufio.NewReader(out)
	for _, request := range requests {
		_, _ = io.WriteString(in, request[0]+"\n") // if this fails, so does the read
		if reply, err := replies.ReadString('\n'); err != nil || !strings.Contains(reply, request[1]) {
			return 0, errors.Join(fmt.Errorf("host mcp answered %.200q", reply), err)
		}
	}
	return time.Since(started), nil
}
