package daemon

import (
	"context"
	"errors"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"time"

	"github.com/skillhost/skillhost/host/control"
	"github.com/skillhost/skillhost/hostfns/presence"
	"github.com/skillhost/skillhost/internal/home"
	"github.com/skillhost/skillhost/sdk/abi"
)

const (
	startTimeout = time.Minute
	// stopTimeout outlasts a delivery under way, which the daemon finishes.
	stopTimeout = 150 * time.Second
	// maxLogBytes is the size at which a start sets the old log aside.
	maxLogBytes = 10 << 20
)

// LogPath is where a daemon begun by Start writes.
func LogPath(dirs home.Dirs) string { return filepath.Join(dirs.Run, "daemon.log") }

// Start runs this program with args in the background, and waits until it answers as the daemon.
func Start(ctx context.Context, dirs home.Dirs, args ...string) error {
	self, err := os.Executable()
	if err := errors.Join(err, home.Make(dirs.Run)); err != nil {
		return err
	}
	if info, err := os.Stat(LogPath(dirs)); err == nil && info.Size() > maxLogBytes {
		_ = os.Rename(LogPath(dirs), LogPath(dirs)+".old") // if not, the log only grows
	}
	log, err := os.OpenFile(LogPath(dirs), os.O_CREATE|os.O_RDWR|os.O_APPEND, 0o600)
	if err != nil {
		return err
	}
	defer log.Close()
	earlierLines, _ := log.Seek(0, io.SeekEnd)
	command := exec.Command(self, args...)
	command.Stdout, command.Stderr, command.SysProcAttr = log, log, Detached()
	if err := command.Start(); err != nil {
		return err
	}
	ended := make(chan error, 1)
	go func() { ended <- command.Wait() }()
	if !await(ctx, startTimeout, func() bool { return control.Answers(dirs) || len(ended) > 0 && !presence.Running(dirs) }) {
		return abi.Errorf(abi.Failed, "the daemon has started but does not answer yet").WithHint("see %s", LogPath(dirs))
	}
	if control.Answers(dirs) {
		return nil
	}
	said, _ := io.ReadAll(io.NewSectionReader(log, earlierLines, 1<<20))
	return abi.Errorf(abi.Failed, "the daemon ended at once:\n%s", strings.TrimSpace(string(said)))
}

// Stop ends the home's daemon, and waits until it has gone.
func Stop(ctx context.Context, dirs home.Dirs) error {
	asked := false
	if await(ctx, stopTimeout, func() bool {
		asked = asked || control.Stop(dirs) == nil // one that is still starting has no socket yet
		return !presence.Running(dirs)
	}) {
		return nil
	}
	return abi.Errorf(abi.Failed, "the daemon has not stopped").WithHint("it is process %d; killing it loses nothing", presence.Read(dirs).PID)
}

func await(ctx context.Context, timeout time.Duration, done func() bool) bool {
	for deadline := time.Now().Add(timeout); !done(); time.Sleep(5 * time.Millisecond) {
		if ctx.Err() != nil || time.Now().After(deadline) {
			return false
		}
	}
	return true
}
