// Package presence tells any process whether a home's daemon runs, and how its
// connections stand. The daemon holds a lock, which the system drops when it
// dies, so nothing here can go stale.
package presence

import (
	"context"
	"encoding/json"
	"errors"
	"os"
	"path/filepath"
	"time"

	"github.com/gofrs/flock"

	"github.com/skillhost/skillhost/internal/home"
	"github.com/skillhost/skillhost/sdk/abi"
)

const formatVersion = 1

// Report is what the daemon last published.
type Report struct {
	Version int       `json:"version"`
	Running bool      `json:"running"`
	PID     int       `json:"pid,omitempty"`
	Started time.Time `json:"started,omitzero"`
	// ConfigProblem says why the daemon still uses an older skills.toml.
	ConfigProblem string                `json:"configProblem,omitempty"`
	Services      map[string]abi.Status `json:"services"`
	// BrokenSkills says why each of these does not load, and so handles no events.
	BrokenSkills map[string]string `json:"brokenSkills,omitempty"`
	// Doors maps "mcp" and "dashboard" to how their listeners stand.
	Doors map[string]Door `json:"doors,omitempty"`
}

// Door is one of the daemon's listeners: its URL, or why it has none.
type Door struct {
	URL     string `json:"url,omitempty"`
	Problem string `json:"problem,omitempty"`
}

func lockPath(dirs home.Dirs) string   { return filepath.Join(dirs.Run, "daemon.lock") }
func reportPath(dirs home.Dirs) string { return filepath.Join(dirs.Run, "daemon.json") }

// Claim makes this process the home's one daemon, until it unlocks or dies.
func Claim(dirs home.Dirs) (*flock.Flock, error) {
	if err := home.Make(dirs.Run); err != nil {
		return nil, err
	}
	lock := flock.New(lockPath(dirs))
	if held, err := takeSoon(lock); held || err != nil {
		return lock, err
	}
	return nil, abi.Errorf(abi.Failed, "a daemon already runs for this home, as process %d", Read(dirs).PID).WithHint(`"host stop" ends it`)
}

// takeSoon outlasts a process that only probes the lock, or is about to end.
func takeSoon(lock *flock.Flock) (held bool, err error) {
	ctx, cancel := context.WithTimeout(context.Background(), 500*time.Millisecond)
	defer cancel()
	if held, err = lock.TryLockContext(ctx, 5*time.Millisecond); errors.Is(err, context.DeadlineExceeded) {
		return false, nil
	}
	return held, err
}

func clientsLock(dirs home.Dirs) *flock.Flock {
	return flock.New(filepath.Join(dirs.Run, "clients.lock"))
}

// Attend marks this process as one that has the data open, until it leaves or dies. It waits for a
// restore, and says so first. Where the lock cannot be made, no restore can run either.
func Attend(dirs home.Dirs, waiting func()) (leave func()) {
	lock := clientsLock(dirs)
	if home.Make(dirs.Run) == nil {
		if held, err := lock.TryRLock(); !held && err == nil {
			waiting()
			_ = lock.RLock()
		}
	}
	return func() { _ = lock.Close() }
}

// KeepClientsOut follows [Claim] where the data is to be replaced: a process that has it open would go on writing to the old.
func KeepClientsOut(dirs home.Dirs) (*flock.Flock, error) {
	lock := clientsLock(dirs)
	if held, err := takeSoon(lock); held || err != nil {
		return lock, err
	}
	return nil, abi.Errorf(abi.Failed, "another command is using this home").WithHint(`let it end, and quit any agent that runs "host mcp"`)
}

// Running reports whether a daemon holds the home.
func Running(dirs home.Dirs) bool {
	probe := flock.New(lockPath(dirs), flock.SetFlag(os.O_RDONLY))
	defer probe.Close()
	free, err := probe.TryRLock()
	return !free && err == nil
}

// Publish replaces the report.
func Publish(dirs home.Dirs, report Report) error {
	report.Version = formatVersion
	data, err := json.Marshal(report)
	if err != nil {
		return err
	}
	return home.WriteFile(reportPath(dirs), data)
}

func published(dirs home.Dirs) Report {
	report := Report{Version: formatVersion, Services: map[string]abi.Status{}}
	if data, err := os.ReadFile(reportPath(dirs)); err == nil {
		_ = json.Unmarshal(data, &report) // a damaged report is no worse than none
	}
	return report
}

// LastConnected returns when an earlier daemon was last connected to each service.
func LastConnected(dirs home.Dirs) map[string]time.Time {
	times := map[string]time.Time{}
	for name, status := range published(dirs).Services {
		if !status.LastConnected.IsZero() {
			times[name] = status.LastConnected
		}
	}
	return times
}

// Read returns the report. Without a daemon, only the times of the last connections remain.
func Read(dirs home.Dirs) Report {
	report := published(dirs)
	if report.Running = Running(dirs); !report.Running {
		report = Report{Version: formatVersion, Services: report.Services}
	}
	for name, status := range report.Services {
		if !report.Running {
			status = abi.Status{LastConnected: status.LastConnected}
		} else if status.Daemon = true; status.Connected {
			status.LastConnected = time.Now()
		}
		report.Services[name] = status
	}
	return report
}
