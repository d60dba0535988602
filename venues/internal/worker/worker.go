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
	"sync/atomic"

	"github.com/greenroom/greenroom/adapters/mask"
	"github.com/greenroom/greenroom/agents"
	"github.com/greenroom/greenroom/config"
	"github.com/greenroom/greenroom/venues/internal/jobs"
	"github.com/greenroom/greenroom/venues/internal/keyed"
)

// Settings are what a worker has from its venues file.
type Settings struct {
	Config       *config.Config
	Tools        []agents.Toolbox
	CodingAgents map[string]agents.CodingAgent
	// Files reads what tools attach.
	Files agents.Files
	// NewReplica returns a replica of an owner's copy that has no files yet.
	NewReplica func(agents.Owner) (agents.Replica, error)
	// Mask knows the worker's own secrets, which the gateway may not.
	Mask *mask.Masker
}

// Worker is a jobs.Handler, once it has been given Settings.
type Worker struct {
	Logger *slog.Logger

	settings   atomic.Pointer[Settings]
	mu         sync.Mutex
	workspaces map[agents.EngagementID]*workspace
	// runs keeps a coding agent's run from starting while its last one is still being ended.
	runs keyed.Mutex[agents.Owner]
}

// Configure applies to the jobs that are claimed from now on. The working copies stay.
func (w *Worker) Configure(s Settings) { w.settings.Store(&s) }

// configured is a worker with the settings that one job keeps to its end.
type configured struct {
	*Worker
	*Settings
}

// Work is that of jobs.Handler.
func (w *Worker) Work(ctx context.Context, c *jobs.Claim) {
	now := configured{w, w.settings.Load()}
	err := now.checkDefinitions(c)
	switch {
	case err != nil:
	case c.Tool != nil:
		err = now.runTool(ctx, c)
	case c.Coding != nil:
		err = now.runCodingAgent(ctx, c)
	}
	switch {
	case err == nil:
		w.Logger.Debug("a job is done", "job", c.ID)
	case errors.Is(err, jobs.ErrFenced), c.Alive().Err() != nil:
		w.Logger.Warn("a job is no longer this worker's, so its result is discarded", "job", c.ID)
	default:
		if ctx.Err() == nil {
			w.logFailure(c, err)
		}
		if err = c.Finish(jobs.Result{Error: now.Mask.Text(onWorker(c, err.Error())), CouldNotStart: !c.Started()}); err != nil {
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

// logFailure tells the operator of a fault that is not the agent's.
func (w *Worker) logFailure(c *jobs.Claim, err error) {
	if _, stale := errors.AsType[staleFileError](err); stale {
		w.Logger.Error("a job is refused", "job", c.ID, "error", err, "fix", staleFileFix)
	} else {
		w.Logger.Warn("a job failed", "job", c.ID, "error", err, "fix", "greenroom doctor --worker tests this machine")
	}
}

// onWorker says where a fault is, so that the operator knows whose log to read.
func onWorker(c *jobs.Claim, fault string) string {
	return fmt.Sprintf("worker %s: %s", c.Worker(), fault)
}
