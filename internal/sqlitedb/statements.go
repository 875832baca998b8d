package sqlitedb

import (
	"context"
	"database/sql/driver"
	"errors"

	"github.com/ncruces/go-sqlite3"
)

// keptStatements is more than any of the host's databases has.
const keptStatements = 64

// keepingConnector makes connections that keep their compiled statements.
// database/sql compiles each one anew, which costs more than running it.
type keepingConnector struct{ driver.Connector }

type connection interface {
	driver.Conn
	driver.ConnBeginTx
	driver.ConnPrepareContext
	driver.ExecerContext
	driver.NamedValueChecker
	driver.Validator
	Raw() *sqlite3.Conn
}

type statement interface {
	driver.Stmt
	driver.StmtExecContext
	driver.StmtQueryContext
	driver.NamedValueChecker
}

func (c keepingConnector) Connect(ctx context.Context) (driver.Conn, error) {
	conn, err := c.Connector.Connect(ctx)
	if err != nil {
		return nil, err
	}
	// Without a stable plan, SQLite compiles many a statement again for each new argument.
	if _, err := conn.(connection).Raw().Config(sqlite3.DBCONFIG_ENABLE_QPSG, true); err != nil {
		return nil, errors.Join(err, conn.Close())
	}
	return &keepingConn{conn.(connection), map[string]statement{}}, nil
}

type keepingConn struct {
	connection
	// idle lacks the statements in use, so a query can run again while its rows are read.
	idle map[string]statement
}

func (c *keepingConn) PrepareContext(ctx context.Context, query string) (driver.Stmt, error) {
	if kept := c.idle[query]; kept != nil {
		delete(c.idle, query)
		return lent{kept, c, query}, nil
	}
	fresh, err := c.connection.PrepareContext(ctx, query)
	if err != nil {
		return nil, err
	}
	return lent{fresh.(statement), c, query}, nil
}

func (c *keepingConn) Close() (err error) {
	for _, kept := range c.idle {
		err = errors.Join(err, kept.Close())
	}
	return errors.Join(err, c.connection.Close())
}

type lent struct {
	statement
	conn  *keepingConn
	query string
}

func (l lent) Close() error {
	if l.conn.idle[l.query] != nil || len(l.conn.idle) == keptStatements {
		return l.statement.Close()
	}
	l.conn.idle[l.query] = l.statement
	return nil
}
