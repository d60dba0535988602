// Package worker does the jobs of greenroom worker: calls of tools, and runs of coding agents, in replicas of the stored working copies.
package worker

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"maps"
	"slices"
	"sync"

	"github.com/greenroom/greenroom/adapters/mask"
	"github.com/greenroom/greenroom/agents"
	"github.com/greenroom/greenroom/venues/internal/jobs"
	"github.com/greenroom/greenroom/venues/internal/keyed"
)

// Worker is a jobs.Handler.
type Worker struct {
	Tools        []agents.Toolbox
	CodingAgents map[string]agents.CodingAgent
	// Files reads what tools attach.
	Files agents.Files
	// NewReplica returns a replica of an owner's copy that has no files yet.
	NewReplica func(agents.Owner) (agents.Replica, error)
	// Mask knows the worker's own secrets, which the gateway may not.
	Mask   *mask.Masker
	Logger *slog.Logger

	mu         sync.Mutex
	workspaces map[agents.EngagementID]*workspace
	// runs keeps a coding agent's run from starting while its last one is still being ended.
	runs keyed.Mutex[agents.Owner]
}

// Work is that of jobs.Handler.
func (w *Worker) Work(ctx context.Context, c *jobs.Claim) {
	var err error
	switch {
	case c.Tool != nil:
		err = w.runTool(ctx, c)
	case c.Coding != nil:
		err = w.runCodingAgent(ctx, c)
	}
	switch {
	case err == nil:
		w.Logger.Debug("a job is done", "job", c.ID)
	case errors.Is(err, jobs.ErrFenced), c.Alive().Err() != nil:
		w.Logger.Warn("a job is no longer this worker's, so its result is discarded", "job", c.ID)
	default:
		if err = c.Finish(jobs.Result{Error: w.Mask.Text(err.Error())}); err != nil {
			w.Logger.Warn("a job's result could not be stored", "job", c.ID, "error", err)
		}
	}
}

func (w *Worker) workspaceOf(chain agents.EngagementID) *workspace {
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.workspaces == nil {
		w.workspaces = map[agents.EngagementID]*workspace{}
	}
	if w.workspaces[chain] == nil {
		w.workspaces[chain] = &workspace{worker: w, inUse: make(chan struct{}, 1)}
	}
	return w.workspaces[chain]
}

// Workspaces is that of jobs.Handler.
func (w *Worker) Workspaces() []agents.EngagementID {
	w.mu.Lock()
	defer w.mu.Unlock()
	return slices.Collect(maps.Keys(w.workspaces))
}

// Drop is that of jobs.Handler.
func (w *Worker) Drop(chain agents.EngagementID) {
	w.mu.Lock()
	ws := w.workspaces[chain]
	delete(w.workspaces, chain)
	w.mu.Unlock()
	if ws != nil {
		_ = ws.locked(context.Background(), func() error { ws.remove(); return nil }) // It cannot fail.
	}
}

func errNotConfigured(name string) error {
	return fmt.Errorf("the worker's venues file does not have %s; only the operator can fix that", name)
}
