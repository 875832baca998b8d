package store

import (
	"context"
	"errors"
	"fmt"
	"os"
	"sync"
	"time"

	"github.com/ncruces/go-sqlite3"
)

const (
	maxConnections  = 8
	idleConnections = 3
	// scrubPatience is how long a scrub waits for readers. It keeps writers waiting meanwhile.
	scrubPatience = 2 * time.Second
	// sparePages is how many free pages a database keeps for later rows.
	sparePages = 1024
	// vacuumStep is how many pages one transaction gives back, so that writers get a turn.
	vacuumStep = 2048
)

// pool holds the connections to one skill's database.
type pool struct {
	path  string
	slots chan struct{}
	// writer makes this process's writers queue here, rather than sleep on SQLite's lock.
	writer chan struct{}

	mu     sync.Mutex
	idle   []*conn
	closed bool
}

func newPool(path string) *pool {
	return &pool{path: path, slots: make(chan struct{}, maxConnections), writer: make(chan struct{}, 1)}
}

// awaitTurn makes c the pool's one writer, until it is given back.
func (p *pool) awaitTurn(ctx context.Context, c *conn) error {
	select {
	case p.writer <- struct{}{}:
		c.hasTurn = true
		return nil
	case <-ctx.Done():
		return ctx.Err()
	}
}

// take returns the connection used last, whose caches are warmest.
func (p *pool) take(ctx context.Context) (*conn, error) {
	select {
	case p.slots <- struct{}{}:
	case <-ctx.Done():
		return nil, fmt.Errorf("waiting for the store: %w", ctx.Err())
	}
	for c := p.pop(); c != nil; c = p.pop() {
		// Another process may have removed the skill's data or restored a backup.
		if now, err := os.Stat(p.path); err == nil && os.SameFile(now, c.file) {
			return c, nil
		}
		_ = c.close()
	}
	c, err := open(ctx, p.path)
	if err != nil {
		<-p.slots
		return nil, fmt.Errorf("open %s: %w", p.path, err)
	}
	return c, nil
}

func (p *pool) pop() *conn {
	p.mu.Lock()
	defer p.mu.Unlock()
	if len(p.idle) == 0 {
		return nil
	}
	c := p.idle[len(p.idle)-1]
	p.idle = p.idle[:len(p.idle)-1]
	return c
}

// give takes a connection back, and rolls back whatever it left open.
func (p *pool) give(c *conn) {
	defer func() { <-p.slots }()
	if !c.spent && !c.db.GetAutocommit() {
		c.spent = c.within(context.Background(), func() error { return c.control("ROLLBACK") }) != nil
	}
	if c.hasTurn {
		c.hasTurn = false
		<-p.writer
	}
	p.mu.Lock()
	keep := !c.spent && !p.closed && len(p.idle) < idleConnections
	if keep {
		p.idle = append(p.idle, c)
	}
	p.mu.Unlock()
	if !keep {
		_ = c.close() // everything is committed or rolled back
	}
}

// scrub gives spare room back to the disk and empties the write-ahead log.
func (p *pool) scrub(ctx context.Context) error {
	c, err := p.take(ctx)
	if err != nil {
		return err
	}
	defer p.give(c)
	// SQLite does not wait for another process's checkpoint.
	for deadline := time.Now().Add(scrubPatience); ; time.Sleep(5 * time.Millisecond) {
		if err = c.within(ctx, c.emptyLog); !errors.Is(err, sqlite3.BUSY) || time.Now().After(deadline) {
			break
		}
	}
	// Whoever is still using the log will scrub it in turn.
	if err != nil && !errors.Is(err, sqlite3.BUSY) {
		return fmt.Errorf("erase deleted text from %s: %w", p.path, err)
	}
	return nil
}

func (c *conn) emptyLog() error {
	if err := c.db.BusyTimeout(scrubPatience); err != nil {
		return err
	}
	defer func() { _ = c.db.BusyTimeout(lockPatience) }()
	free, err := c.number("PRAGMA freelist_count")
	if free <= sparePages {
		free = 0
	}
	for ; err == nil && free > 0; free -= vacuumStep {
		err = c.script(fmt.Sprintf("PRAGMA incremental_vacuum(%d)", vacuumStep))
	}
	if err == nil {
		_, _, err = c.db.WALCheckpoint("main", sqlite3.CHECKPOINT_TRUNCATE)
	}
	return err
}

func (p *pool) close() error {
	p.mu.Lock()
	p.closed = true
	p.mu.Unlock()
	var err error
	for c := p.pop(); c != nil; c = p.pop() {
		err = errors.Join(err, c.close())
	}
	return err
}
