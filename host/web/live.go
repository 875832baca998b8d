package web

import (
	"io"
	"net/http"
	"sync"
	"time"

	"github.com/skillhost/skillhost/internal/beacon"
)

const (
	// calm is the least time between two updates of an open page.
	calm = 250 * time.Millisecond
	// taskLifetime is the age from which opening a page runs its task again.
	taskLifetime = 10 * time.Minute
)

// streamChanges tells an open page when to load itself again. The first event
// covers whatever happened before the page connected.
func (d *dashboard) streamChanges(w http.ResponseWriter, r *http.Request) {
	w.Header().Set("Content-Type", "text/event-stream")
	for {
		outbox, tasks := d.host.Gateway.Changed(), d.finished.Changed()
		if _, err := io.WriteString(w, "retry: 1000\ndata: changed\n\n"); err != nil || http.NewResponseController(w).Flush() != nil {
			return
		}
		select {
		case <-r.Context().Done():
			return
		case <-sessionOf(r).Context.Done():
			return
		case <-outbox:
		case <-tasks:
		}
		time.Sleep(calm)
	}
}

// task is work that takes too long for a page to wait for.
type task[T any] struct {
	mu    sync.Mutex
	state taskState[T]
}

// taskState is a task's last result. Finished is zero until there is one.
type taskState[T any] struct {
	Running  bool
	Finished time.Time
	Result   T
	Err      error
}

// view returns the last result. It starts the work if that is older than maxAge.
func (t *task[T]) view(maxAge time.Duration, finished *beacon.Beacon, work func() (T, error)) taskState[T] {
	t.mu.Lock()
	defer t.mu.Unlock()
	if !t.state.Running && time.Since(t.state.Finished) >= maxAge {
		t.state.Running = true
		go func() {
			result, err := work()
			t.mu.Lock()
			t.state = taskState[T]{Finished: time.Now(), Result: result, Err: err}
			t.mu.Unlock()
			finished.Signal()
		}()
	}
	return t.state
}
