package faults

import (
	"context"
	"fmt"
	"net/http"
	"os"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/skillhost/skillhost/internal/proctree"
	"github.com/skillhost/skillhost/internal/testhost"
	"github.com/skillhost/skillhost/policy/audit"
)

const (
	soakClients = 32
	soakSamples = 40
	clientPause = 500 * time.Millisecond
	eventPause  = 200 * time.Millisecond
	// descriptorsPerWorker counts three pipes and a handle on the process.
	descriptorsPerWorker = 4
	// spinTime is how long each call of the spinning skill lasts before the host stops it.
	spinTime = 5 * time.Second
	// spinPause follows each spin. Calls made in it are the baseline, under the same load from elsewhere.
	spinPause = time.Second
)

var soakCalls = [][2]string{
	{"get_conversation", `{"recipient":"+12025550101"}`}, {"search_messages", `{"query":"incoming"}`},
	{"get_unread", "{}"}, {"list_conversations", "{}"}, {"list_contacts", "{}"},
}

func TestSoak(t *testing.T) {
	span := time.Duration(setting("SKILLHOST_SOAK_SECONDS", 20)) * time.Second
	w := newWorld(t)
	w.configure("2m", testhost.Build(t, rogueSkill).Block("spinner")+fmt.Sprintf("timeout = %q\n", spinTime))
	w.open().daemon.Stop()
	// Go's scheduler lists the daemon's goroutines in its log, so the binary needs no hook for it.
	w.Env = []string{fmt.Sprintf("GODEBUG=scheddetail=1,schedtrace=%d", (span / soakSamples).Milliseconds())}
	w.serve()
	w.Env = nil

	ctx, stop := context.WithTimeout(t.Context(), span)
	defer stop()
	var actors sync.WaitGroup
	var spinning atomic.Bool
	beside, baseline := make([][]time.Duration, soakClients), make([][]time.Duration, soakClients)
	for n := range soakClients {
		actors.Go(func() { beside[n], baseline[n] = w.soakClient(ctx, n, &spinning) })
	}
	random := seeded(0)
	actors.Go(func() { every(ctx, eventPause, func() { w.receive(random) }) })
	actors.Go(func() {
		every(ctx, spinPause, func() {
			spinning.Store(true)
			w.try("run", "spinner", "do", "loop")
			spinning.Store(false)
		})
	})
	var memory, workerMemory, workers, descriptors []int
	every(ctx, span/soakSamples, func() {
		pid, largest := w.daemon.PID(), 0
		children := proctree.Children(pid)
		for _, worker := range children {
			largest = max(largest, residentMiB(worker))
		}
		memory, workerMemory = append(memory, residentMiB(pid)), append(workerMemory, largest)
		open := len(must(os.ReadDir(fmt.Sprintf("/proc/%d/fd", pid))))
		workers, descriptors = append(workers, len(children)), append(descriptors, open-descriptorsPerWorker*len(children))
	})
	goroutines := goroutineCounts(w.daemon.Log())
	actors.Wait()

	// The slack covers workers and connections that come and go. A leak in each call is far larger.
	expectFlat(t, "the daemon's MiB", memory, 16+slices.Max(memory)/8)
	expectFlat(t, "the largest worker's MiB", workerMemory, 16+slices.Max(workerMemory)/8)
	expectFlat(t, "workers", workers, 16) // two skills' pools can fill
	expectFlat(t, "descriptors besides the workers'", descriptors, soakClients)
	expectFlat(t, "goroutines", goroutines, 4*soakClients)
	spins := w.Audit(audit.Filter{Skill: "spinner"})
	if !slices.ContainsFunc(spins, func(r audit.Record) bool { return r.Outcome == "looped" }) {
		t.Errorf("the spinner never spun: %+v", spins)
	}
	// A call that queued behind a spin would wait for half of one, on average.
	if medianWait(t, "beside a spin", beside) > 4*medianWait(t, "between spins", baseline)+spinTime/5 {
		t.Error("calls wait for the spinning skill")
	}
	w.expectPromisesKept()
}

// medianWait also logs the tail. It is 0 if there was no call.
func medianWait(t *testing.T, when string, byClient [][]time.Duration) time.Duration {
	t.Helper()
	all := slices.Sorted(slices.Values(slices.Concat(byClient...)))
	if len(all) == 0 {
		return 0
	}
	t.Logf("%d MCP calls %s: median %v, p95 %v, p99 %v", len(all), when, all[len(all)/2], all[len(all)*95/100], all[len(all)*99/100])
	return all[len(all)/2]
}

// soakClient calls tools over a connection of its own. It returns how long
// those took that began during a spin, and those that did not.
func (w *world) soakClient(ctx context.Context, n int, spinning *atomic.Bool) (beside, baseline []time.Duration) {
	client := &http.Client{Transport: &http.Transport{}, Timeout: testhost.Patience}
	defer client.CloseIdleConnections()
	time.Sleep(clientPause * time.Duration(n) / soakClients)
	every(ctx, clientPause, func() {
		waits := &baseline
		if spinning.Load() {
			waits = &beside
		}
		call, started := soakCalls[(n+len(beside)+len(baseline))%len(soakCalls)], time.Now()
		if err := w.callTool(w.t.Context(), client, call[0], call[1]); err != nil {
			w.t.Error(err)
		}
		*waits = append(*waits, time.Since(started))
	})
	return beside, baseline
}

// expectFlat compares the last quarter of a run with the second. The first is warm-up.
func expectFlat(t *testing.T, what string, samples []int, slack int) {
	t.Helper()
	var medians [4]int
	for n := range medians {
		quarter := slices.Sorted(slices.Values(samples[n*len(samples)/4 : (n+1)*len(samples)/4]))
		medians[n] = quarter[len(quarter)/2]
	}
	t.Logf("%s: medians by quarter %v, most %d", what, medians, slices.Max(samples))
	if medians[1] == 0 || medians[3] > medians[1]+slack {
		t.Errorf("%s did not stay flat: %v", what, samples)
	}
}

// residentMiB is 0 for a process that has ended.
func residentMiB(pid int) int { return int(proctree.MemoryOf(pid).Resident >> 20) }

// goroutineCounts reads the scheduler's reports. Status 6 is a goroutine that has ended.
func goroutineCounts(log string) (counts []int) {
	for _, report := range strings.Split(log, "SCHED ")[1:] {
		counts = append(counts, strings.Count(report, "\n  G")-strings.Count(report, ": status=6("))
	}
	return counts
}
