package console

import (
	"fmt"
	"strings"
	"time"

	"github.com/greenroom/greenroom/agents"
	"github.com/greenroom/greenroom/venues/internal/engagement/event"
	"github.com/greenroom/greenroom/venues/internal/timeline"
	"github.com/greenroom/greenroom/venues/internal/wording"
)

// step is a timeline entry as the page shows it.
type step struct {
	*timeline.Entry
	// Anchor is its element's id.
	Anchor string
	// After is the time since the request.
	After time.Duration
	By    avatar
	Note  string
	// IsTyped is set if a person typed its text in a chat.
	IsTyped bool
}

func (p engagementPage) steps() []step {
	var steps []step
	for i, e := range p.Entries {
		if p.Parked != "" && e.Kind == timeline.Activity {
			continue
		}
		s := step{Entry: e, Anchor: fmt.Sprint("step-", i+1), After: e.At.Sub(p.Journal[0].At), By: personAvatar(e.Person), Note: strings.Join(e.Notes, " · ")}
		s.IsTyped = e.Who == agents.Human && !p.External
		if e.Who != agents.Human {
			s.By = p.Avatar(e.Who)
		}
		if e.Kind == timeline.MailSent && e.Hop.Kind != event.Human {
			s.Note += " · granted " + wording.Cost(e.Hop.Grant)
		}
		if e.Kind == timeline.MailResult {
			s.Note = e.Hop.ID.String() + " · " + s.Note
		}
		if e.Run != nil && e.Run.Arguments != "" {
			s.Note = wording.Excerpt(e.Run.Arguments, 80) + " · " + s.Note
		}
		if e.Run != nil && e.Level == timeline.Bad {
			s.Note = "failed · " + s.Note
		}
		steps = append(steps, s)
	}
	return steps
}

// Blocks returns the guard's refusals.
func (p engagementPage) Blocks() (blocks []step) {
	for _, s := range p.Steps {
		if s.Kind == timeline.Refusal {
			blocks = append(blocks, s)
		}
	}
	return blocks
}

// Avatar returns that of an agent, or of the principal.
func (p engagementPage) Avatar(party agents.Name) avatar {
	if party == agents.Human {
		return personAvatar(p.Principal)
	}
	return agentAvatar(p.cfg, party)
}
