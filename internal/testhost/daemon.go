package testhost

import (
	"os"
	"os/exec"
	"path/filepath"

	"github.com/skillhost/skillhost/host/control"
	"github.com/skillhost/skillhost/hostfns/presence"
)

// Daemon is a running "host serve".
type Daemon struct {
	host    *Host
	command *exec.Cmd
	ended   chan struct{}
}

// Serve starts the daemon and waits until it answers. It is stopped when the test ends.
func (h *Host) Serve() *Daemon {
	h.t.Helper()
	d := &Daemon{host: h, command: h.Command("serve"), ended: make(chan struct{})}
	log, err := os.OpenFile(d.logPath(), os.O_CREATE|os.O_WRONLY|os.O_APPEND, 0o600)
	h.check(err)
	defer log.Close()
	d.command.Stdout, d.command.Stderr = log, log
	d.command.Cancel = nil // it lives as long as its test, however long that is
	h.check(d.command.Start())
	go func() {
		_ = d.command.Wait()
		close(d.ended)
	}()
	h.t.Cleanup(func() {
		d.Kill()
		if h.t.Failed() && !h.logShown {
			h.logShown = true
			h.t.Logf("the daemon's log:\n%s", d.Log())
		}
	})
	Eventually(h.t, "the daemon answers", func() bool {
		select {
		case <-d.ended:
			h.t.Fatal("the daemon ended")
		default:
		}
		return control.Answers(h.Dirs())
	})
	return d
}

func (d *Daemon) logPath() string { return filepath.Join(d.host.Home, "serve.log") }

// Log returns what the home's daemons have printed.
func (d *Daemon) Log() string {
	log, _ := os.ReadFile(d.logPath())
	return string(log)
}

// PID is the daemon's process id.
func (d *Daemon) PID() int { return d.command.Process.Pid }

// URL returns the address of a door: "mcp" or "dashboard".
func (d *Daemon) URL(door string) string { return presence.Read(d.host.Dirs()).Doors[door].URL }

// AwaitConnected waits until the daemon receives a service's events.
func (d *Daemon) AwaitConnected(service string) {
	d.host.t.Helper()
	Eventually(d.host.t, service+" is connected", func() bool { return presence.Read(d.host.Dirs()).Services[service].Connected })
}

// Stop ends the daemon cleanly.
func (d *Daemon) Stop() {
	d.host.t.Helper()
	d.host.Run("stop").Expect(0)
	<-d.ended
}

// Kill ends the daemon as a crash would.
func (d *Daemon) Kill() {
	_ = d.command.Process.Kill()
	<-d.ended
}
