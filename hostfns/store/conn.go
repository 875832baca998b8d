package store

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/ncruces/go-sqlite3"

	"github.com/skillhost/skillhost/internal/home"
	"github.com/skillhost/skillhost/internal/sqlitedb"
	"github.com/skillhost/skillhost/policy"
	"github.com/skillhost/skillhost/sdk/abi"
)

const (
	maxMemory  = 256 << 20
	maxResult  = 32 << 20
	cacheSize  = 128
	maxScratch = 256 << 10
	// lockPatience is longer than any call, whose deadline ends the wait.
	lockPatience = 24 * time.Hour
)

// settings keep temporary data off the disk and overwrite what is deleted.
const settings = `PRAGMA synchronous=full; PRAGMA secure_delete=on; PRAGMA temp_store=memory;
	PRAGMA cache_size=-8192; PRAGMA wal_autocheckpoint=4000; PRAGMA journal_size_limit=33554432`

// conn is one connection, used by one request at a time.
type conn struct {
	db         *sqlite3.Conn
	path       string
	file       os.FileInfo
	statements map[string]*sqlite3.Stmt
	controls   map[string]*sqlite3.Stmt
	// scratch is where answers are built, so that each does not grow a buffer anew.
	scratch []byte
	// indexes names the FTS5 tables, and written holds their rows that the open transaction has changed.
	indexes []string
	written map[string][]int64
	// grant is that of the call being served, for may_read.
	grant *policy.Skill
	// trusted is set while the host's own SQL runs, and lifts the authorizer.
	trusted bool
	// hasTurn marks the pool's one writer.
	hasTurn bool
	// spent marks a connection that must not be used again.
	spent bool
	// version and quotaMiB are what the connection was last made ready for.
	version  int
	quotaMiB int64
}

func open(ctx context.Context, path string) (*conn, error) {
	file, err := create(path)
	if err != nil {
		return nil, err
	}
	db, err := sqlite3.OpenContext(sqlite3.WithMaxMemory(ctx, maxMemory), sqlitedb.URI(path))
	if err != nil {
		return nil, err
	}
	c := &conn{db: db, path: path, file: file, statements: map[string]*sqlite3.Stmt{}, controls: map[string]*sqlite3.Stmt{}, written: map[string][]int64{}, version: -1}
	err = c.within(ctx, func() error {
		db.UpdateHook(c.noteWrite)
		db.Limit(sqlite3.LIMIT_LENGTH, maxResult)
		_, err := db.Config(sqlite3.DBCONFIG_DEFENSIVE, true)
		// Without a stable plan, SQLite compiles a statement again for each new argument.
		_, planErr := db.Config(sqlite3.DBCONFIG_ENABLE_QPSG, true)
		return errors.Join(err, planErr, db.BusyTimeout(lockPatience), addFunctions(db),
			db.CreateFunction("may_read", -1, sqlite3.INNOCUOUS, c.mayRead), db.SetAuthorizer(c.authorize), c.script(settings))
	})
	if err != nil {
		return nil, errors.Join(err, c.close())
	}
	return c, nil
}

// create makes an owner-only file. It leaves an existing one unopened, since
// on some systems closing any descriptor drops the process's locks on the file.
func create(path string) (os.FileInfo, error) {
	if err := home.Make(filepath.Dir(path)); err != nil {
		return nil, err
	}
	file, err := os.OpenFile(path, os.O_CREATE|os.O_EXCL|os.O_WRONLY, 0o600)
	if err == nil {
		err = file.Close()
	}
	if err != nil && !errors.Is(err, os.ErrExist) {
		return nil, err
	}
	return os.Stat(path)
}

// The pragmas that a skill may read. Those in the first list take a table or index as their argument.
var (
	describingPragmas = []string{"table_info", "table_xinfo", "table_list", "index_list", "index_info", "index_xinfo", "foreign_key_list", "foreign_key_check", "integrity_check", "quick_check"}
	readablePragmas   = []string{"page_count", "page_size", "freelist_count", "user_version", "data_version"}
)

// authorize keeps a skill's SQL inside its own file, and transactions and settings in the host's hands.
func (c *conn) authorize(action sqlite3.AuthorizerActionCode, name, argument, schema, _ string) sqlite3.AuthorizerReturnCode {
	allowed := true
	switch action {
	case sqlite3.AUTH_ATTACH, sqlite3.AUTH_DETACH, sqlite3.AUTH_TRANSACTION, sqlite3.AUTH_SAVEPOINT:
		allowed = false // VACUUM attaches its target, so it ends here too
	case sqlite3.AUTH_INSERT:
		allowed = schema != "temp" // a temporary object would outlive the call, on one connection of several
	case sqlite3.AUTH_PRAGMA:
		name = strings.ToLower(name)
		allowed = slices.Contains(describingPragmas, name) || argument == "" && slices.Contains(readablePragmas, name)
	}
	if allowed || c.trusted {
		return sqlite3.AUTH_OK
	}
	return sqlite3.AUTH_DENY
}

