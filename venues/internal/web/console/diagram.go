package console

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/greenroom/greenroom/agents"
	"github.com/greenroom/greenroom/venues/internal/engagement/event"
	"github.com/greenroom/greenroom/venues/internal/timeline"
)

// Heights in the diagram, in pixels.
const (
	headHeight  = 72
	arrowHeight = 48
	markHeight  = 34
	footHeight  = 12
)

// percent is a share of a drawing's width, so that the drawing fits any screen and its letters keep their size.
type percent float64

func (p percent) String() string { return fmt.Sprintf("%.2f%%", float64(p)) }

// diagram is a sequence diagram: a lane for each party, and time running down.
type diagram struct {
	Height      int
	Lanes       []lane
	Activations []activation
	Steps       []diagramStep
}

type lane struct {
	avatar
	Left, Middle, Width percent
}

// activation is the part of a lane from a mail's arrival to its result.
type activation struct {
	Hue         int
	X           percent
	Top, Height int
}

// diagramStep is a step: an arrow between two lanes, or a mark on one.
type diagramStep struct {
	step
	Y       int
	X1, X2  percent
	IsArrow bool
	// Left and Width bound its label.
	Left, Width percent
	// Action is the verb without its preposition. Label is the start of the text.
	Action, Label string
}

// Leftward reports whether the arrow points left, or the mark's label lies on that side.
func (s diagramStep) Leftward() bool { return s.Left < s.X1 }

// Diagram lays the steps out.
func (p engagementPage) Diagram() diagram {
	parties := []agents.Name{agents.Human}
	for _, member := range p.Members {
		parties = append(parties, member.Agent)
	}
	d, width, lanes := diagram{Height: headHeight}, 100/percent(len(parties)), map[agents.Name]lane{}
	for i, party := range parties {
		left := width * percent(i)
		lanes[party] = lane{p.Avatar(party), left, left + width/2, width}
		d.Lanes = append(d.Lanes, lanes[party])
	}

	sentAt, finishedAt := map[event.MailID]int{}, map[event.MailID]int{}
	for _, st := range p.Steps {
		s := diagramStep{step: st, X1: lanes[st.Who].Middle, IsArrow: st.To != "" && st.To != st.Who}
		s.Action = strings.TrimSuffix(strings.TrimSuffix(st.Verb, " to"), " with") // The arrow shows whom.
		if st.By != lanes[st.Who].avatar {
			s.Action = st.By.Name + " " + s.Action // An admin answered instead of the principal.
		}
		switch {
		case s.IsArrow:
			s.X2, s.Label = lanes[st.To].Middle, summary(cmp.Or(st.Text, st.Verbatim))
			if st.IsTyped {
				s.Label = title(st.Text)
			}
			s.Left, s.Width = min(s.X1, s.X2), max(s.X1-s.X2, s.X2-s.X1)
			d.Height += arrowHeight
		case s.X1 > 50:
			s.Left, s.Width = 0, s.X1
			d.Height += markHeight
		default:
			s.Left, s.Width = s.X1, 100-s.X1
			d.Height += markHeight
		}
		s.Y = d.Height - footHeight
		d.Steps = append(d.Steps, s)
		switch st.Kind {
		case timeline.MailSent:
			sentAt[st.Hop.ID] = s.Y
		case timeline.MailResult:
			finishedAt[st.Hop.ID] = s.Y
		default:
		}
	}
	d.Height += footHeight
	for _, m := range p.Mail {
		top, on := sentAt[m.ID], lanes[m.To]
		d.Activations = append(d.Activations, activation{on.Hue, on.Middle, top, cmp.Or(finishedAt[m.ID], d.Height) - top})
	}
	return d
}
