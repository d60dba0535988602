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

// Addresses are the repositories that letters are from and to.
type Addresses struct {
	Own   adapters.Repo
	Peers []string
}

// Check refuses an issue that no letter may go to. In our own repository, a letter may only reply.
func (a Addresses) Check(to adapters.Issue) error {
	isPeer := slices.ContainsFunc(a.Peers, func(peer string) bool { return record.SameRepo(adapters.Repo(peer), to.Repo) })
	if isPeer || len(a.Peers) > 0 && to.Number != 0 && record.SameRepo(a.Own, to.Repo) {
		return nil
	}
	return &adapters.PermanentError{Cause: fmt.Sprintf("%.150q is not among github.peers", to.Repo), Fix: fmt.Sprintf("those are %q", a.Peers)}
}

// NotPrivate is why a letter does not go to a repository.
func NotPrivate(repo adapters.Repo) error {
	return &adapters.PermanentError{Cause: string(repo) + " is not known to be private", Fix: "only github.allowPublic lets a message go there"}
}

// worded returns the parcel's message as it may be written now. What was meant for a private
// repository must not reach one that has since been made public.
func (r *Recorder) worded(ctx context.Context, p *parcel, issue adapters.Issue) (record.Message, error) {
	m := p.message()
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
	all, err := r.audience.mayReadAll(ctx, issue.Repo)
	switch {
	case all || err != nil:
		return m, err
	case m.Role == record.Sent:
		return m, NotPrivate(issue.Repo)
	}
	m.Full = record.Wording{}
	return m, nil
}

// refused has the inbox tell a letter's thread that it was given up. Its key leaves room for the watch of a retry.
func (p *parcel) refused(fault error) store.Watch {
	sender := *p.Sender
	sender.Key, sender.Refusal = sender.Key+"-refused", fault.Error()
	return store.Watch{Repo: p.Repo, Engagement: p.row.Engagement, Sender: &sender}
}

// setState makes the write of a state line.
func (r *Recorder) setState(ctx context.Context, p *parcel, issue adapters.Issue) error {
	if !p.Joins && p.Project == 0 {
		return r.tracker.SetState(ctx, issue, adapters.IssueState(p.State))
	}
	bus, ok := r.tracker.(adapters.ReadableTracker)
	switch {
	case !ok:
		return &adapters.PermanentError{Cause: "the tracker is no bus"}
	case p.Joins:
		return r.join(ctx, bus, issue)
	default:
		return SetCard(ctx, bus, issue, p.Project, p.State.Label, p.Column)
	}
}

// SetCard is SetState for an issue that a board rules. It keeps only agent:blocked, which repeats no
// column, and moves the card if a column is given.
func SetCard(ctx context.Context, bus adapters.ReadableTracker, issue adapters.Issue, project int, label string, to adapters.Column) error {
	if label != envelope.LabelBlocked {
		label = ""
	}
	if to == adapters.ColumnInProgress {
		// The card goes first: in review and without agent:blocked, the issue would look settled.
		if err := bus.Move(ctx, issue, project, to); err != nil {
			return err
		}
		to = ""
	}
	if err := bus.SetState(ctx, issue, adapters.IssueState{Label: label}); err != nil || to == "" {
		return err
	}
	return bus.Move(ctx, issue, project, to)
}

// join marks another repository's request as wanted by more than one.
func (r *Recorder) join(ctx context.Context, bus adapters.ReadableTracker, issue adapters.Issue) error {
	ticket, err := bus.Details(ctx, issue)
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
	return bus.AddLabel(ctx, issue, envelope.LabelDemandMulti)
}
