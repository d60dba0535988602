// Package a2a lets other processes' agents give work to ours. A task is an engagement, so the
// journal is all that is known of it, and it survives a restart.
package a2a

import (
	"context"
	"crypto/sha256"
	"crypto/subtle"
	"errors"
	"log/slog"
	"slices"
	"sync"

	"github.com/greenroom/greenroom/adapters"
	"github.com/greenroom/greenroom/agents"
	"github.com/greenroom/greenroom/config"
	"github.com/greenroom/greenroom/venues/internal/engagement"
	"github.com/greenroom/greenroom/venues/internal/engagement/event"
	"github.com/greenroom/greenroom/venues/internal/engine"
	"github.com/greenroom/greenroom/venues/internal/intake"
	"github.com/greenroom/greenroom/venues/internal/roster"
	"github.com/greenroom/greenroom/venues/internal/store"
)

// Host is an agents.Host and an agents.TaskLister.
type Host struct {
	Engine *engine.Engine
	Intake *intake.Intake
	Store  *store.Store
	// Closing ends every Await.
	Closing <-chan struct{}
	Logger  *slog.Logger

	// listing keeps one list from indexing a task that another has just seen open, and would show twice.
	listing sync.Mutex
}

// Card describes an agent by its manifest.
func (h *Host) Card(agent agents.Name) agents.Card {
	a := h.Engine.Settings().Agents[agent]
	if a == nil {
		return agents.Card{}
	}
	return agents.Card{Name: a.DisplayName, Version: a.Version, Description: a.Description, Keywords: a.TriggerRules.Keywords}
}

// Authenticate compares tokens in constant time.
func (h *Host) Authenticate(agent agents.Name, token string) (caller agents.Caller, known bool) {
	given := sha256.Sum256([]byte(token))
	for _, e := range h.Engine.Settings().A2A.Mailbox.Expose {
		if wanted := sha256.Sum256([]byte(e.Token)); subtle.ConstantTimeCompare(given[:], wanted[:]) == 1 && e.Agent == agent {
			caller, known = agents.Caller{Agent: agent, Name: e.Caller}, true
		}
	}
	return caller, known
}

// KnowsToken reports whether a token is that of any agent's caller.
func (h *Host) KnowsToken(token string) bool {
	return slices.ContainsFunc(h.Engine.Settings().A2A.Mailbox.Expose, func(e config.Exposure) bool {
		_, known := h.Authenticate(e.Agent, token)
		return known
	})
}

// Task returns a task's current state.
func (h *Host) Task(ctx context.Context, caller agents.Caller, taskID string) (agents.Task, error) {
	found, err := h.find(ctx, caller, taskID)
	if err != nil {
		return agents.Task{}, h.logged(ctx, err)
	}
	task, err := h.describe(ctx, found)
	return task, h.logged(ctx, err)
}

// Await returns a task once it is no longer working.
func (h *Host) Await(ctx context.Context, caller agents.Caller, taskID string) (agents.Task, error) {
	for {
		stepped := h.Engine.Stepped.Changed(roster.ExposedVenue(caller.Agent))
		if task, err := h.Task(ctx, caller, taskID); err != nil || task.State != agents.TaskWorking {
			return task, err
		}
		select {
		case <-stepped:
		case <-h.Closing:
			return agents.Task{}, intake.ErrDraining
		case <-ctx.Done():
			return agents.Task{}, ctx.Err()
		}
	}
}

// Cancel stops a task. To cancel it again changes nothing.
func (h *Host) Cancel(ctx context.Context, caller agents.Caller, taskID string) (agents.Task, error) {
	found, err := h.find(ctx, caller, taskID)
	if err == nil {
		err = h.Engine.Send(engagement.Stop{By: found.Principal}, found.ID)
	}
	if err != nil {
		return agents.Task{}, h.logged(ctx, err)
	}
	task, err := h.Task(ctx, caller, taskID)
	if err == nil && task.State != agents.TaskCancelled {
		return agents.Task{}, agents.ErrTaskEnded
	}
	return task, err
}

// logged logs an internal error, since the caller is not told what it was.
func (h *Host) logged(ctx context.Context, err error) error {
	if err != nil && ctx.Err() == nil && !errors.Is(err, agents.ErrNoTask) && !errors.Is(err, intake.ErrDraining) {
		h.Logger.Warn("a call to an exposed agent failed", "error", err)
	}
	return err
}

func principalOf(caller agents.Caller) event.Person {
	return event.Person{ID: adapters.UserID(caller.Name), Name: caller.Name}
}
