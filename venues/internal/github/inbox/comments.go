package inbox

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/greenroom/greenroom/adapters"
	"github.com/greenroom/greenroom/config"
	"github.com/greenroom/greenroom/venues/internal/engagement"
	"github.com/greenroom/greenroom/venues/internal/engagement/event"
	"github.com/greenroom/greenroom/venues/internal/github/record"
	"github.com/greenroom/greenroom/venues/internal/intake"
	"github.com/greenroom/greenroom/venues/internal/store"
	"github.com/greenroom/greenroom/venues/internal/wording"
)

// How many characters of a comment the room is shown.
const noticeRunes = 3000

// deliverComments gives people's new comments to the engagement that waits for one. Only those below its
// question or its ending count, so nothing older is ever taken for an answer.
func (in *Inbox) deliverComments(ctx context.Context, w *store.Watch, t adapters.IssueDetails, th thread) error {
	if !slices.ContainsFunc(th, entry.byPerson) {
		return nil
	}
	s, err := in.stateOf(ctx, w.Engagement)
	if s == nil {
		return err
	}
	in.markDenied(s.Venue, th)
	replies := th.below(record.AwaitedCommentKey(s)).where(entry.byPerson)
	if len(replies) == 0 {
		return nil
	}
	e := requestFor(s.Venue, s.Origin, replies[0])
	e.Notice = fmt.Sprintf("%s commented on %s:\n\n%s", wording.Code(e.From.Name), link(t), shortened(replies[0].prose))
	switch {
	case s.Ending == nil:
		e.Into, e.Text = s.ID, replies.prose()
	case !s.OwesVerdict():
		continuation(&e, s, w, t, replies)
		e.Follows = in.sameCopy(s)
	default:
		return in.unblock(ctx, w, t, s)
	}
	id, err := in.submit(ctx, e)
	if e.Issue != nil && id != "" {
		w.Engagement = id
	}
	return err
}

// stateOf returns nil for an engagement that retention has deleted, or that is parked.
func (in *Inbox) stateOf(ctx context.Context, id event.EngagementID) (*engagement.State, error) {
	if s := in.Engine.State(id); s != nil {
		return s, nil
	}
	journal, err := in.Store.Journal(ctx, id)
	if errors.Is(err, store.ErrNotFound) {
		return nil, nil
	} else if err != nil {
		return nil, err
	}
	s, err := engagement.Replay(id, journal)
	if err != nil || s.Ending == nil {
		return nil, err
	}
	return s, nil
}

func (th thread) prose() string {
	texts := make([]string, len(th))
	for i, p := range th {
		texts[i] = p.prose
	}
	return strings.Join(texts, "\n\n")
}

// continuation makes a request open an engagement that takes over a record's issue, and moves the
// watch to it. It is told only what a full record would hold, and may do no more than the other might.
func continuation(e *intake.ExternalRequest, s *engagement.State, w *store.Watch, t adapters.IssueDetails, replies thread) {
	e.Lead = s.Lead
	e.Text = fmt.Sprintf("%s\n\nThat continues work that ended as %s: %s.\n\nIt began with this request:\n%s",
		replies.prose(), s.Ending.Outcome, s.Ending.Reason, s.Root().Text)
	if answer := s.Root().LastReply.Reply; answer != "" {
		e.Text += "\n\nYour last reply was:\n" + answer
	}
	e.Bounds, e.DecisionsOnly = s.Bounds, s.Recording.DecisionsOnly
	e.Issue = &intake.IssueWork{
		Assignment: event.Assignment{Repo: w.Repo, Number: w.Number, Continues: s.ID},
		Link:       t.Issue, Watch: *w,
	}
}

// unblock claims again an issue that we left for a person, who has now spoken.
func (in *Inbox) unblock(ctx context.Context, w *store.Watch, t adapters.IssueDetails, s *engagement.State) error {
	if in.hasPendingWrites(ctx, s.ID) {
		return errLater // Until its last label is set, the issue looks like another's.
	}
	if err := in.withinLimits(bodyOf(t).person().ID); err != nil {
		return err
	}
	th, err := in.read(ctx, w.Issue(), 0)
	if err != nil || th.history().last.Engagement != s.ID {
		return err
	}
	return in.claim(ctx, w, th, store.Claim{Project: s.Assignment.Project, Unblocks: true})
}

// hasPendingWrites reports whether an engagement may have writes still to make.
func (in *Inbox) hasPendingWrites(ctx context.Context, id event.EngagementID) bool {
	queues, err := in.Store.Queues(ctx, store.GitHub)
	return err != nil || slices.ContainsFunc(queues, func(q store.Queue) bool { return strings.HasPrefix(q.Name, string(id)) })
}

// requestFor addresses a comment to a thread, which takes it once.
func requestFor(venue string, o event.Origin, p entry) intake.ExternalRequest {
	return intake.ExternalRequest{
		Venue: venue, Location: o.Location, Bot: config.EndpointName(o.Bot),
		ID: adapters.MessageID(fmt.Sprintf("github-%d-%s", p.ID, o.Thread)), From: p.person(), Rule: intake.FromComment,
	}
}

func (in *Inbox) submit(ctx context.Context, e intake.ExternalRequest) (event.EngagementID, error) {
	id, err := in.Intake.Request(ctx, e)
	if errors.Is(err, intake.ErrNoVenue) {
		in.Logger.WarnContext(ctx, "a comment on GitHub reaches nobody", "venue", e.Venue, "error", err)
		return "", nil
	}
	return id, err
}

func shortened(prose string) string {
	if runes := []rune(prose); len(runes) > noticeRunes {
		return string(runes[:noticeRunes]) + "…"
	}
	return prose
}
