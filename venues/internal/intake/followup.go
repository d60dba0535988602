package intake

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"time"

	"github.com/greenroom/greenroom/adapters"
	"github.com/greenroom/greenroom/agents"
	"github.com/greenroom/greenroom/venues/internal/engagement"
	"github.com/greenroom/greenroom/venues/internal/engagement/event"
	"github.com/greenroom/greenroom/venues/internal/engine"
	"github.com/greenroom/greenroom/venues/internal/intake/address"
	"github.com/greenroom/greenroom/venues/internal/store"
)

// burstWindow is how soon after a top-level request a plain line still belongs to it, though its work is in a new thread.
const burstWindow = 15 * time.Second

// isReply reports whether the message replies to its parent, in the way that its platform has for that.
func (r routing) isReply() bool {
	return r.message.ReplyTo != "" || r.parent.isRoot && adapters.PlatformNamed(r.location.Platform).RepliesInThreads
}

// parentWork returns the engagement that the parent is a post of, or a message to. It is zero if
// there is none, or if the agents saw nothing to do.
func parentWork(ctx context.Context, a *arrival, parent parentPost) (store.Engagement, error) {
	id := cmp.Or(parent.Engagement, first(parent.Engagements))
	if id == "" || parent.Rule == string(chatCommand) {
		return store.Engagement{}, nil
	}
	work, err := a.store.Engagement(ctx, id)
	if errors.Is(err, store.ErrNotFound) || work.Outcome == event.NoOp && !address.Rule(parent.Rule).Explicit() {
		return store.Engagement{}, nil
	}
	return work, err
}

// mayAdd reports whether the sender may add to an engagement.
func (a *arrival) mayAdd(s *engagement.State) bool { return !s.External && a.hasAuthorityOf(s) }

// hasAuthorityOf reports whether the sender has at least an engagement's authority.
func (a *arrival) hasAuthorityOf(s *engagement.State) bool {
	held := s.Root().Authority
	return s.Venue == string(a.venue.ID) && len(held.WithTools(a.venue.ToolsFor(a.sender, false)).Tools) == len(held.Tools)
}

// repliedWork returns the open engagement that the message adds to by replying, or nil.
func (r routing) repliedWork() *engagement.State {
	s := r.engine.State(r.work.ID)
	if s == nil || r.parent.Question != "" && s.Principal.ID != r.sender.ID { // It would pass for an answer that is not theirs to give.
		return nil
	}
	if !r.isReply() || s.Principal.ID != r.sender.ID && !r.mayAdd(s) {
		return nil
	}
	return s
}

// ownWork returns the sender's open engagement that a message naming nobody is about, or nil.
func (r routing) ownWork() *engagement.State {
	if own := ownEngagements(r.arrival); len(own) > 0 {
		return own[0]
	}
	s := r.engine.State(r.participant.LastEngagement)
	if s == nil || !s.Origin.NewThread || r.location.Thread != "" || r.participant.Fresh || s.Phase() != engagement.Running {
		return nil
	}
	if r.at.Sub(s.Journal[0].At) > burstWindow || s.Principal.ID != r.sender.ID {
		return nil
	}
	return s
}

// follow makes a new engagement a follow-up, if the message continues work that has ended.
func (r routing) follow(ctx context.Context, opened *event.Opened) error {
	var id event.EngagementID
	if r.isReply() {
		id = r.work.ID
	}
	// At a channel's top level, a person stays in their working copy until they say !new.
	inCopy := r.roster.WorkspaceOf(r.venue.ID, opened.IsDirect()).Repo != "" && !opened.Origin.NewThread
	if (r.private() || r.location.Thread != "" || inCopy) && (id == "" || r.message.ReplyTo == "") {
		id = cmp.Or(r.participant.LastEngagement, id)
	}
	if id == "" || r.participant.Fresh {
		return nil
	}
	previous, err := endedEngagement(ctx, r.store, id)
	if previous == nil || !r.mayAdd(previous) && (previous.PullRequest == nil || !r.hasAuthorityOf(previous)) {
		return err
	}
	if err := r.engine.History.CarryFiles(ctx, r.spot(), r.chat, previous); err != nil {
		return err
	}
	return followUp(ctx, r.store, previous, opened)
}

func followUp(ctx context.Context, db *store.Store, previous *engagement.State, opened *event.Opened) error {
	opened.Follows, opened.InitialBoard = previous.FollowUp(), previous.Board
	if previous.Recording.Repo == "" {
		return nil
	}
	row, err := db.Engagement(ctx, previous.ID)
	opened.Follows.IssueURL = cmp.Or(row.Issue.URL, opened.Follows.IssueURL)
	return err
}

