package store

import (
	"errors"
	"testing"
)

func TestWatches(t *testing.T) {
	eachStore(t, func(t *testing.T, s testStore) {
		work := Watch{Repo: "Acme/Shop", Number: 7, Claim: &Claim{Key: "claim"}, UpdatedAt: noon}
		letter := Watch{Repo: "acme/shop", Number: 7, Sender: &Sender{Key: "letter", Refusal: awkwardText}}
		wantWatches := func(want ...Watch) {
			t.Helper()
			got := must(s.Watches(t.Context()))
			for i := range min(len(got), len(want)) {
				if want[i].SavedAt = got[i].SavedAt; got[i].SavedAt.IsZero() {
					t.Errorf("%s has no time", got[i].ID())
				}
			}
			equal(t, got, want)
		}
		s.write(func(tx *Tx) error { return errors.Join(tx.SaveWatch(work), tx.AddWatch(letter)) })
		wantWatches(work, letter)

		later := Watch{Repo: "acme/shop", Number: 7, Heard: 1 << 40}
		s.write(func(tx *Tx) error { return tx.AddWatch(later) })
		wantWatches(work, letter)
		s.write(func(tx *Tx) error { return tx.SaveWatch(later) })
		wantWatches(later, letter)
		s.write(func(tx *Tx) error { return errors.Join(tx.RemoveWatch(work), tx.RemoveWatch(work)) })
		wantWatches(letter)
	})
}
