package schedule

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/greenroom/greenroom/adapters"
	"github.com/greenroom/greenroom/config"
	"github.com/greenroom/greenroom/config/cron"
	"github.com/greenroom/greenroom/venues/internal/chat/delivery"
	"github.com/greenroom/greenroom/venues/internal/engagement"
	"github.com/greenroom/greenroom/venues/internal/engagement/event"
	"github.com/greenroom/greenroom/venues/internal/engine"
	"github.com/greenroom/greenroom/venues/internal/intake"
	"github.com/greenroom/greenroom/venues/internal/roster"
	"github.com/greenroom/greenroom/venues/internal/store"
	"github.com/greenroom/greenroom/venues/internal/wording"
)

const (
	// maxFailures is how many runs in a row may fail before their schedule pauses.
	maxFailures  = 3
	rolesTimeout = 10 * time.Second
)

// start opens the run for the latest time that has come.
func (s *Scheduler) start(ctx context.Context, r *roster.Roster, one store.Schedule) error {
	v, due := r.ByID[one.Venue], one.Next
	if v != nil {
		one.TimeZone = v.TimeZone
	}
	if one.Cron != "" {
		times, err := cron.Parse(one.Cron, one.TimeZone)
		if err != nil {
			return err
		}
		due, one.Next = times.Latest(due, time.Now())
	}
	err := s.readRoles(ctx, r, one.Creator, v)
	if err == nil {
		err = s.Intake.RunScheduled(ctx, intake.ScheduledRun{Schedule: one, Due: due, Save: func(tx *store.Tx, id event.EngagementID) error {
			if one.Cron == "" {
				return tx.RemoveSchedule(one)
			}
			running := one
			running.Running = id
			return tx.UpdateSchedule(running)
		}})
	}
	if _, permanent := errors.AsType[*adapters.PermanentError](err); !permanent && !errors.Is(err, intake.ErrMayNotRun) && !errors.Is(err, intake.ErrNoVenue) {
		return err
	}
	s.Engine.Logger.Warn("a schedule may not run", "venue", one.Venue, "schedule", one.ID, "error", err)
	if one.Cron == "" {
		return s.Engine.Store.Write(ctx, func(tx *store.Tx) error { return tx.RemoveSchedule(one) })
	}
	return s.countFailure(ctx, r, one, "did not start, as "+intake.ErrMayNotRun.Error())
}

// readRoles gives a creator the roles that they have now, since access may name a role.
func (s *Scheduler) readRoles(ctx context.Context, r *roster.Roster, c *store.Creator, v *roster.Venue) (err error) {
	if c == nil || v == nil || c.Location.Platform != v.Location.Platform || len(slices.Concat(v.Access.Allow, v.Access.Deny, v.Access.Admins)) == 0 {
		return nil
	}
	entry, _ := r.Endpoint(config.EndpointName(v.Endpoints[v.Entry]))
	if reader, ok := s.Engine.Bots.Chat(entry.Bot()).(adapters.RoleReader); ok && c.Bot == "" { // Nobody has a role in a direct chat.
		ctx, cancel := context.WithTimeout(ctx, rolesTimeout)
		defer cancel()
		c.Person.Roles, err = reader.Roles(ctx, c.Location.Scene, c.Person.ID)
	}
	return err
}

// countRun stores how a schedule's last run ended, which lets the next one start.
func (s *Scheduler) countRun(ctx context.Context, r *roster.Roster, one store.Schedule) error {
	journal, err := s.Engine.Store.Journal(ctx, one.Running)
	if _, unreadable := errors.AsType[*store.UnreadableError](err); err != nil && !unreadable && !errors.Is(err, store.ErrNotFound) {
		return err
	}
	run, unreplayable := engagement.Replay(one.Running, journal)
	switch one.Running = ""; {
	case errors.Is(err, store.ErrNotFound): // It has been erased.
	case unreplayable != nil || run.Ending == nil:
		return s.countFailure(ctx, r, one, "met an internal error")
	case failed(*run.Ending):
		return s.countFailure(ctx, r, one, "ended as "+string(run.Ending.Outcome))
	default:
		one.Failures = 0
	}
	return s.Engine.Store.Write(ctx, func(tx *store.Tx) error { return tx.UpdateSchedule(one) })
}

// failed leaves out a run that a person stopped, and one that only reports a failing check.
func failed(end event.Closed) bool {
	return !end.Succeeded() && end.Cause != event.CauseStopped && !end.Unchanged
}

// countFailure pauses a schedule that keeps failing, in the commit that tells the admins.
func (s *Scheduler) countFailure(ctx context.Context, r *roster.Roster, one store.Schedule, how string) error {
	one.Failures++
	one.Paused = one.Failures >= maxFailures
	var posts []delivery.Post
	if v := r.ByID[one.Venue]; one.Paused && v != nil {
		posts = pauseNotices(r, v, one, how)
	}
	err := s.Engine.Begin(time.Now()).Commit(ctx, func(tx *store.Tx) error { return tx.UpdateSchedule(one) }, posts...)
	if err == nil && one.Paused {
		s.Engine.Logger.Warn("a schedule is paused, as it keeps failing", "venue", one.Venue, "schedule", one.ID)
	}
	return err
}

// pauseNotices tell the admins or, if there are none, the chat that the runs were in. They hold nothing of the prompt.
func pauseNotices(r *roster.Roster, v *roster.Venue, one store.Schedule, how string) []delivery.Post {
	name, cause := wording.Plain(v.DisplayName()), fmt.Sprint(v.ID, "/", one.ID, "/paused/", one.Next.Unix())
	text := fmt.Sprintf("I paused the schedule %s in %s, as %d runs in a row failed. The last %s.\nTo start it again, say `!schedules resume %s` there.",
		wording.Code(one.ID), name, maxFailures, how, one.ID)
	route := delivery.Route{Venue: one.Venue, Location: v.Location, Entry: v.Entry, EntryEndpoint: v.Endpoints[v.Entry]}
	private := v.Conversation.SceneType == config.Private
	if c := one.Creator; c != nil {
		route.Location, route.Bot, private = c.Location, c.Bot, c.Private
	}
	if len(v.Access.Admins) > 0 {
		return engine.AdminNotices(r, v, private, cause, text, fmt.Sprintf("I paused a schedule in %s, as it keeps failing. The gateway's log says which.", name))
	}
	return []delivery.Post{{Cause: cause, Route: route, Content: store.Content{Text: text, Agent: v.Entry, Endpoint: route.EntryEndpoint, OutsideHistory: true}}}
}
