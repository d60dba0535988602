package recorder

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"time"

	"github.com/greenroom/greenroom/adapters"
	"github.com/greenroom/greenroom/venues/internal/engagement"
	"github.com/greenroom/greenroom/venues/internal/engagement/event"
	"github.com/greenroom/greenroom/venues/internal/github/record"
	"github.com/greenroom/greenroom/venues/internal/store"
)

// enqueueOverview follows the delivery of p. An issue's edit has a queue of its own, with one item at
// most, so that under a backlog one edit covers many comments, and its failure delays none.
func (p *item) enqueueOverview(tx *store.Tx, issue adapters.Issue) error {
	data, err := json.Marshal(contents{Repo: issue.Repo, Issue: issue.Number, Overview: true})
	if err != nil {
		return err
	}
	queue := fmt.Sprintf("%s#%d/body", issue.Repo, issue.Number)
	if err := tx.ClearQueue(store.GitHub, queue); err != nil {
		return err
	}
	return tx.Enqueue(store.OutboxItem{
		Destination: store.GitHub, Queue: queue, Key: p.Item.Key + "/body", Engagement: p.Item.Engagement, CreatedAt: time.Now(), Data: data,
	})
}

// editOverview rewrites the issue's body from the journal as it is now. That is safe to repeat.
func (r *Recorder) editOverview(ctx context.Context, p *item, issue adapters.Issue) error {
	editor, canEdit := r.tracker.(adapters.IssueEditor)
	first, latest, err := r.engagementsOf(ctx, p.Item.Engagement)
	if err != nil {
		return err
	}
	if first == nil || !canEdit {
		return p.Done(ctx, nil)
	}
	m, err := r.allowed(ctx, record.Overview(first, latest), issue)
	if err != nil {
		return err
	}
	if err := p.Call(ctx, true, func() error {
		ctx, done := withGrace(ctx)
		defer done()
		return editor.EditIssue(ctx, issue, adapters.Draft{Body: m.Draft(issue.Repo).Body})
	}); err != nil {
		return err
	}
	return p.Done(ctx, nil)
}

// engagementsOf returns an engagement, and the one that opened its issue. It returns neither if
// someone else opened the issue, or if a journal is deleted or unreadable.
func (r *Recorder) engagementsOf(ctx context.Context, id event.EngagementID) (first, latest *engagement.State, _ error) {
	for id != "" {
		journal, err := r.Store.Journal(ctx, id)
		if _, unreadable := errors.AsType[*store.UnreadableError](err); unreadable || errors.Is(err, store.ErrNotFound) {
			break
		} else if err != nil {
			return nil, nil, err
		}
		s, err := engagement.Replay(id, journal)
		if err != nil || len(s.Mail) == 0 {
			break
		}
		if latest == nil {
			latest = s
		}
		if s.Assignment == nil {
			return s, latest, nil
		}
		id = s.Assignment.Continues
	}
	return nil, nil, nil
}
