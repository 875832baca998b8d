package daemon

import (
	"maps"
	"os"
	"sync"
	"time"

	"github.com/skillhost/skillhost/host/skill"
	"github.com/skillhost/skillhost/hostfns/presence"
	"github.com/skillhost/skillhost/sdk/abi"
)

// refreshEvery bounds how much too old a last connection looks after a crash.
const refreshEvery = 5 * time.Minute

// reporter publishes the daemon's state for other processes.
type reporter struct {
	host *skill.Host

	mu        sync.Mutex
	report    presence.Report
	published time.Time
}

func newReporter(host *skill.Host) *reporter {
	report := presence.Report{PID: os.Getpid(), Started: time.Now(), Services: map[string]abi.Status{}, Doors: map[string]presence.Door{}}
	for name, last := range presence.LastConnected(host.Home) {
		report.Services[name] = abi.Status{LastConnected: last}
	}
	return &reporter{host: host, report: report}
}

// update publishes the report if change says that it changed it.
func (r *reporter) update(change func(*presence.Report) bool) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if !change(&r.report) {
		return
	}
	r.published = time.Now()
	if err := presence.Publish(r.host.Home, r.report); err != nil {
		r.host.Log.Warn("the daemon's status cannot be written", "error", err)
	}
}

// service sets how a connection stands, and reports whether it was made or lost.
func (r *reporter) service(name string, connected bool, detail string) (flipped bool) {
	r.update(func(report *presence.Report) bool {
		r.host.SetReceiving(name, connected)
		old := report.Services[name]
		status := abi.Status{Connected: connected, Detail: detail, LastConnected: old.LastConnected}
		if connected || old.Connected {
			status.LastConnected = time.Now()
		}
		report.Services[name], flipped = status, connected != old.Connected
		return flipped || detail != old.Detail
	})
	return flipped
}

// skills sets which skills do not load, and logs each once.
func (r *reporter) skills(broken []skill.Broken) {
	r.update(func(report *presence.Report) (changed bool) {
		causes := map[string]string{}
		for _, b := range broken {
			if causes[b.Name] = b.Err.Error(); report.BrokenSkills[b.Name] == "" {
				r.host.Log.Error(`a skill does not load; "host status" says why`, "skill", b.Name)
			}
		}
		changed, report.BrokenSkills = !maps.Equal(causes, report.BrokenSkills), causes
		return changed
	})
}

func (r *reporter) refresh() {
	r.update(func(report *presence.Report) (changed bool) {
		for name, status := range report.Services {
			if status.Connected && time.Since(r.published) > refreshEvery {
				status.LastConnected = time.Now()
				report.Services[name], changed = status, true
			}
		}
		return changed
	})
}