// endedEngagement returns nil if the engagement is open, deleted or unreadable.
func endedEngagement(ctx context.Context, db *store.Store, id event.EngagementID) (*engagement.State, error) {
	journal, err := db.Journal(ctx, id)
	if _, unreadable := errors.AsType[*store.UnreadableError](err); err != nil && !unreadable && !errors.Is(err, store.ErrNotFound) {
		return nil, err
	}
	if s, err := engagement.Replay(id, journal); err == nil && s.Ending != nil {
		return s, nil
	}
	return nil, nil
}

// resume opens a follow-up with the same request, corrections and authority as work that ran out or was stopped.
func (a actor) resume(ctx context.Context, action action) error {
	previous, err := endedEngagement(ctx, a.store, cmp.Or(action.Engagement, a.participant.LastEngagement))
	if err != nil {
		return err
	}
	if previous == nil || !previous.CanResume() || !a.mayAdd(previous) || previous.Origin.Scene != a.location.Scene {
		a.decline("You have no work here that ran out or was stopped.")
		return nil
	}
	// The request's message lists every engagement that holds its words, so it also shows whether this was done before.
	request, err := a.store.Message(ctx, previous.Origin.Location, previous.Origin.Request)
	if err != nil && !errors.Is(err, store.ErrNotFound) {
		return err
	}
	if request.Deleted {
		a.decline("That request has been deleted.")
		return nil
	}
	if slices.ContainsFunc(request.Engagements, func(id event.EngagementID) bool {
		s := a.engine.State(id)
		return s != nil && s.Lead == previous.Lead
	}) {
		a.decline("That work is already going on.")
		return nil
	}
	if continued, err := a.wasContinued(ctx, previous, request); action.Clicked && continued || err != nil {
		a.decline("That work has been continued already.")
		return err
	}
	if limits(a).refuse(address.Decision{To: []agents.Name{previous.Lead}, Rule: address.Addressed}) {
		return nil
	}
	if _, member := a.venue.Member(previous.Lead); !member || a.engine.Capacity(previous.Venue) <= 0 {
		a.decline("I cannot go on with that work now. Try again later, or send it as a new request.")
		return nil
	}

	a.groupChat = a.groupChat || previous.Recording.DecisionsOnly // A click does not say what kind of chat it is in.
	opened, err := opener(a).prepare(ctx, address.Addressed)
	if err == nil {
		err = followUp(ctx, a.store, previous, &opened)
	}
	if err != nil {
		return err
	}
	opened.Lead, opened.Origin, opened.Follows.Resumed, opened.Bounds.Tools = previous.Lead, previous.Origin, true, previous.ToolPatterns()
	root := previous.Root()
	corrections := slices.DeleteFunc(slices.Clone(previous.Corrections), func(c event.Corrected) bool { return c.Edited || c.Withdrawn })
	id, err := a.change.Open(engagement.Open{
		Opened: opened, Request: engagement.Say{Text: root.Text, Attachments: root.Attachments, Message: root.Message, Refs: root.Refs}, Corrections: corrections,
	})
	a.content.Engagements, a.participant.LastEngagement, a.participant.Fresh = append(a.content.Engagements, id), id, false
	a.edits = engine.ContinuedEdits(previous, a.sender)
	a.copied = []adapters.MessageID{previous.Origin.Request}
	for _, c := range corrections {
		a.copied = append(a.copied, c.Message)
	}
	return err
}

// wasContinued reports whether a later engagement has taken up the same request with the same lead.
func (a actor) wasContinued(ctx context.Context, previous *engagement.State, request store.Message) (bool, error) {
	for _, id := range request.Engagements[slices.Index(request.Engagements, previous.ID)+1:] {
		later, err := a.store.Engagement(ctx, id)
		if !errors.Is(err, store.ErrNotFound) && (err != nil || later.Lead == previous.Lead) {
			return err == nil, err
		}
	}
	return false, nil
}

// noteCopies lists the input's engagement on the earlier messages whose words it holds.
func (a *arrival) noteCopies(tx *store.Tx) error {
	for _, id := range a.copied {
		m, err := tx.Message(a.location, id)
		if err == nil {
			m.Engagements = append(m.Engagements, a.content.Engagements...)
			err = tx.UpdateMessage(m.Seq, m.Content)
		}
		if err != nil && !errors.Is(err, store.ErrNotFound) {
			return err
		}
	}
	return nil
}
