package worker

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
	"time"
)

// Options configure a Pool. A zero limit takes its default.
type Options struct {
	// CacheDir holds compiled modules, and is made owner-only. It is required.
	CacheDir string
	// IdleTimeout is how long an unused worker lives. The default is 2 minutes.
	IdleTimeout time.Duration
	// MaxPerSkill bounds the concurrent calls of one skill. The default is 8.
	MaxPerSkill int
	// MaxWorkers bounds the workers of all skills. The default is 32.
	MaxWorkers int
	// CompileTimeout bounds one compile. The default is 5 minutes.
	CompileTimeout time.Duration
	// CompileMemoryBytes bounds one compile. The default is 2 GiB.
	CompileMemoryBytes int64
}

// maxCompiles bounds concurrent compiles, which take much memory and every core.
const maxCompiles = 2

// Pool runs calls in worker processes, which it starts, reuses and ends. It is
// safe for concurrent use.
type Pool struct {
	options  Options
	lifetime context.Context
	end      context.CancelFunc
	running  semaphore
	compiles semaphore
	children sync.WaitGroup

	mu       sync.Mutex
	perSkill map[string]semaphore
	idle     []*worker // the longest idle first
}

// NewPool returns a pool. It starts nothing and touches no file until a call.
func NewPool(options Options) *Pool {
	options.IdleTimeout = cmp.Or(options.IdleTimeout, 2*time.Minute)
	options.MaxPerSkill = cmp.Or(options.MaxPerSkill, 8)
	options.MaxWorkers = cmp.Or(options.MaxWorkers, 32)
	options.CompileTimeout = cmp.Or(options.CompileTimeout, 5*time.Minute)
	options.CompileMemoryBytes = cmp.Or(options.CompileMemoryBytes, 2<<30)
	p := &Pool{
		options:  options,
		running:  make(semaphore, options.MaxWorkers),
		compiles: make(semaphore, maxCompiles),
		perSkill: map[string]semaphore{},
	}
	p.lifetime, p.end = context.WithCancel(context.Background())
	return p
}

// Close kills every worker and waits for them. Calls end with ErrClosed.
func (p *Pool) Close() {
	p.mu.Lock()
	p.end()
	for len(p.idle) > 0 {
		p.removeIdle(0).kill()
	}
	p.mu.Unlock()
	p.children.Wait()
}

// Call runs one export and returns its output. When ctx ends, the worker is
// killed and the context's cause is returned.
func (p *Pool) Call(ctx context.Context, m Module, c Call) ([]byte, error) {
	if len(c.Input) > MaxPayload {
		return nil, fmt.Errorf("the input for skill %s is %w", m.Name, ErrTooLarge)
	}
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	defer context.AfterFunc(p.lifetime, func() { cancel(ErrClosed) })()

	// The skill's own turn comes first, so that its queue holds no shared place.
	for _, places := range []semaphore{p.skillPlaces(m.Name), p.running} {
		if err := places.acquire(ctx); err != nil {
			return nil, err
		}
		defer places.release()
	}
	for {
		w, err := p.ready(ctx, m, c)
		if err != nil {
			return nil, err
		}
		reused := w.calls > 0
		output, err := w.call(ctx, c)
		p.putIdle(w)
		// A worker that died while idle never saw the call, so another may take it.
		if !reused || !errors.Is(err, errUndelivered) {
			return output, err
		}
	}
}

// Warm starts a worker for a coming call with that memory limit, and returns
// without waiting for it. It never compiles and runs none of the module's
// code. Whatever goes wrong is left for the call to report.
func (p *Pool) Warm(m Module, memoryBytes int64) {
	id := identify(m, memoryBytes)
	if w := p.takeIdle(id); w != nil {
		p.putIdle(w)
		return
	}
	slot, err := p.slot(m)
	if err != nil {
		return
	}
	if entry := slot.Find(); entry != nil {
		if w, err := p.start(id, entry); err == nil {
			p.putIdle(w)
		}
	}
}

func (p *Pool) skillPlaces(name string) semaphore {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.perSkill[name] == nil {
		p.perSkill[name] = make(semaphore, p.options.MaxPerSkill)
	}
	return p.perSkill[name]
}

// takeIdle returns the most recently used worker that fits, so that the
// extra ones from a burst stay idle and exit.
func (p *Pool) takeIdle(id identity) *worker {
	p.mu.Lock()
	defer p.mu.Unlock()
	for i, w := range slices.Backward(p.idle) {
		if w.identity == id && w.alive() {
			return p.removeIdle(i)
		}
	}
	return nil
}

// putIdle keeps a worker for the next call, unless it is spent.
func (p *Pool) putIdle(w *worker) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if w.spent || p.lifetime.Err() != nil {
		w.kill()
		return
	}
	p.idle = append(p.idle, w)
	w.idleTimer = time.AfterFunc(p.options.IdleTimeout, func() {
		p.mu.Lock()
		defer p.mu.Unlock()
		if i := slices.Index(p.idle, w); i >= 0 {
			p.removeIdle(i).kill()
		}
	})
}

// removeIdle needs p.mu held.
func (p *Pool) removeIdle(i int) *worker {
	w := p.idle[i]
	w.idleTimer.Stop()
	p.idle = slices.Delete(p.idle, i, i+1)
	return w
}

// newChild starts a process, ending the longest idle workers to make room.
func (p *Pool) newChild() (*process, error) {
	p.mu.Lock()
	if p.lifetime.Err() != nil {
		p.mu.Unlock()
		return nil, ErrClosed
	}
	for len(p.idle) > 0 && len(p.idle)+max(1, len(p.running)) > p.options.MaxWorkers {
		p.removeIdle(0).kill()
	}
	p.children.Add(1)
	p.mu.Unlock()

	child, err := spawn(func() bool { return len(p.running) <= 1 })
	if err != nil {
		p.children.Done()
		return nil, err
	}
	go func() {
		<-child.exited
		p.children.Done()
	}()
	return child, nil
}

type semaphore chan struct{}

func (s semaphore) acquire(ctx context.Context) error {
	if ctx.Err() != nil {
		return context.Cause(ctx)
	}
	select {
	case s <- struct{}{}:
		return nil
	case <-ctx.Done():
		return context.Cause(ctx)
	}
}

func (s semaphore) release() { <-s }
