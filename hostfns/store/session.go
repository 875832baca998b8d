package store

import (
	"bytes"
	"cmp"
	"context"
	"errors"

	"github.com/skillhost/skillhost/hostfns"
)

// session is one call's use of its store.
type session struct {
	pool *pool
	call *hostfns.Call
	// held is the connection of the open transaction, if there is one.
	held *conn
}

// take returns a connection with the skill's schema and quota.
func (s *session) take(ctx context.Context) (*conn, error) {
	c, err := s.pool.take(ctx)
	if err != nil {
		return nil, err
	}
	c.grant = s.call.Grant
	quotaMiB := int64(defaultQuotaMiB)
	if s.call.Grant != nil && s.call.Grant.StoreMiB > 0 {
		quotaMiB = s.call.Grant.StoreMiB
	}
	if err := c.within(ctx, func() error { return c.ready(ctx, s.call.Manifest.Migrations, quotaMiB) }); err != nil {
		s.pool.give(c)
		return nil, err
	}
	return c, nil
}

// run executes statements so that all take effect or none.
func (s *session) run(ctx context.Context, statements []statement) ([]byte, error) {
	if s.held != nil {
		return s.runHeld(ctx, statements)
	}
	c, err := s.take(ctx)
	if err != nil {
		return nil, err
	}
	defer s.pool.give(c)
	var reply []byte
	err = c.within(ctx, func() (err error) {
		if err = s.beginFor(ctx, c, statements); err == nil {
			reply, err = c.answer(statements)
		}
		if err != nil {
			return err
		}
		return c.commit()
	})
	return reply, err
}

func (s *session) runHeld(ctx context.Context, statements []statement) (reply []byte, err error) {
	c := s.held
	if c.spent || c.db.GetAutocommit() {
		return nil, errors.New("an earlier failure has ended the store's transaction")
	}
	err = c.within(ctx, func() (err error) {
		if err = c.control("SAVEPOINT batch"); err != nil {
			return err
		}
		if reply, err = c.answer(statements); err == nil {
			err = c.control("RELEASE batch")
		}
		if err != nil {
			c.spent = c.script("ROLLBACK TO batch; RELEASE batch") != nil
		}
		return err
	})
	return reply, err
}

// beginFor takes the write lock at the start if any statement needs it, since SQLite cannot wait for it later.
// Conditions are tried inside the reading transaction, so one that fails here fails again.
func (s *session) beginFor(ctx context.Context, c *conn, statements []statement) error {
	if err := c.control("BEGIN"); err != nil {
		return err
	}
	for _, next := range statements {
		stmt, err := c.prepared(next.SQL)
		writes := err == nil && !stmt.ReadOnly()
		if writes {
			writes, err = c.applies(next)
		}
		if err != nil {
			return err
		}
		if writes {
			return cmp.Or(c.control("ROLLBACK"), s.beginWriting(ctx, c))
		}
	}
	return nil
}

func (s *session) beginWriting(ctx context.Context, c *conn) error {
	if err := s.pool.awaitTurn(ctx, c); err != nil {
		return err
	}
	return c.control("BEGIN IMMEDIATE")
}

// answer runs statements, and gives a line for each.
func (c *conn) answer(statements []statement) ([]byte, error) {
	out := output{buf: c.scratch[:0]}
	for i, s := range statements {
		if i > 0 {
			out.buf = append(out.buf, '\n')
		}
		if err := c.execute(s, &out); err != nil {
			return nil, err
		}
	}
	if cap(out.buf) > maxScratch {
		return out.buf, nil
	}
	c.scratch = out.buf
	return bytes.Clone(out.buf), nil
}

func (s *session) begin(ctx context.Context) error {
	if s.held != nil {
		return errors.New("the store's transactions do not nest")
	}
	c, err := s.take(ctx)
	if err != nil {
		return err
	}
	if err := c.within(ctx, func() error { return s.beginWriting(ctx, c) }); err != nil {
		s.pool.give(c)
		return err
	}
	s.held = c
	return nil
}

func (s *session) commit(ctx context.Context) error {
	defer func() { _ = s.Close() }()
	if s.held == nil || s.held.spent {
		return errors.New("the store has no open transaction to commit")
	}
	return s.held.within(ctx, s.held.commit)
}

// Close rolls back an open transaction.
func (s *session) Close() error {
	if s.held != nil {
		s.pool.give(s.held)
		s.held = nil
	}
	return nil
}
