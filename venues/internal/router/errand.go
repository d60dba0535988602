package router

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/greenroom/greenroom/adapters"
	"github.com/greenroom/greenroom/agents"
	"github.com/greenroom/greenroom/config"
	"github.com/greenroom/greenroom/venues/internal/engagement"
	"github.com/greenroom/greenroom/venues/internal/engagement/event"
	"github.com/greenroom/greenroom/venues/internal/intake/address"
	"github.com/greenroom/greenroom/venues/internal/store"
)

// The reasons that Run refuses an errand. After any error, nothing is stored.
var (
	ErrNoVenue = errors.New("the venue is no longer in the configuration")
	ErrEnded   = errors.New("the engagement has ended")
	// ErrOverLimit is wrapped with a sentence that names the limit. The errand may be run later.
	ErrOverLimit = errors.New("over a limit")
)

// Errand is work that comes from outside the chat: from another process's agent, or from GitHub.
// Whoever brings it has decided that From is trusted. Its text is never an address or a command.
type Errand struct {
	Venue string
	// Place is where the room sees the work; by default, the venue's own conversation.
	// Bot is set if that is a direct chat.
	Place adapters.Location
	Bot   config.EndpointName
	// ID is unique in the place's scene. A repeat changes nothing, and gets the first answer.
	ID    adapters.MessageID
	From  event.Person
	Text  string
	Files []adapters.File
	// Rule says why the lead gets it.
	Rule address.Rule
	// Budget, if set, caps what the errand grants.
	Budget *agents.Budget
	// TokensPerDay, if set, is a daily limit of From's own, beside the venue's.
	TokensPerDay int64

	// Into names an open engagement that takes it: as the answer to its question or, from its
	// principal, as further mail. The fields below it are for a new engagement.
	Into event.EngagementID
	// Lead is the venue's entry by default.
	Lead agents.Name
	// WithHistory gives the lead the thread's history and From's last board, and makes the errand
	// part of that history. Otherwise neither sees anything of the other.
	WithHistory bool
	// Amend may change how the engagement opens.
	Amend func(*event.Opened, engagement.Policy)

	// Notice, if any, is Markdown that the entry posts first.
	Notice string
	// NoticeOnly gives the errand to nobody. Its Notice becomes part of the thread's history.
	NoticeOnly bool
	// Also adds to the errand's commit. It gets the engagement, if there is one.
	Also func(*store.Tx, event.EngagementID) error
}

// Run stores an errand, in one commit with all that it sets going, and returns its engagement.
func (r *Router) Run(ctx context.Context, e Errand) (event.EngagementID, error) {
	roster := r.roster.Load()
	v := roster.byID[e.Venue]
	if v == nil {
		return "", ErrNoVenue
	}
	place := cmp.Or(e.Place, v.place)
	in := Incoming{Platform: config.Platform(place.Platform), Bot: e.Bot, Message: adapters.Message{
		ID: e.ID, Location: place, Private: e.Bot != "", At: time.Now(), Author: adapters.Person(e.From), Text: e.Text, Files: e.Files,
	}}
	engagements, err := r.admit(ctx, roster, v, in, &e)
	return firstOf(engagements), err
}

func firstOf(engagements []event.EngagementID) event.EngagementID {
	if len(engagements) == 0 {
		return ""
	}
	return engagements[0]
}

func (a *admission) runErrand(ctx context.Context) error {
	e := a.errand
	a.record.OutsideHistory = !e.WithHistory
	a.routed(e.Rule, nil)
	if e.Notice != "" {
		a.say(e.Notice)
	}
	if e.NoticeOnly {
		return nil
	}
	if rule, text, err := a.exceededDailyLimit(ctx, e.TokensPerDay); rule != "" || err != nil {
		return cmp.Or(err, fmt.Errorf("%w: %s", ErrOverLimit, text))
	}
	if err := a.fetchFiles(ctx); err != nil {
		return err
	}
	if e.Into != "" {
		if l := a.open.find(e.Into); l != nil {
			if _, err := a.join(l); err != nil || len(a.steps) > 0 {
				return err
			}
		}
		return ErrEnded
	}
	if a.OpenCount() >= maxOpenEngagements {
		return fmt.Errorf("%w: %s", ErrOverLimit, tooManyOpenText)
	}
	a.memory.Fresh = !e.WithHistory
	return a.openEach(ctx, []agents.Name{cmp.Or(e.Lead, a.venue.Entry)}, e.Rule)
}

// Command gives an open engagement a Stop or a Withdraw. It does nothing to one that has ended.
func (r *Router) Command(id event.EngagementID, c engagement.Command) error {
	if l := r.open.find(id); l != nil {
		return r.try(&step{live: l}, time.Now(), c)
	}
	return nil
}
