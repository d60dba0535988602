package search

import (
	"context"
	"errors"
	"math"
	"slices"

	"github.com/greenroom/greenroom/adapters"
	"github.com/greenroom/greenroom/venues/internal/store"
)

// audience stands for those who can read a message: a venue's scene, or one private thread of it.
type audience uint64

func audienceOf(venue string, l adapters.Location) audience {
	return audience(hashOf(venue, l.Platform, string(l.Scene), string(l.Thread)))
}

// Audience returns the location whose readers can read what is written at l: its top level, or a private thread itself.
//
// Our posts, and what release 1 stored, do not say whether their thread is public. So where a platform has
// private threads, one counts as private unless it starts from a message, or a recent message says otherwise.
func Audience(ctx context.Context, db *store.Store, l adapters.Location) (adapters.Location, error) {
	if l.Thread == "" || !adapters.PlatformNamed(l.Platform).PrivateThreads {
		return l.TopLevel(), nil
	}
	root, err := db.Message(ctx, l, adapters.MessageID(l.Thread))
	if err != nil && !errors.Is(err, store.ErrNotFound) {
		return l, err
	}
	if root.From != nil || root.OtherBot != nil || root.Agent != "" { // A row with no author says that the platform had no such message.
		return l.TopLevel(), nil
	}
	const lookBack = 50
	recent, err := db.Recent(ctx, l, 0, math.MaxInt64, lookBack)
	if slices.ContainsFunc(recent, func(m store.Message) bool { return m.InPublicThread }) {
		return l.TopLevel(), nil
	}
	return l, err
}

// Readable reports whether all who read at one location of a venue can read what is written at another.
func Readable(ctx context.Context, db *store.Store, written, read adapters.Location) (bool, error) {
	if written == read || written.TopLevel() != read.TopLevel() {
		return written == read, nil
	}
	audience, err := Audience(ctx, db, written)
	return audience.Thread == "", err
}
