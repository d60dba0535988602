package engine

import (
	"slices"

	"github.com/greenroom/greenroom/venues/internal/chat/delivery"
	"github.com/greenroom/greenroom/venues/internal/store"
	"github.com/greenroom/greenroom/venues/internal/usage"
)

func (c *Change) store(tx *store.Tx, write func(*store.Tx) error, posts delivery.Batch) error {
	for _, st := range c.steps {
		if err := st.storeEvents(tx); err != nil {
			return err
		}
	}
	if write != nil {
		if err := write(tx); err != nil {
			return err
		}
	}
	if err := posts.Store(tx); err != nil {
		return err
	}
	for _, st := range c.steps {
		if err := st.posts.Store(tx); err != nil {
			return err
		}
		if err := tx.Enqueue(st.records...); err != nil {
			return err
		}
		if err := st.storeJobs(tx); err != nil {
			return err
		}
	}
	return nil
}

// storeEvents stores a step's events, what they were charged, and the engagement's index row.
func (st *step) storeEvents(tx *store.Tx) error {
	if !st.changed() {
		return nil
	}
	s := st.after
	if err := tx.Append(s.ID, st.events()); err != nil {
		return err
	}
	for _, c := range s.ChargedSince(st.before) {
		if err := tx.AddUsage(store.Usage{Day: c.Day, Venue: s.Venue, UserID: s.Principal.ID, Charge: c.Total}); err != nil {
			return err
		}
	}
	if err := usage.Record(tx, s, len(st.before.Journal)); err != nil {
		return err
	}
	row := store.Engagement{
		ID: s.ID, Venue: s.Venue, State: string(s.Phase()), OpenedAt: s.Journal[0].At,
		Summary: store.Summary{Principal: s.Principal, Lead: s.Lead, Title: titleOf(s), Spent: s.Spent, Priced: new(s.Money())},
	}
	if s.Ending != nil {
		row.ClosedAt, row.Outcome = st.at, s.Ending.Outcome
	}
	if len(st.before.Journal) == 0 {
		return tx.AddEngagement(row, s.Board)
	}
	if !slices.Equal(s.Board, st.before.Board) {
		if err := tx.SetBoard(s.ID, s.Board); err != nil {
			return err
		}
	}
	if s.Phase() == st.before.Phase() {
		return tx.UpdateSummary(s.ID, row.Summary)
	}
	return tx.UpdateEngagement(row)
}
