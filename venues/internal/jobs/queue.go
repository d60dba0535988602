package jobs

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"log/slog"
	"sync/atomic"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/riverqueue/river"
	"github.com/riverqueue/river/riverdriver/riverpgxv5"
	"github.com/riverqueue/river/rivermigrate"
	"github.com/riverqueue/river/rivertype"

	"github.com/greenroom/greenroom/agents"
	"github.com/greenroom/greenroom/venues/internal/store"
	"github.com/greenroom/greenroom/venues/internal/watch"
)

const (
	// fetchCooldown is River's least time between two fetches, and between two notifications of a queue.
	fetchCooldown = time.Millisecond
	// stopGrace is how long a job that was told to stop has to end its programs, and to answer.
	stopGrace = 10 * time.Second
)

// Why a job has no result.
var (
	ErrLost       = errors.New("its worker was lost")
	ErrUnanswered = errors.New("its worker did not answer when it was told to stop")
)

// Queue is the gateway's side. It is an agents.CopyStore too, and is safe for concurrent use.
type Queue struct {
	*database
	store *store.Store
	river *river.Client[pgx.Tx]
	// workers counts those that take jobs. arrived is notified when that is no longer zero.
	workers atomic.Int64
	arrived watch.Hub[struct{}]
	// waiting has the jobs that no worker has taken up, in order.
	waiting atomic.Pointer[[]ID]
}

// Open brings River's tables up to date, and counts the workers. The store must be open on the same database.
func Open(ctx context.Context, url string, db *store.Store, log *slog.Logger) (*Queue, error) {
	d, err := connect(url, time.Minute, log)
	if err != nil {
		return nil, err
	}
	q := &Queue{database: d, store: db}
	q.waiting.Store(new([]ID))
	if err := q.setUp(ctx); err != nil {
		d.close()
		return nil, fmt.Errorf("workers: %w", err)
	}
	d.listen()
	return q, nil
}

func (q *Queue) setUp(ctx context.Context) error {
	driver, log := riverpgxv5.New(q.pool), slog.New(riverLog{q.log.Handler()})
	migrator, err := rivermigrate.New(driver, &rivermigrate.Config{Logger: log})
	if err != nil {
		return err
	}
	if _, err := migrator.Migrate(ctx, rivermigrate.DirectionUp, nil); err != nil {
		return err
	}
	if q.river, err = river.NewClient(driver, &river.Config{Logger: log, FetchCooldown: fetchCooldown}); err != nil {
		return err
	}
	return q.checkWorkers(ctx)
}

// Close closes its connections.
func (q *Queue) Close() { q.close() }

// Enqueue adds a job to a commit.
func (q *Queue) Enqueue(tx *store.Tx, job Job) error {
	job.Request.Protocol = Protocol
	request, err := json.Marshal(job.Request)
	if err != nil {
		return err
	}
	return tx.Postgres(func(ctx context.Context, conn *pgx.Conn) error {
		workspace := job.Request.Owner.Chain
		worker, riverJob, err := q.insert(ctx, conn, job.ID, workspace, job.Kind)
		if err == nil {
			_, err = conn.Exec(ctx, `INSERT INTO worker_jobs (id, workspace, kind, worker, river_job, request)
				VALUES ($1, $2, $3, NULLIF($4, ''), $5, $6)`, job.ID, workspace, job.Kind, worker, riverJob, request)
		}
		return err
	})
}

// insert puts a job in the queue of its workspace's worker, which is "" if there is none to be had.
func (q *Queue) insert(ctx context.Context, conn *pgx.Conn, id ID, workspace agents.EngagementID, kind Kind) (worker string, riverJob int64, err error) {
	if worker, err = workerOf(ctx, conn, workspace); err != nil {
		return "", 0, err
	}
	inserted, err := q.river.InsertTx(ctx, openTx{conn: conn}, riverArgs{id}, &river.InsertOpts{Queue: queueOf(worker, kind), MaxAttempts: 1})
	if err != nil {
		return "", 0, err
	}
	return worker, inserted.Job.ID, nil
}

