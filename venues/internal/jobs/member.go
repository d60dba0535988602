package jobs

import (
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"log/slog"
	"maps"
	"os"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/riverqueue/river"
	"github.com/riverqueue/river/riverdriver/riverpgxv5"

	"github.com/greenroom/greenroom/agents"
)

const (
	// drainGrace is how long a worker that is told to stop lets its jobs go on.
	drainGrace = 5 * time.Second
	// fileJobs is how many calls of the file tools a worker makes at once.
	fileJobs = 16
)

// Handler does a worker's jobs. It is safe for concurrent use.
type Handler interface {
	// Work does a job, and finishes its claim. ctx ends when the job is cancelled.
	Work(ctx context.Context, c *Claim)
	// Workspaces lists those that it has folders for, and Drop removes one's.
	Workspaces() []agents.EngagementID
	Drop(workspace agents.EngagementID)
}

// Serve is a worker until ctx ends. slots bounds its commands, and likewise its coding agents. If it is cut off
// from the database for too long, it ends its jobs, drops its workspaces, and joins again as a new worker.
func Serve(ctx context.Context, url string, slots int, h Handler, log *slog.Logger) error {
	d, err := connect(url, 5*time.Second, log)
	if err != nil {
		return err
	}
	defer d.close()
	d.listen()
	for last, problem := "", ""; ctx.Err() == nil; {
		m := &member{database: d, handler: h, id: strings.ToLower(rand.Text()[:16]), slots: slots, active: map[ID]bool{}}
		switch err := m.join(ctx, last); {
		case err == nil:
			last, problem = m.id, ""
			if err := m.run(ctx); err != nil {
				return err
			}
			continue
		case ctx.Err() != nil:
		case !isOutage(err) && !isMissingTable(err):
			return fmt.Errorf("the database refuses this worker: %w; check its URL, and the grants of its role", err)
		case err.Error() != problem:
			problem = err.Error()
			log.Warn("waiting for a database that a gateway with workers: true has set up", "error", err)
		}
		sleep(ctx, nil)
	}
	return nil
}

// member is a worker from when it joins until it leaves, or is taken for lost.
type member struct {
	*database
	handler Handler
	id      string
	host    string
	slots   int
	// alive ends its jobs, which then store nothing.
	alive context.Context

	mu      sync.Mutex
	active  map[ID]bool
	working sync.WaitGroup
}

// join adds the member's row. last is its id from before, or "".
func (m *member) join(ctx context.Context, last string) error {
	m.host, _ = os.Hostname() // It is only shown.
	batch := privilegeTrials()
	batch.Queue(leaveStatement, last)
	batch.Queue("INSERT INTO workers (id, host, slots) VALUES ($1, $2, $3)", m.id, m.host, m.slots)
	batch.Queue("SELECT pg_notify($1, $2)", channel, workersKey)
	return m.pool.SendBatch(ctx, batch).Close()
}

const leaveStatement = "UPDATE workers SET seen_at = '-infinity' WHERE id = $1"

// run works until ctx ends, or the member has been taken for lost.
func (m *member) run(ctx context.Context) error {
	workers := river.NewWorkers()
	river.AddWorker(workers, river.WorkFunc(m.work))
	client, err := river.NewClient(riverpgxv5.New(m.pool), &river.Config{
		ID: m.id, Workers: workers, Logger: slog.New(riverLog{m.log.Handler()}), FetchCooldown: fetchCooldown, FetchPollInterval: pollInterval,
		JobTimeout:             -1,   // Each job brings its own.
		LeaderElectionDisabled: true, // No job is retried or rescued, and the gateway sweeps.
		Queues: map[string]river.QueueConfig{
			queueOf(m.id, Files): {MaxWorkers: fileJobs}, queueOf(m.id, Commands): {MaxWorkers: m.slots}, queueOf(m.id, Agents): {MaxWorkers: m.slots},
		},
	})
	if err != nil {
		return err
	}
	var end context.CancelFunc
	m.alive, end = context.WithCancel(context.WithoutCancel(ctx))
	var background sync.WaitGroup
	background.Go(func() { m.beat(end) })
	background.Go(m.dropOthersWorkspaces)
	if err = client.Start(m.alive); err == nil {
		m.log.Info("working", "worker", m.id, "jobs", m.slots)
		select {
		case <-m.alive.Done():
		case <-ctx.Done():
			m.drain(client)
		}
	} else if isOutage(err) { // It joins again.
		m.log.Warn("the queues could not be opened", "error", err)
		err = nil
	}
	m.mu.Lock()
	end()
	m.mu.Unlock()
	m.working.Wait()
	background.Wait()
	if ctx.Err() != nil {
		m.announce(leaveStatement)
	}
	for _, workspace := range m.handler.Workspaces() {
		m.handler.Drop(workspace)
	}
	return err
}

