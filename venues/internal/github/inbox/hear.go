package inbox

import (
	"cmp"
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
	"github.com/greenroom/greenroom/venues/internal/router"
	"github.com/greenroom/greenroom/venues/internal/store"
	"github.com/greenroom/greenroom/venues/internal/wording"
)

// How many characters of a comment the room is shown.
const noticeRunes = 3000

// hear gives people's new comments to the engagement that waits for one. Only those below its
// question or its ending count, so nothing older is ever taken for an answer.
func (in *Inbox) hear(ctx context.Context, w *store.Watch, t adapters.IssueDetails, th thread) error {
	if !slices.ContainsFunc(th, post.byPerson) {
		return nil
	}
	s, err := in.stateOf(ctx, w.Engagement)
	if s == nil {
		return err
	}
	replies := th.below(record.Awaiting(s)).where(post.byPerson)
	if len(replies) == 0 {
		return nil
	}
	e := errandOf(s.Venue, s.Origin, replies[0])
	e.Notice = fmt.Sprintf("%s commented on %s:\n\n%s", wording.Code(e.From.Name), link(t), shortened(replies[0].prose))
	switch {
	case s.Ending == nil:
		e.Into, e.Text = s.ID, replies.prose()
	case !s.OwesVerdict():
		continuation(&e, s, w, t, replies)
	default:
		return in.unblock(ctx, w, t, s)
	}
	return in.run(ctx, e)
}

// stateOf returns nil for an engagement that retention has taken, or that is parked.
func (in *Inbox) stateOf(ctx context.Context, id event.EngagementID) (*engagement.State, error) {
	if s := in.Router.State(id); s != nil {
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

// continuation makes an errand open an engagement that takes over a record's issue, and moves the
// watch to it. It is told only what a full record would hold, and may do no more than the other might.
func continuation(e *router.Errand, s *engagement.State, w *store.Watch, t adapters.IssueDetails, replies thread) {
	e.Lead = s.Lead
	e.Text = fmt.Sprintf("%s\n\nThat continues work that ended as %s: %s.\n\nIt began with this request:\n%s",
		replies.prose(), s.Ending.Outcome, s.Ending.Reason, s.Root().Text)
	if answer := s.Root().LastReply.Reply; answer != "" {
		e.Text += "\n\nYour last reply was:\n" + answer
	}
	e.Amend = func(o *event.Opened, _ engagement.Policy) {
		o.Assignment = &event.Assignment{Repo: w.Repo, Number: w.Number, Continues: s.ID}
		o.Recording.Repo, o.Recording.DecisionsOnly = w.Repo, o.Recording.DecisionsOnly || s.Recording.DecisionsOnly
		withheld := slices.Concat(o.Bounds.Withheld, s.Bounds.Withheld)
		o.Bounds = s.Bounds
		o.Bounds.Withheld = withheld
	}
	e.Also = func(tx *store.Tx, id event.EngagementID) error {
		w.Engagement = id
		return cmp.Or(tx.SaveWatch(*w), tx.LinkIssue(s.ID, t.Issue), tx.SetIssue(id, t.Issue))
	}
}

// unblock claims again an issue that we left for a person, who has now spoken.
func (in *Inbox) unblock(ctx context.Context, w *store.Watch, t adapters.IssueDetails, s *engagement.State) error {
	if in.isOwed(ctx, s.ID) {
		return errLater // Until its last label is set, the issue looks like another's.
	}
	if err := in.withinLimits(ctx, bodyOf(t).person().ID); err != nil {
		return err
	}
	th, err := in.read(ctx, w.Issue(), 0)
	if err != nil || th.history().last.Engagement != s.ID {
		return err
	}
	return in.claim(ctx, w, th, store.Claim{Project: s.Assignment.Project, Unblocks: true})
}

// isOwed reports whether an engagement may have writes still to make.
func (in *Inbox) isOwed(ctx context.Context, id event.EngagementID) bool {
	lines, err := in.Store.Queues(ctx, store.GitHub)
	return err != nil || slices.ContainsFunc(lines, func(l store.Queue) bool { return strings.HasPrefix(l.Name, string(id)) })
}

// errandOf addresses a comment to a thread, which takes it once.
func errandOf(venue string, o event.Origin, p post) router.Errand {
	return router.Errand{
		Venue: venue, Place: adapters.Location{Platform: o.Platform, Scene: o.Scene, Thread: o.Thread}, Bot: config.EndpointName(o.Bot),
		ID: adapters.MessageID(fmt.Sprintf("github-%d-%s", p.ID, o.Thread)), From: p.person(), Rule: fromComment,
	}
}

func (in *Inbox) run(ctx context.Context, e router.Errand) error {
	_, err := in.Router.Run(ctx, e)
	if errors.Is(err, router.ErrNoVenue) {
		in.Logger.WarnContext(ctx, "a comment on GitHub reaches nobody", "venue", e.Venue, "error", err)
		return nil
	}
	return err
}

func shortened(prose string) string {
	if runes := []rune(prose); len(runes) > noticeRunes {
		return string(runes[:noticeRunes]) + "…"
	}
	return prose
}
