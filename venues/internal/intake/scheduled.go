package intake

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/greenroom/greenroom/adapters"
	"github.com/greenroom/greenroom/agents"
	"github.com/greenroom/greenroom/config"
	"github.com/greenroom/greenroom/config/cron"
	"github.com/greenroom/greenroom/venues/internal/chat/delivery"
	"github.com/greenroom/greenroom/venues/internal/engagement"
	"github.com/greenroom/greenroom/venues/internal/engagement/event"
	"github.com/greenroom/greenroom/venues/internal/engine"
	"github.com/greenroom/greenroom/venues/internal/roster"
	"github.com/greenroom/greenroom/venues/internal/store"
	"github.com/greenroom/greenroom/venues/internal/wording"
)

// lateAfter is how long after its time a run says that it is late. A standby takes over sooner.
const lateAfter = time.Minute

// ErrMayNotRun means that a schedule's creator may no longer use its venue, or that the venue has left its chat.
var ErrMayNotRun = errors.New("its creator can no longer make requests there")

// ScheduledRun is one time of a schedule. It is no message, and is never read as an address or a command.
type ScheduledRun struct {
	store.Schedule
	Due time.Time
	// Save is called in the commit that opens the engagement. After its error, nothing is stored.
	Save func(*store.Tx, event.EngagementID) error
}

// RunScheduled opens the engagement for a time of a schedule. The engine holds it to the limits on spending.
func (in *Intake) RunScheduled(ctx context.Context, run ScheduledRun) error {
	if in.engine.Draining() {
		return ErrDraining
	}
	a, err := in.fromSchedule(ctx, run)
	if err != nil {
		return err
	}
	defer in.threads.Lock(a.location)()
	if in.engine.Capacity(run.Venue) <= 0 {
		return fmt.Errorf("%w: %s", ErrOverLimit, tooManyOpenText)
	}
	participant, err := in.store.Participant(ctx, a.location, a.sender.ID)
	if err != nil {
		return err
	}
	a.participant.HistoryAfter = participant.HistoryAfter
	opened, err := opener{a}.prepare(ctx, FromSchedule)
	if err != nil {
		return err
	}
	opened.Lead = run.Agent
	if _, member := a.venue.Member(run.Agent); !member || !a.roster.Agents[run.Agent].Collaboration.Accepts(agents.Human) {
		opened.Lead = a.venue.Entry
	}
	opened.Schedule = &event.Scheduled{ID: run.ID, Due: run.Due.UTC(), Late: time.Since(run.Due) > lateAfter, FromFile: run.Creator == nil}

	change := in.engine.Begin(time.Now())
	defer change.Release()
	id, err := change.Open(engagement.Open{Opened: opened, Request: engagement.Say{Text: a.roster.Mask.Text(run.Prompt)}})
	if err != nil {
		return err
	}
	var notices []delivery.Post
	if opened.Schedule.Late {
		text := fmt.Sprintf("This run of the schedule %s is late: it was due on %s.", wording.Code(run.ID), cron.Format(run.Due, a.venue.TimeZone))
		notices = append(notices, engine.NoticeIn(change.Lock(id), string(id)+"/late", text))
	}
	return change.Commit(ctx, func(tx *store.Tx) error { return run.Save(tx, id) }, notices...)
}

func (in *Intake) fromSchedule(ctx context.Context, run ScheduledRun) (*arrival, error) {
	r := in.engine.Roster()
	v := r.ByID[run.Venue]
	if v == nil {
		return nil, ErrNoVenue
	}
	entry, _ := r.Endpoint(config.EndpointName(v.Endpoints[v.Entry]))
	a := &arrival{Intake: in, roster: r, venue: v, location: v.Location, bot: entry.Bot(), scheduled: true}
	if c := run.Creator; c != nil {
		a.location, a.sender, a.channel, a.groupChat = c.Location, c.Person, c.Channel, c.DecisionsOnly
		if a.bot = cmp.Or(config.EndpointName(c.Bot), a.bot); c.Private && (c.Bot != "" || v.Conversation.Platform == config.Sandbox) {
			a.privateBot = a.bot
		}
		if !v.Allows(a.sender) || !holds(v, a.location) {
			return nil, ErrMayNotRun
		}
		return a, nil
	}
	if reader, ok := in.engine.History.Bots.Chat(a.bot).(adapters.GroupChatReader); ok {
		a.groupChat = reader.IsGroupChat(ctx, a.location.Scene)
	}
	a.sender = event.Person{ID: adapters.UserID("schedule:" + run.ID), Name: "the schedule " + run.ID}
	cursor, err := in.store.Cursor(ctx, a.location) // It says whether the platform found the scene to be a direct chat.
	if a.privateBot = config.EndpointName(cursor.Bot); a.private() {
		a.bot = cmp.Or(a.privateBot, a.bot)
		a.privateBot = a.bot
	}
	if errors.Is(err, store.ErrNotFound) {
		err = nil
	}
	return a, err
}

// holds reports whether a location is in a venue's conversation.
func holds(v *roster.Venue, at adapters.Location) bool {
	return v.Location == at || v.Location == at.TopLevel() || v.Location.Scene == config.AnyScene && v.Location.Platform == at.Platform
}
