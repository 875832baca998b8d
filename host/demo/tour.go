package demo

import (
	"bytes"
	"context"
	"fmt"
	"os"
	"os/exec"
	"slices"
	"strings"
	"time"

	"github.com/skillhost/skillhost/host/control"
	"github.com/skillhost/skillhost/hostfns/presence"
	"github.com/skillhost/skillhost/internal/display"
	"github.com/skillhost/skillhost/internal/home"
)

const (
	// patience allows for compiling a skill on a slow machine.
	patience    = 2 * time.Minute
	exitRefused = 3
)

// tour narrates and runs commands. After its first failure it does nothing more,
// so a part reads as a plain script.
type tour struct {
	ctx     context.Context
	options Options
	program string // this binary
	root    string // the scratch home
	err     error
}

func (t *tour) dirs() home.Dirs { return home.Under(t.root) }

func (t *tour) check(err error) {
	if t.err == nil {
		t.err = err
	}
}

func (t *tour) say(format string, args ...any) {
	if t.err == nil {
		fmt.Fprintf(t.options.Out, "%s\n\n", display.Text(fmt.Sprintf(format, args...)))
	}
}

func (t *tour) heading(title string) { t.say("== %s ==", title) }

// command returns the binary with these arguments, in the scratch home.
func (t *tour) command(args ...string) *exec.Cmd {
	cmd := exec.CommandContext(t.ctx, t.program, args...)
	// These variables would point the demo at the owner's real accounts.
	cmd.Env = slices.DeleteFunc(os.Environ(), func(variable string) bool {
		return strings.HasPrefix(variable, "SIGNAL_") || strings.HasPrefix(variable, "SLACK_")
	})
	cmd.Env = append(cmd.Env, home.Variable+"="+t.root)
	return cmd
}

// run shows a command and its output.
func (t *tour) run(args ...string) { t.runExpecting(0, args...) }

func (t *tour) runExpecting(status int, args ...string) {
	if t.err != nil {
		return
	}
	line := "host " + commandLine(args...)
	fmt.Fprintln(t.options.Out, "$", line)
	cmd := t.command(args...)
	output, err := cmd.CombinedOutput()
	t.say("%s", bytes.TrimRight(output, "\n"))
	t.check(context.Cause(t.ctx))
	if cmd.ProcessState == nil {
		t.check(err)
	} else if got := cmd.ProcessState.ExitCode(); got != status {
		t.check(fmt.Errorf("%s exited with %d, and the demo expected %d", line, got, status))
	}
}

func (t *tour) await(what string, ready func() bool) {
	for deadline := time.Now().Add(patience); t.err == nil && !ready(); time.Sleep(50 * time.Millisecond) {
		t.check(context.Cause(t.ctx))
		if time.Now().After(deadline) {
			t.check(fmt.Errorf("the demo gave up waiting for %s", what))
		}
	}
}

// awaitService waits until the daemon receives a service's events.
func (t *tour) awaitService(name string) {
	t.await("the daemon to connect to "+name, func() bool { return presence.Read(t.dirs()).Services[name].Connected })
}

// serve starts the daemon and returns the function that stops it.
func (t *tour) serve() (stop func()) {
	var log bytes.Buffer
	daemon := t.command("serve")
	daemon.Stderr = &log
	daemon.Cancel = func() error { return control.Stop(t.dirs()) }
	daemon.WaitDelay = 10 * time.Second
	if err := daemon.Start(); err != nil {
		t.check(err)
		return func() {}
	}
	ended := make(chan struct{}, 1)
	go func() {
		_ = daemon.Wait() // its log says why
		ended <- struct{}{}
	}()

	t.await("the daemon", func() bool {
		if len(ended) > 0 {
			t.check(fmt.Errorf("the demo's daemon ended: %s", &log))
		}
		return control.Answers(t.dirs())
	})
	return func() {
		if t.ctx.Err() == nil && control.Stop(t.dirs()) != nil {
			_ = daemon.Process.Kill()
		}
		<-ended
	}
}

// commandLine writes arguments as a person would type them. The demo's own hold no quotes.
func commandLine(args ...string) string {
	words := slices.Clone(args)
	for i, word := range words {
		if strings.ContainsAny(word, " ?!") {
			words[i] = `"` + word + `"`
		}
	}
	return strings.Join(words, " ")
}

// skillCommand returns a function that makes the arguments of `host run SKILL ...`.
func skillCommand(skill string) func(args ...string) []string {
	return func(args ...string) []string { return append([]string{"run", skill}, args...) }
}
