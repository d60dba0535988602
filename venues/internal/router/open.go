package router

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"slices"
	"strings"

	"github.com/greenroom/greenroom/adapters"
	"github.com/greenroom/greenroom/agents"
	"github.com/greenroom/greenroom/config"
	"github.com/greenroom/greenroom/venues/internal/engagement"
	"github.com/greenroom/greenroom/venues/internal/engagement/event"
	"github.com/greenroom/greenroom/venues/internal/intake/address"
	"github.com/greenroom/greenroom/venues/internal/store"
)

const (
	maxOpenEngagements = 10_000
	tooManyOpenText    = "I am at my limit of 10,000 open engagements. Please ask again in a while."
)

// openEach opens an engagement for each lead.
func (a *admission) openEach(ctx context.Context, leads []agents.Name, rule address.Rule) error {
	if len(leads) == 0 {
		return nil
	}
	opened, err := a.opening(ctx, rule)
	if err != nil {
		return err
	}
	if a.errand != nil && a.errand.Amend != nil {
		a.errand.Amend(&opened, a.roster.policy(opened))
	}
	a.home = placeOf(opened.Origin)
	for _, lead := range leads {
		opened.Lead = lead
		l := newLive(engagement.New(newID()), a.home)
		a.hold(l)
		if err := a.give(l, engagement.Open{Opened: opened, Request: a.mail()}); err != nil {
			return err
		}
		a.memory.LastEngagement = l.id
	}
	a.memory.Fresh = false
	if a.home != a.place {
		a.memory.LastAddressed = leads[0] // The thread is theirs, whoever chose the lead.
	}
	return nil
}

func newID() event.EngagementID {
	return event.EngagementID(strings.ToLower(rand.Text()[:16]))
}

// opening fixes where the message's engagements are seen, and what they start with.
func (a *admission) opening(ctx context.Context, rule address.Rule) (opened event.Opened, err error) {
	v := a.venue
	opened = event.Opened{
		Venue: string(v.ID), Principal: a.sender, Rule: string(rule), Entry: v.Entry, Endpoints: v.endpoints, External: a.errand != nil,
		Origin:     event.Origin{Location: a.place, Request: a.in.ID, Bot: a.directBot()},
		Visibility: event.Visibility(cmp.Or(v.Visibility, config.Visible)),
	}
	content := cmp.Or(v.GitHub.Content, a.roster.GitHub.Content)
	if a.private() {
		opened.Visibility = event.Visibility(cmp.Or(v.Visibility, config.Backstage))
		content = cmp.Or(v.GitHub.Content, config.ContentDecisions)
	}
	opened.Recording = event.Recording{Always: v.GitHub.Record == config.RecordAll, DecisionsOnly: content == config.ContentDecisions}
	if opened.Recording.DecisionsOnly {
		opened.Bounds.Withheld = []string{engagement.ToolGitHubMessage}
	}
	if v.GitHub.Record != config.RecordOff {
		opened.Recording.Repo = adapters.Repo(v.GitHub.Repo)
	}

	discordDirect := a.in.Private && a.in.Platform == config.Discord // It has no threads.
	if v.ReplyIn == config.InThread && a.place.Thread == "" && !discordDirect && a.errand == nil {
		opened.Origin.Thread, opened.Origin.NewThread = adapters.ThreadID(a.in.ID), true
		return opened, nil
	}
	if a.memory.Fresh {
		return opened, nil
	}
	if opened.History, err = a.history(ctx); err != nil {
		return opened, err
	}
	if a.in.Title != "" {
		opened.History = slices.Insert(opened.History, 0, event.HistoryLine{Text: a.in.Title})
	}
	opened.InitialBoard, err = a.lastBoard(ctx)
	return opened, err
}

// lastBoard is the board as the sender's last engagement in the thread left it.
func (a *admission) lastBoard(ctx context.Context) ([]event.BoardEntry, error) {
	if a.memory.LastEngagement == "" {
		return nil, nil
	}
	board, err := a.Store.Board(ctx, a.memory.LastEngagement)
	if errors.Is(err, store.ErrNotFound) {
		return nil, nil // Retention has taken it.
	}
	return board, err
}
