package main

import (
	"bytes"
	_ "embed"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"time"

	"github.com/skillhost/skillhost/bench/history"
	"github.com/skillhost/skillhost/bench/measure"
	"github.com/skillhost/skillhost/internal/home"
	"github.com/skillhost/skillhost/internal/standin/signalcli"
)

const mcpSecret = "bench"

//go:embed signal_mcp.py
var signalMCPFront string

// mcpServer is an MCP server over HTTP, and one keep-alive client.
type mcpServer struct {
	bench   *Bench
	signal  *signalcli.Daemon
	address string
	command func() *exec.Cmd
	process *exec.Cmd
	reply   bytes.Buffer
}

// newMCPServer starts a stand-in for signal-cli and picks a free port. The caller sets the command.
func (b *Bench) newMCPServer() (*mcpServer, error) {
	signal, err := signalcli.Start(signalcli.Options{})
	if err != nil {
		return nil, err
	}
	b.Cleanup(signal.Close)
	server := &mcpServer{bench: b, signal: signal}
	b.Cleanup(server.stop)
	server.address, err = freeAddress()
	return server, err
}

func freeAddress() (string, error) {
	free, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return "", err
	}
	return free.Addr().String(), free.Close()
}

// ourMCP is "host serve" over a store with that many messages.
func (b *Bench) ourMCP(messages int) (*mcpServer, error) {
	server, err := b.newMCPServer()
	if err != nil {
		return nil, err
	}
	h, err := b.NewHome(fmt.Sprintf(`
services.signal-cli = { url = %q, account = %q }
services.signal-desktop.enabled = false
services.slack.enabled = false
skills.signal-cli = { send = "allow", send_to = ["*"], send_limit = "1000/m" }
mcp.listen = %q
dashboard.listen = "127.0.0.1:0"
`, server.signal.URL(), signalcli.Me.Number, server.address))
	if err != nil {
		return nil, err
	}
	server.command = func() *exec.Cmd { return h.Command("serve") }
	return server, errors.Join(home.WriteFile(filepath.Join(h.Dir, "secret"), []byte(mcpSecret)), history.Fill(b.Context, h.Dir, messages))
}

// signalMCP is the peer over the same history, run by a Python that can import it.
func (b *Bench) signalMCP(python string, messages int) (*mcpServer, error) {
	server, err := b.newMCPServer()
	if err != nil {
		return nil, err
	}
	dir := filepath.Join(b.Dir, "signal-mcp")
	front := func(args ...string) *exec.Cmd {
		cmd := exec.CommandContext(b.Context, python, append([]string{"-c", signalMCPFront}, args...)...)
		cmd.Env = []string{"HOME=" + dir, "PATH=" + os.DevNull} // so that it can start no signal-cli
		return cmd
	}
	_, port, _ := net.SplitHostPort(server.address)
	server.command = func() *exec.Cmd { return front(port, server.signal.URL()+"/api/v1/rpc", signalcli.Me.Number) }
	// With its watch service installed, it answers from the store and does not poll.
	if err := home.WriteFile(filepath.Join(dir, ".config/systemd/user/signal-mcp-watch.service"), nil); err != nil {
		return nil, err
	}
	if _, err := measure.Output(front()); err != nil {
		return nil, err
	}
	return server, history.FillSignalMCP(filepath.Join(dir, ".local/share/signal-mcp/messages.db"), messages)
}

// start returns once the first call has been answered.
func (s *mcpServer) start(first mcpCase) error {
	process := s.command()
	err := process.Start()
	if err != nil {
		return err
	}
	s.process = process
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
	if s.process.Process.Signal(syscall.SIGTERM) != nil {
		_ = s.process.Process.Kill()
	}
	_ = s.process.Wait()
	s.process = nil
}

func (s *mcpServer) call(c mcpCase) error {
	body := fmt.Sprintf(`{"jsonrpc":"2.0","id":1,"method":"tools/call","params":{"name":%q,"arguments":%s}}`, c.tool, c.arguments)
	request, err := http.NewRequestWithContext(s.bench.Context, http.MethodPost, "http://"+s.address+"/mcp", strings.NewReader(body))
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
	if !bytes.Contains(s.reply.Bytes(), []byte(c.want)) || bytes.Contains(s.reply.Bytes(), []byte(`"isError":true`)) {
		return fmt.Errorf("%s answered %.300s", c.tool, s.reply.Bytes())
	}
	return nil
}
