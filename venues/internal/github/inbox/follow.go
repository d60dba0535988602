package inbox

import (
	"context"
	"errors"
	"slices"
	"time"

	"github.com/greenroom/greenroom/adapters"
	"github.com/greenroom/greenroom/venues/internal/engagement"
	"github.com/greenroom/greenroom/venues/internal/github/record"
	"github.com/greenroom/greenroom/venues/internal/store"
)

const (
	// answerWait is the least time for which a GitHub message's issue is followed after its last change.
	answerWait = 90 * 24 * time.Hour
	// listLag is how far GitHub's lists may be behind its writes.
	listLag = time.Minute
)

// followAll deals with what has happened on the watched issues. However many a repository has, one
// request says which have changed.
func (in *Inbox) followAll(ctx context.Context) error {
	watches, err := in.Store.Watches(ctx)
	byRepo := map[adapters.Repo][]store.Watch{}
	var pulls []store.Watch
	for _, w := range watches {
		switch s := in.Engine.State(w.Engagement); {
		case w.Pull != nil:
			pulls = append(pulls, w)
		case w.Claim != nil:
			in.try(ctx, w.ID(), func() error { return in.unlessGone(ctx, w, in.resume(ctx, w)) })
		case w.Sender != nil && w.Sender.Refusal != "":
			in.try(ctx, w.ID(), func() error { return in.reportRefusal(ctx, w) })
		case s == nil && in.expired(w):
			err = errors.Join(err, in.forget(ctx, w))
		case w.Version == "" || w.Sender == nil && s != nil && s.Assignment != nil:
			// No list shows a deletion, nor what came before the watch.
			in.try(ctx, w.ID(), func() error { return in.unlessGone(ctx, w, in.readAndFollow(ctx, w)) })
		default:
			byRepo[w.Repo] = append(byRepo[w.Repo], w)
		}
	}
	in.followPulls(ctx, pulls)
	for repo, watches := range byRepo {
		in.try(ctx, "follow "+string(repo), func() error { return in.followChanges(ctx, repo, watches) })
	}
	return err
}

// resume finds out first whether the issue is still there, and whether the work could begin.
func (in *Inbox) resume(ctx context.Context, w store.Watch) error {
	t, err := in.Tracker.Details(ctx, w.Issue())
	if err == nil {
		err = in.withinLimits(bodyOf(t).person().ID)
	}
	if err != nil {
		return err
	}
	return in.continueClaim(ctx, w)
}

func (in *Inbox) expired(w store.Watch) bool {
	life := in.Engine.Settings().Retention
	if w.Sender != nil {
		life = max(life, answerWait)
	}
	return time.Since(w.SavedAt) > life
}

func (in *Inbox) unlessGone(ctx context.Context, w store.Watch, err error) error {
	if !errors.Is(err, adapters.ErrIssueGone) {
		return err
	}
	if err := in.withdraw(w, record.IssueDeleted); err != nil {
		return err
	}
	return in.forget(ctx, w)
}

// withdraw ends work that was taken from an issue. Work from the chat does not depend on its record.
func (in *Inbox) withdraw(w store.Watch, reason string) error {
	if s := in.Engine.State(w.Engagement); w.Sender != nil || s == nil || s.Assignment == nil {
		return nil
	}
	return in.Engine.Send(engagement.Withdraw{Reason: reason}, w.Engagement)
}

func (in *Inbox) followChanges(ctx context.Context, repo adapters.Repo, watches []store.Watch) error {
	since, known := in.readUpTo[repo]
	if !known {
		since = slices.MinFunc(watches, func(a, b store.Watch) int { return a.UpdatedAt.Compare(b.UpdatedAt) }).UpdatedAt
	}
	issues, err := in.Tracker.Updated(ctx, repo, since.Add(-listLag))
	if err != nil || len(issues) == 0 {
		return err
	}
	changed := map[int]adapters.IssueDetails{}
	for _, t := range slices.Backward(issues) {
		changed[t.Number] = t
	}
	all := true
	for _, w := range watches {
		if t, listed := changed[w.Number]; listed {
			all = in.try(ctx, w.ID(), func() error { return in.unlessGone(ctx, w, in.follow(ctx, w, t)) }) && all
		}
	}
	if all {
		in.readUpTo[repo] = issues[0].UpdatedAt
	}
	return nil
}

func (in *Inbox) readAndFollow(ctx context.Context, w store.Watch) error {
	t, err := in.Tracker.Details(ctx, w.Issue())
	if err != nil {
		return err
	}
	return in.follow(ctx, w, t)
}

// follow deals with an issue's new comments. An edit makes no comment new.
func (in *Inbox) follow(ctx context.Context, w store.Watch, t adapters.IssueDetails) error {
	if t.Closed && w.Sender == nil {
		if err := in.withdraw(w, record.IssueClosed); err != nil {
			return err
		}
		return in.forget(ctx, w)
	}
	if versionOf(t) == w.Version {
		return nil
	}
	th, err := in.read(ctx, w.Issue(), w.Heard)
	if err != nil {
		return err
	}
	if len(th) < t.Comments && time.Since(t.UpdatedAt) < listLag {
		return errLater
	}
	for _, p := range th.where(func(p entry) bool { return p.trusted && !p.handled && p.parseErr != nil }) {
		in.Logger.InfoContext(ctx, "a comment is left alone", "issue", t.URL, "author", p.Author.Login, "envelope_error", p.parseErr)
	}
	if w.Sender != nil {
		err = in.relay(ctx, w, t, th)
	} else {
		err = in.deliverComments(ctx, &w, t, th)
	}
	if err != nil || w.Claim != nil {
		return err
	}
	w.Heard, w.Version, w.UpdatedAt = max(w.Heard, th.lastID()), versionOf(t), t.UpdatedAt
	return in.save(ctx, w)
}
