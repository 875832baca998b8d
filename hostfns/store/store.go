// Package store gives each skill a SQLite database of its own. It runs the
// skill's SQL natively, confined to that one file, and encodes the rows.
package store

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"sync"

	"github.com/skillhost/skillhost/hostfns"
	"github.com/skillhost/skillhost/internal/home"
	"github.com/skillhost/skillhost/sdk/abi"
	wire "github.com/skillhost/skillhost/sdk/store"
)

// FileName is the database's name in a skill's folder.
const FileName = "store.db"

// Service serves the stores of all skills.
type Service struct {
	dirs home.Dirs

	mu    sync.Mutex
	pools map[string]*pool
}

// New opens nothing until a skill asks.
func New(dirs home.Dirs) *Service { return &Service{dirs: dirs, pools: map[string]*pool{}} }

// Prepare classifies every request as a read: only the skill itself can notice it.
func (s *Service) Prepare(_ context.Context, call *hostfns.Call, op string, body []byte) (hostfns.Action, error) {
	session, err := call.Hold(s, func() (*session, error) {
		return &session{pool: s.pool(call.Skill), call: call}, nil
	})
	if err != nil {
		return hostfns.Action{}, err
	}
	action := hostfns.Action{Effect: abi.Read, ChatsChecked: true}
	switch op {
	case wire.OpRun:
		statements, err := decodeStatements(body)
		if err != nil {
			return hostfns.Action{}, err
		}
		action.Run = func(ctx context.Context) ([]byte, error) { return session.run(ctx, statements) }
	case wire.OpExport:
		request, err := hostfns.Decode[wire.ExportRequest](body)
		if err != nil {
			return hostfns.Action{}, err
		}
		action.Run = func(ctx context.Context) ([]byte, error) { return hostfns.Reply(session.export(ctx, request)) }
	case wire.OpBegin:
		action.Run = func(ctx context.Context) ([]byte, error) { return nil, session.begin(ctx) }
	case wire.OpCommit:
		action.Run = func(ctx context.Context) ([]byte, error) { return nil, session.commit(ctx) }
	case wire.OpRollback:
		action.Run = func(context.Context) ([]byte, error) { return nil, session.Close() }
	default:
		return hostfns.Action{}, hostfns.UnknownOp(op)
	}
	return action, nil
}

func (s *Service) pool(skill string) *pool {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.pools[skill] == nil {
		s.pools[skill] = newPool(filepath.Join(s.dirs.Skill(skill), FileName))
	}
	return s.pools[skill]
}

// Scrub takes deleted text off the disk. The database and its search indexes
// are overwritten as rows go, so what is left to empty is the write-ahead log,
// also one that a killed process left. With empty logs it opens nothing.
func (s *Service) Scrub(ctx context.Context) error {
	skills, err := os.ReadDir(s.dirs.Skill(""))
	if errors.Is(err, os.ErrNotExist) {
		return nil
	}
	for _, skill := range skills {
		log, statErr := os.Stat(filepath.Join(s.dirs.Skill(skill.Name()), FileName+"-wal"))
		if statErr == nil && log.Size() > 0 {
			err = errors.Join(err, s.pool(skill.Name()).scrub(ctx))
		}
	}
	return err
}

// Close closes every connection; one that is in use, when its request ends.
func (s *Service) Close() error {
	s.mu.Lock()
	defer s.mu.Unlock()
	var err error
	for _, p := range s.pools {
		err = errors.Join(err, p.close())
	}
	clear(s.pools)
	return err
}
