// Package usage keeps the totals of what was used, which outlast retention, and reports them.
package usage

import (
	"cmp"
	"context"
	"errors"
	"slices"

	"github.com/greenroom/greenroom/venues/internal/engagement"
	"github.com/greenroom/greenroom/venues/internal/engagement/event"
	"github.com/greenroom/greenroom/venues/internal/store"
)

// Record adds the events of s that follow the Seq after to the totals. It belongs in the commit of those events.
func Record(tx *store.Tx, s *engagement.State, after int) error {
	for _, c := range s.Costs {
		if c.Seq <= after {
			continue
		}
		total := store.Total{
			Day: c.Day, Venue: s.Venue, UserID: s.Principal.ID, Name: s.Principal.Name, Agent: c.Agent, Model: cmp.Or(c.Model, "unknown"), Counts: countsOf(c),
		}
		if err := tx.AddTotal(total); err != nil {
			return err
		}
	}
	if s.Ending == nil {
		return nil
	}
	for _, use := range PromptsOf(s) {
		if err := tx.AddPromptUse(s.ID, use); err != nil {
			return err
		}
	}
	return nil
}

func countsOf(c engagement.Cost) store.Counts {
	if c.Assumed {
		return store.Counts{AssumedCalls: 1, AssumedTokens: c.Charged.Tokens, AssumedMicroUSD: c.Charged.MicroUSD}
	}
	u := c.Usage
	counts := store.Counts{
		Calls: 1, Tokens: u.Total(), InputTokens: u.Input, OutputTokens: u.Output, CacheRead: u.CacheRead, CacheWrite: u.CacheWrite,
		Reasoning: u.Reasoning, MicroUSD: c.Charged.MicroUSD,
	}
	if u.Estimated {
		counts.EstimatedTokens = u.Total()
	}
	if c.Unpriced {
		counts.UnpricedCalls = 1
	}
	return counts
}

// PromptsOf returns the prompt of each agent's first answer. A later one may differ only because a last call has no tools.
func PromptsOf(s *engagement.State) (uses []store.PromptUse) {
	succeeded := s.Ending != nil && s.Ending.Succeeded()
	for _, r := range s.Journal {
		e, ok := r.Event.(event.ModelAnswered)
		if ok && e.PromptHash != "" && !slices.ContainsFunc(uses, func(u store.PromptUse) bool { return u.Agent == e.Agent }) {
			uses = append(uses, store.PromptUse{Agent: e.Agent, Hash: e.PromptHash, Succeeded: succeeded, Tokens: s.Spent.Tokens, Money: s.Money()})
		}
	}
	return uses
}

// CountOlderJournals adds what an earlier release journaled to the totals, each journal once.
func CountOlderJournals(ctx context.Context, db *store.Store) error {
	const journalsPerWrite = 32
	for {
		uncounted, err := db.UncountedJournals(ctx, journalsPerWrite)
		if err != nil || len(uncounted) == 0 {
			return err
		}
		states := make([]*engagement.State, len(uncounted))
		for i, u := range uncounted {
			journal, err := db.Journal(ctx, u.EngagementID)
			if _, unreadable := errors.AsType[*store.UnreadableError](err); err != nil && !unreadable && !errors.Is(err, store.ErrNotFound) {
				return err
			}
			states[i], _ = engagement.Replay(u.EngagementID, journal[:min(len(journal), u.LastSeq)]) // A damaged one cannot be counted.
		}
		err = db.Write(ctx, func(tx *store.Tx) error {
			for i, u := range uncounted {
				taken, err := tx.TakeUncounted(u.EngagementID)
				if taken && states[i] != nil {
					err = Record(tx, states[i], 0)
				}
				if err != nil {
					return err
				}
			}
			return nil
		})
		if err != nil {
			return err
		}
	}
}
