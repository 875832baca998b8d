package mcp

import (
	"sync"
	"sync/atomic"
	"time"

	"github.com/skillhost/skillhost/host/skill"
	"github.com/skillhost/skillhost/sdk/abi"
)

// maxJobs is the most long calls that one client can have running.
const maxJobs = 8

// jobKey makes a repeated call join the one that is running.
type jobKey struct{ caller, tool, arguments string }

// job is a long call. It outlives the request that started it.
type job struct {
	progress atomic.Pointer[string]
	changed  chan struct{}
	done     chan struct{}
	outcome  skill.Outcome // set once done is closed
}

type jobs struct {
	mu      sync.Mutex
	running map[jobKey]*job
}

func (s *Server) startJob(c call, t *tool) (*job, error) {
	s.jobs.mu.Lock()
	defer s.jobs.mu.Unlock()
	key := jobKey{c.client.caller.Name, t.name, string(c.arguments())}
	if j := s.jobs.running[key]; j != nil {
		return j, nil
	}
	own := 0
	for other := range s.jobs.running {
		if other.caller == key.caller {
			own++
		}
	}
	if own >= maxJobs {
		return nil, abi.Errorf(abi.Refused, "%d long calls are running already", own).WithHint("wait for one with %s", continueTool)
	}
	j := &job{changed: make(chan struct{}, 1), done: make(chan struct{})}
	j.progress.Store(new(string))
	s.jobs.running[key] = j
	invocation := c.invocation(t, j.report)
	go func() {
		j.outcome = s.host.Invoke(s.life, invocation)
		s.jobs.mu.Lock()
		delete(s.jobs.running, key)
		s.jobs.mu.Unlock()
		close(j.done)
	}()
	return j, nil
}

func (j *job) report(line string) {
	j.progress.Store(&line)
	select {
	case j.changed <- struct{}{}:
	default:
	}
}

// await relays the job's progress until it ends or the client must be answered.
func (s *Server) await(c call, t *tool, j *job) reply {
	patience := time.NewTimer(s.jobWait)
	defer patience.Stop()
	notify := c.progress()
	for {
		select {
		case <-j.changed:
			notify(*j.progress.Load())
		case <-j.done:
			return s.conclude(c, t, j.outcome)
		case <-c.ctx.Done():
			return failed(c.ctx.Err())
		case <-patience.C:
			id := s.kept.add(c.client.caller.Name, 0).addStep(func(next call) reply { return s.await(next, t, j) })
			return notice{
				Status: "running", Continue: id, Progress: *j.progress.Load(),
				Notice: t.name + " has not finished, and goes on in the background. To wait for it, call " + continueTool + " with the continue id.",
			}.reply()
		}
	}
}
