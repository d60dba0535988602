package recorder

import (
	"context"
	"time"

	"github.com/greenroom/greenroom/adapters"
	"github.com/greenroom/greenroom/venues/internal/engagement"
	"github.com/greenroom/greenroom/venues/internal/github/record"
	"github.com/greenroom/greenroom/venues/internal/store"
)

// Reworded returns the edit of an engagement's issue, if its request has other words in s than in old.
func Reworded(old, s *engagement.State, now time.Time) ([]store.OutboxItem, error) {
	if s.Recording.Repo == "" {
		return nil, nil
	}
	was, is := record.Since(old, 0), record.Since(s, 0)
	if len(is) == 0 || is[0].Role != record.Request || is[0].Full == was[0].Full {
		return nil, nil
	}
	item, err := pack(s.ID, record.Overview(s, s), contents{Repo: s.Recording.Repo, Edits: true}, now)
	return []store.OutboxItem{item}, err
}

// edit replaces an issue's title and text. That is safe to repeat, so nothing is looked for.
func (r *Recorder) edit(ctx context.Context, p *item, issue adapters.Issue) error {
	editor, ok := r.tracker.(adapters.IssueEditor)
	if !ok {
		return &adapters.PermanentError{Cause: "this tracker cannot edit issues"}
	}
	m, err := r.allowed(ctx, p.message(), issue)
	if err == nil {
		err = p.Call(ctx, true, func() error { return editor.EditIssue(ctx, issue, m.Draft(p.Repo)) })
	}
	if err != nil {
		return err
	}
	return p.Done(ctx, nil)
}
