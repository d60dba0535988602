package jobs

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/jackc/pgx/v5"

	"github.com/greenroom/greenroom/agents"
	"github.com/greenroom/greenroom/venues/internal/store"
)

// workersKey is notified when a worker joins or leaves.
const workersKey = "workers"

// Conditions on a row of workers, and of worker_jobs.
var (
	isSilent = fmt.Sprintf("seen_at < now() - INTERVAL '%d milliseconds'", Term.Milliseconds())
	// An id is part of a queue's name, and a worker wrote it.
	takesJobs = "slots > 0 AND id ~ '^[a-z0-9]{1,32}$'"
)

const (
	needsWorker = "worker IS NULL AND NOT started AND result IS NULL"
	// unclaimed selects River's record of a job, if that is still in its queue.
	unclaimed = "SELECT FROM river_job r WHERE r.id = worker_jobs.river_job AND r.state = 'available'"
)

// workerOf returns a workspace's worker. One that has none gets the worker with the most room, or "". Only
// the store's writer calls it, and only that deletes a worker.
func workerOf(ctx context.Context, conn *pgx.Conn, workspace agents.EngagementID) (worker string, err error) {
	err = conn.QueryRow(ctx, "SELECT worker FROM workspaces WHERE id = $1 AND worker IS NOT NULL", workspace).Scan(&worker)
	if !errors.Is(err, pgx.ErrNoRows) {
		return worker, err
	}
	// A workspace that was just used is likely to be used again, so it counts as a job does.
	err = conn.QueryRow(ctx, `
		INSERT INTO workspaces (id, worker) VALUES ($1, (
			SELECT id FROM workers w, LATERAL (SELECT
				(SELECT count(*) FROM worker_jobs WHERE worker = w.id) AS jobs,
				(SELECT count(*) FROM workspaces WHERE worker = w.id AND used_at > now() - INTERVAL '30 seconds') AS recent) load
			WHERE `+takesJobs+`
			ORDER BY seen_at < now() - INTERVAL '5 seconds', (jobs + recent + 1.0) / slots, jobs, id LIMIT 1))
		ON CONFLICT (id) DO UPDATE SET worker = excluded.worker, used_at = now()
		RETURNING COALESCE(worker, '')`, workspace).Scan(&worker)
	return worker, err
}

// Workers counts those that take jobs, as of the last second.
func (q *Queue) Workers() int { return int(q.workers.Load()) }

// Waits reports whether a job was still waiting for a worker to take it up, as of the last second.
func (q *Queue) Waits(id ID) bool {
	_, found := slices.BinarySearch(*q.waiting.Load(), id)
	return found
}

// AwaitWorker returns nil if there is a worker, and otherwise a channel that is closed once there is.
func (q *Queue) AwaitWorker() <-chan struct{} {
	if arrived := q.arrived.Changed(struct{}{}); q.Workers() == 0 {
		return arrived
	}
	return nil
}

// Watch takes the work from silent workers, until ctx ends. It calls changed when their number has, or the jobs that wait.
func (q *Queue) Watch(ctx context.Context, changed func()) {
	failing := false
	_ = q.poll(ctx, workersKey, func() (bool, error) { // It ends with ctx.
		had, waited := q.Workers(), *q.waiting.Load()
		err := q.checkWorkers(ctx)
		if err != nil && !failing && ctx.Err() == nil {
			q.log.Warn("the workers cannot be checked", "error", err)
		}
		if failing = err != nil; q.Workers() != had {
			q.log.Info("the number of workers has changed", "workers", q.Workers())
			changed()
		} else if !slices.Equal(waited, *q.waiting.Load()) {
			changed()
		}
		return false, nil
	})
}

func (q *Queue) checkWorkers(ctx context.Context) error {
	var alive int64
	var anySilent, anyWaiting bool
	var waiting []ID // It leaves out a job that is so new that a free worker may be about to claim it.
	err := q.pool.QueryRow(ctx, `SELECT count(*) FILTER (WHERE `+takesJobs+` AND NOT `+isSilent+`), count(*) FILTER (WHERE `+isSilent+`) > 0,
		EXISTS (SELECT FROM worker_jobs WHERE `+needsWorker+`),
		ARRAY(SELECT id FROM worker_jobs WHERE result IS NULL AND EXISTS (`+unclaimed+` AND r.created_at < now() - INTERVAL '250 milliseconds') ORDER BY id)
		FROM workers`).Scan(&alive, &anySilent, &anyWaiting, &waiting)
	if err == nil {
		q.waiting.Store(&waiting)
	}
	if err == nil && (anySilent || anyWaiting && alive > 0) {
		var gone []goneWorker
		err = q.store.Write(ctx, func(tx *store.Tx) error {
			return tx.Postgres(func(ctx context.Context, conn *pgx.Conn) (err error) {
				gone, err = q.takeOver(ctx, conn)
				return err
			})
		})
		if err == nil {
			q.logGone(gone)
		}
	}
	if err == nil && q.workers.Swap(alive) == 0 && alive > 0 {
		q.arrived.Notify(struct{}{})
	}
	return err
}

type goneWorker struct {
	ID, Host string
	// Drained is set if it was told to stop, and left no job half done.
	Drained bool
}

func (q *Queue) logGone(gone []goneWorker) {
	for _, w := range gone {
		if w.Drained {
			q.log.Info("a worker has stopped", "worker", w.ID, "host", w.Host)
		} else {
			q.log.Warn("a worker is lost, and its workspaces go to others", "worker", w.ID, "host", w.Host)
		}
	}
}

// takeOver deletes the silent workers, and returns them. Their jobs that have not begun go to others.
func (q *Queue) takeOver(ctx context.Context, conn *pgx.Conn) (gone []goneWorker, err error) {
	if gone, err = collect(ctx, conn, pgx.RowToStructByPos[goneWorker], "DELETE FROM workers WHERE "+isSilent+` RETURNING left(id, 32), left(host, 100),
		slots = 0 AND NOT EXISTS (SELECT FROM worker_jobs WHERE worker = workers.id AND started AND result IS NULL)`); err != nil {
		return nil, err
	}
	if _, err := conn.Exec(ctx, "SELECT pg_notify($1, id) FROM worker_jobs WHERE worker IS NULL AND started", channel); err != nil {
		return nil, err
	}
	type waiting struct {
		ID        ID
		Workspace agents.EngagementID
		Kind      Kind
		RiverJob  int64
	}
	jobs, err := collect(ctx, conn, pgx.RowToStructByPos[waiting], "SELECT id, workspace, kind, river_job FROM worker_jobs WHERE "+needsWorker+
		" AND EXISTS (SELECT FROM workers WHERE "+takesJobs+") ORDER BY river_job FOR UPDATE")
	if err != nil {
		return nil, err
	}
	for _, job := range jobs {
		if err := q.cancel(ctx, conn, job.RiverJob); err != nil {
			return nil, err
		}
		worker, riverJob, err := q.insert(ctx, conn, job.ID, job.Workspace, job.Kind)
		if err == nil {
			_, err = conn.Exec(ctx, "UPDATE worker_jobs SET worker = NULLIF($2, ''), river_job = $3 WHERE id = $1", job.ID, worker, riverJob)
		}
		if err != nil {
			return nil, err
		}
	}
	return gone, nil
}
