package jobs

import (
	"context"
	"errors"
	"log/slog"
	"strings"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"

	"github.com/greenroom/greenroom/adapters"
)

// Diagnose lists the workers that are running. It only reads.
func Diagnose(ctx context.Context, url string) adapters.Finding {
	f := adapters.Finding{Subject: "running"}
	d, err := connect(url, Term, slog.New(slog.DiscardHandler))
	var workers []string
	if err == nil {
		defer d.close()
		workers, err = collect(ctx, d.pool, pgx.RowTo[string], `
			SELECT format('%s on %s (running: %s, waiting: %s, --jobs %s)', id, regexp_replace(left(host, 100), '[^\w.-]', '?', 'g'), jobs - waiting, waiting, slots)
			FROM workers w, LATERAL (
				SELECT count(*) AS jobs, count(*) FILTER (WHERE EXISTS (`+unclaimed+`)) AS waiting FROM worker_jobs WHERE worker = w.id AND result IS NULL) load
			WHERE `+takesJobs+` AND NOT `+isSilent+` ORDER BY host, id`)
	}
	switch f.Detail = strings.Join(workers, ", "); {
	case err != nil && !isMissingTable(err):
		f.Err = &adapters.PermanentError{Cause: err.Error(), Fix: "check the database"}
	case len(workers) == 0:
		f.Err = &adapters.PermanentError{Cause: "no worker is running, so work in a repository waits", Fix: "start greenroom serve, and greenroom worker on at least one machine"}
	}
	return f
}

// DiagnoseRole checks that a worker may do all that it must, and warns if it may read the chat. It changes nothing.
func DiagnoseRole(ctx context.Context, url string) adapters.Finding {
	f := adapters.Finding{Subject: "the worker's role", Detail: "it reaches jobs and workspaces, and neither messages nor journals"}
	d, err := connect(url, Term, slog.New(slog.DiscardHandler))
	var readsChat bool
	if err == nil {
		defer d.close()
		batch := privilegeTrials()
		batch.Queue("SELECT has_any_column_privilege('messages', 'SELECT') OR has_any_column_privilege('engagement_events', 'SELECT')").
			QueryRow(func(row pgx.Row) error { return row.Scan(&readsChat) })
		err = d.pool.SendBatch(ctx, batch).Close()
	}
	switch {
	case isMissingTable(err):
		f.Err = &adapters.PermanentError{Cause: err.Error(), Fix: "start the gateway once with workers: true, which makes the tables"}
	case err != nil:
		f.Err = &adapters.PermanentError{Cause: err.Error(), Fix: "check the database's URL, and that its role has the grants in docs/workers.md"}
	case readsChat:
		f.Minor, f.Err = true, &adapters.PermanentError{Cause: "it can read the chat", Fix: "give workers a role of their own, with the grants in docs/workers.md"}
	}
	return f
}

// privilegeTrials change no row, and fail if the role lacks a privilege that a job would need.
func privilegeTrials() *pgx.Batch {
	batch := new(pgx.Batch)
	for _, statement := range []string{
		"UPDATE river_job SET state = state WHERE FALSE",
		"INSERT INTO river_queue SELECT * FROM river_queue WHERE FALSE ON CONFLICT (name) DO UPDATE SET updated_at = now()",
		"INSERT INTO workers SELECT * FROM workers WHERE FALSE ON CONFLICT (id) DO UPDATE SET seen_at = now()",
		"UPDATE worker_jobs SET worker = worker, started = started, result = result WHERE FALSE",
		"INSERT INTO worker_streams SELECT * FROM worker_streams WHERE FALSE",
		"DELETE FROM worker_streams WHERE FALSE",
		"UPDATE workspaces SET version = version, unsaved = unsaved, used_at = used_at WHERE FALSE",
		"INSERT INTO workspace_files SELECT * FROM workspace_files WHERE FALSE ON CONFLICT (workspace, name) DO UPDATE SET data = NULL",
		"DELETE FROM workspace_files WHERE FALSE",
		"SELECT data FROM workspace_bases WHERE FALSE",
	} {
		batch.Queue(statement)
	}
	return batch
}

func isMissingTable(err error) bool {
	e, ok := errors.AsType[*pgconn.PgError](err)
	return ok && e.Code == "42P01"
}
