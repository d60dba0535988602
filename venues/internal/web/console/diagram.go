package console

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/greenroom/greenroom/agents"
	"github.com/greenroom/greenroom/venues/internal/engagement/event"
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
	Height  int
	Lanes   []lane
	Spells  []spell
	Strokes []stroke
}

type lane struct {
	face
	Left, Middle, Width percent
}

// spell is the stretch of a lane from a mail's arrival to its result.
type spell struct {
	Hue         int
	X           percent
	Top, Height int
}

// stroke is a step: an arrow between two lanes, or a mark on one.
type stroke struct {
	step
	Y        int
	From, To percent
	IsArrow  bool
	// Left and Width bound its label.
	Left, Width percent
	Label       string
}

// Leftward reports whether the arrow points left, or the mark's label lies on that side.
func (s stroke) Leftward() bool { return s.Left < s.From }

// Diagram lays the steps out.
func (t *story) Diagram() diagram {
	parties := []agents.Name{agents.Human}
	for _, seat := range t.Members {
		parties = append(parties, seat.Agent)
	}
	d, width, lanes := diagram{Height: headHeight}, 100/percent(len(parties)), map[agents.Name]lane{}
	for i, party := range parties {
		left := width * percent(i)
		lanes[party] = lane{t.Face(party), left, left + width/2, width}
		d.Lanes = append(d.Lanes, lanes[party])
	}

	sentAt, finishedAt := map[event.MailID]int{}, map[event.MailID]int{}
	for _, st := range t.Steps {
		s := stroke{step: st, From: lanes[st.from].Middle, IsArrow: st.to != "" && st.to != st.from}
		s.Verb = strings.TrimSuffix(strings.TrimSuffix(st.Verb, " to"), " with") // The arrow shows whom.
		if st.By != lanes[st.from].face {
			s.Verb = st.By.Name + " " + s.Verb // An admin has decided in the principal's place.
		}
		switch {
		case s.IsArrow:
			s.To, s.Label = lanes[st.to].Middle, gist(cmp.Or(st.Text, st.Verbatim))
			s.Left, s.Width = min(s.From, s.To), max(s.From-s.To, s.To-s.From)
			d.Height += arrowHeight
		case s.From > 50:
			s.Left, s.Width = 0, s.From
			d.Height += markHeight
		default:
			s.Left, s.Width = s.From, 100-s.From
			d.Height += markHeight
		}
		s.Y = d.Height - footHeight
		d.Strokes = append(d.Strokes, s)
		if st.Kind == "mail" {
			sentAt[st.mail] = s.Y
		} else {
			finishedAt[st.mail] = s.Y
		}
	}
	d.Height += footHeight
	for _, m := range t.Mail {
		top, on := sentAt[m.ID], lanes[m.To]
		d.Spells = append(d.Spells, spell{on.Hue, on.Middle, top, cmp.Or(finishedAt[m.ID], d.Height) - top})
	}
	return d
}
