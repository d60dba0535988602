package router

import (
	"context"
	"slices"
	"time"

	"github.com/greenroom/greenroom/venues/internal/engagement/event"
	"github.com/greenroom/greenroom/venues/internal/store"
)

// commit runs a write that stores the steps, and then publishes them.
func (r *Router) commit(ctx context.Context, steps []*step, write func(*store.Tx) error) error {
	began := time.Now()
	if err := r.Store.Write(ctx, write); err != nil {
		for _, st := range steps {
			st.abandon()
		}
		return err
	}
	r.Metrics.Commit(time.Since(began))
	for _, st := range steps {
		r.publish(st)
	}
	return nil
}

func storeSteps(tx *store.Tx, steps []*step) error {
	for _, st := range steps {
		if err := st.store(tx); err != nil {
			return err
		}
	}
	return nil
}

func (st *step) events() []event.Record { return st.after.Journal[len(st.before.Journal):] }

func (st *step) store(tx *store.Tx) error {
	s, events := st.after, st.events()
	if len(events) == 0 {
		return nil
	}
	if err := tx.Append(s.ID, events); err != nil {
		return err
	}
	if err := st.index(tx); err != nil {
		return err
	}
	if tokens := s.Spent.Tokens - st.before.Spent.Tokens; tokens != 0 {
		if err := tx.AddUsage(st.at, s.Venue, s.Principal.ID, tokens); err != nil {
			return err
		}
	}
	if err := st.posts.Store(tx); err != nil {
		return err
	}
	return tx.Enqueue(st.records...)
}

// index keeps the engagement's line in the index true.
func (st *step) index(tx *store.Tx) error {
	s := st.after
	line := store.Engagement{
		ID: s.ID, Venue: s.Venue, State: string(s.Phase()), OpenedAt: s.Journal[0].At,
		Summary: store.Summary{Principal: s.Principal, Lead: s.Lead, Title: titleOf(s), Spent: s.Spent},
	}
	if s.Ending != nil {
		line.ClosedAt, line.Outcome = st.at, s.Ending.Outcome
	}
	if len(st.before.Journal) == 0 {
		return tx.AddEngagement(line, s.Board)
	}
	if !slices.Equal(s.Board, st.before.Board) {
		if err := tx.SetBoard(s.ID, s.Board); err != nil {
			return err
		}
	}
	return tx.UpdateEngagement(line)
}
