package intake

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/greenroom/greenroom/adapters"
	"github.com/greenroom/greenroom/agents"
	"github.com/greenroom/greenroom/config"
	"github.com/greenroom/greenroom/venues/internal/engagement/event"
	"github.com/greenroom/greenroom/venues/internal/intake/address"
	"github.com/greenroom/greenroom/venues/internal/store"
)

// The reasons that Request refuses.
var (
	ErrNoVenue = errors.New("the venue is no longer in the configuration")
	ErrEnded   = errors.New("the engagement has ended")
	// ErrOverLimit is wrapped with a sentence that names the limit. The request may be made again later.
	ErrOverLimit = errors.New("over a limit")
)

// ExternalRequest is work from outside the chat, such as from GitHub or another process's agent.
// The caller has decided that From is trusted. Its text is never read as an address or a command.
type ExternalRequest struct {
	Venue string
	// Location is where the room sees the work; by default, the venue's own conversation.
	// Bot is set if that is a direct chat.
	Location adapters.Location
	Bot      config.EndpointName
	// ID is unique in the location's scene.
	ID    adapters.MessageID
	From  event.Person
	Text  string
	Files []adapters.File
	// Rule says why the lead gets it.
	Rule address.Rule
	// Budget, if set, caps what the request grants.
	Budget *agents.Budget
	// Notice, if any, is Markdown that the entry posts first.
	Notice string
	// NoticeOnly gives the request to nobody. Its Notice becomes part of the thread's history.
	NoticeOnly bool

	// Into names an open engagement that gets it: as the answer to its question or, from its
	// principal, as further mail. The fields below are for a new engagement.
	Into event.EngagementID
	// Lead is the venue's entry by default.
	Lead agents.Name
	// WithHistory gives the lead the thread's history and From's last board, and adds the request to that history.
	WithHistory bool
	// Bounds narrow the engagement's authority. Tools that the venue withholds stay withheld.
	Bounds event.Bounds
	// Follows is set if it goes on in the working copy of earlier work.
	Follows *event.Follows
	// DecisionsOnly limits the record to decisions, whatever the venue says.
	DecisionsOnly bool
	// Issue is set for work on a GitHub issue.
	Issue *IssueWork
}

// IssueWork ties a new engagement to the issue that it works on, which also gets its record.
type IssueWork struct {
	Assignment event.Assignment
	Link       adapters.Issue
	// Watch is saved in the same commit, with its Engagement set.
	Watch store.Watch
}

// Request handles an external request, and returns the engagement that got it, if any.
func (in *Intake) Request(ctx context.Context, req ExternalRequest) (event.EngagementID, error) {
	r := in.engine.Roster()
	v := r.ByID[req.Venue]
	if v == nil {
		return "", ErrNoVenue
	}
	a := &arrival{
		roster: r, venue: v, location: cmp.Or(req.Location, v.Location), id: req.ID, at: time.Now(), sender: req.From,
		privateBot: req.Bot, files: req.Files, external: &req, content: store.Content{Text: req.Text, OutsideHistory: !req.WithHistory},
	}
	ids, err := in.handle(ctx, a, func() error { return req.decide(ctx, a) })
	return first(ids), err
}

func (req *ExternalRequest) decide(ctx context.Context, a *arrival) error {
	a.routed(req.Rule, nil)
	if req.Notice != "" {
		a.say(a.mask(req.Notice))
	}
	if req.NoticeOnly {
		return nil
	}
	into := a.engine.State(req.Into)
	answers := into != nil && into.Asking() != nil
	if rule, text := (limits{a}).spent(cmp.Or(req.Lead, a.venue.Entry)); rule != "" && !answers {
		return fmt.Errorf("%w: %s", ErrOverLimit, text)
	}
	if err := downloadFiles(ctx, a); err != nil {
		return err
	}
	if req.Into != "" {
		if s := a.change.Lock(req.Into); s != nil {
			if err := join(a, s, s.Lead, true); err != nil || len(a.content.Engagements) > 0 {
				return err
			}
		}
		return ErrEnded
	}
	if a.engine.Capacity(req.Venue) <= 0 {
		return fmt.Errorf("%w: %s", ErrOverLimit, tooManyOpenText)
	}
	a.participant.Fresh = !req.WithHistory
	opened, err := opener{a}.prepare(ctx, req.Rule)
	if err != nil {
		return err
	}
	withheld := slices.Concat(opened.Bounds.Withheld, req.Bounds.Withheld)
	opened.Bounds, opened.Follows = req.Bounds, req.Follows
	opened.Bounds.Withheld = withheld
	if work := req.Issue; work != nil {
		opened.Assignment, opened.Recording.Repo = &work.Assignment, work.Assignment.Repo
	}
	opened.Recording.DecisionsOnly = opened.Recording.DecisionsOnly || req.DecisionsOnly
	return opener{a}.open(opened, cmp.Or(req.Lead, a.venue.Entry))
}

// writeIssue saves the watch, and links the issue. An engagement that continues another takes the issue over.
func (req *ExternalRequest) writeIssue(tx *store.Tx, id event.EngagementID) error {
	if req.Issue == nil {
		return nil
	}
	w, link := req.Issue.Watch, req.Issue.Link
	w.Engagement = id
	if previous := req.Issue.Assignment.Continues; previous != "" {
		return cmp.Or(tx.SaveWatch(w), tx.LinkIssue(previous, link), tx.SetIssue(id, link))
	}
	return cmp.Or(tx.SaveWatch(w), tx.LinkIssue(id, link))
}

func first(ids []event.EngagementID) event.EngagementID { return cmp.Or(ids...) }
