package store

import (
	"errors"
	"strings"
	"testing"
	"time"

	"github.com/greenroom/greenroom/venues/internal/engagement/event"
)

func TestTotalsAddUpAndOutlastRetention(t *testing.T) {
	eachStore(t, func(t *testing.T, s testStore) {
		counts := Counts{1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13}
		total := Total{Day: "2020-01-02", Venue: "v", UserID: "ann", Name: "Ann", Agent: "a", Model: "m\x00" + strings.Repeat("é", 199), Counts: counts}
		renamed, later, elsewhere := total, total, total
		renamed.Name, later.Day, elsewhere.Venue = "Änn\x00", "2020-01-03", "w"
		for _, each := range []Total{total, renamed, later, elsewhere} {
			s.write(func(tx *Tx) error { return tx.AddTotal(each) })
		}
		must(s.sweepAt(t.Context(), noon, noon, nil))

		var got []Total
		check(t, s.EachTotal(t.Context(), TotalsFilter{"2020-01-02", "2020-01-02", "v"}, func(t Total) { got = append(got, t) }))
		renamed.Counts, renamed.Model = counts.Plus(counts), "m"+strings.Repeat("é", 99)
		equal(t, got, []Total{renamed})
	})
}

func TestFeedbackAndPromptVersions(t *testing.T) {
	eachStore(t, func(t *testing.T, s testStore) {
		ctx := t.Context()
		for i, id := range []event.EngagementID{"a", "b", "c"} {
			at := noon.Add(time.Duration(i) * time.Minute)
			use := PromptUse{Agent: "planner", Hash: []string{"01", "01", "02"}[i], Succeeded: i > 0, Tokens: 10, Money: event.Money{MicroUSD: 5, Unpriced: i == 2}}
			s.write(func(tx *Tx) error {
				return errors.Join(tx.AddEngagement(Engagement{ID: id, Venue: "v", State: "closed", OpenedAt: at, ClosedAt: at}, nil), tx.AddPromptUse(id, use))
			})
		}
		s.write(func(tx *Tx) error {
			return errors.Join(
				tx.Rate("a", "ann", Up), tx.Rate("a", "ann", Down), tx.Unrate("a", "ann", Up), tx.Rate("a", "bob", Down),
				tx.Rate("b", "ann", Up), tx.Unrate("b", "ann", Up), tx.Rate("c", "ann", Up), tx.Rate("gone", "ann", Up),
			)
		})
		equal(t, must(s.Ratings(ctx, "a", "b", "gone")), map[event.EngagementID]Ratings{"a": {"ann": Down, "bob": Down}})
		listed := func(f Filter) []event.EngagementID {
			return mapped(must(s.Engagements(ctx, f)), func(e Engagement) event.EngagementID { return e.ID })
		}
		equal(t, listed(Filter{Rated: Down}), []event.EngagementID{"a"})
		equal(t, listed(Filter{PromptHash: "01", Since: noon.Add(time.Minute)}), []event.EngagementID{"b"})
		equal(t, must(s.PromptVersions(ctx, "v")), []PromptVersion{
			{"planner", "02", 1, 1, 10, 5, 1, 1, 0, millisOf(noon.Add(2 * time.Minute))},
			{"planner", "01", 2, 1, 20, 10, 0, 0, 1, millisOf(noon.Add(time.Minute))},
		})

		must(s.sweepAt(ctx, noon, noon.Add(time.Hour), nil))
		equal(t, s.column("SELECT (SELECT COUNT(*) FROM feedback) + (SELECT COUNT(*) FROM engagement_prompts)"), "0")
	})
}
