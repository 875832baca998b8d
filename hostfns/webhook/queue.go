package webhook

import (
	"context"
	"database/sql"
	"errors"
	"os"
	"path/filepath"
	"time"

	"github.com/gofrs/flock"

	"github.com/skillhost/skillhost/hostfns"
	"github.com/skillhost/skillhost/internal/sqlitedb"
	"github.com/skillhost/skillhost/sdk/abi"
	client "github.com/skillhost/skillhost/sdk/webhook"
)

// lookEvery is how soon the daemon finds what another process could not deliver.
const lookEvery = 5 * time.Second

const schemaV1 = `CREATE TABLE notices (id TEXT PRIMARY KEY, body BLOB NOT NULL, tries INTEGER NOT NULL DEFAULT 0, problem TEXT NOT NULL DEFAULT '')`

func (s *Service) queuePath() string { return filepath.Join(s.env.Dir(), "notices.db") }

func (s *Service) queue() (db *sql.DB, err error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.db == nil {
		s.db, err = sqlitedb.Open(s.queuePath(), schemaV1)
	}
	return s.db, err
}

// Close releases the queue.
func (s *Service) Close() error {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.db == nil {
		return nil
	}
	return s.db.Close()
}

func (s *Service) enqueue(ctx context.Context, id string, notice []byte) error {
	backlog, err := s.backlog(ctx)
	if err != nil {
		return err
	}
	if backlog.Waiting >= MaxWaiting {
		return abi.Errorf(abi.Unreachable, "%d notices already wait for %s, which is the limit", MaxWaiting, s.env.Name).WithHint("start its receiver")
	}
	db, err := s.queue()
	if err == nil {
		_, err = db.ExecContext(ctx, `INSERT OR IGNORE INTO notices (id, body) VALUES (?, ?)`, id, notice)
	}
	return err
}

func (s *Service) backlog(ctx context.Context) (backlog client.Backlog, err error) {
	db, err := s.queue()
	if err == nil {
		err = db.QueryRowContext(ctx, `SELECT count(*), coalesce(max(problem), '') FROM notices`).Scan(&backlog.Waiting, &backlog.Problem)
	}
	return backlog, err
}

// undelivered is why a notice still waits. Told of it as an error, a skill would post that notice again.
type undelivered struct{ error }

// flush has the waiting notices posted. A failure to deliver is no error: they are safe on disk.
func (s *Service) flush(ctx context.Context) (client.Backlog, error) {
	if s.serving.Load() {
		s.queued.Signal()
	} else if err := s.drain(ctx); err != nil && !errors.As(err, new(undelivered)) {
		return client.Backlog{}, err
	}
	return s.backlog(ctx)
}

// drain posts notices until none is left or one fails. Those tried least go
// first, so one that the receiver rejects holds up no other.
func (s *Service) drain(ctx context.Context) error {
	db, err := s.queue()
	if err != nil {
		return err
	}
	turn := flock.New(s.queuePath() + ".turn")
	if _, err := turn.TryLockContext(ctx, 10*time.Millisecond); err != nil {
		return err
	}
	defer turn.Close()
	for {
		var id string
		var body []byte
		err := db.QueryRowContext(ctx, `SELECT id, body FROM notices ORDER BY tries, rowid LIMIT 1`).Scan(&id, &body)
		if errors.Is(err, sql.ErrNoRows) {
			return nil
		} else if err != nil {
			return err
		}
		if failure := s.post(ctx, id, body); failure != nil {
			_, err := db.ExecContext(ctx, `UPDATE notices SET tries = tries + 1, problem = ? WHERE id = ?`, failure.Error(), id)
			return errors.Join(undelivered{failure}, err)
		}
		if _, err := db.ExecContext(context.WithoutCancel(ctx), `DELETE FROM notices WHERE id = ?`, id); err != nil {
			return err
		}
	}
}

// Serve posts notices as they come, and retries the ones that wait.
func (s *Service) Serve(ctx context.Context, sink hostfns.Sink) error {
	if _, err := s.signer(); err != nil {
		return err
	}
	s.serving.Store(true)
	defer s.serving.Store(false)
	pause := time.Duration(0)
	for ctx.Err() == nil {
		queued := s.queued.Changed()
		var err error
		if _, unused := os.Stat(s.queuePath()); unused == nil {
			err = s.drain(ctx)
		}
		wait := lookEvery
		if err == nil {
			pause = 0
			sink.Connected("no notice is held up")
		} else {
			pause = min(max(2*pause, 250*time.Millisecond), time.Minute)
			wait = pause
			sink.Connected("retrying: " + err.Error())
		}
		select {
		case <-ctx.Done():
		case <-queued:
		case <-time.After(wait):
		}
	}
	return nil
}