// Finish removes jobs in a commit, and cancels those that have no result. It passes over an id that is no job's.
func (q *Queue) Finish(tx *store.Tx, ids ...ID) error {
	if len(ids) == 0 {
		return nil
	}
	return tx.Postgres(func(ctx context.Context, conn *pgx.Conn) error {
		unfinished, err := collect(ctx, conn, pgx.RowTo[int64], `
			WITH removed AS (DELETE FROM worker_jobs WHERE id = ANY($1) RETURNING river_job, result IS NULL OR NOT started AS unfinished)
			SELECT river_job FROM removed WHERE unfinished`, ids)
		for _, id := range unfinished {
			if err == nil {
				err = q.cancel(ctx, conn, id)
			}
		}
		return err
	})
}

func (q *Queue) cancel(ctx context.Context, conn *pgx.Conn, riverJob int64) error {
	_, err := q.river.JobCancelTx(ctx, openTx{conn: conn}, riverJob)
	if errors.Is(err, rivertype.ErrNotFound) {
		return nil
	}
	return err
}

// IDs lists the jobs that have not been removed by Finish.
func (q *Queue) IDs(ctx context.Context) ([]ID, error) {
	return collect(ctx, q.pool, pgx.RowTo[ID], "SELECT id FROM worker_jobs")
}

// Withdraw gives a job its result, unless a worker has begun it. Then no worker will.
func (q *Queue) Withdraw(ctx context.Context, id ID, result Result) error {
	data, _ := json.Marshal(result) // It is plain data.
	_, err := q.exec(ctx, "UPDATE worker_jobs SET result = $2 WHERE id = $1 AND NOT started AND result IS NULL", id, data)
	q.notified.Notify(string(id))
	return err
}

// Await returns a job's result. Once wanted ends, the job is stopped, and its result is waited for a little longer.
func (q *Queue) Await(ctx, wanted context.Context, id ID) (result Result, err error) {
	ctx, giveUp := context.WithCancelCause(ctx)
	defer giveUp(nil)
	defer context.AfterFunc(wanted, func() {
		if ctx.Err() == nil {
			time.AfterFunc(stopGrace, func() { giveUp(ErrUnanswered) })
			q.stop(ctx, id)
		}
	})()
	err = q.poll(ctx, string(id), func() (bool, error) {
		var lost bool
		var data []byte
		switch err := q.scan(ctx, "SELECT started AND worker IS NULL, substring(result FOR $2) FROM worker_jobs WHERE id = $1", []any{id, maxResultBytes}, &lost, &data); {
		case errors.Is(err, pgx.ErrNoRows), err == nil && lost && data == nil:
			return true, ErrLost
		case err != nil, data == nil:
			return false, err
		case json.Unmarshal(data, &result) != nil:
			result = Result{Error: "its worker's result cannot be read, so its outcome is unknown"}
		}
		return true, nil
	})
	if err != nil && ctx.Err() != nil {
		err = context.Cause(ctx)
	}
	return result, err
}

func (q *Queue) stop(ctx context.Context, id ID) {
	var riverJob int64
	err := errors.Join(q.Withdraw(ctx, id, Result{NotStarted: true}), q.scan(ctx, "SELECT river_job FROM worker_jobs WHERE id = $1", []any{id}, &riverJob))
	if err == nil {
		_, err = q.river.JobCancel(ctx, riverJob)
	}
	if err != nil && ctx.Err() == nil { // Finish cancels it too.
		q.log.Warn("a job could not be stopped", "job", id, "error", err)
	}
}

// Sweep removes River's records of the jobs that are older than a time, and the bases that no workspace has.
func (q *Queue) Sweep(ctx context.Context, before time.Time) error {
	var batch pgx.Batch
	batch.Queue("DELETE FROM river_job WHERE created_at < $1 AND NOT EXISTS (SELECT FROM worker_jobs WHERE river_job = river_job.id)", before)
	batch.Queue("DELETE FROM river_queue WHERE split_part(name, '_', 1) NOT IN (SELECT id FROM workers)")
	batch.Queue(`DELETE FROM workspace_bases WHERE base IN (
		SELECT base FROM workspace_bases WHERE part = 0 AND used_at < GREATEST($1, now() - INTERVAL '1 hour') AND base NOT IN (SELECT base FROM workspaces) FOR UPDATE)`, before)
	return q.pool.SendBatch(ctx, &batch).Close()
}
