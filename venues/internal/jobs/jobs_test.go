package jobs

import (
	"bytes"
	"context"
	"errors"
	"io"
	"log/slog"
	"math/rand/v2"
	"sync"
	"testing"

	"github.com/greenroom/greenroom/agents"
	"github.com/greenroom/greenroom/migrations/testdata/dbtest"
	"github.com/greenroom/greenroom/venues/internal/store"
)

var quiet = slog.New(slog.DiscardHandler)

// testQueue's workers are rows that the test itself works for, so that it decides when each write happens.
type testQueue struct {
	*Queue
	t *testing.T
}

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func newQueue(t *testing.T) testQueue {
	t.Parallel()
	url := dbtest.New(t, "postgres")
	db, err := store.Open(t.Context(), url)
	check(t, err)
	t.Cleanup(func() { db.Close() })
	q, err := Open(t.Context(), url, db, quiet)
	check(t, err)
	t.Cleanup(q.Close)
	return testQueue{q, t}
}

func (q testQueue) join(id string, slots int) *member {
	m := &member{database: q.database, id: id, slots: slots, alive: q.t.Context()}
	check(q.t, m.join(q.t.Context(), ""))
	return m
}

func (q testQueue) sql(statement string, args ...any) {
	q.t.Helper()
	_, err := q.exec(q.t.Context(), statement, args...)
	check(q.t, err)
}

func (q testQueue) lose(m *member) {
	q.sql(leaveStatement, m.id)
	check(q.t, q.checkWorkers(q.t.Context()))
}

func jobIn(id ID, chain agents.EngagementID) Job {
	return Job{ID: id, Kind: Commands, Request: Request{Owner: agents.Owner{Chain: chain, Engagement: chain}}}
}

func (q testQueue) enqueue(id ID, chain agents.EngagementID) {
	q.t.Helper()
	check(q.t, q.store.Write(q.t.Context(), func(tx *store.Tx) error { return q.Enqueue(tx, jobIn(id, chain)) }))
}

// wantAvailable checks River's jobs that a worker could claim.
func (q testQueue) wantAvailable(want string) {
	q.t.Helper()
	var got string
	check(q.t, q.scan(q.t.Context(), `SELECT COALESCE(string_agg(args->>'job' || ':' || queue, ' ' ORDER BY args->>'job'), '') FROM river_job WHERE state = 'available'`, nil, &got))
	if got != want {
		q.t.Errorf("River has %q, want %q", got, want)
	}
}

func claimOf(m *member, id ID, chain agents.EngagementID) *Claim {
	return &Claim{ID: id, Request: jobIn(id, chain).Request, member: m}
}

func TestAJobIsInTheCommitOfItsCall(t *testing.T) {
	q, failed := newQueue(t), errors.New("the rest of the commit failed")
	err := q.store.Write(t.Context(), func(tx *store.Tx) error { return errors.Join(q.Enqueue(tx, jobIn("1", "a")), failed) })
	if ids, _ := q.IDs(t.Context()); !errors.Is(err, failed) || len(ids) > 0 {
		t.Errorf("after %v, the jobs are %q", err, ids)
	}
	q.wantAvailable("")
	q.enqueue("1", "a")
	q.wantAvailable("1:waiting")
	check(t, q.store.Write(t.Context(), func(tx *store.Tx) error { return q.Finish(tx, "1", "no job") }))
	q.wantAvailable("")
}

func TestAWorkspaceStaysAndANewOneGoesWhereThereIsRoom(t *testing.T) {
	q := newQueue(t)
	q.enqueue("1", "a")
	small := q.join("small", 1)
	check(t, q.checkWorkers(t.Context()))
	q.join("large", 4)
	q.join("not a queue's name", 100)
	q.enqueue("2", "b")
	q.enqueue("3", "c")
	q.enqueue("4", "a")
	q.wantAvailable("1:small_commands 2:large_commands 3:large_commands 4:small_commands")

	check(t, claimOf(small, "1", "a").Start(t.Context()))
	q.sql("UPDATE river_job SET state = 'running' WHERE queue = 'small_commands' AND args->>'job' = '1'")
	q.lose(small)
	q.wantAvailable("2:large_commands 3:large_commands 4:large_commands")
}

