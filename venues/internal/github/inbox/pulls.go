package inbox

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/greenroom/greenroom/adapters"
	"github.com/greenroom/greenroom/agents"
	"github.com/greenroom/greenroom/config"
	"github.com/greenroom/greenroom/venues/internal/engagement"
	"github.com/greenroom/greenroom/venues/internal/engagement/event"
	"github.com/greenroom/greenroom/venues/internal/github/record"
	"github.com/greenroom/greenroom/venues/internal/github/recorder"
	"github.com/greenroom/greenroom/venues/internal/intake"
	"github.com/greenroom/greenroom/venues/internal/store"
	"github.com/greenroom/greenroom/venues/internal/wording"
)

// pull is a pull request of ours: a watch for each engagement that pushed to it, oldest first.
// The first holds what has been dealt with, and the last says where the work goes on.
type pull []store.Watch

func (p pull) last() store.Watch { return p[len(p)-1] }

func (p pull) issue() adapters.Issue {
	return adapters.Issue{Repo: p[0].Repo, Number: p[0].Number, URL: p[0].Pull.URL}
}

func (p pull) link() string { return link(adapters.IssueDetails{Issue: p.issue()}) }

// request is addressed to the thread, which takes it once.
func (p pull) request(key string, from entry) intake.ExternalRequest {
	e := requestFor(p.last().Pull.Venue, p.last().Pull.Origin, from)
	e.ID = adapters.MessageID(fmt.Sprintf("github-pull-%d-%s", p[0].Number, key))
	return e
}

// followPulls deals with what has happened to our pull requests.
func (in *Inbox) followPulls(ctx context.Context, watches []store.Watch) {
	tracker, ok := in.Tracker.(adapters.PullRequestTracker)
	if !ok {
		return
	}
	slices.SortFunc(watches, func(a, b store.Watch) int { return a.Pull.PushedAt.Compare(b.Pull.PushedAt) })
	pulls := map[adapters.Issue]pull{}
	for _, w := range watches {
		pulls[w.Issue()] = append(pulls[w.Issue()], w)
	}
	for _, p := range pulls {
		step := p[0].ID()
		var now adapters.PullRequestState
		read := in.try(ctx, step, func() (err error) {
			now, err = tracker.PullRequest(ctx, p.issue())
			return err
		})
		switch {
		case !read:
		case now.Closed:
			in.try(ctx, step+" end", func() error { return in.endPull(ctx, p, now.Merged) })
		default:
			in.try(ctx, step+" checks", func() error { return in.reportChecks(ctx, tracker, p, now.Head) })
			in.try(ctx, step+" reviews", func() error { return in.deliverFeedback(ctx, tracker, p, now) })
		}
	}
}

func (in *Inbox) tell(ctx context.Context, p pull, key, notice string) error {
	e := p.request(key, entryOf(adapters.Comment{Author: adapters.Author{Login: "GitHub"}}))
	e.Text, e.Notice, e.NoticeOnly = p.issue().URL, notice, true
	_, err := in.submit(ctx, e)
	return err
}

// reportChecks tells the thread of a commit's first failure.
func (in *Inbox) reportChecks(ctx context.Context, tracker adapters.PullRequestTracker, p pull, head string) error {
	if p[0].Pull.FailedCommit == head {
		return nil
	}
	failed, err := tracker.FailedChecks(ctx, p[0].Repo, head)
	if len(failed) == 0 {
		return err
	}
	var names []string
	for _, name := range failed[:min(len(failed), 10)] {
		names = append(names, wording.Code(wording.Excerpt(name, titleRunes)))
	}
	if err := in.tell(ctx, p, fmt.Sprintf("ci-%.12s", head), fmt.Sprintf("CI fails on %s: %s.", p.link(), wording.Series(names))); err != nil {
		return err
	}
	p[0].Pull.FailedCommit = head
	return in.save(ctx, p[0])
}

