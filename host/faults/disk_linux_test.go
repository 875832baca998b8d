package faults

import (
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	"golang.org/x/sys/unix"

	"github.com/skillhost/skillhost/internal/home"
	"github.com/skillhost/skillhost/internal/testhost"
)

// ownMounts is set for the copy of the test that runs in a mount namespace of its own.
const ownMounts = "SKILLHOST_TEST_OWN_MOUNTS"

// starve takes the room to write away and gives it back, again and again, under load.
func (w *world) starve(take, giveBack func()) {
	random := seeded(100)
	w.underLoad(func() {
		for round := range setting("SKILLHOST_FAULTS", 8) {
			w.atSomePoint(random, take)
			time.Sleep(time.Duration(random.IntN(1000)) * time.Millisecond)
			testhost.Eventually(w.t, "a send fails for lack of room", func() bool { return w.sendTyped() != exitDone })
			restart := round%4 == 2
			if restart {
				w.killDaemon()
			}
			giveBack()
			if restart {
				w.serve()
			}
			testhost.Eventually(w.t, "a send works again", func() bool { return w.sendTyped() == exitDone })
		}
	})
}

func TestAFullDisk(t *testing.T) {
	if os.Getenv(ownMounts) == "" {
		rerunWithOwnMounts(t)
		return
	}
	w := newWorld(t)
	data := w.Dirs().Data
	check(home.Make(data))
	check(unix.Mount("tmpfs", data, "tmpfs", 0, "size=64m,mode=700"))
	t.Cleanup(func() { check(unix.Unmount(data, unix.MNT_DETACH)) })
	filler := filepath.Join(data, "filler")
	w.open().starve(func() {
		if err := os.WriteFile(filler, make([]byte, 64<<20), 0o600); !errors.Is(err, unix.ENOSPC) {
			t.Errorf("the disk did not fill up: %v", err)
		}
	}, func() { check(os.Remove(filler)) })
	w.expectPromisesKept()
}

// rerunWithOwnMounts runs the test again where its mount is seen by nothing else, and goes with it.
func rerunWithOwnMounts(t *testing.T) {
	attributes := &syscall.SysProcAttr{Unshareflags: unix.CLONE_NEWNS, Pdeathsig: unix.SIGKILL}
	if os.Getuid() != 0 {
		attributes.Cloneflags = unix.CLONE_NEWUSER
		attributes.UidMappings = []syscall.SysProcIDMap{{HostID: os.Getuid(), Size: 1}}
		attributes.GidMappings = []syscall.SysProcIDMap{{HostID: os.Getgid(), Size: 1}}
	}
	command := exec.CommandContext(t.Context(), must(os.Executable()), "-test.v", "-test.run=^"+t.Name()+"$")
	command.Env, command.SysProcAttr = append(os.Environ(), ownMounts+"=1"), attributes
	output, err := command.CombinedOutput()
	if command.Process == nil {
		t.Logf("no mount namespace here (%v), so a file size limit stands in", err)
		TestAFileSizeLimit(t)
		return
	}
	t.Log(strings.TrimSpace(string(output)))
	if err != nil {
		t.Error(err)
	}
}

// Under a limit, unlike on a full disk, a large file fails while a small one can still be written.
func TestAFileSizeLimit(t *testing.T) {
	w := newWorld(t).open()
	random := seeded(101)
	w.starve(func() {
		outbox := must(os.Stat(filepath.Join(w.Dirs().Data, "outbox", "outbox.db-wal")))
		w.limitFileSize(random.Uint64N(uint64(outbox.Size()) + 1))
	}, func() {
		if w.mcpURL.Load() != nil { // else the daemon is dead, and its id is no longer ours
			w.limitFileSize(unix.RLIM_INFINITY)
		}
	})
	w.expectPromisesKept()
}

func TestAnOutcomeIsStoredOnceThereIsRoomAgain(t *testing.T) {
	w := newWorld(t).open()
	go func() { w.onDelivery <- func() { w.limitFileSize(0) } }()
	testhost.Eventually(t, "a send leaves with no room for its outcome", func() bool { return w.sendTyped() == exitDone && len(w.Pending()) > 0 })
	w.limitFileSize(unix.RLIM_INFINITY)
	testhost.Eventually(t, "the send has ended", func() bool { return len(w.Pending()) == 0 })
	w.expectPromisesKept()
}

func (w *world) limitFileSize(bytes uint64) {
	check(unix.Prlimit(w.daemon.PID(), unix.RLIMIT_FSIZE, &unix.Rlimit{Cur: bytes, Max: unix.RLIM_INFINITY}, nil))
}
