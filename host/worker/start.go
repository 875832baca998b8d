package worker

import (
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"path/filepath"
	"time"

	"github.com/skillhost/skillhost/host/worker/cache"
	"github.com/skillhost/skillhost/host/worker/engine"
	"github.com/skillhost/skillhost/host/worker/wire"
)

const (
	loadTimeout = time.Minute
	// loadTries allows for a damaged entry, and for one replaced in mid-load.
	loadTries = 3
)

// identity is what calls must have in common to share a worker.
type identity struct {
	skill, digest string
	memoryBytes   int64
}

func identify(m Module, memoryBytes int64) identity {
	if memoryBytes <= 0 {
		memoryBytes = DefaultMemoryBytes
	}
	return identity{m.Name, m.Digest, memoryBytes}
}

// worker is a process that serves one skill. One call has it at a time.
type worker struct {
	*process
	identity
	entry     *cache.Entry
	loaded    bool
	spent     bool
	calls     int
	idleTimer *time.Timer
}

// ready returns a worker that has loaded the module. It compiles the module if
// the cache lacks it, or holds something that does not load.
func (p *Pool) ready(ctx context.Context, m Module, c Call) (*worker, error) {
	id := identify(m, c.MemoryBytes)
	w := p.takeIdle(id)
	if w != nil && w.loaded {
		return w, nil
	}
	slot, err := p.slot(m)
	if err != nil {
		return nil, err
	}
	var damaged *cache.Entry
	for try := 1; ; try++ {
		if w == nil {
			entry := slot.Find()
			if entry == nil || damaged != nil {
				if c.Compiling != nil {
					c.Compiling()
					c.Compiling = nil
				}
				entry, err = slot.Fill(ctx, damaged, func(dir string) error { return p.compile(ctx, m, dir) })
				if err != nil {
					return nil, err
				}
			}
			if w, err = p.start(id, entry); err != nil {
				return nil, err
			}
		}
		if err = w.awaitLoad(ctx); err == nil {
			return w, nil
		}
		w.kill()
		if ctx.Err() != nil {
			return nil, context.Cause(ctx)
		}
		if try == loadTries {
			return nil, fmt.Errorf("cannot load skill %s: %w", m.Name, err)
		}
		w, damaged = nil, w.entry
	}
}

func (p *Pool) slot(m Module) (cache.Slot, error) {
	digest, err := hex.DecodeString(m.Digest)
	if err != nil || len(digest) != sha256.Size {
		return cache.Slot{}, fmt.Errorf("the digest of skill %s is not a SHA-256 in hex", m.Name)
	}
	root, err := filepath.Abs(p.options.CacheDir)
	if err != nil {
		return cache.Slot{}, err
	}
	key := fmt.Sprintf("%x-%s", digest, engine.Version())
	return cache.NewSlot(root, m.Name, key), nil
}

// start begins a worker's load and does not wait for it.
func (p *Pool) start(id identity, entry *cache.Entry) (*worker, error) {
	child, err := p.newChild()
	if err != nil {
		return nil, err
	}
	// If this fails the child is dead, and awaitLoad says why.
	_ = child.conn.SendMessage(wire.Start, wire.Job{Dir: entry.Dir, MemoryBytes: id.memoryBytes, Build: engine.Build()}, nil)
	return &worker{process: child, identity: id, entry: entry}, nil
}

// awaitLoad checks the cache entry while the worker loads it. No code from the
// entry runs before the first call, which comes only after both have succeeded.
func (w *worker) awaitLoad(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(ctx, loadTimeout)
	defer cancel()
	defer context.AfterFunc(ctx, w.kill)()
	if err := w.entry.Verify(); err != nil {
		return err
	}
	result, _, err := w.conn.ReceiveMessage[wire.Result](wire.Done)
	if err != nil {
		cause, detail := w.lastWords(err)
		return errors.New(cmp.Or(detail, "its worker "+string(cause)+" without end"))
	}
	if result.Failure != "" {
		return errors.New(firstLine(result.Detail))
	}
	w.loaded = true
	return w.entry.VerifyNames()
}

// compile has a process of its own fill dir, so that the compiler's memory
// goes when it ends and no process that runs a guest can write to the cache.
func (p *Pool) compile(ctx context.Context, m Module, dir string) error {
	if err := p.compiles.acquire(ctx); err != nil {
		return err
	}
	defer p.compiles.release()
	module, err := m.Load()
	if err != nil {
		return err
	}
	if len(module) > MaxPayload {
		return fmt.Errorf("the module of skill %s is %w", m.Name, ErrTooLarge)
	}
	// Others will trust the entry by its digest without ever loading the module.
	if want, _ := hex.DecodeString(m.Digest); sha256.Sum256(module) != [sha256.Size]byte(want) {
		return fmt.Errorf("the module of skill %s does not match its SHA-256", m.Name)
	}
	tooSlow := fmt.Errorf("cannot compile skill %s: it took over %s", m.Name, p.options.CompileTimeout)
	ctx, cancel := context.WithTimeoutCause(ctx, p.options.CompileTimeout, tooSlow)
	defer cancel()
	child, err := p.newChild()
	if err != nil {
		return err
	}
	defer func() {
		child.kill()
		<-child.exited
	}()
	defer context.AfterFunc(ctx, child.kill)()

	var result wire.Result
	job := wire.Job{Compile: true, Dir: dir, MemoryBytes: p.options.CompileMemoryBytes, Build: engine.Build()}
	if err = child.conn.SendMessage(wire.Start, job, module); err == nil {
		result, _, err = child.conn.ReceiveMessage[wire.Result](wire.Done)
	}
	switch {
	case ctx.Err() != nil:
		return context.Cause(ctx)
	case err != nil:
		_, detail := child.lastWords(err)
		return fmt.Errorf("cannot compile skill %s: %s", m.Name, cmp.Or(detail, "it needs over "+mebibytes(job.MemoryBytes)+" of memory"))
	case result.Failure == wire.MissingImport:
		return &MissingImport{Skill: m.Name, Module: result.Module, Name: result.Detail}
	case result.Failure != "":
		return fmt.Errorf("cannot compile skill %s: %s", m.Name, firstLine(result.Detail))
	default:
		return nil
	}
}

func mebibytes(bytes int64) string {
	return fmt.Sprintf("%g MiB", float64(bytes)/(1<<20))
}
