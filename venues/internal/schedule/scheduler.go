// Package schedule starts the runs of schedules, and holds the tool with which people make them.
//
// The database has each schedule's next time. A run is opened in the commit that moves that time on,
// so a time starts one run, whichever gateway serves and whenever it stops.
package schedule

import (
	"context"
	"errors"
	"time"

	"github.com/greenroom/greenroom/config"
	"github.com/greenroom/greenroom/venues/internal/engine"
	"github.com/greenroom/greenroom/venues/internal/intake"
	"github.com/greenroom/greenroom/venues/internal/roster"
	"github.com/greenroom/greenroom/venues/internal/store"
)

// retryAfter is the wait after an error of the database or a platform.
const retryAfter = 10 * time.Second

// Scheduler runs the schedules. Its fields are set before Run, and before its tool is called.
type Scheduler struct {
	Engine *engine.Engine
	Intake *intake.Intake
	// SandboxOnly leaves the schedules on chat platforms for the next gateway.
	SandboxOnly bool

	// synced is the configuration whose schedules have been stored.
	synced *roster.Roster
}

// Run starts each run at its time, until ctx ends. It sleeps until the next time or Engine.Scheduled.
func (s *Scheduler) Run(ctx context.Context) {
	for ctx.Err() == nil {
		changed := s.Engine.Scheduled.Changed(struct{}{})
		next, err := s.runDue(ctx)
		if retry := time.Now().Add(retryAfter); err != nil && ctx.Err() == nil {
			s.Engine.Logger.Warn("schedules are delayed", "error", err)
			if next.IsZero() || next.After(retry) {
				next = retry
			}
		}
		var due <-chan time.Time
		if !next.IsZero() {
			due = time.After(time.Until(next))
		}
		select {
		case <-due:
		case <-changed:
		case <-ctx.Done():
		}
	}
}

// runDue takes each schedule that is due one step further, and returns when to look again.
func (s *Scheduler) runDue(ctx context.Context) (next time.Time, err error) {
	r := s.Engine.Roster()
	if r != s.synced {
		if err := s.storeFileSchedules(ctx, r); err != nil {
			return next, err
		}
		s.synced = r
	}
	due, next, err := s.Engine.Store.DueSchedules(ctx, time.Now())
	for _, one := range due {
		if v := r.ByID[one.Venue]; s.SandboxOnly && (v == nil || v.Conversation.Platform != config.Sandbox) || s.Engine.State(one.Running) != nil {
			continue
		}
		step := s.start
		if one.Running != "" {
			step = s.countRun
		}
		if failure := engine.CatchPanic(func() error { return step(ctx, r, one) }); failure == nil || errors.Is(failure, store.ErrScheduleChanged) {
			next = time.Now()
		} else {
			err = errors.Join(err, failure)
		}
	}
	return next, err
}