func (m *member) drain(client *river.Client[pgx.Tx]) {
	m.log.Info("draining")
	ctx, cancel := context.WithTimeout(m.alive, drainGrace)
	defer cancel()
	m.announce("UPDATE workers SET slots = 0 WHERE id = $1")
	_ = client.Stop(ctx) // What is left is ended, and the gateway takes it for lost.
}

// announce changes the member's row, and tells the gateway. If it fails, the gateway finds out after the Term.
func (m *member) announce(statement string) {
	ctx, cancel := context.WithTimeout(context.Background(), time.Second)
	defer cancel()
	_, _ = m.pool.Exec(ctx, "WITH changed AS ("+statement+") SELECT pg_notify($2, $3)", m.id, channel, workersKey)
}

// beat reports that the member is alive, and calls end once it cannot.
func (m *member) beat(end func()) {
	defer end()
	for last := time.Now(); ; {
		select {
		case <-time.After(heartbeatInterval):
		case <-m.alive.Done():
			return
		}
		began := time.Now()
		ctx, cancel := context.WithDeadline(m.alive, last.Add(giveUpAfter))
		rows, err := m.exec(ctx, "UPDATE workers SET seen_at = now() WHERE id = $1 AND NOT "+isSilent, m.id)
		if err == nil && rows == 0 {
			err = errors.New("the gateway has taken its work")
		}
		if err == nil {
			last, err = began, m.releaseUnseen(ctx)
		}
		if cancel(); err != nil && m.alive.Err() == nil {
			m.log.Warn("this worker was cut off; it ends its jobs, and joins again", "error", err)
			return
		}
	}
}

// releaseUnseen hands back the jobs that River has claimed for the member, and that it is not working on: as when the answer to a claim was lost.
func (m *member) releaseUnseen(ctx context.Context) error {
	m.mu.Lock()
	active := slices.AppendSeq([]ID{}, maps.Keys(m.active))
	m.mu.Unlock()
	_, err := m.pool.Exec(ctx, `UPDATE worker_jobs SET worker = NULL WHERE worker = $1 AND result IS NULL AND id <> ALL($2)
		AND EXISTS (SELECT FROM river_job r WHERE r.id = river_job AND attempted_at < now() - INTERVAL '10 seconds')`, m.id, active)
	if err != nil && isOutage(err) {
		return nil
	}
	return err
}

// dropOthersWorkspaces removes the folders of workspaces that retention has removed.
func (m *member) dropOthersWorkspaces() {
	for {
		select {
		case <-time.After(10 * time.Second):
		case <-m.alive.Done():
			return
		}
		gone, _ := collect(m.alive, m.pool, pgx.RowTo[agents.EngagementID], // The next round tries again.
			"SELECT unnest($2::TEXT[]) EXCEPT SELECT id FROM workspaces WHERE worker = $1", m.id, m.handler.Workspaces())
		for _, workspace := range gone {
			m.handler.Drop(workspace)
		}
	}
}

// work returns no error for a job that failed, since its result says so.
func (m *member) work(ctx context.Context, job *river.Job[riverArgs]) error {
	c := &Claim{ID: job.Args.Job, member: m}
	m.mu.Lock()
	if m.alive.Err() != nil {
		m.mu.Unlock()
		return ErrFenced
	}
	m.active[c.ID] = true
	m.working.Add(1)
	m.mu.Unlock()
	defer func() {
		m.mu.Lock()
		defer m.mu.Unlock()
		delete(m.active, c.ID)
		m.working.Done()
	}()

	var request []byte
	err := m.scan(ctx, "SELECT request FROM worker_jobs WHERE id = $1 AND worker = $2 AND river_job = $3 AND NOT started AND result IS NULL",
		[]any{c.ID, m.id, job.ID}, &request)
	switch {
	case errors.Is(err, pgx.ErrNoRows):
		return river.JobCancel(ErrFenced)
	case err != nil:
		return err
	case json.Unmarshal(request, &c.Request) != nil || c.Protocol != Protocol:
		m.log.Error("a job is refused, because the gateway is of another release", "job", c.ID, "fix", "run the same release on both")
		return c.Finish(Result{CouldNotStart: true, Error: "it did not run, because worker " + c.Worker() + " and the gateway are of different releases; only the operator can fix that"})
	}
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	go c.cancelWhenRemoved(ctx, cancel)
	m.handler.Work(ctx, c)
	return ctx.Err()
}