// mayRead lets a skill leave out stored chats that the owner's chats list no longer has.
func (c *conn) mayRead(ctx sqlite3.Context, args ...sqlite3.Value) {
	var ids []string
	for _, arg := range args {
		if arg.Type() != sqlite3.NULL {
			ids = append(ids, arg.Text())
		}
	}
	ctx.ResultBool(c.grant == nil || c.grant.MayRead(ids...))
}

// within runs work until ctx ends, and turns SQLite's failures into errors for people.
func (c *conn) within(ctx context.Context, work func() error) (err error) {
	c.db.SetInterrupt(ctx)
	defer func() {
		// The library panics when SQLite runs out of memory or stack.
		if cause := recover(); cause != nil {
			c.spent = true
			err = abi.Errorf(abi.Failed, "the statement needs more than the store's %d MiB of memory (%v)", maxMemory>>20, cause).
				WithHint("work on fewer rows at a time")
		}
		c.db.SetInterrupt(context.Background())
	}()
	return c.explain(ctx, work())
}

func (c *conn) explain(ctx context.Context, err error) error {
	switch {
	case err == nil:
		return nil
	case ctx.Err() != nil:
		return fmt.Errorf("the store stopped: %w", context.Cause(ctx))
	case errors.Is(err, sqlite3.AUTH):
		return abi.Errorf(abi.Refused, "a skill's SQL cannot attach or copy a database, make temporary tables, change settings or control transactions")
	case errors.Is(err, sqlite3.FULL):
		return abi.Errorf(abi.Failed, "the store %s has reached its limit of %d MiB, or the disk is full", c.path, c.quotaMiB).
			WithHint("raise store_mib in the skill's block of skills.toml, or delete old data")
	case errors.Is(err, sqlite3.TOOBIG):
		return errTooLarge()
	case errors.Is(err, sqlite3.CORRUPT), errors.Is(err, sqlite3.NOTADB):
		return abi.Errorf(abi.Failed, "the store %s is damaged: %v", c.path, err).
			WithHint("restore it from a backup, or move it away to start an empty one")
	default:
		return err
	}
}

func errTooLarge() error {
	return abi.Errorf(abi.Failed, "the store's answer would be larger than %d MiB", maxResult>>20).
		WithHint("ask for fewer rows, or export them on the command line")
}

// prepared compiles one statement, or finds it in the cache.
func (c *conn) prepared(sql string) (*sqlite3.Stmt, error) {
	if stmt := c.statements[sql]; stmt != nil {
		return stmt, nil
	}
	stmt, tail, err := c.db.Prepare(sql)
	if err != nil {
		return nil, err
	}
	if stmt == nil || strings.Trim(tail, "; \t\r\n") != "" {
		return nil, errors.Join(errors.New("the SQL must be exactly one statement; a batch runs several"), stmt.Close())
	}
	if len(c.statements) == cacheSize {
		c.forgetStatements()
	}
	c.statements[sql] = stmt
	return stmt, nil
}

func (c *conn) forgetStatements() {
	for _, stmt := range c.statements {
		_ = stmt.Close() // only repeats the error of its last run
	}
	clear(c.statements)
}

// script runs the host's own SQL. It is never cached, where a skill could find it by its text.
func (c *conn) script(sql string) error {
	c.trusted = true
	defer func() { c.trusted = false }()
	return c.db.Exec(sql)
}

// control runs one of the host's few statements that begin and end transactions.
// They are kept apart from a skill's, for the reason that script gives.
func (c *conn) control(sql string) (err error) {
	c.trusted = true
	defer func() { c.trusted = false }()
	if c.controls[sql] == nil {
		if c.controls[sql], _, err = c.db.Prepare(sql); err != nil {
			return err
		}
	}
	return c.controls[sql].Exec()
}

// number reads a pragma that skills may read too.
func (c *conn) number(sql string) (int, error) {
	stmt, err := c.prepared(sql)
	if err != nil {
		return 0, err
	}
	stmt.Step()
	n := stmt.ColumnInt(0)
	return n, errors.Join(stmt.Err(), stmt.Reset())
}

func (c *conn) close() error {
	c.forgetStatements()
	for _, stmt := range c.controls {
		_ = stmt.Close() // only repeats the error of its last run
	}
	return c.db.Close()
}
