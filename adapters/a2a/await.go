package a2a

import (
	"context"
	"slices"
	"time"

	"github.com/a2aproject/a2a-go/v2/a2a"
	"github.com/cenkalti/backoff/v5"

	"github.com/greenroom/greenroom/agents"
)

func (r *remote) Await(ctx context.Context, taskID string) (agents.Task, error) {
	for delay := newRetryDelay(); ; {
		var task agents.Task
		got, err := r.latest(ctx, taskID)
		if err == nil {
			task, err = readTask(got)
		}
		if retryClassOf(err) == permanent && task.State != agents.TaskWorking {
			return task, err
		}
		if !delay.wait(ctx) {
			return agents.Task{}, ctx.Err()
		}
	}
}

// latest waits on the task's stream, if the agent offers one, and otherwise or after a break polls once.
func (r *remote) latest(ctx context.Context, taskID string) (*a2a.Task, error) {
	p, err := r.peer(ctx)
	if err != nil {
		return nil, err
	}
	if p.streams {
		if task := p.follow(ctx, taskID); task != nil {
			return task, nil
		}
	}
	return r.get(ctx, taskID)
}

// follow reads events until the task stops working or its stream ends. It returns the task only from a
// Greenroom, whose stream is known to skip nothing.
func (p *peer) follow(ctx context.Context, taskID string) *a2a.Task {
	ctx, cancel := context.WithTimeout(ctx, requestTimeout)
	defer cancel()
	task := new(a2a.Task)
	for event, err := range p.SubscribeToTask(ctx, nil, &a2a.SubscribeToTaskRequest{Tenant: p.tenant, ID: a2a.TaskID(taskID)}) {
		switch e := event.(type) {
		case *a2a.Task:
			task = e
		case *a2a.TaskArtifactUpdateEvent:
			task.Artifacts = append(task.Artifacts, e.Artifact)
		case *a2a.TaskStatusUpdateEvent:
			task.Status, task.Metadata = e.Status, e.Metadata
		}
		// A Greenroom ends the stream itself, and waiting for that keeps the connection reusable.
		if err != nil || !p.isGreenroom && hasStopped(task) {
			return nil
		}
	}
	if !hasStopped(task) {
		return nil
	}
	return task
}

func hasStopped(task *a2a.Task) bool {
	return !slices.Contains([]a2a.TaskState{a2a.TaskStateUnspecified, a2a.TaskStateSubmitted, a2a.TaskStateWorking}, task.Status.State)
}

func (r *remote) get(ctx context.Context, taskID string) (*a2a.Task, error) {
	p, err := r.peer(ctx)
	if err != nil {
		return nil, err
	}
	ctx, cancel := context.WithTimeoutCause(ctx, requestTimeout, errTimeout)
	defer cancel()
	task, err := p.GetTask(ctx, nil, &a2a.GetTaskRequest{Tenant: p.tenant, ID: a2a.TaskID(taskID), HistoryLength: new(1)})
	return task, r.explain(ctx, err)
}

// getWithRetry gets a task, retrying transient errors until ctx ends.
func (r *remote) getWithRetry(ctx context.Context, taskID string) (*a2a.Task, error) {
	for delay := newRetryDelay(); ; {
		if task, err := r.get(ctx, taskID); retryClassOf(err) == permanent || !delay.wait(ctx) {
			return task, err
		}
	}
}

// retryDelay is the backoff between repeated requests.
type retryDelay struct{ backoff.BackOff }

func newRetryDelay() retryDelay {
	return retryDelay{&backoff.ExponentialBackOff{InitialInterval: 20 * time.Millisecond, Multiplier: 1.5, RandomizationFactor: 0.2, MaxInterval: 2 * time.Second}}
}

// wait reports false if ctx ended first.
func (p retryDelay) wait(ctx context.Context) bool {
	select {
	case <-time.After(p.NextBackOff()):
		return true
	case <-ctx.Done():
		return false
	}
}
