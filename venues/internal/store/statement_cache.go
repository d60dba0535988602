package store

import (
	"context"
	"database/sql"

	lru "github.com/hashicorp/golang-lru/v2"
	"gorm.io/gorm"
)

// statementCache is a gorm.ConnPool that prepares each statement once. gorm's PrepareStmt option
// prepares again in every transaction, and starts a goroutine that never ends.
type statementCache struct {
	gorm.ConnPool
	isSQLite bool
	prepared *lru.Cache[string, *sql.Stmt]
}

// maxStatements is far more than the store has, but on SQLite a LIMIT is part of a statement's text.
const maxStatements = 128

// cacheStatements wraps a pool or a connection in a statementCache, unless the driver has its own.
func (d *dialect) cacheStatements(conn gorm.ConnPool) gorm.ConnPool {
	if d.driverPrepares {
		return conn
	}
	prepared, _ := lru.NewWithEvict(maxStatements, func(_ string, stmt *sql.Stmt) { stmt.Close() }) // Only a size below 1 fails.
	return &statementCache{conn, d.file != "", prepared}
}

// withStatement calls run with the prepared statement for a query.
func withStatement[T any](ctx context.Context, c *statementCache, query string, run func(*sql.Stmt) (T, error)) (result T, err error) {
	stmt, cached := c.prepared.Get(query)
	if !cached {
		if stmt, err = c.PrepareContext(ctx, query); err != nil {
			return result, err
		}
		if earlier, found, _ := c.prepared.PeekOrAdd(query, stmt); found {
			stmt.Close()
			stmt = earlier
		}
	}
	if result, err = run(stmt); err != nil {
		// Another reader may just have evicted and closed it. The writer shares its cache with nobody.
		if current, _ := c.prepared.Peek(query); current != stmt {
			return withStatement(ctx, c, query, run)
		}
	}
	return result, err
}

func (c *statementCache) ExecContext(ctx context.Context, query string, args ...any) (sql.Result, error) {
	return withStatement(ctx, c, query, func(stmt *sql.Stmt) (sql.Result, error) { return stmt.ExecContext(ctx, args...) })
}

func (c *statementCache) QueryContext(ctx context.Context, query string, args ...any) (*sql.Rows, error) {
	if c.isSQLite && ctx.Err() == nil {
		// A query that can be cancelled needs two goroutines, which cost more than most queries do.
		ctx = context.WithoutCancel(ctx)
	}
	return withStatement(ctx, c, query, func(stmt *sql.Stmt) (*sql.Rows, error) { return stmt.QueryContext(ctx, args...) })
}
