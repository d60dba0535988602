package recorder

import (
	"context"
	"errors"
	"time"

	"github.com/greenroom/greenroom/adapters"
	"github.com/greenroom/greenroom/adapters/envelope"
	"github.com/greenroom/greenroom/venues/internal/github/record"
	"github.com/greenroom/greenroom/venues/internal/outbox"
	"github.com/greenroom/greenroom/venues/internal/store"
)

// grace is how long a write in flight may take after Run's context ends.
const grace = 3 * time.Second

// send takes an item one step further: it searches for an earlier write of it, or writes it.
func (r *Recorder) send(ctx context.Context, a *outbox.Attempt) error {
	p := &item{Attempt: a}
	if err := p.decode(); err != nil {
		return err
	}
	if p.Erases != nil {
		return r.erase(ctx, p)
	}
	if p.Sender != nil {
		a.OnGiveUp = p.reportRefusal
	}
	issue, err := r.issueOf(ctx, p)
	if err != nil {
		return err
	}
	if p.Edits {
		return r.edit(ctx, p, issue)
	}
	if p.Overview {
		return r.editOverview(ctx, p, issue)
	}
	if p.Message.Role == record.Silent {
		return p.confirm(ctx, issue)
	}
	if since := p.inDoubtSince(); !since.IsZero() {
		switch at, found, err := r.find(ctx, p, issue, since); {
		case err != nil:
			return err
		case found:
			return p.confirm(ctx, at)
		case a.PostponeOnce(findDelay):
			return nil
		}
	}
	if err := r.fold(ctx, p); err != nil {
		return err
	}
	return r.write(ctx, p, issue)
}

// issueOf returns the issue that an item goes to. It has no number if the item opens it.
func (r *Recorder) issueOf(ctx context.Context, p *item) (adapters.Issue, error) {
	if p.Issue != 0 || p.opens() {
		return adapters.Issue{Repo: p.Repo, Number: p.Issue}, nil
	}
	e, err := r.Store.Engagement(ctx, p.Item.Engagement)
	if errors.Is(err, store.ErrNotFound) || err == nil && e.Issue.Number == 0 {
		err = &adapters.PermanentError{Cause: "the database no longer says which issue this comment belongs to"}
	}
	return e.Issue, err
}

// inDoubtSince returns the time from which the item's message may be on GitHub, or zero if it cannot be.
// A retry marks even those Sending that were given up before their first attempt.
func (p *item) inDoubtSince() time.Time {
	if p.MayExistSince.IsZero() && p.Item.State == store.Sending && !isStateQueue(p.Item.Queue) {
		return p.Item.AttemptedAt
	}
	return p.MayExistSince
}

func (r *Recorder) find(ctx context.Context, p *item, issue adapters.Issue, since time.Time) (adapters.Issue, bool, error) {
	marker := envelope.Marker(p.Item.Key)
	if p.opens() {
		return r.tracker.FindIssue(ctx, p.Repo, marker, since)
	}
	found, err := r.tracker.FindComment(ctx, issue, marker, since)
	return issue, found, err
}

// write makes one write. The wording is the only thing that can differ between attempts.
func (r *Recorder) write(ctx context.Context, p *item, issue adapters.Issue) error {
	m, err := r.allowed(ctx, p.message(), issue)
	if err != nil {
		return err
	}
	if err := p.Call(ctx, true, func() (err error) {
		ctx, done := withGrace(ctx)
		defer done()
		switch {
		case isStateQueue(p.Item.Queue):
			return r.setState(ctx, p, issue)
		case p.opens():
			issue, err = r.tracker.OpenIssue(ctx, p.Repo, m.Draft(p.Repo))
			return err
		default:
			return r.tracker.Comment(ctx, issue, m.Comment(issue))
		}
	}); err != nil {
		return err
	}
	return p.confirm(ctx, issue)
}

func withGrace(ctx context.Context) (context.Context, context.CancelFunc) {
	extended, cancel := context.WithCancel(context.WithoutCancel(ctx))
	stop := context.AfterFunc(ctx, func() { time.AfterFunc(grace, cancel) })
	return extended, func() { stop(); cancel() }
}

// confirm removes an item that has been delivered, in one commit with what follows from it.
func (p *item) confirm(ctx context.Context, issue adapters.Issue) error {
	return p.Done(ctx, func(tx *store.Tx) error {
		err := p.watch(tx, issue)
		if err == nil && p.message().ChangesOverview() {
			err = p.enqueueOverview(tx, issue)
		}
		switch {
		case err != nil:
			return err
		case p.Message.Role == record.Request:
			return tx.SetIssue(p.Item.Engagement, issue)
		case (p.State != state{} || p.Joins) && !isStateQueue(p.Item.Queue):
			return p.enqueueState(tx, issue)
		default:
			return nil
		}
	})
}