func TestALostWorkerCanStoreNothing(t *testing.T) {
	q, ctx := newQueue(t), t.Context()
	lost := q.join("lost", 1)
	q.enqueue("begun", "a")
	q.enqueue("moved", "a")
	begun, moved := claimOf(lost, "begun", "a"), claimOf(lost, "moved", "a")
	edit := func(text string) agents.ReplicaChanges {
		return agents.ReplicaChanges{Put: []agents.StoredFile{{Name: "file", Mode: "100644", Data: []byte(text)}}}
	}
	check(t, begun.Start(ctx))
	check(t, begun.Save(0, edit("in time"), "", nil))
	q.join("other", 1)
	q.lose(lost)

	if err := moved.Start(ctx); !errors.Is(err, ErrFenced) {
		t.Errorf("it starts a job that has moved: %v", err)
	}
	if err := begun.Save(1, edit("late"), "", &Result{Text: "late"}); !errors.Is(err, ErrStale) {
		t.Errorf("it saves: %v", err)
	}
	check(t, begun.Finish(Result{Text: "late"}))
	if result, err := q.Await(ctx, ctx, "begun"); !errors.Is(err, ErrLost) {
		t.Errorf("the result is %+v, %v", result, err)
	}
	if files, err := q.Files(ctx, "a"); err != nil || len(files) != 1 || string(files[0].Data) != "in time" {
		t.Errorf("the files are %+v, %v", files, err)
	}
}

func TestAJobThatIsStoppedBeforeItBeginsNeverDoes(t *testing.T) {
	q := newQueue(t)
	c := claimOf(q.join("one", 1), "1", "a")
	q.enqueue("1", "a")
	stopped, stop := context.WithCancel(t.Context())
	stop()
	if result, err := q.Await(t.Context(), stopped, "1"); err != nil || !result.NotStarted || !errors.Is(c.Start(t.Context()), ErrFenced) {
		t.Errorf("the result is %+v, %v, or it still starts", result, err)
	}
}

func TestAClaimThatNeverReachedItsWorkerIsEnqueuedAgain(t *testing.T) {
	q := newQueue(t)
	m := q.join("one", 1)
	m.active = map[ID]bool{"seen": true}
	q.enqueue("seen", "a")
	q.enqueue("unseen", "a")
	q.sql("UPDATE river_job SET state = 'running', attempted_at = now() - INTERVAL '1 minute'")
	check(t, m.releaseUnseen(t.Context()))
	check(t, q.checkWorkers(t.Context()))
	q.wantAvailable("unseen:one_commands")
}

func TestWhatAWorkerWritesIsBounded(t *testing.T) {
	q, ctx := newQueue(t), t.Context()
	q.enqueue("1", "a")
	q.sql("UPDATE worker_jobs SET result = $1", []byte(`{"text": 1}`))
	if result, err := q.Await(ctx, ctx, "1"); err != nil || result.Error == "" {
		t.Errorf("a malformed result is %+v, %v", result, err)
	}
	q.sql("INSERT INTO workspace_files SELECT 'a', int4send(n), '100644', FALSE, '' FROM generate_series(0, $1::INT) n", agents.MaxStoredFiles)
	if files, err := q.Files(ctx, "a"); !errors.Is(err, errTooLarge) {
		t.Errorf("past the limit, there are %d files, and %v", len(files), err)
	}
}

func TestAStreamKeepsEveryByteWhileConnectionsAreCut(t *testing.T) {
	q := newQueue(t)
	q.enqueue("1", "a")
	gateway, closeGateway := q.stream(t.Context(), "1", true)
	defer closeGateway()
	worker, closeWorker := q.stream(t.Context(), "1", false)
	sent := make([]byte, 3<<20)
	_, _ = rand.NewChaCha8([32]byte{}).Read(sent)
	var ends sync.WaitGroup
	defer ends.Wait()
	defer closeWorker()
	ends.Go(func() { _, _ = io.Copy(worker, worker) })
	ends.Go(func() { _, _ = gateway.Write(sent) })

	var echoed bytes.Buffer
	for range 3 {
		_, err := io.CopyN(&echoed, gateway, 1<<20)
		check(t, err)
		q.sql("SELECT pg_terminate_backend(pid) FROM pg_stat_activity WHERE datname = current_database() AND pid <> pg_backend_pid() AND query LIKE '%worker_streams%'")
	}
	if !bytes.Equal(echoed.Bytes(), sent) {
		t.Error("other bytes came back")
	}
}
