package jobs

import (
	"context"
	"encoding/json"
	"errors"
	"io"
	"slices"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"

	"github.com/greenroom/greenroom/agents"
)

// Claim is a job that a worker has. What it stores outlasts the job's cancellation, but not the worker's loss.
type Claim struct {
	ID ID
	Request
	member  *member
	started bool
}

// Alive ends when the worker stops, or has been cut off.
func (c *Claim) Alive() context.Context { return c.member.alive }

// Worker names the claim's worker, by the id that it logs and its host.
func (c *Claim) Worker() string { return c.member.id + " on " + c.member.host }

// cancelWhenRemoved makes up for a cancellation whose notification was lost.
func (c *Claim) cancelWhenRemoved(ctx context.Context, cancel func()) {
	for sleep(ctx, nil) {
		var wanted bool
		if c.member.scan(ctx, "SELECT EXISTS (SELECT FROM worker_jobs WHERE id = $1 AND worker = $2)", []any{c.ID, c.member.id}, &wanted) == nil && !wanted {
			cancel()
		}
	}
}

// Start records that the job may have effects from now on. After an error, it must have none.
func (c *Claim) Start(ctx context.Context) error {
	rows, err := c.member.exec(ctx, "UPDATE worker_jobs SET started = TRUE WHERE id = $1 AND worker = $2 AND result IS NULL", c.ID, c.member.id)
	if err == nil && rows == 0 {
		err = ErrFenced
	}
	c.started = err == nil
	return err
}

// Started reports whether Start has succeeded.
func (c *Claim) Started() bool { return c.started }

// Copy returns the job's working copy and its version, once the gateway has made it ready for the job's engagement.
func (c *Claim) Copy(ctx context.Context) (stored agents.StoredCopy, version int64, err error) {
	m, chain := c.member, c.Owner.Chain
	err = m.poll(ctx, string(chain), func() (bool, error) {
		err := m.scan(ctx, "SELECT "+copyColumns+", version FROM workspaces WHERE id = $1 AND worker = $2", []any{chain, m.id}, append(copyFields(&stored), &version)...)
		if errors.Is(err, pgx.ErrNoRows) {
			err = ErrFenced
		}
		return slices.Contains(stored.Users, c.Owner.Engagement), err
	})
	return stored, version, err
}

// StoredFiles returns the files of the job's working copy.
func (c *Claim) StoredFiles(ctx context.Context) ([]agents.StoredFile, error) {
	return c.member.files(ctx, c.Owner.Chain)
}

// Base reads what agents.CopyStore.PutBase stored.
func (c *Claim) Base(ctx context.Context, commit string) io.Reader {
	return &baseReader{database: c.member.database, ctx: ctx, commit: commit}
}

const finishStatement = `WITH finished AS (UPDATE worker_jobs SET result = $3 WHERE id = $1 AND worker = $2 AND result IS NULL RETURNING id)
	SELECT pg_notify('` + channel + `', id) FROM finished`

// Finish stores the job's result, unless that is no longer wanted from this worker.
func (c *Claim) Finish(result Result) error {
	data, _ := json.Marshal(result) // It is plain data.
	_, err := c.member.exec(c.Alive(), finishStatement, c.ID, c.member.id, data)
	return err
}

// Save stores changes to a version of the working copy, which then has the next. A result, if there is one, shares that commit.
// unsaved is StoredCopy.Unsaved. The error is ErrStale if the version is another, or the workspace is no longer this worker's.
func (c *Claim) Save(version int64, changes agents.ReplicaChanges, unsaved string, result *Result) error {
	ctx, m, chain := c.Alive(), c.member, c.Owner.Chain
	return m.transact(ctx, func(tx pgx.Tx) error {
		var batch pgx.Batch
		queueFiles(&batch, chain, changes.Put)
		for _, name := range changes.Reverted {
			batch.Queue("DELETE FROM workspace_files WHERE workspace = $1 AND name = $2", chain, []byte(name))
		}
		// The gateway's writer may wait for these two rows, so they come last.
		if result != nil {
			data, _ := json.Marshal(result) // It is plain data.
			batch.Queue(finishStatement, c.ID, m.id, data)
		}
		batch.Queue("UPDATE workspaces SET version = version + 1, unsaved = $4, used_at = now() WHERE id = $1 AND worker = $2 AND version = $3",
			chain, m.id, version, unsaved).Exec(func(tag pgconn.CommandTag) error {
			if tag.RowsAffected() == 0 {
				return ErrStale
			}
			return nil
		})
		return tx.SendBatch(ctx, &batch).Close()
	})
}
