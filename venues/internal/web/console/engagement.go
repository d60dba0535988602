package console

import (
	"cmp"
	"context"
	"errors"
	"net/http"
	"slices"
	"time"

	"github.com/greenroom/greenroom/config"
	"github.com/greenroom/greenroom/venues/internal/engagement"
	"github.com/greenroom/greenroom/venues/internal/engagement/event"
	"github.com/greenroom/greenroom/venues/internal/github/record"
	"github.com/greenroom/greenroom/venues/internal/roster"
	"github.com/greenroom/greenroom/venues/internal/store"
	"github.com/greenroom/greenroom/venues/internal/timeline"
	"github.com/greenroom/greenroom/venues/internal/timeline/archive"
	"github.com/greenroom/greenroom/venues/internal/wording"
)

type engagementPage struct {
	*timeline.Timeline
	cfg                                *config.Config
	Steps                              []step
	Title, VenueName, Parked, IssueURL string
	Badge                              timeline.Status
	Feedback                           store.Feedback
	// Scripted names the agents whose model was a script.
	Scripted string
	// RoomLink is the thread in the console's chat, if it is in the sandbox.
	RoomLink string
	Checks   []string
	// Record is the issue's body, then its comments. It is empty if the engagement gets no issue.
	Record   []record.Wording
	Failures failures
}

// IsExposed reports whether the request came from a caller of an exposed agent.
func (p engagementPage) IsExposed() bool { return p.Venue == roster.ExposedVenue(p.Lead) }

// Asker is the person whose request it is.
func (p engagementPage) Asker() string { return wording.Person(p.Principal) }

// NextStep is what the room was told of the ending, in Markdown. It is empty if the answer says all.
func (p engagementPage) NextStep() string {
	if p.Ending == nil || len(p.Mail) == 0 {
		return ""
	}
	return wording.Ending(p.State)
}

// Loop says why the guard asks the open question. It is empty if an agent asks.
func (p engagementPage) Loop() string {
	if q := p.Asking(); q != nil && q.Rule.IsLoop() {
		return wording.Refusal(q.Rule)
	}
	return ""
}

func (c *Console) find(r *http.Request) (timeline.Subject, error) {
	subject, err := archive.Find(r.Context(), &c.Store.Reader, r.PathValue("id"))
	switch {
	case errors.Is(err, archive.ErrNoMatch):
		err = pageError{http.StatusNotFound, "No such engagement", err.Error() + "; retention may have deleted it"}
	case errors.Is(err, archive.ErrAmbiguous):
		err = pageError{http.StatusConflict, "More than one engagement matches", err.Error()}
	case err == nil:
		subject.State = c.Engine.WithWorkerWaits(subject.State)
	}
	return subject, err
}

func (c *Console) engagement(r *http.Request) (view, error) {
	subject, err := c.find(r)
	if err != nil {
		return view{}, err
	}
	page := engagementPageOf(c.Engine.Settings(), subject)
	page.Failures, err = c.failures(r.Context(), page.ID)
	return view{template: "engagement", Title: page.Title, Section: "engagements", Stream: "/console/live/workrooms/" + string(page.ID), Body: page}, err
}

func (c *Console) engagementFeed(r *http.Request) (feed, error) {
	subject, err := c.find(r)
	if err != nil {
		return nil, err
	}
	id, venue := subject.State.ID, subject.State.Venue
	// shown is the open state that was last sent, unless the outbox had items of it.
	var shown *engagement.State
	var shownWaits []event.AttemptID
	return func(ctx context.Context) (update, error) {
		u := update{stepped: c.Engine.Stepped.Changed(venue)}
		open := c.Engine.State(id)
		if open != nil && open == shown && slices.Equal(c.Engine.WithWorkerWaits(open).AwaitingWorker, shownWaits) {
			return u, nil // The change was in another engagement of the venue.
		}
		unsent, err := c.Store.NextItems(ctx, store.GitHub, string(id), 1)
		if err != nil {
			return u, err
		}
		subject, err := c.find(r)
		if err != nil {
			return u, err
		}
		if subject.State.Ending != nil || subject.Parked != "" {
			u.stepped = nil
		}
		page := engagementPageOf(c.Engine.Settings(), subject)
		if page.Failures, err = c.failures(ctx, id); err != nil {
			return u, err
		}
		if shown, shownWaits = open, subject.State.AwaitingWorker; len(unsent)+len(page.Failures) > 0 {
			shown, u.due = nil, time.After(outboxInterval)
		}
		u.html, err = render("engagement-update", page)
		return u, err
	}, nil
}

func engagementPageOf(cfg *config.Config, subject timeline.Subject) engagementPage {
	s := subject.State
	page := engagementPage{
		Timeline: timeline.Build(s), cfg: cfg, Title: "Engagement " + s.ID.Short(), Parked: subject.Parked, IssueURL: subject.IssueURL, Scripted: wording.Scripted(s),
		VenueName: venueName(cfg, s.Venue), Feedback: store.Feedback{Up: subject.Up, Down: subject.Down},
	}
	if s.Ending != nil {
		page.Checks = engagement.DescribeChecks(s.Ending.Checks)
	}
	page.Badge, _ = subject.Status()
	page.Steps = page.steps()
	if len(s.Mail) == 0 {
		return page // Its journal cannot be read.
	}
	page.Title = cmp.Or(title(s.Root().Text), page.Title)
	if venue := cfg.Venue(config.VenueID(s.Venue)); venue != nil && venue.Conversation.Platform == config.Sandbox {
		page.RoomLink = room{Venue: venue, Person: string(s.Principal.ID)}.Link(s.Origin.Thread)
	}
	for _, m := range record.Since(s, 0) {
		words := cmp.Or(m.Full, m.Bare)
		words.Account += "\n\n" + m.Footer
		page.Record = append(page.Record, words)
	}
	return page
}
