package forget

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"time"

	"github.com/greenroom/greenroom/adapters"
	"github.com/greenroom/greenroom/venues/internal/chat/delivery"
	"github.com/greenroom/greenroom/venues/internal/engagement"
	"github.com/greenroom/greenroom/venues/internal/engagement/event"
	"github.com/greenroom/greenroom/venues/internal/engine"
	"github.com/greenroom/greenroom/venues/internal/github/recorder"
	"github.com/greenroom/greenroom/venues/internal/store"
)

// findEngagements stops the person's work, and drops what it has still to post.
func (e *erasure) findEngagements(ctx context.Context) (err error) {
	if _, e.lastSeq, err = e.Store.SeqRange(ctx); err != nil {
		return err
	}
	if e.engagements, err = e.Store.Engagements(ctx, store.Filter{}); err != nil {
		return err
	}
	slices.Reverse(e.engagements)
	var own []event.EngagementID
	for _, row := range e.engagements {
		if e.own[row.ID] = false; row.Principal.ID != e.person.Person {
			continue
		}
		opened, err := e.Store.Opened(ctx, row.ID)
		if err != nil && !isUnreadable(err) {
			return err
		}
		if e.person.Is(opened.Origin.Platform, row.Principal.ID) || err != nil && slices.Contains(e.venuesOfPlatform(), row.Venue) {
			own, e.own[row.ID] = append(own, row.ID), true
			e.names[row.Principal.Name], e.venues[row.Venue], e.chats[opened.Origin.TopLevel()] = true, true, true
		}
	}
	if e.Engine != nil {
		err = e.Engine.Send(engagement.Retract{}, own...)
	}
	return cmp.Or(err, inWrites(ctx, e.Store, own, func(tx *store.Tx, id event.EngagementID) error {
		_, err := tx.RemoveItems(id, store.Chat)
		return err
	}))
}

func isUnreadable(err error) bool {
	_, unreadable := errors.AsType[*store.UnreadableError](err)
	return unreadable || errors.Is(err, store.ErrNotFound)
}

// replay returns nil for a journal that is gone, or that this release cannot read.
func replay(id event.EngagementID, journal []event.Record, err error) (*engagement.State, error) {
	if isUnreadable(err) {
		return nil, nil
	} else if err != nil {
		return nil, err
	}
	s, _ := engagement.Replay(id, journal)
	return s, nil
}

func (e *erasure) load(ctx context.Context, id event.EngagementID) (*engagement.State, error) {
	journal, err := e.Store.Journal(ctx, id)
	return replay(id, journal, err)
}

// unquoteJournals goes oldest first, since a follow-up inherits from the engagement before it.
func (e *erasure) unquoteJournals(ctx context.Context) error {
	inherits := map[event.EngagementID]bool{}
	for _, row := range e.engagements {
		if e.own[row.ID] || !e.venues[row.Venue] {
			continue
		}
		s, err := e.load(ctx, row.ID)
		if err = cmp.Or(err, ctx.Err()); err != nil {
			return err
		} else if s == nil {
			e.report.Unreadable++
			continue
		}
		inherits[row.ID] = s.Follows != nil && (e.own[s.Follows.Previous] || inherits[s.Follows.Previous])
		if err := e.unquoteJournal(ctx, s, e.forgetting(s, inherits[row.ID])); err != nil {
			return err
		}
	}
	return nil
}

func (e *erasure) forgetting(s *engagement.State, inherits bool) engagement.Forgetting {
	return engagement.Forgetting{
		Is:     func(p event.Person) bool { return e.person.Is(s.Origin.Platform, p.ID) },
		IsName: func(name string) bool { return e.names[name] },
		Message: func(id adapters.MessageID) (string, []event.Attachment, bool) {
			left, changes := e.changed[messageKey{s.Origin.TopLevel(), id}]
			return left.Text, left.Attachments, changes
		},
		Unquote: e.quotes.erase, UnquoteJSON: e.quotes.eraseInJSON,
		Inherits: inherits, Titled: e.began[s.Origin.Location],
	}
}

func (e *erasure) unquoteJournal(ctx context.Context, s *engagement.State, f engagement.Forgetting) error {
	rewrite := func(s *engagement.State) (*engagement.State, error) {
		after, _, err := f.Apply(s)
		return after, err
	}
	after, kept, err := f.Apply(s)
	if kept {
		e.report.Busy++
	}
	if err != nil || after == s {
		return err
	}
	e.report.Quotations++
	write := func(tx *store.Tx) error { // It may have taken steps since it was read.
		journal, err := tx.Journal(s.ID)
		old, err := replay(s.ID, journal, err)
		if old == nil {
			return err
		}
		after, err := rewrite(old)
		if err != nil {
			return err
		}
		items, err := recorder.Unquoted(old, after, time.Now())
		return cmp.Or(err, engine.StoreRewritten(tx, old, after), tx.Enqueue(items...))
	}
	if e.Engine == nil {
		return e.Store.Write(ctx, write)
	}
	return e.Engine.Rewrite(ctx, s.ID, rewrite, write)
}

// eraseEngagements deletes each in the commit that queues the erasure of its record and its thread's title.
func (e *erasure) eraseEngagements(ctx context.Context) error {
	for _, row := range e.engagements {
		if !e.own[row.ID] {
			continue
		}
		s, err := e.load(ctx, row.ID)
		if err != nil {
			return err
		}
		var titles []delivery.Post
		if s != nil {
			titles = engine.TitleErasure(s)
		}
		var items []store.OutboxItem
		if err := e.write(ctx, func(tx *store.Tx) error {
			now, err := tx.Engagement(row.ID)
			if errors.Is(err, store.ErrNotFound) {
				return nil
			}
			unsent, removeErr := tx.RemoveItems(row.ID, store.GitHub)
			if err = cmp.Or(err, removeErr); err == nil && s != nil {
				items, err = recorder.Erasures(s, now.Issue, unsent, time.Now())
			}
			return cmp.Or(err, tx.EraseEngagement(row.ID), tx.Enqueue(items...))
		}, titles...); err != nil {
			return err
		}
		e.report.Requests, e.report.Issues = e.report.Requests+1, e.report.Issues+len(items)
	}
	return nil
}
