package inbox

import (
	"context"
	"slices"

	"github.com/greenroom/greenroom/adapters"
	"github.com/greenroom/greenroom/adapters/envelope"
	"github.com/greenroom/greenroom/venues/internal/github/record"
	"github.com/greenroom/greenroom/venues/internal/github/recorder"
	"github.com/greenroom/greenroom/venues/internal/store"
)

// claim claims the current round of an issue, unless another has. Once the intent is stored, w has it.
//
// The thread is read before the issue: the other way round, a round that ended in between would look free.
func (in *Inbox) claim(ctx context.Context, w *store.Watch, th thread, c store.Claim) error {
	round := th.history().round
	if th.claimant(round, "") != "" {
		return nil
	}
	if at, err := in.availabilityOf(ctx, w.Issue(), c); at != free {
		return err
	}
	c.Key = record.NewClaimKey(round)
	// The wait for a turn can be long, and a mark that we did not make must never pass for ours.
	err := in.Recorder.Write(ctx, func() error {
		if at, err := in.availabilityOf(ctx, w.Issue(), c); at != free {
			return err
		}
		intent := *w
		intent.Claim = &c
		if err := in.save(ctx, intent); err != nil {
			return err
		}
		*w = intent
		return in.mark(ctx, w.Issue(), c.Project, envelope.LabelInProgress, adapters.ColumnInProgress)
	})
	if err != nil || w.Claim == nil {
		return err
	}
	return in.continueClaim(ctx, *w)
}

// continueClaim continues a stored claim until it is won or lost.
func (in *Inbox) continueClaim(ctx context.Context, w store.Watch) error {
	c := *w.Claim
	round, _ := record.ClaimedRound(c.Key)
	th, err := in.read(ctx, w.Issue(), 0)
	if err == nil && th.claimant(round, c.Key) == "" {
		var at availability
		if at, err = in.availabilityOf(ctx, w.Issue(), c); err == nil && at == settled {
			return in.giveUp(ctx, w)
		} else if err == nil {
			th, err = in.announce(ctx, w, at)
		}
	}
	switch claimant := th.claimant(round, c.Key); {
	case err != nil:
		return err
	case claimant == "":
		return errLater // GitHub's list lags behind our comment.
	case claimant == c.Key:
		return in.begin(ctx, w, th)
	default:
		return in.concede(ctx, w, th)
	}
}

// announce marks the issue if it is not yet, comments, and reads back.
func (in *Inbox) announce(ctx context.Context, w store.Watch, at availability) (thread, error) {
	issue := w.Issue()
	if at == free {
		if err := in.Recorder.Write(ctx, func() error {
			return in.mark(ctx, issue, w.Claim.Project, envelope.LabelInProgress, adapters.ColumnInProgress)
		}); err != nil {
			return nil, err
		}
	}
	body := record.Claim(w.Claim.Key, string(in.GitHub.Inbox.Venue)).Comment(issue)
	if err := in.Recorder.Write(ctx, func() error { return in.Tracker.Comment(ctx, issue, body) }); err != nil {
		return nil, err
	}
	return in.read(ctx, issue, 0)
}

// concede leaves the issue to an earlier claim. If that work is already over, our mark may have come
// after its last one, and would make the issue look claimed for ever.
func (in *Inbox) concede(ctx context.Context, w store.Watch, th thread) error {
	round, _ := record.ClaimedRound(w.Claim.Key)
	if h := th.history(); h.round != round && th.claimant(h.round, "") == "" {
		at, err := in.availabilityOf(ctx, w.Issue(), *w.Claim)
		if at == marked {
			err = in.Recorder.Write(ctx, func() error {
				return in.mark(ctx, w.Issue(), w.Claim.Project, record.LabelOf(h.last.Fate), adapters.ColumnInReview)
			})
		}
		if err != nil {
			return err
		}
	}
	return in.giveUp(ctx, w)
}

func (in *Inbox) giveUp(ctx context.Context, w store.Watch) error {
	if w.Claim = nil; w.Engagement == "" {
		return in.forget(ctx, w)
	}
	return in.save(ctx, w)
}

// mark sets an issue's label or, if a project board tracks it, its column.
func (in *Inbox) mark(ctx context.Context, issue adapters.Issue, project int, label string, column adapters.Column) error {
	if project == 0 {
		return in.Tracker.SetState(ctx, issue, adapters.IssueState{Label: label})
	}
	return recorder.SetCard(ctx, in.Tracker, issue, project, label, column)
}

// availability is whether an issue can be claimed, going by its label or column.
type availability int

const (
	// settled issues are not to be worked on.
	settled availability = iota
	free
	// marked issues are in progress, by us or by another.
	marked
)

func (in *Inbox) availabilityOf(ctx context.Context, issue adapters.Issue, c store.Claim) (availability, error) {
	t, err := in.Tracker.Details(ctx, issue)
	has := func(label string) bool { return slices.Contains(t.Labels, label) }
	inProgress, offered := has(envelope.LabelInProgress), !t.Closed && isOffered(t)
	if c.Project != 0 && err == nil {
		var column adapters.Column
		column, err = in.Tracker.Column(ctx, issue, c.Project)
		inProgress, offered = column == adapters.ColumnInProgress, !t.Closed && column == adapters.ColumnReady
	}
	switch {
	case err != nil:
		return settled, err
	case inProgress:
		return marked, nil
	case offered || c.Unblocks && !t.Closed && has(envelope.LabelBlocked):
		return free, nil
	default:
		return settled, nil
	}
}
