package intake

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/greenroom/greenroom/config/cron"
	"github.com/greenroom/greenroom/venues/internal/store"
	"github.com/greenroom/greenroom/venues/internal/wording"
)

// listSchedules answers !schedules, and !schedules resume ID.
func listSchedules(ctx context.Context, a *arrival, argument string) error {
	if id, resumes := strings.CutPrefix(strings.ToLower(argument), "resume"); resumes {
		return resumeSchedule(ctx, a, id)
	}
	all, err := a.store.Schedules(ctx, string(a.venue.ID))
	var lines []string
	for _, s := range all {
		switch c := s.Creator; {
		case c == nil || c.Location == a.location || c.Location == a.location.TopLevel() && !c.Private:
			lines = append(lines, fmt.Sprintf("%s, to %s: %s", describeSchedule(s), s.Agent, wording.Plain(wording.Excerpt(a.roster.Mask.Text(s.Prompt), 120))))
		case c.Location.Scene == a.location.Scene && a.venue.MayControl(a.sender, c.Person): // That thread may be private.
			lines = append(lines, describeSchedule(s)+", in another thread")
		}
	}
	if len(lines) == 0 {
		a.say("Nothing is scheduled here.")
	} else {
		a.say(strings.Join(lines, "\n") + "\n\n`!unschedule ID` removes one of yours.")
	}
	return err
}

func describeSchedule(s store.Schedule) string {
	when, whose := "once, on "+cron.Format(s.Next, s.TimeZone), "this room"
	if s.Paused {
		when = fmt.Sprintf("%s, paused until `!schedules resume %s`", wording.Code(s.Cron), s.ID)
	} else if s.Cron != "" {
		when = fmt.Sprintf("%s, next on %s", wording.Code(s.Cron), cron.Format(s.Next, s.TimeZone))
	}
	if s.Creator != nil {
		whose = wording.Plain(wording.Person(s.Creator.Person))
	}
	return fmt.Sprintf("- %s for %s: %s", wording.Code(s.ID), whose, when)
}

func unschedule(ctx context.Context, a *arrival, argument string) error {
	s, err := namedSchedule(ctx, a, argument)
	switch {
	case s == nil:
	case s.Creator == nil:
		a.say("That schedule is the room's own. Only whoever runs me can remove it.")
	default:
		a.say(fmt.Sprintf("I removed the schedule %s.", wording.Code(s.ID)))
		a.changeSchedule = func(tx *store.Tx) error { return tx.RemoveSchedule(*s) }
	}
	return err
}

func resumeSchedule(ctx context.Context, a *arrival, argument string) error {
	s, err := namedSchedule(ctx, a, argument)
	if s == nil {
		return err
	}
	times, err := cron.Parse(s.Cron, a.venue.TimeZone)
	switch {
	case !s.Paused || err != nil:
		a.say("That schedule is not paused.")
	case s.Creator == nil && len(a.venue.Access.Admins) > 0 && !a.venue.IsAdmin(a.sender):
		a.say("Only an admin of this room can resume that.")
	default:
		s.Paused, s.Failures, s.Next, s.TimeZone = false, 0, times.Next(time.Now()), a.venue.TimeZone
		a.say(fmt.Sprintf("The schedule %s runs next on %s.", wording.Code(s.ID), cron.Format(s.Next, s.TimeZone)))
		a.changeSchedule = func(tx *store.Tx) error { return tx.UpdateSchedule(*s) }
	}
	return nil
}

// namedSchedule returns the schedule that a command names, if it is the venue's own or the sender may
// control it. Otherwise it answers the command.
func namedSchedule(ctx context.Context, a *arrival, argument string) (*store.Schedule, error) {
	id := strings.ToLower(strings.Trim(argument, "`.,!? "))
	if id == "" {
		a.say("Say which, by the id that `!schedules` shows.")
		return nil, nil
	}
	s, err := a.store.Schedule(ctx, string(a.venue.ID), id)
	switch {
	case errors.Is(err, store.ErrNotFound):
		a.say(fmt.Sprintf("There is no schedule %s here. `!schedules` lists them.", wording.Code(wording.Excerpt(id, 40))))
	case err != nil:
		return nil, err
	case s.Creator != nil && !a.venue.MayControl(a.sender, s.Creator.Person):
		a.say("Only the person who made that schedule, or an admin, can change it.")
	default:
		return &s, nil
	}
	return nil, nil
}

// writeSchedule stores a command's change. If another command has just made it, that is as good.
func (a *arrival) writeSchedule(tx *store.Tx) error {
	if err := a.changeSchedule(tx); !errors.Is(err, store.ErrScheduleChanged) {
		return err
	}
	return nil
}
