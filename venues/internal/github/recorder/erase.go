package recorder

import (
	"context"
	"errors"
	"time"

	"github.com/greenroom/greenroom/adapters"
	"github.com/greenroom/greenroom/adapters/envelope"
	"github.com/greenroom/greenroom/venues/internal/engagement"
	"github.com/greenroom/greenroom/venues/internal/github/record"
	"github.com/greenroom/greenroom/venues/internal/store"
)

// erasure is set in an item that deletes an engagement's comments. If the item has a Message, that then replaces
// the issue's title and text. It needs none of the engagement's rows.
type erasure struct {
	// Keys are those of the messages to delete. With none, all of the engagement's are.
	Keys []string `json:"keys,omitempty"`
	// With no Issue, the item is for the one that was opened since Since with the key OpenedBy, if any was.
	OpenedBy string    `json:"openedBy,omitempty"`
	Since    time.Time `json:"since,omitzero"`
}

// Erasures returns the items that erase all that an engagement has written to GitHub. Each goes into the queue of the
// writes that it undoes, so none of those can follow it. unsent is set if some of those have been dropped.
func Erasures(s *engagement.State, issue adapters.Issue, unsent bool, now time.Time) (items []store.OutboxItem, err error) {
	add := func(queue string, m record.Message, c contents) {
		c.Erases = &erasure{OpenedBy: m.Key, Since: s.Journal[0].At}
		item, packErr := pack(s.ID, m, c, now)
		item.Queue, item.Key = queue, queue+"-erased"
		items, err = append(items, item), errors.Join(err, packErr)
	}
	for _, sent := range record.Postings(s, 0) {
		var m record.Message
		if sent.To.Number == 0 {
			m = record.Erased(sent.Key)
			m.State = adapters.IssueState{} // The issue is the other repository's to close.
		}
		add(sent.Key, m, contents{Repo: sent.To.Repo, Issue: sent.To.Number})
	}
	switch written := record.Since(s, 0); {
	case s.Recording.Repo == "" || len(written) == 0:
	case s.Assignment != nil:
		add(string(s.ID), record.Message{}, contents{Repo: s.Assignment.Repo, Issue: s.Assignment.Number})
	default:
		m := record.Erased(written[0].Key)
		if last := written[len(written)-1].State; last.Close != "" && unsent {
			m.State = last
		} else if last.Close != "" {
			m.State = adapters.IssueState{}
		}
		c := contents{Repo: s.Recording.Repo}
		if issue.Number != 0 {
			c.Repo, c.Issue = issue.Repo, issue.Number
		}
		add(string(s.ID), m, c)
	}
	return items, err
}

// Unquoted returns the items that take out of a record what its journal had in old, and no longer has in s.
func Unquoted(old, s *engagement.State, now time.Time) (items []store.OutboxItem, err error) {
	was, is := record.Since(old, 0), record.Since(s, 0)
	if s.Recording.Repo == "" || len(is) == 0 || len(is) != len(was) {
		return nil, nil
	}
	add := func(m record.Message, c contents) {
		item, packErr := pack(s.ID, m, c, now)
		items, err = append(items, item), errors.Join(err, packErr)
	}
	c := contents{Repo: s.Recording.Repo, Erases: &erasure{OpenedBy: is[0].Key, Since: s.Journal[0].At}}
	if s.Assignment != nil {
		c.Issue = s.Assignment.Number
	} else if body := record.Overview(s, s); body.Full != record.Overview(old, old).Full {
		add(body, contents{Repo: s.Recording.Repo, Edits: true})
	}
	for i, m := range is {
		if m.Role != record.Request && m.Full != was[i].Full {
			c.Erases.Keys = append(c.Erases.Keys, m.Key)
		}
	}
	if c.Erases.Keys != nil {
		add(record.Message{Key: string(s.ID) + "-unquoted"}, c)
	}
	return items, err
}

// erase makes one write of an erasure. Each is safe to repeat.
func (r *Recorder) erase(ctx context.Context, p *item) error {
	editor, canEdit := r.tracker.(adapters.IssueEditor)
	deleter, canDelete := r.tracker.(adapters.CommentDeleter)
	if !canEdit || !canDelete {
		return &adapters.PermanentError{Cause: "this tracker cannot edit issues and delete comments"}
	}
	issue, found, err := adapters.Issue{Repo: p.Repo, Number: p.Issue}, true, error(nil)
	if p.Issue == 0 {
		issue, found, err = r.tracker.FindIssue(ctx, p.Repo, envelope.Marker(p.Erases.OpenedBy), p.Erases.Since)
	}
	if err != nil || !found && p.PostponeOnce(findDelay) {
		return err
	} else if !found {
		return p.Done(ctx, nil)
	}
	matches := func(body string) bool {
		return p.Erases.Keys == nil && record.IsOf(body, p.Item.Engagement) || record.Holds(body, p.Item.Engagement, p.Erases.Keys)
	}
	var deleted bool
	if err := p.Call(ctx, true, func() (err error) {
		if deleted, err = deleter.DeleteComment(ctx, issue, matches); err != nil || deleted || p.Message.Role != record.Request {
			return err
		}
		m := p.message()
		m.Key = p.Erases.OpenedBy
		return editor.EditIssue(ctx, issue, m.Draft(p.Repo))
	}); err != nil {
		return err
	}
	if deleted {
		return p.Advance(ctx, nil)
	}
	return p.Done(ctx, func(tx *store.Tx) error {
		if p.State == (state{}) {
			return nil
		}
		return p.enqueueState(tx, issue)
	})
}
