// Package intake turns inputs into commands for the engine. An input is a person's Message, an
// adapters.Interaction or an ExternalRequest.
//
// Inputs are handled one at a time for each thread. One commit stores an input with all that it
// starts. After an error the input is not stored, and must not be acknowledged. A repeated input
// changes nothing, and gets the first result.
package intake

import (
	"context"
	"errors"
	"sync"
	"time"

	"github.com/greenroom/greenroom/adapters"
	"github.com/greenroom/greenroom/config"
	"github.com/greenroom/greenroom/venues/internal/chat/history"
	"github.com/greenroom/greenroom/venues/internal/engagement/event"
	"github.com/greenroom/greenroom/venues/internal/engine"
	"github.com/greenroom/greenroom/venues/internal/keyed"
	"github.com/greenroom/greenroom/venues/internal/store"
	"github.com/greenroom/greenroom/venues/internal/watch"
)

// ErrDraining is returned once the gateway has begun to stop.
var ErrDraining = errors.New("the gateway is shutting down")

// Intake receives inputs. It is safe for concurrent use.
type Intake struct {
	engine *engine.Engine
	store  *store.Store
	posted *watch.Hub[string]

	threads keyed.Mutex[adapters.Location]
	rates   *rateLimiter
	// accounts holds each bot's adapters.UserID, under its config.EndpointName.
	accounts sync.Map
	checks   *checks
}

// New returns an intake for an engine. It notifies posted with the id of a venue that has a new message.
func New(e *engine.Engine, posted *watch.Hub[string]) *Intake {
	return &Intake{engine: e, store: e.Store, posted: posted, rates: newRateLimiter(), checks: newChecks()}
}

// SetAccount records a bot's account, so that a mention of it addresses its member.
func (in *Intake) SetAccount(bot config.EndpointName, account adapters.UserID) {
	in.accounts.Store(bot, account)
}

// RemoveAccount forgets the account of a bot that is no longer configured.
func (in *Intake) RemoveAccount(bot config.EndpointName) { in.accounts.Delete(bot) }

// handle locks the input's thread, lets decide plan what the input does, and commits that.
// It returns the engagements that got the input.
func (in *Intake) handle(ctx context.Context, a *arrival, decide func() error) ([]event.EngagementID, error) {
	if in.engine.Draining() {
		return nil, ErrDraining
	}
	defer in.threads.Lock(a.location)()
	switch known, err := in.store.Message(ctx, a.location, a.id); {
	case err == nil && (a.readdressed && mayReaddress(known) || !a.readdressed && !known.Fetched.IsZero() && !known.Deleted):
		a.replaces = &known // Another message's fetch may have been faster than this one's delivery.
	case !errors.Is(err, store.ErrNotFound):
		return known.Engagements, err
	}
	a.Intake, a.now, a.replyIn, a.content.From = in, time.Now(), a.location, &a.sender
	a.change = in.engine.Begin(a.now)
	defer a.change.Release()
	a.content.Text, a.sender.Name = a.mask(a.content.Text), a.roster.Mask.Text(a.sender.Name)
	for _, f := range a.files[:min(len(a.files), maxFiles)] {
		a.content.Attachments = append(a.content.Attachments, event.Attachment{Name: a.mask(f.Name), MediaType: f.MediaType, Size: f.Size})
	}
	if in.store.IsForgotten(a.location.Platform, a.sender.ID, a.at) { // It is from before they were, and catching up has found it.
		a.content = a.content.Erased()
		a.content.Rule = string(notAllowed)
		return nil, a.commit(ctx)
	}
	if a.external == nil && !a.venue.Allows(a.sender) {
		// Only that they wrote is stored, since a repeat must be recognised.
		a.content = store.Content{From: &a.sender, Rule: string(notAllowed), Withheld: true, OutsideHistory: a.content.OutsideHistory}
		return nil, a.commit(ctx)
	}
	if a.replaces != nil {
		a.content.Attachments = history.WithContent(a.content.Attachments, a.replaces.Attachments)
	}

	participant, err := in.store.Participant(ctx, a.location, a.sender.ID)
	if a.participant = participant; err == nil {
		err = engine.CatchPanic(decide)
	}
	if _, panicked := errors.AsType[*engine.PanicError](err); panicked { // Store it anyway, or the platform would deliver it again.
		in.engine.Logger.Error("a message could not be handled", "venue", a.venue.ID, "message", a.id, "error", err)
		a.change.Release()
		a.replyIn, a.content.Engagements, a.participant, a.acknowledgements = a.location, nil, participant, nil
		a.routed(internalError, nil)
		a.notices, err = []string{"I could not handle that message because of an internal error. Try again, and tell an admin if it keeps happening."}, nil
	}
	if err == nil {
		a.tellOfSecret()
		err = a.commit(ctx)
	}
	if err != nil {
		return nil, err
	}
	return a.content.Engagements, nil
}
