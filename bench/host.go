package main

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"sync"
	"time"

	"github.com/skillhost/skillhost/bench/measure"
	"github.com/skillhost/skillhost/host/control"
	"github.com/skillhost/skillhost/internal/home"
)

// builtHost builds bin/host once and returns its path.
var builtHost = sync.OnceValues(func() (string, error) {
	if _, err := measure.Output(exec.Command("bash", "scripts/build")); err != nil {
		return "", err
	}
	return filepath.Abs("bin/host")
})

// Home is a scratch SKILLHOST_HOME and the built binary.
type Home struct {
	Dir string
	// Env is the whole environment of each command, so that none finds the real user's files or services.
	Env []string

	bench  *Bench
	binary string
}

// NewHome returns an empty home with config as its skills.toml. Its compile cache is cold.
func (b *Bench) NewHome(config string) (*Home, error) {
	binary, err := builtHost()
	if err != nil {
		return nil, err
	}
	dir, err := os.MkdirTemp(b.Dir, "home")
	if err != nil {
		return nil, err
	}
	h := &Home{Dir: dir, bench: b, binary: binary}
	h.Env = []string{home.Variable + "=" + dir, "HOME=" + b.Dir, "PATH=" + os.Getenv("PATH"), "SKILLHOST_BROWSER=" + os.Getenv("SKILLHOST_BROWSER")}
	return h, home.WriteFile(home.Under(dir).ConfigFile(), []byte(config))
}

// Command returns `host ARGS...`, ready to run.
func (h *Home) Command(args ...string) *exec.Cmd {
	cmd := exec.CommandContext(h.bench.Context, h.binary, args...)
	cmd.Env = h.Env
	return cmd
}

// Work returns work for measure.Repeat that runs `host ARGS...` and expects want in its output.
func (h *Home) Work(want string, args ...string) func() error {
	return measure.Process(func() *exec.Cmd { return h.Command(args...) }, want)
}

// Serve runs the daemon until the scenario ends. It returns the daemon's process id once it answers.
func (h *Home) Serve() (int, error) {
	daemon := h.Command("serve")
	if err := daemon.Start(); err != nil {
		return 0, err
	}
	h.bench.Cleanup(func() {
		if h.Command("stop").Run() != nil {
			_ = daemon.Process.Kill()
		}
		_ = daemon.Wait()
	})
	err := h.bench.Await("the daemon", func() bool { return control.Answers(home.Under(h.Dir)) })
	return daemon.Process.Pid, err
}

// Await waits up to a minute for a condition. It polls, so it suits setting up and not timing.
func (b *Bench) Await(what string, ready func() bool) error {
	ctx, cancel := context.WithTimeout(b.Context, time.Minute)
	defer cancel()
	for !ready() {
		if ctx.Err() != nil {
			return fmt.Errorf("wait for %s: %w", what, ctx.Err())
		}
		time.Sleep(20 * time.Millisecond)
	}
	return nil
}
