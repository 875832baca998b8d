// Package demo is `host demo`: it starts stand-ins for Signal and Slack, points a
// scratch home at them, and shows the real binary at work. Each skill's part is one file.
package demo

import (
	"bytes"
	"context"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"runtime"
	"strings"

	"github.com/skillhost/skillhost/internal/home"
)

// Options configure Run.
type Options struct {
	Out io.Writer
	// Window shows the Signal Desktop stand-in on the desktop.
	Window bool
	// Exit ends the demo after the tour. Otherwise it lasts as long as its context.
	Exit bool
}

// part is one skill's share of the demo, with its stand-in running.
type part struct {
	title  string
	config string // its blocks of skills.toml
	show   func(*tour)
	toTry  [][]string
	close  func()
}

// commonConfig keeps the demo off the owner's folders and off the ports of their own daemon.
const commonConfig = `
[services.outbox]
path = "outbox"

[services.signal-desktop-db]
enabled = false

[mcp]
listen = "127.0.0.1:0"

[dashboard]
listen = "127.0.0.1:0"
`

// Run gives the tour. Whatever it started or wrote is gone when it returns.
func Run(ctx context.Context, options Options) error {
	program, err := os.Executable()
	if err != nil {
		return err
	}
	// A short name, because the daemon's socket is inside and its path has a limit.
	root, err := os.MkdirTemp("", "demo")
	if err != nil {
		return err
	}
	defer os.RemoveAll(root)
	t := &tour{ctx: ctx, options: options, program: program, root: root}

	t.say("Starting stand-ins for Signal and Slack. The people are made up, and nothing leaves this machine.")
	var parts []part
	config := commonConfig
	for _, start := range []func(*tour) (part, error){startDesktop, startSignalCLI, startSlack} {
		started, err := start(t)
		if err != nil {
			return err
		}
		defer started.close()
		parts = append(parts, started)
		config += started.config
	}
	t.check(home.WriteFile(t.dirs().ConfigFile(), []byte(config)))
	t.check(home.Make(filepath.Join(root, "outbox")))
	defer t.serve()()

	for _, part := range parts {
		t.heading(part.title)
		part.show(t)
	}
	t.heading("The audit log")
	t.say("All of that was recorded, refusals included, without any message text.")
	t.run("audit", "verify")
	if t.err != nil || options.Exit {
		return t.err
	}

	if invite(t, parts); t.err != nil {
		return t.err
	}
	<-ctx.Done()
	return nil
}

func invite(t *tour, parts []part) {
	t.heading("Your turn")
	setHome, program := "export %s=%s", commandLine(t.program)
	if runtime.GOOS == "windows" {
		setHome, program = "$env:%s = '%s'", "& "+program
	}
	lines := []string{fmt.Sprintf(setHome, home.Variable, t.root)}
	for _, part := range parts {
		for _, args := range part.toTry {
			lines = append(lines, program+" "+commandLine(args...))
		}
	}
	lines = append(lines, program+" dashboard")
	t.say("It is all still running. In another terminal:\n\n  %s", strings.Join(lines, "\n  "))
	link, err := t.command("dashboard", "--print").Output()
	t.check(err)
	t.say("A second Slack reply waits for your approval on the dashboard. This link signs in once:\n\n  %s", bytes.TrimSpace(link))
	t.say("Press Ctrl+C to stop the demo and remove its files.")
}
