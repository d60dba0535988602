package router

import (
	"context"
	"slices"
	"time"

	"github.com/greenroom/greenroom/adapters"
	"github.com/greenroom/greenroom/config"
	"github.com/greenroom/greenroom/venues/internal/chat/delivery"
	"github.com/greenroom/greenroom/venues/internal/store"
)

// Conversations returns the places that are bound to the venues that a bot serves.
func (r *Router) Conversations(bot config.EndpointName) []adapters.Location {
	var places []adapters.Location
	for _, v := range r.roster.Load().byID {
		if v.place.Scene != config.AnyScene && slices.Contains(v.bots, bot) {
			places = append(places, v.place)
		}
	}
	return places
}

// Serves reports whether a thread belongs to a venue that a bot hears for.
func (r *Router) Serves(bot config.EndpointName, c store.Cursor) bool {
	return (c.Bot == "" || c.Bot == string(bot)) && r.roster.Load().venueAt(c.Location, bot, c.Bot != "") != nil
}

// CaughtUp moves a thread's cursor past a backlog that has been admitted and, in the same commit,
// posts a notice there if there is one.
func (r *Router) CaughtUp(ctx context.Context, bot config.EndpointName, c store.Cursor, notice string) (err error) {
	var shipment delivery.Batch
	if v := r.roster.Load().venueAt(c.Location, bot, c.Bot != ""); v != nil && notice != "" {
		if shipment, err = r.Outbox.Pack(time.Now(), v.notice(c.Location, c.Bot, notice, "missed-before-"+c.Last, 0)); err != nil {
			return err
		}
	}
	defer r.Outbox.Dispatch(shipment)
	return r.Store.Write(ctx, func(tx *store.Tx) error {
		if err := tx.MoveCursor(c); err != nil {
			return err
		}
		return shipment.Store(tx)
	})
}
