package recorder

import (
	"cmp"
	"context"
	"errors"
	"time"

	"github.com/greenroom/greenroom/adapters"
	"github.com/greenroom/greenroom/adapters/envelope"
	"github.com/greenroom/greenroom/venues/internal/github/record"
	"github.com/greenroom/greenroom/venues/internal/store"
)

// grace is how long a write in flight may take after Run's context ends.
const grace = 3 * time.Second

// serve takes the first parcel of a line one step further. It fails only once ctx has ended.
func (r *Recorder) serve(ctx context.Context, line string, folding bool) error {
	limit := 1
	if folding {
		limit = maxFolded
	}
	var rows []store.OutboxItem
	if err := r.outlast(ctx, func() (err error) {
		rows, err = r.store.WholeQueue(ctx, store.GitHub, line, limit)
		return err
	}); err != nil || len(rows) == 0 {
		return err
	}
	if rows[0].State == store.GivenUp {
		return r.commit(ctx, func(tx *store.Tx) error { return tx.DelayQueue(store.GitHub, line) })
	}
	p, err := unpack(rows[0])
	if err == nil {
		err = r.deliver(ctx, &p, rows[1:])
	}
	if err != nil && ctx.Err() == nil {
		return r.setBack(ctx, &p, err)
	}
	return err
}

func (r *Recorder) deliver(ctx context.Context, p *parcel, behind []store.OutboxItem) error {
	issue, err := r.issueOf(ctx, p)
	if err != nil {
		return err
	}
	if p.Message.Role == record.Silent {
		return r.settle(ctx, p, issue)
	}
	if since := p.inDoubtSince(); !since.IsZero() {
		at, found, err := r.look(ctx, p, issue, since)
		switch d := r.delays[p.row.Queue]; {
		case err != nil:
			return err
		case found:
			return r.settle(ctx, p, at)
		case !d.missed:
			d.missed, d.until = true, time.Now().Add(lookDelay)
			r.delays[p.row.Queue] = d
			return nil
		}
	}
	if err := r.fold(ctx, p, behind); err != nil {
		return err
	}
	return r.attempt(ctx, p, issue)
}

// issueOf returns the issue that a parcel goes to. It has no number if the parcel opens it.
func (r *Recorder) issueOf(ctx context.Context, p *parcel) (adapters.Issue, error) {
	if p.Issue != 0 || p.opens() {
		return adapters.Issue{Repo: p.Repo, Number: p.Issue}, nil
	}
	e, err := r.store.Engagement(ctx, p.row.Engagement)
	if errors.Is(err, store.ErrNotFound) || err == nil && e.Issue.Number == 0 {
		err = &adapters.PermanentError{Cause: "the database no longer says which issue this comment belongs to"}
	}
	return e.Issue, err
}

// inDoubtSince returns the time from which the parcel's message may be on GitHub, or zero if it cannot be.
// A retry marks even those Sending that were given up before their first attempt.
func (p *parcel) inDoubtSince() time.Time {
	if p.MayExistSince.IsZero() && p.row.State == store.Sending && !isStateLine(p.row.Queue) {
		return p.row.AttemptedAt
	}
	return p.MayExistSince
}

func (r *Recorder) look(ctx context.Context, p *parcel, issue adapters.Issue, since time.Time) (adapters.Issue, bool, error) {
	marker := envelope.Marker(p.row.Key)
	if p.opens() {
		return r.tracker.FindIssue(ctx, p.Repo, marker, since)
	}
	found, err := r.tracker.FindComment(ctx, issue, marker, since)
	return issue, found, err
}

// attempt makes one write. The wording is the only thing that can differ between attempts.
func (r *Recorder) attempt(ctx context.Context, p *parcel, issue adapters.Issue) error {
	m, err := r.worded(ctx, p, issue)
	if err != nil {
		return err
	}

	before := p.row
	p.row.State, p.row.Attempts = store.Sending, before.Attempts+1
	if before.AttemptedAt.IsZero() {
		p.row.AttemptedAt = time.Now()
	}
	if err := r.commit(ctx, func(tx *store.Tx) error { return tx.UpdateItem(p.row) }); err != nil {
		return err
	}

	if err := r.outlast(ctx, func() error { return r.store.Held(ctx) }); err != nil {
		return err
	}
	ctx, done := withGrace(ctx)
	defer done()
	switch {
	case isStateLine(p.row.Queue):
		err = r.setState(ctx, p, issue)
	case p.opens():
		issue, err = r.tracker.OpenIssue(ctx, p.Repo, m.Draft(p.Repo))
	default:
		err = r.tracker.Comment(ctx, issue, m.Comment(issue))
	}
	r.pace.wrote(time.Now())
	if _, limited := errors.AsType[*adapters.RateLimitError](err); limited {
		p.row = before
	}
	if err != nil {
		return err
	}
	return r.settle(ctx, p, issue)
}

func withGrace(ctx context.Context) (context.Context, context.CancelFunc) {
	lasting, cancel := context.WithCancel(context.WithoutCancel(ctx))
	stop := context.AfterFunc(ctx, func() { time.AfterFunc(grace, cancel) })
	return lasting, func() { stop(); cancel() }
}

// settle removes a parcel that has arrived, in one commit with what follows from it.
func (r *Recorder) settle(ctx context.Context, p *parcel, issue adapters.Issue) error {
	delete(r.delays, p.row.Queue)
	return r.commit(ctx, func(tx *store.Tx) error {
		switch err := cmp.Or(tx.RemoveItem(p.row.Seq), p.watch(tx, issue)); {
		case err != nil:
			return err
		case p.Message.Role == record.Request:
			return tx.SetIssue(p.row.Engagement, issue)
		case (p.State != state{} || p.Joins) && !isStateLine(p.row.Queue):
			return p.enqueueState(tx, issue)
		default:
			return nil
		}
	})
}

// setBack lets a fault choose the next step, and keeps it where `outbox list` shows it.
func (r *Recorder) setBack(ctx context.Context, p *parcel, fault error) error {
	row := p.row
	log := r.log.With("engagement", row.Engagement.Short(), "parcel", row.Key)
	row.LastError = fault.Error()
	if wait := r.pace.heed(fault); wait > 0 {
		log.WarnContext(ctx, "GitHub's rate limit postpones the record", "retry_in", wait)
	} else if refusal, ok := errors.AsType[*adapters.PermanentError](fault); ok {
		row.State = store.GivenUp
		delete(r.delays, row.Queue)
		log.ErrorContext(ctx, "gave up writing to GitHub until `greenroom outbox retry`", "cause", refusal.Cause, "cure", refusal.Fix)
	} else {
		failures := r.delays[row.Queue].failures + 1
		r.delays[row.Queue] = delay{until: time.Now().Add(backoff(failures)), failures: failures}
		log.WarnContext(ctx, "could not write to GitHub", "error", fault, "retry_in", backoff(failures))
		if failures == reportAfter {
			log.ErrorContext(ctx, "writing to GitHub keeps failing; `greenroom outbox list` shows what waits", "repo", p.Repo, "error", fault)
		}
	}
	return r.commit(ctx, func(tx *store.Tx) error {
		if err := tx.UpdateItem(row); err != nil {
			return err
		}
		if row.State == store.GivenUp && p.Sender != nil {
			return tx.AddWatch(p.refused(fault))
		}
		return tx.DelayQueue(store.GitHub, row.Queue)
	})
}
