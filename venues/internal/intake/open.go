package intake

import (
	"cmp"
	"context"
	"strconv"
	"time"

	"github.com/greenroom/greenroom/adapters"
	"github.com/greenroom/greenroom/agents"
	"github.com/greenroom/greenroom/config"
	"github.com/greenroom/greenroom/venues/internal/engagement"
	"github.com/greenroom/greenroom/venues/internal/engagement/event"
	"github.com/greenroom/greenroom/venues/internal/engine"
	"github.com/greenroom/greenroom/venues/internal/intake/address"
)

const (
	tooManyOpenText = "Too many requests are open in this room, so I skipped this one. Please ask again in a while."
	// clockSkew is how far a platform's clock may be behind ours.
	clockSkew = 30 * time.Second
)

// opener opens an input's engagements.
type opener struct{ *arrival }

// prepare returns what new engagements open with. It reads the database, so call it before locking any.
func (o opener) prepare(ctx context.Context, rule address.Rule) (opened event.Opened, err error) {
	v := o.venue
	opened = event.Opened{
		Venue: string(v.ID), Principal: o.sender, Rule: string(rule), Entry: v.Entry, Endpoints: v.Endpoints, External: o.external != nil, Private: o.private(),
		Origin:     event.Origin{Location: o.location, Request: o.id, Bot: o.directBot()},
		Visibility: event.Visibility(cmp.Or(v.Visibility, config.Visible)),
		Channel:    o.channel, VenueLabel: v.Label, TimeZone: v.TimeZone,
	}
	content := cmp.Or(v.GitHub.Content, o.roster.GitHub.Content)
	if o.private() {
		opened.Visibility = event.Visibility(cmp.Or(v.Visibility, config.Backstage))
	}
	if o.private() || o.groupChat {
		content = cmp.Or(v.GitHub.Content, config.ContentDecisions)
	}
	opened.Recording = event.Recording{Always: v.GitHub.Record == config.RecordAll, DecisionsOnly: content == config.ContentDecisions}
	if opened.Recording.DecisionsOnly {
		opened.Bounds.Withheld = []string{engagement.ToolGitHubMessage}
	}
	if opened.External { // Its sender cannot read the room.
		opened.Bounds.Withheld = append(opened.Bounds.Withheld, config.RecallTools...)
	}
	if v.GitHub.Record != config.RecordOff {
		opened.Recording.Repo = adapters.Repo(v.GitHub.Repo)
	}

	if err := o.readChat(ctx); err != nil {
		return opened, err
	}
	opened.History, opened.HistoryAfter = event.HistoryOf(o.chat.History...), o.participant.HistoryAfter
	if o.opensThread() {
		opened.Origin.Thread, opened.Origin.NewThread = adapters.ThreadID(o.id), true
		return opened, nil
	}
	if o.participant.Fresh {
		return opened, nil
	}
	if last := o.participant.LastEngagement; last != "" {
		opened.InitialBoard, err = o.store.Board(ctx, last)
	}
	return opened, err
}

// open plans an engagement for each lead.
func (o opener) open(opened event.Opened, leads ...agents.Name) error {
	request := mailOf(o.arrival)
	if len(leads) > 0 {
		request.Refs = o.chat.Refs
		o.tellOfUnreadable(event.Root, event.RepliedTo, event.RecentFile)
	}
	for _, opened.Lead = range leads {
		id, err := o.change.Open(engagement.Open{Opened: opened, Request: request})
		if err != nil {
			return err
		}
		o.replyIn, o.content.Engagements = opened.Origin.Location, append(o.content.Engagements, id)
		o.participant.LastEngagement, o.participant.Fresh = id, false
	}
	if o.replyIn != o.location {
		o.participant.LastAddressed = leads[0] // The new thread belongs to its lead, whichever rule chose it.
	}
	return nil
}

// join gives an input to a locked engagement: as the answer to its question, or as a correction for a member.
// One that was written before the question, and caught up on after it, is no answer.
func join(a *arrival, s *engagement.State, to agents.Name, mayAnswer bool) error {
	q := s.Asking()
	switch {
	case mayAnswer && q != nil && q.Kind == event.Question && (!q.ForAdmins || a.mayAnswer(s)) && a.at.After(q.PutAt.Add(-clockSkew)):
		answer := engagement.Answer{Question: q.ID, By: a.sender, ByAdmin: a.venue.IsAdmin(a.sender), Say: mailOf(a)}
		if a.external != nil && a.external.Rule == FromComment { // Nobody on GitHub may steer an admin's tools.
			answer.Narrows = [][]string{a.venue.Access.Tools.Everyone}
		}
		return a.apply(s.ID, answer)
	case s.Principal.ID != a.sender.ID && (a.external != nil || !a.mayAdd(s)):
		a.say("That question has just been answered.")
		return nil
	case a.external != nil:
		return a.apply(s.ID, mailOf(a))
	}
	for _, post := range engine.Acknowledge(s, to, a.addressed(), strconv.Itoa(len(s.Journal))) {
		if !s.Origin.NewThread { // The person may have written in a thread under the work's posts.
			post.Location = a.location
		}
		a.acknowledgements = append(a.acknowledgements, post)
	}
	a.participant.LastEngagement = s.ID
	a.tellOfUnreadable(event.RepliedTo)
	return a.apply(s.ID, engagement.Correct{
		By: a.sender, ByAdmin: a.venue.IsAdmin(a.sender), To: to, Unaddressed: a.content.Rule == string(address.OwnWork),
		Message: a.id, Text: a.content.Text, Attachments: a.content.Attachments, Refs: a.repliedTo(),
	})
}

// addressed reports whether the input named its receiver, or replied to it.
func (a *arrival) addressed() bool {
	return a.content.Rule == string(address.Addressed) || a.content.Rule == string(address.Reply)
}

func mailOf(a *arrival) engagement.Say {
	mail := engagement.Say{Text: a.content.Text, Attachments: a.content.Attachments, Message: a.id}
	if a.external != nil {
		mail.Budget = a.external.Budget
	}
	return mail
}