// deliverFeedback opens one follow-up for what trusted people have said since the last. It waits until the copy is free.
func (in *Inbox) deliverFeedback(ctx context.Context, tracker adapters.PullRequestTracker, p pull, now adapters.PullRequestState) error {
	first, work := &p[0], p.last().Pull
	version := fmt.Sprint(now.UpdatedAt.Unix(), "/", now.Comments)
	if version == first.Version && time.Since(now.UpdatedAt) > listLag || in.isAtWork(p) {
		return nil
	}
	all, err := tracker.Feedback(ctx, p.issue())
	if err != nil {
		return err
	}
	var said, keys []string
	var from entry
	for _, f := range all {
		if slices.Contains(first.Pull.Heard, f.Key) {
			continue
		}
		e := entryOf(adapters.Comment{Author: f.Author, Body: f.Body})
		if keys = append(keys, f.Key); e.byAgent() || e.parseErr != nil || e.prose == "" && !f.RequestsChanges || in.denies(work.Venue, e) {
			continue
		}
		if trusted, err := in.trusts(ctx, first.Repo, f.Author); err != nil {
			return err
		} else if trusted {
			said, from = append(said, record.FeedbackHeading(f)+"\n"+shortened(in.Engine.Roster().Mask.Text(e.prose))), e
		}
	}
	if len(said) > 0 {
		if err := in.continuePull(ctx, p, p.request(agents.Fingerprint(keys...), from), strings.Join(said, "\n\n")); err != nil {
			return err
		}
	}
	if len(keys) == 0 && version == first.Version {
		return nil
	}
	first.Version, first.Pull.Heard = version, append(first.Pull.Heard, keys...)
	return in.save(ctx, *first)
}

// continuePull has the lead go on in the same branch. It is told nothing of the chat, and may do no more than before.
func (in *Inbox) continuePull(ctx context.Context, p pull, e intake.ExternalRequest, said string) error {
	last := p.last()
	e.Notice = fmt.Sprintf("On %s:\n\n%s", p.link(), shortened(said))
	e.Text = fmt.Sprintf("%s\n\nThat is from the review of the pull request %s, whose branch is in this request's working copy. "+
		"If it asks for a change, have that made and checked, and the pull request updated. Your reply goes to the chat.", said, last.Pull.URL)
	e.NoticeOnly = last.Pull.Private // Only a direct chat itself may steer its work.
	e.Follows, e.Bounds.Tools, e.DecisionsOnly = &event.Follows{Previous: last.Engagement, First: last.Pull.Chain}, last.Pull.Tools, last.Pull.DecisionsOnly
	if v := in.Engine.Settings().Venue(config.VenueID(last.Pull.Venue)); v != nil {
		if _, member := v.Member(last.Pull.Lead); member {
			e.Lead = last.Pull.Lead
		}
	}
	_, err := in.submit(ctx, e)
	return err
}

func (in *Inbox) isAtWork(p pull) bool {
	work := p.last().Pull
	return slices.ContainsFunc(in.Engine.OpenIn(work.Venue), func(s *engagement.State) bool { return s.FirstID() == work.Chain })
}

// endPull ends the copy and tells the thread at once, and then ends each record that is complete.
func (in *Inbox) endPull(ctx context.Context, p pull, merged bool) error {
	if first := p[0]; !first.Pull.Ended {
		notice := p.link() + " was closed, and not merged."
		if merged {
			notice = p.link() + " was merged."
		}
		if copies := in.Engine.Copies(); copies != nil {
			if err := copies.End(ctx, first.Pull.Chain, first.Pull.Branch); err != nil {
				return err
			}
		}
		first.Pull.Ended = true
		if err := in.tell(ctx, p, "ended", notice); err != nil {
			return err
		}
		if err := in.save(ctx, first); err != nil {
			return err
		}
	}
	for _, w := range slices.Backward(p) {
		if in.Engine.State(w.Engagement) != nil || in.hasPendingWrites(ctx, w.Engagement) {
			return errLater
		}
		if err := in.endRecord(ctx, w, p.issue(), merged); err != nil {
			return err
		}
	}
	return nil
}

// endRecord queues a record's last comment, and removes its watch in the same commit.
func (in *Inbox) endRecord(ctx context.Context, w store.Watch, pull adapters.Issue, merged bool) error {
	row, err := in.Store.Engagement(ctx, w.Engagement)
	if err != nil && !errors.Is(err, store.ErrNotFound) {
		return err
	}
	items, err := recorder.PullRequestEnded(w, row, pull, merged, time.Now())
	if err != nil {
		return err
	}
	defer in.Recorder.Wake()
	return in.Store.Write(ctx, func(tx *store.Tx) error {
		if row.Issue.Number != 0 { // Retention must not end the record again.
			if err := tx.LinkIssue(row.ID, row.Issue); err != nil {
				return err
			}
		}
		return errors.Join(tx.Enqueue(items...), tx.RemoveWatch(w))
	})
}

// sameCopy makes an engagement go on in the working copy of an earlier one, with none of its memory.
// It is nil if the venue has no repository.
func (in *Inbox) sameCopy(s *engagement.State) *event.Follows {
	if s == nil || in.Engine.Settings().WorkspaceOf(config.VenueID(s.Venue), s.IsDirect()).Repo == "" {
		return nil
	}
	return &event.Follows{Previous: s.ID, First: s.FirstID()}
}
