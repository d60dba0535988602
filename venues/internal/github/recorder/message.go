package recorder

import (
	"context"
	"errors"
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/greenroom/greenroom/adapters"
	"github.com/greenroom/greenroom/adapters/envelope"
	"github.com/greenroom/greenroom/venues/internal/github/record"
	"github.com/greenroom/greenroom/venues/internal/store"
)

// Addresses are the repositories that GitHub messages are from and to.
type Addresses struct {
	Own   adapters.Repo
	Peers []string
}

// Check refuses an issue that no GitHub message may go to. In our own repository, a GitHub message may only reply.
func (a Addresses) Check(to adapters.Issue) error {
	isPeer := slices.ContainsFunc(a.Peers, func(peer string) bool { return record.SameRepo(adapters.Repo(peer), to.Repo) })
	if isPeer || len(a.Peers) > 0 && to.Number != 0 && record.SameRepo(a.Own, to.Repo) {
		return nil
	}
	return &adapters.PermanentError{Cause: fmt.Sprintf("%.150q is not among github.peers", to.Repo), Fix: fmt.Sprintf("those are %q", a.Peers)}
}

// NotPrivate is why a GitHub message does not go to a repository.
func NotPrivate(repo adapters.Repo) error {
	return &adapters.PermanentError{Cause: string(repo) + " is not known to be private", Fix: "only github.allowPublic lets a message go there"}
}

// allowed returns a message as it may be written now. What was meant for a private
// repository must not reach one that has since been made public.
func (r *Recorder) allowed(ctx context.Context, m record.Message, issue adapters.Issue) (record.Message, error) {
	if m.Role == record.Sent {
		m.From = r.addresses.Own
		if err := r.addresses.Check(issue); err != nil {
			return m, err
		}
		if m.Full == (record.Wording{}) {
			return m, &adapters.PermanentError{Cause: "the message is from an engagement whose github.content is decisions"}
		}
	}
	if m.Full == (record.Wording{}) {
		return m, nil
	}
	all, err := r.privacy.mayReadAll(ctx, issue.Repo)
	switch {
	case all || err != nil:
		return m, err
	case m.Role == record.Sent:
		return m, NotPrivate(issue.Repo)
	}
	m.Full = record.Wording{}
	return m, nil
}

// reportRefusal makes the inbox tell the sending thread that its GitHub message was given up.
// Its key differs from that of the watch that a successful retry adds.
func (p *item) reportRefusal(tx *store.Tx, cause error) error {
	sender := *p.Sender
	sender.Key, sender.Refusal = sender.Key+"-refused", cause.Error()
	return tx.AddWatch(store.Watch{Repo: p.Repo, Engagement: p.Item.Engagement, Sender: &sender})
}

// setState makes the write of a state queue.
func (r *Recorder) setState(ctx context.Context, p *item, issue adapters.Issue) error {
	if !p.Joins && p.Project == 0 {
		return r.tracker.SetState(ctx, issue, adapters.IssueState(p.State))
	}
	tracker, ok := r.tracker.(adapters.ReadableTracker)
	switch {
	case !ok:
		return &adapters.PermanentError{Cause: "this tracker cannot read issues"}
	case p.Joins:
		return r.join(ctx, tracker, issue)
	default:
		return SetCard(ctx, tracker, issue, p.Project, p.State.Label, p.Column)
	}
}

// SetCard is SetState for an issue on a project board. It keeps only agent:blocked, which repeats no
// column, and moves the card if a column is given.
func SetCard(ctx context.Context, tracker adapters.ReadableTracker, issue adapters.Issue, project int, label string, to adapters.Column) error {
	if label != envelope.LabelBlocked {
		label = ""
	}
	if to == adapters.ColumnInProgress {
		// The card goes first: in review and without agent:blocked, the issue would look settled.
		if err := tracker.Move(ctx, issue, project, to); err != nil {
			return err
		}
		to = ""
	}
	if err := tracker.SetState(ctx, issue, adapters.IssueState{Label: label}); err != nil || to == "" {
		return err
	}
	return tracker.Move(ctx, issue, project, to)
}

// join marks another repository's request as wanted by more than one.
func (r *Recorder) join(ctx context.Context, tracker adapters.ReadableTracker, issue adapters.Issue) error {
	ticket, err := tracker.Details(ctx, issue)
	if errors.Is(err, adapters.ErrIssueGone) {
		return nil
	}
	if err != nil {
		return err
	}
	request, _ := envelope.Parse(ticket.Body)
	if request.Kind != envelope.KindPlatformRequest || strings.EqualFold(request.From, path.Base(string(r.addresses.Own))) {
		return nil
	}
	return tracker.AddLabel(ctx, issue, envelope.LabelDemandMulti)
}
