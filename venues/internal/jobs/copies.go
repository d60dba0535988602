package jobs

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/greenroom/greenroom/agents"
)

// partBytes is about the size of a row of a base.
const partBytes = 1 << 20

const copyColumns = "users, base, state, left(unsaved, 500)"

func copyFields(c *agents.StoredCopy) []any { return []any{&c.Users, &c.Base, &c.State, &c.Unsaved} }

// Copy is that of agents.CopyStore.
func (q *Queue) Copy(ctx context.Context, chain agents.EngagementID) (c agents.StoredCopy, err error) {
	if err = q.scan(ctx, "SELECT "+copyColumns+" FROM workspaces WHERE id = $1", []any{chain}, copyFields(&c)...); errors.Is(err, pgx.ErrNoRows) {
		err = nil
	}
	return c, err
}

// Files is that of agents.CopyStore.
func (q *Queue) Files(ctx context.Context, chain agents.EngagementID) ([]agents.StoredFile, error) {
	return q.files(ctx, chain)
}

var errTooLarge = ownError{fmt.Errorf("the stored copy is over the limit of %d MiB in %d files; the person can say !new to begin again",
	agents.MaxStoredBytes>>20, agents.MaxStoredFiles)}

// files has the server hold the rows to the limits, so that no more than that is ever sent.
func (d *database) files(ctx context.Context, chain agents.EngagementID) (files []agents.StoredFile, err error) {
	err = retry(ctx, func() error {
		files, err = collect(ctx, d.pool, func(row pgx.CollectableRow) (f agents.StoredFile, err error) {
			var name []byte
			var fits bool
			if err = row.Scan(&name, &f.Mode, &f.Ignored, &f.Data, &fits); err == nil && !fits {
				err = errTooLarge
			}
			f.Name = string(name)
			return f, err
		}, `SELECT substring(name FOR 4096), left(mode, 7), ignored, CASE WHEN fits THEN data END, fits FROM workspace_files, (
				SELECT COALESCE(sum(length(data)), 0) <= $2 AND count(*) <= $3 AS fits FROM workspace_files WHERE workspace = $1) size
			WHERE workspace = $1 LIMIT $3`, chain, agents.MaxStoredBytes, agents.MaxStoredFiles)
		return err
	})
	return files, err
}

func queueFiles(batch *pgx.Batch, chain agents.EngagementID, files []agents.StoredFile) {
	for _, f := range files {
		batch.Queue(`INSERT INTO workspace_files (workspace, name, mode, ignored, data) VALUES ($1, $2, $3, $4, $5)
			ON CONFLICT (workspace, name) DO UPDATE SET mode = excluded.mode, ignored = excluded.ignored, data = excluded.data`,
			chain, []byte(f.Name), f.Mode, f.Ignored, f.Data)
	}
}

// Put is that of agents.CopyStore.
func (q *Queue) Put(ctx context.Context, chain agents.EngagementID, c agents.StoredCopy, files []agents.StoredFile, replace bool) error {
	return retry(ctx, func() error {
		var batch pgx.Batch // It is one transaction.
		batch.Queue(`INSERT INTO workspaces AS w (id, users, base, state) VALUES ($1, COALESCE($2::TEXT[], '{}'), $3, $4)
			ON CONFLICT (id) DO UPDATE SET users = excluded.users, base = excluded.base, state = excluded.state, version = w.version + 1, used_at = now(),
				unsaved = CASE WHEN $5 THEN '' ELSE w.unsaved END`, chain, c.Users, c.Base, c.State, replace)
		if replace {
			batch.Queue("DELETE FROM workspace_files WHERE workspace = $1", chain)
		}
		queueFiles(&batch, chain, files)
		batch.Queue("SELECT pg_notify($1, $2)", channel, chain)
		return q.pool.SendBatch(ctx, &batch).Close()
	})
}

// PutBase is that of agents.CopyStore.
func (q *Queue) PutBase(ctx context.Context, commit string, write func(io.Writer) error) error {
	return q.transact(ctx, func(tx pgx.Tx) error {
		if tag, err := tx.Exec(ctx, "UPDATE workspace_bases SET used_at = now() WHERE base = $1 AND part = 0", commit); err != nil || tag.RowsAffected() > 0 {
			return err
		}
		parts := &baseWriter{ctx: ctx, tx: tx, commit: commit}
		buffered := bufio.NewWriterSize(parts, partBytes)
		if err := errors.Join(write(buffered), buffered.Flush()); err != nil && parts.err == nil {
			return ownError{err}
		}
		return parts.err
	})
}

// baseWriter stores each write as a part.
type baseWriter struct {
	ctx    context.Context
	tx     pgx.Tx
	commit string
	part   int
	err    error
}

func (w *baseWriter) Write(data []byte) (int, error) {
	if _, w.err = w.tx.Exec(w.ctx, "INSERT INTO workspace_bases (base, part, data) VALUES ($1, $2, $3)", w.commit, w.part, data); w.err != nil {
		return 0, w.err
	}
	w.part++
	return len(data), nil
}

// baseReader reads a base a part at a time.
type baseReader struct {
	*database
	ctx    context.Context
	commit string
	part   int
	unread []byte
}

func (r *baseReader) Read(into []byte) (int, error) {
	if len(r.unread) == 0 {
		if err := r.scan(r.ctx, "SELECT data FROM workspace_bases WHERE base = $1 AND part = $2", []any{r.commit, r.part}, &r.unread); errors.Is(err, pgx.ErrNoRows) {
			return 0, io.EOF
		} else if err != nil {
			return 0, err
		}
		r.part++
	}
	n := copy(into, r.unread)
	r.unread = r.unread[n:]
	return n, nil
}

// Unused is that of agents.CopyStore.
func (q *Queue) Unused(ctx context.Context, before time.Time) ([]agents.EngagementID, error) {
	return collect(ctx, q.pool, pgx.RowTo[agents.EngagementID], "SELECT id FROM workspaces WHERE used_at < $1", before)
}

// Remove is that of agents.CopyStore.
func (q *Queue) Remove(ctx context.Context, chain agents.EngagementID, before time.Time) (bool, error) {
	removed, err := q.exec(ctx, "DELETE FROM workspaces WHERE id = $1 AND used_at < $2 AND NOT EXISTS (SELECT FROM worker_jobs WHERE workspace = $1)", chain, before)
	return removed > 0, err
}
